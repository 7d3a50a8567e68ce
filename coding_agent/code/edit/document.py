"""A file's text, its definitions, and its code with the comments folded away."""

import inspect
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import PurePosixPath

from coding_agent.code.definitions import LINE_RANGE
from coding_agent.code.grammars import (
    family_of,
    is_prose,
    language_of,
    line_range,
    nodes_in,
    text_of,
    whole_name,
)
from coding_agent.code.languages import language_for
from coding_agent.code.outline import Unit, outline
from coding_agent.workspace.editing.indentation import indent_of

Splice = tuple[int, int, Sequence[str]]  # The first and last line to replace, from 1, and what with.

_SUMMARY_LENGTH = 240


@dataclass(frozen=True)
class Prose:
    """A file's comments and docstrings, which a preview of its code leaves out."""

    lines: set[int] = field(default_factory=set)  # Those that hold nothing else, from 1.
    summaries: dict[int, str] = field(default_factory=dict)  # A docstring's first paragraph, by its first line.
    docstring_ends: dict[int, int] = field(default_factory=dict)  # Its last line, likewise.
    trailing: dict[int, str] = field(default_factory=dict)  # What follows a line's code: a gap and a comment.


def find_prose(path: str, text: str) -> Prose:
    lines = text.split("\n")
    prose = Prose()
    for node in filter(is_prose, nodes_in(path, text)):
        first, last = line_range(node)
        if "\n".join(lines[first - 1 : last]).strip() == text_of(node).strip():
            prose.lines.update(range(first, last + 1))
            if not node.type.endswith("comment"):
                prose.docstring_ends[first] = last
                prose.summaries[first] = f'{indent_of(lines[first - 1])}"""{_summary(text_of(node))}"""'
        elif node.type.endswith("comment") and lines[first - 1].endswith(text_of(node)):
            code = lines[first - 1].removesuffix(text_of(node)).rstrip()
            prose.trailing[first] = lines[first - 1].removeprefix(code)
    return prose


def _summary(docstring: str) -> str:
    """Return the first paragraph on one line. A long one is cut, after a sentence if it has a whole one."""
    paragraph = " ".join(inspect.cleandoc(docstring.lstrip("rRu")[3:-3]).partition("\n\n")[0].split())
    summary = paragraph[:_SUMMARY_LENGTH]
    if summary != paragraph and (sentences := re.match(r".*\.(?= )", summary)):
        summary = sentences[0]
    return summary.rstrip('"\\')


@dataclass(frozen=True)
class Document:
    path: str
    text: str

    @cached_property
    def lines(self) -> list[str]:
        return self.text.removesuffix("\n").split("\n") if self.text else []

    @property
    def language(self) -> str:
        """The language, as a code fence names it."""
        file = PurePosixPath(self.path)
        return language_of(self.path) or file.suffix.removeprefix(".") or file.name.strip(".").lower()

    @property
    def is_code(self) -> bool:
        return language_of(self.path) is not None

    @property
    def is_python(self) -> bool:
        return family_of(self.path) == "python"

    @property
    def is_javascript(self) -> bool:
        return family_of(self.path) == "typescript"

    @property
    def block_end(self) -> str:
        return language.block_end if (language := language_for(self.path)) else "}"

    @property
    def gap(self) -> list[str]:
        """The blank lines between two top-level definitions."""
        return ["", ""] if self.is_python else [""]

    @cached_property
    def units(self) -> list[Unit]:
        return outline(self.path, self.text)

    @cached_property
    def definitions(self) -> list[Unit]:
        return [unit for unit in self.units if unit.kind != LINE_RANGE]

    @property
    def functions(self) -> list[Unit]:
        return [unit for unit in self.units if unit.kind in ("function", "method")]

    @cached_property
    def prose(self) -> Prose:
        return find_prose(self.path, self.text)

    @cached_property
    def tokens(self) -> list[str]:
        """What is left without comments, spacing and the style of quotes."""
        code = "\n".join(map(self.code_on, self.code_lines(self.whole)))
        if self.is_code:
            code = code.replace("'", '"')
        return re.findall(r"\w+|\S", code)

    @property
    def whole(self) -> Unit:
        return self.line_range(1, len(self.lines))

    def line_range(self, first: int, last: int) -> Unit:
        return Unit(self.path, f"lines {first}-{last}", LINE_RANGE, first, last, "")

    def text_of(self, unit: Unit) -> str:
        return "\n".join(self.lines[unit.first - 1 : unit.last])

    def folded(self, unit: Unit) -> str:
        """The code, with a summary for each docstring and no comments."""
        numbers = range(unit.first, min(unit.last, len(self.lines)) + 1)
        shown = (self.prose.summaries.get(n) if n in self.prose.lines else self.lines[n - 1] for n in numbers)
        return re.sub(r"\n{3,}", "\n\n", "\n".join(line for line in shown if line is not None)).strip("\n")

    def code_on(self, line: int) -> str:
        """A line without the comment at its end."""
        return self.lines[line - 1].removesuffix(self.prose.trailing.get(line, ""))

    def code_lines(self, unit: Unit) -> list[int]:
        numbers = range(unit.first, unit.last + 1)
        return [number for number in numbers if number not in self.prose.lines and self.lines[number - 1].strip()]

    def indent(self, unit: Unit) -> str:
        return next((indent_of(self.lines[number - 1]) for number in self.code_lines(unit)), "")

    def name_line(self, unit: Unit) -> int:
        """The line that holds a definition's name, below its decorators."""
        name = re.compile(rf"^(?!\s*[@#]).*{whole_name(unit.short_name)}")
        return next((number for number in self.code_lines(unit) if name.match(self.lines[number - 1])), unit.first)

    def is_decorated(self, unit: Unit) -> bool:
        """Such a function may be called by a framework."""
        return any(line.lstrip().startswith("@") for line in self.lines[unit.first - 1 : self.name_line(unit)])

    def body_lines(self, unit: Unit) -> list[int]:
        return self.code_lines(self.line_range(self.name_line(unit) + 1, unit.last))

    def named(self, name: str) -> Unit | None:
        return next(iter(self.all_named(name)), None)

    def all_named(self, name: str) -> list[Unit]:
        """Overloads share a name, as do a getter and its setter."""
        return self._by_name.get(name, [])

    def unit_at(self, line: int) -> Unit:
        """The innermost definition or passage around a line, else the line alone."""
        around = [unit for unit in self.units if unit.first <= line <= unit.last]
        return around[-1] if around else self.line_range(line, line)

    def owners(self, unit: Unit) -> list[Unit]:
        """The classes around a definition, the outermost first."""
        return [other for other in self.definitions if other.contains(unit)]

    def members(self, unit: Unit) -> list[Unit]:
        return [other for other in self.definitions if unit.contains(other)]

    def lines_using(self, name: str) -> list[int]:
        """Return the lines whose code has a name, outside comments and strings."""
        return self._identifiers.get(name, [])

    def names_on(self, line: int) -> set[str]:
        return {name for name, lines in self._identifiers.items() if line in lines}

    def spliced(self, splices: Iterable[Splice]) -> "Document":
        """Insertions at one place keep their order. Ranges may overlap, as the blank lines of two removals do."""
        lines: list[str] = []
        done = 0
        for first, last, new in sorted(splices, key=lambda splice: splice[:2]):
            lines += [*self.lines[done : first - 1], *new]
            done = max(done, last)
        return self.with_lines(lines + self.lines[done:])

    def with_lines(self, lines: Sequence[str]) -> "Document":
        ending = "\n" if lines and (self.text.endswith("\n") or not self.text) else ""
        return Document(self.path, "\n".join(lines) + ending)

    def with_body(self, body: str) -> "Document":
        """Return the file with other text between the same blank lines at the start and the end."""
        if not self.text.strip("\n"):
            return Document(self.path, f"{body}\n" if body else "")
        start = len(self.text) - len(self.text.lstrip("\n"))
        end = len(self.text.rstrip("\n"))
        return Document(self.path, self.text[:start] + body + self.text[end:])

    def start_of_comment(self, line: int) -> int:
        """Return where the comment above a line begins. One that opens the file is the file's own."""
        first = line
        while first - 1 in self.prose.lines and not self.lines[first - 2].rstrip().endswith(('"""', "'''")):
            first -= 1
        return line if first == 1 else first

    def removal(self, first: int, last: int) -> Splice:
        """The splice that removes some lines, with the comment above them and the blank lines on one side."""
        first = start = self.start_of_comment(first)
        while first > 1 and not self.lines[first - 2].strip():
            first -= 1
        while first == start and last < len(self.lines) and not self.lines[last].strip():
            last += 1
        return first, last, []

    @cached_property
    def _by_name(self) -> dict[str, list[Unit]]:
        found: dict[str, list[Unit]] = {}
        for unit in self.units:
            found.setdefault(unit.name, []).append(unit)
        return found

    @cached_property
    def _identifiers(self) -> dict[str, list[int]]:
        found: dict[str, list[int]] = {}
        for node in nodes_in(self.path, self.text):
            if not node.children and ("identifier" in node.type or node.type in ("name", "constant")):
                found.setdefault(text_of(node), []).append(node.start_point[0] + 1)
        return found
