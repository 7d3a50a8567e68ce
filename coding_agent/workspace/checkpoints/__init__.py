"""What each turn changed, kept outside the project and without git, so that it can be shown, undone and redone."""

import asyncio
import sqlite3
import zlib
from collections.abc import AsyncIterator, Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

from coding_agent.core.actions import FileChange
from coding_agent.core.errors import AgentError
from coding_agent.guard.paths import PathPolicy
from coding_agent.storage.places import project_dir
from coding_agent.workspace.checkpoints.journal import Journal
from coding_agent.workspace.checkpoints.restore import Restored
from coding_agent.workspace.diffs import unified_diff
from coding_agent.workspace.writes import mode_of

__all__ = ["Checkpoints", "Restored"]

Result = TypeVar("Result")


class Checkpoints:
    def __init__(self, paths: PathPolicy) -> None:
        self._paths = paths
        self._journal: Journal | None = None  # Opened when first needed: most questions change nothing.
        self._worker = ThreadPoolExecutor(1, "checkpoints")  # One, so that work keeps its order through a cancel.
        self._task = ""
        self._turn: list[int] = []  # The numbers under which the current turn, and this run, are stored.
        self._run: list[int] = []
        self.edits: list[FileChange] = []  # This turn's. Unlike what a command changed, they are surely the agent's.

    @property
    def turn(self) -> tuple[int, ...]:
        """The numbers under which the current turn is stored."""
        return tuple(self._turn)

    def begin_turn(self, task: str) -> None:
        self._task, self._turn, self.edits = task, [], []

    @asynccontextmanager
    async def recording(self, edits: Sequence[FileChange] | None, is_check: bool = False) -> AsyncIterator[list[Path]]:
        """Record these edits or, given None, whatever happens to the project. The list is filled on leaving."""
        task, turn, changed = self._task, self._turn, list[Path]()
        noted = [replace(edit, mode=mode_of(edit.path)) if edit.deletes else edit for edit in edits or ()]

        def begin(journal: Journal) -> None:
            number = journal.begin(turn[-1] if turn else None, task, edits)
            if number not in turn:
                turn.append(number)
                self._run.append(number)

        try:
            await self._do(begin)
            yield changed
        finally:
            finish = self._do(lambda journal: journal.finish(turn[-1] if turn else None, is_check))
            changed += await asyncio.shield(finish)
            self.edits += [edit for edit in noted if edit.path in changed]

    async def changes(self) -> list[FileChange]:
        """The net changes of the current turn, from the record alone."""
        return await self._file_changes(self._turn)

    async def diff(self, session: bool = False) -> str:
        changes = await self._file_changes(self._run if session else self._turn)
        return await asyncio.to_thread(
            lambda: "".join(unified_diff(change, self._paths.display(change.path)) for change in changes)
        )

    async def standing(self) -> dict[int, str]:
        """The number and task of each turn that can be undone, in the order that `undo` takes them."""
        return await self._do(lambda journal: journal.standing())

    async def undo(self, force: bool = False) -> Restored:
        """Take back the last turn that changed anything. Unless forced, do nothing where that would discard more."""
        return await self._do(lambda journal: journal.restore(undo=True, force=force))

    async def redo(self, force: bool = False) -> Restored:
        return await self._do(lambda journal: journal.restore(undo=False, force=force))

    async def close(self) -> None:
        await asyncio.wrap_future(self._worker.submit(self._close_journal))
        self._worker.shutdown()

    async def _file_changes(self, turns: list[int]) -> list[FileChange]:
        return await self._do(lambda journal: journal.file_changes(turns)) if turns else []

    async def _do(self, work: Callable[[Journal], Result]) -> Result:
        return await asyncio.wrap_future(self._worker.submit(self._with_journal, work))

    def _with_journal(self, work: Callable[[Journal], Result]) -> Result:
        file = None
        try:
            file = project_dir(self._paths.root) / "checkpoints.sqlite"
            self._journal = self._journal or Journal(self._paths, file)
            return work(self._journal)
        except (sqlite3.Error, zlib.error, OSError) as error:
            self._close_journal()  # What it remembers may have been rolled back.
            advice = f"Free some space, or delete {file} if it is damaged." if file else "Check XDG_DATA_HOME."
            raise AgentError(f"Cannot use the checkpoints for undo: {error}. {advice}") from error

    def _close_journal(self) -> None:
        if self._journal:
            self._journal.close()
            self._journal = None
