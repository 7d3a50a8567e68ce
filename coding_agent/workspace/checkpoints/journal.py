"""Recording turns. All of this blocks, and runs on one thread."""

import fcntl
import os
import stat
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from coding_agent.core.actions import Edit, FileChange, digest
from coding_agent.core.errors import AgentError
from coding_agent.guard.paths import PathPolicy
from coding_agent.workspace.checkpoints.restore import Order, Restored, Restorer
from coding_agent.workspace.checkpoints.snapshots import (
    CLOCK_TICK,
    Camera,
    Snapshot,
    blobs_of,
    differences,
    read_secret_files,
    unwatched,
    version_in,
)
from coding_agent.workspace.checkpoints.store import CheckpointStore, Pending, RecordedTurn
from coding_agent.workspace.checkpoints.targets import Targets
from coding_agent.workspace.checkpoints.versions import Change, Version, net, same, same_content
from coding_agent.workspace.writes import remove_staged_files


class ActionLock:
    """Tells an action that is still running from one whose process was killed.

    Every running action shares this lock. The system releases it when a process ends, however that happens.
    """

    def __init__(self, file: Path) -> None:
        self._file = file.open("ab")

    def enter(self) -> None:
        fcntl.flock(self._file, fcntl.LOCK_SH)

    def leave(self) -> None:
        fcntl.flock(self._file, fcntl.LOCK_UN)

    def is_alone(self) -> bool:
        try:
            fcntl.flock(self._file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return False
        self.leave()
        return True

    def close(self) -> None:
        self._file.close()


@dataclass
class OpenTurn:
    """A turn of this agent's. It is stored under a new number whenever its last record has been undone or dropped."""

    task: str
    numbers: list[int] = field(default_factory=list)
    ran_commands: bool = False


@dataclass
class Strays:
    """What changed between turns while a job ran. It is likelier the user's work, so no turn takes it."""

    changes: list[Change] = field(default_factory=list)
    earlier_versions: list[Path] = field(default_factory=list)  # Of those, and of secret files that a command changed.


@dataclass(frozen=True)
class _Baseline:
    snapshot: Snapshot
    taken: int  # In nanoseconds.


class Journal:
    def __init__(self, paths: PathPolicy, file: Path) -> None:
        self._paths = paths
        self._store = CheckpointStore(file, paths.root)
        self._lock = ActionLock(file.with_suffix(".lock"))
        self._camera = Camera(paths, self._store)
        self._restorer = Restorer(paths, self._store, file.with_name("kept"))
        self._before_command: Snapshot = {}
        self._secrets_before_command: dict[str, bytes] = {}
        self._job_baseline: _Baseline | None = None  # Set for as long as a job may have changed something since.
        self._strays = Strays()

    def close(self) -> None:
        self._store.close()
        self._lock.close()

    def begin(self, open_turn: OpenTurn, action: Edit | Targets, jobs_run: bool) -> None:
        """Save what an action is about to change."""
        with self._store.transaction():
            self._recover()
            self._lock.enter()
            self._record_jobs(open_turn, jobs_run)
            turn = self._stored(open_turn)
            if isinstance(action, Edit):
                planned = [change for edit in action.changes for change in self._plan(edit)]
                turn.pending = Pending(time.time_ns(), planned)
            else:
                turn.pending = self._prepare_for_command(action)
                turn.ran_commands = open_turn.ran_commands = True
            self._store.save(turn)

    def finish(self, open_turn: OpenTurn, is_check: bool, jobs_run: bool) -> list[Change]:
        """Record what the action really changed, and return that."""
        with self._store.transaction():
            turn = self._store.turn(open_turn.numbers[-1]) if open_turn.numbers else None
            changes = []
            if turn and turn.pending:
                changes = self._changes_made(turn.id, turn.pending, self._before_command)
                if turn.pending.planned is None:
                    self._keep_lost_secrets(changes)
                    changes = _doubt_alterations(changes) if is_check else changes
                    self._job_baseline = _Baseline(self._camera.last(), time.time_ns()) if jobs_run else None
                self._add(turn, changes)
            if self._store.is_full():
                self._store.prune(blobs_of(self._camera.last()))
            self._lock.leave()
        return changes

    def end_turn(self, open_turn: OpenTurn, jobs_run: bool) -> None:
        with self._store.transaction():
            self._record_jobs(open_turn, jobs_run)
            if open_turn.ran_commands or self._store.has_grown():
                self._store.prune(blobs_of(self._camera.last()))

    def note_strays(self, jobs_run: bool) -> None:
        """Look for what has changed since the last turn, if a job has run meanwhile."""
        if not self._job_baseline:
            return
        with self._store.transaction():
            changes = [c for c in self._changes_by_jobs(None, jobs_run) if not c.of_folder and not c.of_ignored]
            self._strays.changes += changes
            self._strays.earlier_versions += self._restorer.keep_targets([change.reversed() for change in changes])

    def take_strays(self) -> Strays:
        strays, self._strays = self._strays, Strays()
        return strays

    def unwatched(self) -> list[str]:
        return unwatched(self._camera.last())

    def changes(self, numbers: Sequence[int]) -> list[Change]:
        """Return what those of the turns that still stand did, all told."""
        turns = filter(None, map(self._store.turn, numbers))
        return net(change for turn in turns if not turn.undone for change in turn.changes)

    def with_content(self, change: Change) -> FileChange:
        return FileChange.whole(Path(change.path), self._content(change.before), self._content(change.after))

    def waiting(self, undone: bool) -> dict[int, str]:
        with self._store.transaction():
            self._recover()
            return self._store.waiting(undone)

    def restore(self, order: Order, jobs_run: bool) -> Restored:
        self.note_strays(jobs_run)
        with self._store.transaction():
            self._recover()
            if self._store.unfinished():
                raise AgentError(f"Another coding-agent is changing this project. Let it finish, then {order.verb}.")
        try:
            return self._restorer.restore(order)
        finally:
            if self._job_baseline:
                with self._store.transaction():
                    self._job_baseline = _Baseline(self._camera.take(), time.time_ns())

    def _stored(self, open_turn: OpenTurn) -> RecordedTurn:
        turn = self._store.turn(open_turn.numbers[-1]) if open_turn.numbers else None
        if turn is None or turn.undone:
            turn = self._store.new_turn(open_turn.task)
            open_turn.numbers.append(turn.id)
        return turn

    def _add(self, turn: RecordedTurn, changes: list[Change]) -> None:
        if not all(change.is_incidental for change in changes):
            self._store.forget_undone()
        self._store.save(replace(turn, changes=net([*turn.changes, *changes]), pending=None))

    def _plan(self, edit: FileChange) -> list[Change]:
        before = self._restorer.current(str(edit.path))
        if (before and before.blob) != digest(edit.before):
            return []  # The file has changed since the edit was worked out, so the edit will be refused.
        mode = before.mode if before else stat.S_IFREG | (edit.mode or 0o644)
        after = None if edit.after is None else Version(mode, self._store.keep(edit.after), size=len(edit.after))
        folders = [str(folder) for folder in edit.path.parents if not os.path.lexists(folder)]
        created = [Change(folder, None, Version(stat.S_IFDIR | 0o755)) for folder in folders]
        return [*created, Change(str(edit.path), before, after)]

    def _prepare_for_command(self, targets: Targets) -> Pending:
        self._before_command = self._camera.take()
        savable, _ = targets.by_room()
        extras, named = {}, list(targets.changed)
        for path in savable:
            seen = version_in(self._before_command, path)
            if seen and seen.unsaved and (now := self._restorer.current(path)):
                extras[path] = now._replace(ignored=seen.ignored)
            if seen and seen.ignored:  # Unlike the source that a command runs, it is hardly open in an editor.
                named.append(path)
        self._secrets_before_command = read_secret_files(self._before_command)
        return Pending(time.time_ns(), None, extras, named)

    def _keep_lost_secrets(self, changes: list[Change]) -> None:
        """A secret file stays out of the store. Its old content is written down only once that is the last of it."""
        contents = self._secrets_before_command
        self._secrets_before_command = {}
        lost = {change.path: contents[change.path] for change in changes if change.path in contents}
        self._strays.earlier_versions += self._restorer.keep(lost)

    def _changes_made(self, number: int, pending: Pending, before: Snapshot) -> list[Change]:
        if pending.planned is not None:
            return list(self._edits_made(pending.planned))
        seen = [change for change in differences(before, self._camera.take()) if change.path not in pending.extras]
        changes = _doubt_arrivals(seen, before, pending.started) + list(self._changes_to_extras(pending))
        changes = self._without_other_agents(changes, number, pending.started)
        targets = set(map(Path, pending.targets))
        return [replace(change, source="named") if _is_within(change.path, targets) else change for change in changes]

    def _edits_made(self, planned: list[Change]) -> Iterator[Change]:
        for change in net(planned):
            now = self._restorer.current(change.path)
            if same_content(now, change.after):
                yield replace(change, after=now)
            elif not same_content(now, change.before):
                yield change

    def _changes_to_extras(self, pending: Pending) -> Iterator[Change]:
        for path, before in pending.extras.items():
            now = self._restorer.current(path)
            if not same(before, now):
                yield Change(path, before, now and now._replace(ignored=before.ignored), source="command")

    def _without_other_agents(self, changes: list[Change], number: int | None, since: int) -> list[Change]:
        """A snapshot also sees what another agent did meanwhile, which is in that agent's record."""
        if not changes:
            return []
        theirs = self._store.changes_since(since, except_turn=number)
        ours = []
        for change in changes:
            other = theirs.get(change.path)
            if other is None or not _may_explain(other, change, since):
                ours.append(change)
            elif not same_content(other.after, change.after):
                ours.append(replace(change, doubt="another coding-agent changed it too"))
        return ours

    def _record_jobs(self, open_turn: OpenTurn, jobs_run: bool) -> None:
        if not self._job_baseline:
            return
        turn = self._stored(open_turn)
        recorded = {change.path: change.after for change in turn.changes}
        seen = self._changes_by_jobs(turn.id, jobs_run)
        news = [c for c in seen if c.path not in recorded or not same_content(recorded[c.path], c.after)]
        self._add(turn, news)

    def _changes_by_jobs(self, number: int | None, jobs_run: bool) -> list[Change]:
        assert self._job_baseline
        baseline, now = self._job_baseline, self._camera.take()
        self._job_baseline = _Baseline(now, time.time_ns()) if jobs_run else None
        changes = [
            replace(change, before=self._if_still_saved(change.before), source="job")
            for change in differences(baseline.snapshot, now)
        ]
        return self._without_other_agents(changes, number, baseline.taken)

    def _if_still_saved(self, version: Version | None) -> Version | None:
        """Another agent may have freed a copy that only our baseline refers to."""
        if version and version.blob and not version.unsaved and not self._store.has(version.blob):
            return version._replace(unsaved="its copy is gone")
        return version

    def _recover(self) -> None:
        """Finish the record of any action whose process was killed."""
        for turn in self._store.unfinished():
            if not turn.pending or not self._lock.is_alone():
                continue
            remove_staged_files(change.path for change in turn.pending.planned or ())
            changes = self._changes_made(turn.id, turn.pending, self._camera.last())
            if turn.pending.planned is None:
                changes = [replace(c, doubt="changed during or after a command that was cut off") for c in changes]
            self._add(turn, changes)

    def _content(self, version: Version | None) -> bytes | None:
        return self._store.content(version.blob) if version else None


def _is_within(path: str, targets: set[Path]) -> bool:
    return Path(path) in targets or not targets.isdisjoint(Path(path).parents)


def _may_explain(theirs: Change, seen: Change, since: int) -> bool:
    """Whether their change can lie between our two snapshots, and not before the first."""
    if same_content(theirs.after, seen.before):
        return False
    if theirs.after and theirs.after.modified:
        return theirs.after.modified >= since - CLOCK_TICK
    return True


def _doubt_alterations(changes: list[Change]) -> list[Change]:
    """Tests leave files behind, but seldom alter source. More likely the user saved it while they ran."""
    return [
        replace(change, doubt="it changed while the check ran") if change.before and not change.of_ignored else change
        for change in changes
    ]


def _doubt_arrivals(changes: list[Change], before: Snapshot, started: int) -> list[Change]:
    """A file older than its command was moved here. If we have no record of its source, this may be the only copy."""
    sources = set(blobs_of(before)) if changes else set()

    def arrived(change: Change) -> bool:
        old, new = change.before, change.after
        if not new or not new.is_file or new.blob in sources:
            return False
        if old and old.inode == new.inode:
            return False
        return new.modified < started - CLOCK_TICK

    return [replace(change, doubt="it may be the only copy") if arrived(change) else change for change in changes]
