"""The code that goes along with a task, so that a model need not search for it."""

from contextlib import suppress

from coding_agent.code.index import Index
from coding_agent.code.outline import Unit
from coding_agent.core.budget import Budget
from coding_agent.core.errors import ToolError
from coding_agent.guard.paths import PathPolicy
from coding_agent.tools.symbols import entry
from coding_agent.workspace.text import TextFile

_ATTACHED = 4


class Attacher:
    def __init__(self, paths: PathPolicy, index: Index, budget: Budget) -> None:
        self._paths, self._index, self._budget = paths, index, budget

    async def attachment(self, task: str) -> str:
        """The code that a task is most likely about: whole while it fits, then only its place."""
        units = await self._index.suggest(task, _ATTACHED)
        parts: list[str] = []
        whole: list[Unit] = []
        for unit in units:
            if any(shown.contains(unit) for shown in whole):
                continue
            with suppress(ToolError):  # The file has just gone.
                code = self._code(unit)
                if self._is_attachable([*parts, code]) and not any(map(unit.contains, whole)):
                    parts.append(code)
                    whole.append(unit)
                elif self._is_attachable([*parts, entry(unit)]):
                    parts.append(entry(unit))
        return _attached(parts) if parts else ""

    def _code(self, unit: Unit) -> str:
        lines = TextFile.load(self._paths.readable(unit.path)).lines[unit.first - 1 : unit.last]
        return "\n".join([f"{unit.path}:{unit.first}-{unit.last}", *lines])

    def _is_attachable(self, parts: list[str]) -> bool:
        return self._budget.tokens(_attached(parts)) <= self._budget.retrieved


def _attached(parts: list[str]) -> str:
    return "\n\n".join(["Code that may be relevant:", *parts])
