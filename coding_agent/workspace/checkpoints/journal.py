"""Recording turns and taking them back. All of this blocks, and runs on one thread."""

import errno
import os
import stat
import time
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from coding_agent.core.actions import FileChange, digest
from coding_agent.core.errors import AgentError
from coding_agent.guard.paths import PathPolicy
from coding_agent.workspace.checkpoints.presence import Presence
from coding_agent.workspace.checkpoints.restore import Restored, carry_out, current, from_now
from coding_agent.workspace.checkpoints.snapshots import CLOCK_TICK, Camera, Snapshot, blobs_of, differences
from coding_agent.workspace.checkpoints.store import CheckpointStore, Pending, RecordedTurn
from coding_agent.workspace.checkpoints.versions import Change, Version, net, same_content
from coding_agent.workspace.writes import remove_drafts


class Journal:
    def __init__(self, paths: PathPolicy, file: Path) -> None:
        self._paths = paths
        self._store = CheckpointStore(file)
        self._presence = Presence(file.with_suffix(".lock"))
        self._camera = Camera(paths, self._store)
        self._before_command: Snapshot = {}

    def close(self) -> None:
        self._store.close()
        self._presence.close()

    def begin(self, number: int | None, task: str, edits: Sequence[FileChange] | None) -> int:
        """Save what an action is about to change. Returns the number of its turn, which is new if it had none."""
        with self._store.transaction():
            self._recover()
            self._presence.enter()
            turn = self._store.turn(number)
            turn = turn if turn and not turn.undone else self._store.new_turn(task)
            planned = None if edits is None else [change for edit in edits for change in self._plan(edit)]
            if edits is None:
                self._before_command, turn.ran_commands = self._camera.take(), True
            turn.pending = Pending(time.time_ns(), planned)
            self._store.save(turn)
        return turn.id

    def finish(self, number: int | None, is_check: bool) -> list[Path]:
        """Record what the action really changed, and return those files."""
        with self._store.transaction():
            turn = self._store.turn(number)
            changes = self._settle(turn, self._before_command, is_check=is_check) if turn else []
            self._store.prune(lambda: blobs_of(self._camera.last()))
            self._presence.leave()
        return [Path(change.path) for change in changes if not change.of_folder and not change.unsaved]

    def file_changes(self, numbers: Sequence[int]) -> list[FileChange]:
        """What these turns did, all told, to the content of regular files."""
        turns = [turn for number in numbers if (turn := self._store.turn(number)) and not turn.undone]
        return [
            FileChange.whole(Path(change.path), self._content(change.before), self._content(change.after))
            for change in net(change for turn in turns for change in turn.changes)
            if all(version.is_file for version in change.versions)
            and not change.unsaved
            and not same_content(change.before, change.after)
        ]

    def standing(self) -> dict[int, str]:
        with self._store.transaction():
            self._recover()
            return self._store.standing()

    def restore(self, undo: bool, force: bool) -> Restored:
        verb = "undo" if undo else "redo"
        with self._store.transaction():
            self._recover()
            if self._store.unfinished():
                raise AgentError(f"Another coding-agent is changing this project. Let it finish, then {verb}.")
        with self._store.transaction():
            turn = self._store.next_to_undo() if undo else self._store.next_to_redo()
            if not turn:
                raise AgentError(f"There is nothing to {verb} in {self._paths.root}.")
            wanted = [change.reversed() if undo else change for change in turn.changes]
            needed = [due for change in wanted if change.is_possible and (due := from_now(change, self._store))]
            left = {change.path: change.unsaved for change in (*wanted, *needed) if not change.is_possible}
            needed = [change for change in needed if change.is_possible]
            conflicts = {change.path: change.doubt for change in needed if change.doubt and not change.of_folder}
            if conflicts and not force:
                return Restored(verb, turn.task, conflicts=self._named(conflicts))
            # What is about to be discarded is recorded first, so that the opposite command brings it back.
            actual = {change.path: replace(change.reversed() if undo else change, doubt="") for change in needed}
            turn.changes = [actual.get(change.path, change) for change in turn.changes]
            self._store.save(turn)
        left |= self._carry_out(needed, verb, force)
        with self._store.transaction():
            self._store.save(replace(turn, undone=undo))
        done = [self._name(change.path) for change in needed if change.path not in left and not change.of_folder]
        folders = [f"{self._name(change.path)}/" for change in needed if change.path not in left]
        return Restored(verb, turn.task, tuple(done or folders), left=self._named(left), ran_commands=turn.ran_commands)

    def _carry_out(self, changes: list[Change], verb: str, force: bool) -> dict[str, str]:
        _remove_drafts(changes)
        errors = carry_out(changes, self._store)
        for path, error in errors.items():
            if error.errno != errno.ENOTEMPTY and not force:
                or_skip = ", or skip it with `coding-agent undo --force`" if verb == "undo" else ""
                advice = f"Fix that and {verb} again{or_skip}"
                raise AgentError(f"Cannot restore {self._name(path)}: {error.strerror}. {advice}.")
        return {path: (error.strerror or str(error)).lower() for path, error in errors.items()}

    def _plan(self, edit: FileChange) -> list[Change]:
        before = current(str(edit.path), self._store)
        if (before and before.blob) != digest(edit.before):
            return []  # The file has changed since the edit was worked out, so the edit will be refused.
        mode = before.mode if before else stat.S_IFREG | (edit.mode or 0o644)
        after = None if edit.after is None else Version(mode, self._store.keep(edit.after))
        folders = [str(folder) for folder in edit.path.parents if not os.path.lexists(folder)]
        created = [Change(folder, None, Version(stat.S_IFDIR | 0o755)) for folder in folders]
        return [*created, Change(str(edit.path), before, after)]

    def _settle(
        self, turn: RecordedTurn, before_command: Snapshot, doubt: str = "", is_check: bool = False
    ) -> list[Change]:
        if not turn.pending:
            return []
        if turn.pending.planned is None:
            found = list(differences(before_command, self._camera.take()))
            found = _doubt_arrivals(found, before_command, turn.pending.started)
            if is_check:  # Tests leave files behind, but seldom alter one. More likely the user saved it meanwhile.
                found = [replace(c, doubt="it changed while the check ran") if c.before else c for c in found]
            changes = [replace(change, doubt=doubt or change.doubt) for change in found]
        else:
            made = ((change, current(change.path, self._store)) for change in net(turn.pending.planned))
            changes = [
                replace(change, after=now) if same_content(now, change.after) else change
                for change, now in made
                if not same_content(now, change.before)
            ]
        if changes:
            self._store.forget_undone()
        self._store.save(replace(turn, changes=net([*turn.changes, *changes]), pending=None))
        return changes

    def _recover(self) -> None:
        """Finish the record of any action whose process was killed."""
        for turn in self._store.unfinished():
            if turn.pending and self._presence.is_alone():
                _remove_drafts(turn.pending.planned or [])
                self._settle(turn, self._camera.last(), "changed during or after a command that was cut off")

    def _content(self, version: Version | None) -> bytes | None:
        return self._store.content(version.blob) if version else None

    def _name(self, path: str) -> str:
        return self._paths.display(Path(path))

    def _named(self, reasons: dict[str, str]) -> dict[str, str]:
        return {self._name(path): reason for path, reason in reasons.items()}


def _doubt_arrivals(changes: list[Change], before: Snapshot, started: int) -> list[Change]:
    """A file older than its command was moved here. If we have no record of its source, this may be the only copy."""
    sources = set(blobs_of(before)) if changes else set()

    def arrived(change: Change) -> bool:
        old, new = change.before, change.after
        if not new or not new.is_file or new.blob in sources or (old and old.inode == new.inode):
            return False
        try:
            return os.lstat(change.path).st_mtime_ns < started - CLOCK_TICK
        except OSError:
            return False

    return [replace(change, doubt="it may be the only copy") if arrived(change) else change for change in changes]


def _remove_drafts(changes: list[Change]) -> None:
    for folder in {Path(change.path).parent for change in changes}:
        remove_drafts(folder)
