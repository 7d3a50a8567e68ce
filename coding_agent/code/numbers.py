"""The numbers in a file that have a name: constants, settings, fields of records and cells of tables."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from decimal import Decimal

from coding_agent.code.edit.document import Document
from coding_agent.workspace.editing.indentation import indent_of

_NUMBER = r"-?\d[\d_]*(?:\.\d+)?"
_KEYED = re.compile(
    rf"""(?P<key>"[^"\n]+"|'[^'\n]+'|[A-Za-z_][\w-]*)(?:(?:: (?:int|float|number))? *=|:) *"""
    rf"(?P<number>{_NUMBER})(?P<unit>[a-z%]*)(?= *(?:[,;)}}\]#]|//|$))"
)
_KEYWORD = "export|const|let|var|def|class|function|async|return|-"
_HEAD = re.compile(rf"""\s*(?:(?:{_KEYWORD}) )*["']?([\w.#$@-][\w.#$@ -]*)""")
_STRING = re.compile(r"""(["'`])(?:\\.|(?!\1).)*\1""")
_SECTION = re.compile(r"\[+([^\[\]]+)\]+\s*$")
_TITLE = re.compile(r"""[:=] *(?:"([^"\n]+)"|'([^'\n]+)')""")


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
    return [number for line in file.code_lines(file.whole) for number in _on_line(file, line)]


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
        cells = list(cell.finditer(text))
        titles = [found[0].strip('" ') for found in cells if found[0] and not re.fullmatch(_NUMBER, found[0])]
        for key, found in zip(header, cells, strict=False):
            if re.fullmatch(_NUMBER, found[0]):
                yield Number(file.path, line, found.start(), found[0], " ".join(titles[:2]), key)


def _on_line(file: Document, line: int) -> Iterator[Number]:
    text = file.code_on(line)
    for found in _KEYED.finditer(text):
        key = found["key"].strip("\"'")
        if file.is_code and _is_in_a_string(text, found.start()):
            continue
        names = [*_names_above(file, line), *_names_before(text[: found.start()])]
        owner = " ".join(name for name in dict.fromkeys(names) if name)
        yield Number(file.path, line, found.start("number"), found["number"], owner, key, found["unit"])


def _is_in_a_string(text: str, column: int) -> bool:
    return any(string.start() < column < string.end() for string in _STRING.finditer(text))


def _names_before(text: str) -> list[str]:
    """What opens a line, and the first text of the record that is still open there."""
    before, bracket, record = text.rpartition("{")
    if bracket:
        return [_head(before), _title(record)]
    return [_head(text)] if "(" in text else []


def _names_above(file: Document, line: int) -> list[str]:
    """The section and the blocks around a line, the outermost first. A record goes by its first text."""
    names: list[str] = []
    depth = len(indent_of(file.lines[line - 1]))
    for index in reversed(range(line - 1)):
        text = file.lines[index]
        if not file.is_code and (section := _SECTION.match(text)):
            return [section[1], *names]
        if text.strip() and len(indent_of(text)) < depth:
            depth = len(indent_of(text))
            opens_a_record = text.strip() == "{" and depth > 0
            names.insert(0, _title(file.lines[index + 1]) if opens_a_record else _head(text))
    return names


def _head(text: str) -> str:
    found = _HEAD.match(text)
    return found[1].strip() if found else ""


def _title(text: str) -> str:
    found = _TITLE.search(text)
    return (found[1] or found[2]) if found else ""
