"""Markdown as it streams. Each finished line is printed once, so a long list or listing never needs redrawing."""

import re

from markdown_it import MarkdownIt
from rich import box
from rich.table import Column, Table
from rich.text import Text

from coding_agent.frontends.terminal.display.highlighting import highlight
from coding_agent.frontends.terminal.display.scrollback import Scrollback, hanging
from coding_agent.frontends.text import printable

# Links, HTML and escapes stay as written: in talk about code, <T> and \d mean themselves.
_INLINE = MarkdownIt("zero").enable(["emphasis", "backticks"])
_FENCE = re.compile(r"\s*(`{3,}|~{3,})\s*([^`\s]*)[^`]*")
_HEADING = re.compile(r"#{1,6} +(.*)")
_ITEM = re.compile(r"( {0,16})([-*+>]|\d{1,9}[.)]) +(.*)")
_TABLE_RULE = re.compile(r"[\s|:-]+")
_EMPHASES = {"strong": "bold", "em": "italic"}
LEXED_LINES = 80  # A line is coloured in the light of those before it, up to this many.
MAX_STYLED_LINE_LENGTH = 4000


class MarkdownStream:
    def __init__(self, scrollback: Scrollback) -> None:
        self._scrollback = scrollback
        self._line = ""
        self._fence = self._language = ""
        self._code: list[str] = []
        self._rows: list[str] = []

    @property
    def unfinished(self) -> str:
        """What has arrived but cannot be printed yet."""
        return "\n".join([*self._rows, self._line]).strip("\n")

    def feed(self, text: str) -> None:
        *finished, self._line = (self._line + text).split("\n")
        for line in finished:
            self._print(printable(line.removesuffix("\r")).expandtabs(4))

    def finish(self) -> None:
        if self._line:
            self.feed("\n")
        self._print_table()
        self._fence = ""

    def _print(self, line: str) -> None:
        if self._fence:
            self._print_code(line)
        elif line.lstrip().startswith("|"):
            self._rows.append(line)
        else:
            self._print_table()
            self._print_prose(line)

    def _print_prose(self, line: str) -> None:
        if len(line) > MAX_STYLED_LINE_LENGTH:
            self._scrollback.print(Text(line))
        elif fence := _FENCE.fullmatch(line):
            self._fence = fence[1]
            self._language = fence[2]
            self._code = []
            self._scrollback.gap()
        elif heading := _HEADING.fullmatch(line):
            self._scrollback.print(_styled(heading[1], "bold underline"))
        elif item := _ITEM.fullmatch(line):
            mark = {"-": "•", "*": "•", "+": "•", ">": "│"}.get(item[2], item[2])
            self._scrollback.print(hanging(Text(f"{item[1]}{mark} "), _styled(item[3])))
        elif line.strip():
            self._scrollback.print(_styled(line))
        else:
            self._scrollback.gap()

    def _print_code(self, line: str) -> None:
        if line.strip().startswith(self._fence) and not line.strip().strip(self._fence[0]):
            self._fence = ""
            self._scrollback.gap()
        elif len(line) > MAX_STYLED_LINE_LENGTH or not line.strip():
            self._scrollback.verbatim(Text(line))
        else:
            self._code = [*self._code, line] if len(self._code) < LEXED_LINES else [line]
            self._scrollback.verbatim(highlight(self._code, self._language)[-1])

    def _print_table(self) -> None:
        lines, self._rows = self._rows, []
        if len(lines) < 2 or not _TABLE_RULE.fullmatch(lines[1]):
            for line in lines:
                self._scrollback.print(Text(line))
            return
        heads, _, *rows = [re.split(r"(?<!\\)\|", line.strip().strip("|")) for line in lines]
        columns = (Column(_styled(head.strip())) for head in heads)
        table = Table(*columns, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
        for row in rows:
            table.add_row(*(_styled(cell.strip().replace("\\|", "|")) for cell in row))
        for column in table.columns:
            column.overflow = "fold"
        self._scrollback.print(table)


def _styled(line: str, style: str = "") -> Text:
    text, styles = Text(style=style), list[str]()  # A style is empty where its marks stay as written.
    tokens = _INLINE.parseInline(line)[0].children or []
    for position, token in enumerate(tokens):
        if token.type == "code_inline":
            text.append(token.content, "cyan")
        elif token.nesting > 0:
            meant = _is_emphasis(text.plain[-1:], token.markup, tokens[position + 1].content[:1])
            styles.append(_EMPHASES[token.tag] if meant else "")
            text.append("" if meant else token.markup)
        elif token.nesting < 0:
            text.append("" if styles.pop() else token.markup)
        else:
            text.append(token.content, " ".join(styles).strip())
    return text


def _is_emphasis(before: str, mark: str, after: str) -> bool:
    """Return whether a mark is emphasis, which it is not in __init__, 2*3*4 or src/*.py."""
    return mark[0] == "*" and not re.match(r"[\w/]", before, re.ASCII) and after not in ("/", ".")
