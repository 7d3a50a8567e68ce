"""A file as the guided protocol sees it: its units, and its code with the prose folded away."""

import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import PurePosixPath

from coding_agent.agent.guided.prose import Prose, find_prose, indentation
from coding_agent.code.grammars import family_of, language_of, line_range, parse, whole_name
from coding_agent.code.outline import Unit, outline
from coding_agent.workspace.text import TextFile

_CONSTRUCTORS = ("__init__", "constructor", "new")
_STATEMENTS = ("statement", "declaration", "definition", "signature", "pair")
_PASSAGE_LINES = 8


@dataclass(frozen=True)
class Source:
    path: str
    file: TextFile
    folded: bool = True

    @property
    def lines(self) -> list[str]:
        return self.file.lines

    @property
    def language(self) -> str:
        return language_of(self.path) or PurePosixPath(self.path).suffix.removeprefix(".")

    @property
    def is_python(self) -> bool:
        return family_of(self.path) == "python"

    @cached_property
    def fence(self) -> str:
        return "`" * max([3, *(len(run) + 1 for run in re.findall(r"^\s*(`{3,})", self.file.text, re.MULTILINE))])

    @cached_property
    def units(self) -> list[Unit]:
        return outline(self.path, self.file.text)

    @cached_property
    def prose(self) -> Prose:
        return find_prose(self.path, self.file.text) if self.folded else Prose()

    @property
    def whole(self) -> Unit:
        return self.window(1, len(self.lines))

    def window(self, first: int, last: int) -> Unit:
        return Unit(self.path, f"lines {first}-{last}", "window", first, last, "")

    def view(self, unit: Unit) -> str:
        """The unit's code, with a summary for each docstring and no comments."""
        shown = [
            self.prose.summaries.get(number) if number in self.prose.lines else self.lines[number - 1]
            for number in range(unit.first, min(unit.last, len(self.lines)) + 1)
        ]
        text = "\n".join(line for line in shown if line is not None)
        return re.sub(r"\n{3,}", "\n\n", text).strip("\n") if self.prose.lines else text

    def fenced(self, code: str) -> str:
        return f"{self.fence}{self.language}\n{code}\n{self.fence}"

    def code_lines(self, unit: Unit) -> list[int]:
        numbers = range(unit.first, unit.last + 1)
        return [number for number in numbers if number not in self.prose.lines and self.lines[number - 1].strip()]

    def indent(self, unit: Unit) -> str:
        return next((indentation(self.lines[number - 1]) for number in self.code_lines(unit)), "")

    def name_line(self, unit: Unit) -> int:
        """The line that holds the unit's name, below its decorators."""
        name = re.compile(rf"^(?!\s*[@#]).*{whole_name(unit.short_name)}")
        return next((number for number in self.code_lines(unit) if name.match(self.lines[number - 1])), unit.first)

    def body_lines(self, unit: Unit) -> list[int]:
        """The lines of code below the unit's name."""
        return self.code_lines(self.window(self.name_line(unit) + 1, unit.last))

    def named(self, name: str) -> Unit | None:
        return next((unit for unit in self.units if unit.name == name), None)

    def unit_at(self, line: int) -> Unit:
        """The innermost unit around a line, else the statement there."""
        around = [unit for unit in self.units if unit.first <= line <= unit.last]
        return around[-1] if around else self.passage_at(line)

    def owner(self, unit: Unit) -> Unit | None:
        return next((other for other in reversed(self.units) if other.kind == "class" and other.contains(unit)), None)

    def methods(self, unit: Unit) -> list[Unit]:
        return [other for other in self.units if other.kind == "method" and self._is_member(other, unit)]

    def constructor(self, unit: Unit) -> Unit | None:
        return next((m for m in self.methods(unit) if m.short_name in (*_CONSTRUCTORS, unit.short_name)), None)

    def head(self, unit: Unit) -> Unit:
        """A class's lines before its first method: its name and its fields."""
        methods = self.methods(unit)
        above = self.window(unit.first, methods[0].first - 1 if methods else unit.last)
        return self.window(unit.first, max(self.code_lines(above), default=unit.first))

    def passage_at(self, line: int) -> Unit:
        """The statement that holds a line, if it is short, else the line alone."""
        tree, text = parse(self.path, self.file.text), self.lines[line - 1]
        start = (line - 1, len(indentation(text)))
        node = tree.root_node.descendant_for_point_range(start, start) if tree else None
        while node and not node.type.endswith(_STATEMENTS):
            node = node.parent
        first, last = line_range(node) if node else (line, line)
        return self.window(first, last) if last - first < _PASSAGE_LINES else self.window(line, line)

    def _is_member(self, unit: Unit, owner: Unit) -> bool:
        return owner.contains(unit) and unit.name == f"{owner.name}.{unit.short_name}"
