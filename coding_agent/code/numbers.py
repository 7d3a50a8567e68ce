"""The numbers in a file that have a name: constants, settings, fields of records and cells of tables."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from decimal import Decimal

from coding_agent.code.edit.document import Document
from coding_agent.workspace.editing.indentation import indent_of

MAX_LINE = 400  # Characters. A longer one was not written by a person.

_NUMBER = r"-?(?:0|[1-9][\d_]*)(?:\.\d+)?"  # With a leading zero it is a code, or octal.
_KEYED = re.compile(
    rf"""(?P<key>"[^"\n]+"|'[^'\n]+'|\b[A-Za-z_][\w-]*)(?:(?:: (?:int|float|number))? *=|:) *"""
    rf"(?P<number>{_NUMBER})(?P<unit>(?!x)[a-z%]*)(?= *(?:,(?!\d)|[;)}}\]#]|//|$))"
)
_KEYWORD = "export|const|let|var|def|class|function|async|return"
_HEAD = re.compile(rf"""\s*(?:(?:{_KEYWORD}) )*["']?([\w.#$@-][\w.#$@ -]*)""")
_STRING = re.compile(r"""(["'`])(?:\\.|(?!\1)[^\\])*\1""")
_SECTION = re.compile(r"\[+([^\[\]]+)\]+\s*$")
_TEXT_FIELD = re.compile(r"""(?P<key>\w+)["']? *[:=] *["'](?P<text>[^"\n]+?)["'](?!\w)""")
_LIST_ITEM = re.compile(r"""\s*- (?P<key>\w+): ["']?(?P<text>[^"'#\n]+)""")
_PRIVATE = re.compile(r"pass|pwd|secret|token|key|auth|hash", re.IGNORECASE)  # Such a field's text names no record.


@dataclass(frozen=True)
class Number:
    path: str
    line: int  # From 1.
    column: int
    text: str
    owner: str  # The section, record or definition that it is in. It may be empty.
    key: str
    unit: str = ""  # As in "4px".

    @property
    def name(self) -> str:
        return ".".join(f"{self.owner} {self.key}".split())

    @property
    def field(self) -> tuple[str, str]:
        """The same for its like in other records."""
        return self.path, self.key

    @property
    def value(self) -> Decimal:
        return Decimal(self.text.replace("_", ""))


def named_numbers(file: Document) -> list[Number]:
    if file.path.endswith((".csv", ".tsv")):
        return list(_in_a_table(file))
    return [number for line, owners in _lines_with_owners(file) for number in _on_line(file, line, owners)]


def with_numbers(file: Document, changes: Iterable[tuple[Number, str]]) -> Document:
    lines = list(file.lines)
    for number, text in sorted(changes, key=lambda change: -change[0].column):
        line = lines[number.line - 1]
        lines[number.line - 1] = line[: number.column] + text + line[number.column + len(number.text) :]
    return file.with_lines(lines)


def _in_a_table(file: Document) -> Iterator[Number]:
    """A record goes by its first two cells of text."""
    delimiter = "\t" if file.path.endswith(".tsv") else ","
    cell = re.compile(rf'(?:^|(?<={delimiter}))(?:"(?:[^"]|"")*"|[^{delimiter}]*)')
    header = [key.strip('" ') for line in file.lines[:1] for key in cell.findall(line)]
    for line, text in enumerate(file.lines[1:], 2):
        cells = list(zip(header, cell.finditer(text), strict=False))
        texts = [found[0].strip('" ') for key, found in cells if not _PRIVATE.search(key)]
        titles = [title for title in texts if title and not re.fullmatch(_NUMBER, title)]
        for key, found in cells:
            if re.fullmatch(_NUMBER, found[0]):
                yield Number(file.path, line, found.start(), found[0], " ".join(titles[:2]), key)


def _lines_with_owners(file: Document) -> Iterator[tuple[int, list[str]]]:
    """Each line of code, with the names of the section and the blocks around it, the outermost first."""
    section, blocks = "", list[tuple[int, str]]()
    for line in file.code_lines(file.whole):
        text = file.lines[line - 1]
        if len(text) > MAX_LINE:
            continue
        if not file.is_code and (found := _SECTION.match(text)):
            section = found[1]
        depth = len(indent_of(text))
        blocks = [block for block in blocks if block[0] < depth]
        yield line, [section, *(name for _, name in blocks)]
        blocks.append((depth, _name_of_block(file, line)))


def _name_of_block(file: Document, line: int) -> str:
    """A record goes by its first text."""
    text = file.lines[line - 1]
    if text.strip() == "{" and indent_of(text):
        return _title(_TEXT_FIELD.search("".join(file.lines[line : line + 1])[:MAX_LINE]))
    if item := _LIST_ITEM.match(text):
        return _title(item)
    return _head(text)


def _on_line(file: Document, line: int, owners: list[str]) -> Iterator[Number]:
    text = file.code_on(line)
    for found in _KEYED.finditer(text):
        if file.is_code and _is_in_a_string(text, found.start()):
            continue
        names = dict.fromkeys([*owners, *_names_before(text[: found.start()])])
        owner, key = " ".join(filter(None, names)), found["key"].strip("\"'")
        yield Number(file.path, line, found.start("number"), found["number"], owner, key, found["unit"])


def _is_in_a_string(text: str, column: int) -> bool:
    return any(string.start() < column < string.end() for string in _STRING.finditer(text))


def _names_before(text: str) -> list[str]:
    """What opens a line, and the first text of the record that is still open there."""
    before, bracket, record = text.rpartition("{")
    if bracket:
        return [_head(before), _title(_TEXT_FIELD.search(record))]
    return [_head(text)] if "(" in text else []


def _head(text: str) -> str:
    found = _HEAD.match(text)
    return found[1].strip() if found else ""


def _title(field: re.Match[str] | None) -> str:
    return field["text"].strip() if field and not _PRIVATE.search(field["key"]) else ""
