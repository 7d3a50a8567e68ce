"""The checkpoints as the agent uses them: asynchronous, and aware of which turns are this run's."""

import asyncio
import sqlite3
import zlib
from collections.abc import AsyncIterator, Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple, TypeVar

from coding_agent.core.actions import Action, Command, Edit, FileChange, Verdict
from coding_agent.core.errors import AgentError
from coding_agent.core.history import FileReport
from coding_agent.guard.paths import PathPolicy
from coding_agent.storage.places import project_dir
from coding_agent.workspace.checkpoints.journal import Journal, OpenTurn
from coding_agent.workspace.checkpoints.restore import Order, Restored, Unsure, from_home, listed
from coding_agent.workspace.checkpoints.targets import Targets
from coding_agent.workspace.checkpoints.versions import Change
from coding_agent.workspace.diffs import unified_diff
from coding_agent.workspace.writes import mode_of

MAX_LOADED_BYTES = 500_000  # A larger file that a command changed is named, but not read into memory.
MAX_STEP_FILES = 20
MAX_STEP_DIFF_CHARACTERS = 20_000  # For each file.

Result = TypeVar("Result")


@dataclass
class Recorded:
    """What one action changed. It is filled in when the action ends."""

    paths: list[Path] = field(default_factory=list)
    diff: str = ""  # For anything but an edit, which has its own.


class TurnChanges(NamedTuple):
    number: int
    task: str
    changes: list[FileChange]
    unsure: set[Path]  # The files that only a snapshot ties to the agent.


class Checkpoints:
    def __init__(self, paths: PathPolicy, jobs_run: Callable[[], bool] = lambda: False) -> None:
        self._paths = paths
        self._jobs_run = jobs_run
        self._journal: Journal | None = None  # Opened when first needed: most questions change nothing.
        self._worker = ThreadPoolExecutor(1, "checkpoints")  # One, so that work keeps its order through a cancel.
        self._turns = [OpenTurn("")]
        self.edits: list[FileChange] = []  # This turn's. Unlike what a command changed, they are surely the agent's.
        self.undone_here: set[int] = set()

    @property
    def turn(self) -> tuple[int, ...]:
        """The numbers under which the current turn is stored."""
        return tuple(self._turns[-1].numbers)

    @property
    def run(self) -> tuple[int, ...]:
        """The numbers under which this run's turns are stored."""
        return tuple(number for turn in self._turns for number in turn.numbers)

    def begin_turn(self, task: str) -> None:
        self._turns.append(OpenTurn(task))
        self.edits = []
        if self._journal:
            jobs_run = self._jobs_run()
            self._worker.submit(self._with_journal, lambda journal: journal.note_strays(jobs_run))

    async def end_turn(self) -> FileReport:
        """Record what jobs have changed, free what no undo needs, and return what the turn did to files."""
        turn, jobs_run = self._turns[-1], self._jobs_run()
        if not self._journal and not turn.numbers:
            return FileReport()

        def end(journal: Journal) -> FileReport:
            journal.end_turn(turn, jobs_run)
            return self._report(journal, turn)

        return await self._do(end)

    def ask_before_loss(self, action: Action, verdict: Verdict) -> Verdict:
        """Return the verdict, turned into a question if the action destroys a file that is too large to save."""
        if not isinstance(action, Command) or verdict.read_only or verdict.decision == "deny":
            return verdict
        _, lost = Targets.of(action, self._paths).by_room()
        if not lost:
            return verdict
        warning = f"This cannot be undone: there is no room for a copy of {listed(map(self._name, lost))}."
        return replace(verdict, decision="ask", reason=f"{verdict.reason} {warning}".strip(), rules=(), remedy="")

    @asynccontextmanager
    async def recording(self, action: Action | None, named: Sequence[str] = ()) -> AsyncIterator[Recorded]:
        """Record an edit or, for any other action, whatever happens to the project meanwhile.

        `named` are files that the action is known to be about, beyond those in a command's text.
        """
        turn = self._turns[-1]
        recorded = Recorded()
        jobs_run = self._jobs_run()
        edits = action.changes if isinstance(action, Edit) else ()
        noted = [replace(edit, mode=mode_of(edit.path)) if edit.deletes else edit for edit in edits]
        is_check = isinstance(action, Command) and action.source != "model"

        def begin(journal: Journal) -> None:
            targets = Targets.of(action, self._paths) if isinstance(action, Command) else Targets()
            targets.changed += [str(self._paths.root / name) for name in named]
            journal.begin(turn, action if isinstance(action, Edit) else targets, jobs_run)

        def finish(journal: Journal) -> None:
            changes = _reported(journal.finish(turn, is_check, jobs_run))
            recorded.paths = [Path(change.path) for change in changes]
            if not edits:
                diffs = [self._diff(journal, change) for change in _loadable(changes)[:MAX_STEP_FILES]]
                recorded.diff = "".join(diff for diff in diffs if len(diff) <= MAX_STEP_DIFF_CHARACTERS)

        try:
            await self._do(begin)
            yield recorded
        finally:
            jobs_run = self._jobs_run()
            await asyncio.shield(self._do(finish))
            self.edits += [edit for edit in noted if edit.path in recorded.paths]

    async def changes(self) -> list[FileChange]:
        """Return the current turn's net changes to the files that it edited, and to others that are small."""
        numbers = self.turn
        edited = {str(edit.path) for edit in self.edits}

        def load(journal: Journal) -> list[FileChange]:
            changes = [change for change in _reported(journal.changes(numbers)) if change.of_content]
            return [journal.with_content(c) for c in changes if c.path in edited or c.size <= MAX_LOADED_BYTES]

        return await self._do(load) if numbers else []

    async def changes_by_turn(self) -> list[TurnChanges]:
        """Return what each of this run's turns changed, oldest first. Undone ones are left out."""
        tasks = {number: turn.task for turn in self._turns for number in turn.numbers}

        def load(journal: Journal, number: int) -> TurnChanges:
            changes = [change for change in _reported(journal.changes([number])) if change.of_content]
            unsure = {Path(change.path) for change in changes if change.source != "named" or change.doubt}
            return TurnChanges(number, tasks[number], list(map(journal.with_content, changes)), unsure)

        return await self._do(lambda journal: [load(journal, number) for number in tasks]) if tasks else []

    async def diff(self, session: bool = False) -> str:
        numbers = self.run if session else self.turn

        def load(journal: Journal) -> str:
            changes = _reported(journal.changes(numbers))
            return "".join(self._diff(journal, change) for change in changes if change.of_content)

        return await self._do(load) if numbers else ""

    async def waiting(self, undone: bool = False) -> dict[int, str]:
        """Return the number and task of each turn of any agent that can be undone, or redone, the next one first."""
        return await self._do(lambda journal: journal.waiting(undone))

    async def undo(self, force: bool = False, number: int | None = None, unsure: Unsure = "auto") -> Restored:
        """Take back a turn, by default the last. Unless forced, do nothing where that would discard more."""
        restored = await self._restore(Order("undo", number, force, unsure))
        self.undone_here.add(restored.number)
        return restored

    async def redo(self, force: bool = False, number: int | None = None) -> Restored:
        return await self._restore(Order("redo", number, force))

    async def close(self) -> None:
        await asyncio.wrap_future(self._worker.submit(self._close_journal))
        self._worker.shutdown()

    async def _restore(self, order: Order) -> Restored:
        jobs_run = self._jobs_run()
        return await self._do(lambda journal: journal.restore(order, jobs_run))

    def _report(self, journal: Journal, turn: OpenTurn) -> FileReport:
        changes = journal.changes(turn.numbers)
        strays = journal.take_strays()
        return FileReport(
            changed=self._names(_reported(changes)),
            ignored=self._names([change for change in changes if change.is_incidental and not change.of_folder]),
            during_jobs=self._names([change for change in _reported(changes) if change.source == "job"]),
            between_turns=self._names(strays.changes),
            earlier_versions=tuple(map(from_home, strays.earlier_versions)),
            unwatched=tuple(map(self._name, journal.unwatched())) if turn.ran_commands else (),
        )

    def _diff(self, journal: Journal, change: Change) -> str:
        return unified_diff(journal.with_content(change), self._name(change.path))

    def _name(self, path: str) -> str:
        return self._paths.display(Path(path))

    def _names(self, changes: Sequence[Change]) -> tuple[str, ...]:
        return tuple(sorted({self._name(change.path) for change in changes}))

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


def _reported(changes: list[Change]) -> list[Change]:
    """Return the changes that count as a changed file."""
    return [change for change in changes if not change.of_folder and not change.is_incidental]


def _loadable(changes: list[Change]) -> list[Change]:
    return [change for change in changes if change.of_content and change.size <= MAX_LOADED_BYTES]
