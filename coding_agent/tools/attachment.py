"""The code that goes along with a task, so that a model need not search for it."""

import re
from contextlib import suppress

from coding_agent.code.definitions import LINE_RANGE
from coding_agent.code.index.search import Index
from coding_agent.code.outline import Unit, outline
from coding_agent.code.tracebacks import innermost_first, own_file
from coding_agent.core.budget import Budget
from coding_agent.core.errors import ToolError
from coding_agent.guard.paths import PathPolicy
from coding_agent.tools.symbols import entry
from coding_agent.workspace.text import TextFile
from coding_agent.workspace.tree import ProjectTree

_ATTACHED = 4
_LINES_AROUND = 8
_GUESSED_TOKENS = 100
_CODE_NAME = re.compile(r"(?<=[`.])\w+|\b\w+(?=\()|\b\w*(?:_|[a-z][A-Z])\w*|(?<=[a-z] )[A-Z]\w+")


class Attacher:
    def __init__(self, paths: PathPolicy, index: Index, budget: Budget) -> None:
        self._paths = paths
        self._index = index
        self._budget = budget

    async def attachment(self, task: str) -> str:
        """The code that a task names. What its words only suggest is often beside the point, and gets little room."""
        units = await self._index.suggest(task, _ATTACHED)
        names = set(_CODE_NAME.findall(task))
        if named := [unit for unit in units if unit.short_name in names]:
            return self._fitted(named, self._budget.retrieved)
        return self._fitted(units, min(self._budget.retrieved, _GUESSED_TOKENS))

    async def traced(self, message: str, tree: ProjectTree) -> str:
        """The code around the places that a traceback in the message points at, the innermost first."""
        places, units = innermost_first(message), list[Unit]()
        files = await tree.files() if places else []
        own = {name: own_file(name, files) for name in {name for name, _ in places}}
        for name, line in places:
            if (path := own[name]) and len(units) < _ATTACHED:
                with suppress(ToolError):
                    unit = self._around(path, line)
                    if unit not in units:
                        units.append(unit)
        return self._fitted(units, self._budget.retrieved)

    def _around(self, path: str, line: int) -> Unit:
        """The function that holds a line, or the lines next to it if that is long."""
        file = TextFile.load(self._paths.readable(path))
        if not 0 < line <= len(file.lines):
            raise ToolError(f"{path} has no line {line}.")
        holders = [unit for unit in outline(path, file.text) if unit.first <= line <= unit.last]
        if holders and self._budget.tokens(self._code(holders[-1])) <= self._budget.retrieved // 2:
            return holders[-1]
        first = max(line - _LINES_AROUND, 1)
        last = min(line + _LINES_AROUND, len(file.lines))
        return Unit(path, f"lines {first}-{last}", LINE_RANGE, first, last, holders[-1].signature if holders else "")

    def _fitted(self, units: list[Unit], tokens: int) -> str:
        """Show units within a number of tokens. Each is whole while it fits, and then only its place."""
        parts: list[str] = []
        whole: list[Unit] = []
        for unit in units:
            if any(shown.contains(unit) for shown in whole):
                continue
            with suppress(ToolError):  # The file has just gone.
                code = self._code(unit)
                if self._is_attachable([*parts, code], tokens) and not any(map(unit.contains, whole)):
                    parts.append(code)
                    whole.append(unit)
                elif self._is_attachable([*parts, entry(unit)], tokens):
                    parts.append(entry(unit))
        return _attached(parts) if parts else ""

    def _code(self, unit: Unit) -> str:
        file = TextFile.load(self._paths.readable(unit.path))
        self._paths.secrets.scan(file.text, unit.path)
        lines = file.lines[unit.first - 1 : unit.last]
        return self._paths.secrets.mask("\n".join([f"{unit.path}:{unit.first}-{unit.last}", *lines]))

    def _is_attachable(self, parts: list[str], tokens: int) -> bool:
        return self._budget.tokens(_attached(parts)) <= tokens


def _attached(parts: list[str]) -> str:
    return "\n\n".join(["Code that may be relevant:", *parts])
