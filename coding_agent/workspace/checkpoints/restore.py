"""Carrying out recorded changes, backwards for undo and forwards for redo."""

import errno
import os
import stat
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal, TypeVar

from coding_agent.core.errors import AgentError
from coding_agent.guard.paths import PathPolicy
from coding_agent.guard.spelling import spelled_as_on_disk
from coding_agent.workspace.checkpoints.kept import KeptFiles
from coding_agent.workspace.checkpoints.snapshots import capture
from coding_agent.workspace.checkpoints.store import CheckpointStore, RecordedTurn
from coding_agent.workspace.checkpoints.targets import MAX_NAMED_BYTES
from coding_agent.workspace.checkpoints.versions import Change, Version, same, same_content
from coding_agent.workspace.writes import remove_staged_files, write

MAX_NAMES = 12
MAX_COPIES_NAMED = 5

# What to do with a file that only a snapshot ties to the agent. "auto" decides where nobody can be asked.
Unsure = Literal["auto", "ask", "take", "leave"]
Item = TypeVar("Item")


@dataclass(frozen=True)
class Order:
    """What the user has asked for."""

    verb: Literal["undo", "redo"]
    number: int | None = None  # Of the turn. None for the next one in the project.
    force: bool = False
    unsure: Unsure = "auto"


@dataclass(frozen=True)
class Restored:
    """What an undo or redo did. If there are conflicts or unsure files, it did nothing."""

    verb: str
    task: str
    number: int = 0  # Of the turn, once it is restored.
    restored: tuple[str, ...] = ()
    conflicts: dict[str, str] = field(default_factory=dict)  # Names, with reasons.
    unsure: tuple[str, ...] = ()
    has_sure: bool = False  # Whether there are files to restore besides the unsure ones.
    left: dict[str, str] = field(default_factory=dict)
    replaced: tuple[Path, ...] = ()  # Where to find what was overwritten or deleted.
    withheld: tuple[Path, ...] = ()  # Where to find the versions that were not put back.
    ran_commands: bool = False

    def for_the_model(self) -> str:
        done = "undid" if self.verb == "undo" else "brought back"
        return f"The user {done} your changes for {quoted(self.task)}, in {listed(self.restored) or 'no file'}."

    def describe(self) -> str:
        task = quoted(self.task)
        if self.conflicts:
            return f"To {self.verb} {task} would discard changes in {_explained(self.conflicts)}."
        if self.unsure:
            return f"These changed while a command of {task} ran, so some may be your own work: {listed(self.unsure)}."
        done = "Undid" if self.verb == "undo" else "Redid"
        lines = [f"{done} {task}: {listed(self.restored) or 'no file to restore'}."]
        if self.replaced:
            lines += ["What this replaced is kept in:", *(f"  {from_home(place)}" for place in self.replaced)]
        if self.left:
            lines.append(f"Not restored: {_explained(self.left)}.")
        if self.withheld:
            lines += ["What would have been put back is in:", *(f"  {from_home(place)}" for place in self.withheld)]
        if self.ran_commands:
            lines.append("What its commands did to git, packages, build output or outside the project stays as it is.")
        return "\n".join(lines)


@dataclass
class _Plan:
    due: list[Change] = field(default_factory=list)
    withheld: list[Change] = field(default_factory=list)  # Possible, but they might discard someone else's work.
    left: dict[str, str] = field(default_factory=dict)


class Restorer:
    def __init__(self, paths: PathPolicy, store: CheckpointStore, shelf: Path) -> None:
        self._paths = paths
        self._store = store
        self._shelf = shelf

    def current(self, path: str) -> Version | None:
        """Return what is at the path. A file behind a link, or with a name in another case, is not the one meant."""
        if _behind_link(path) or self._is_misspelled(Path(path)):
            return None
        return capture(path, self._store, MAX_NAMED_BYTES)

    def restore(self, order: Order) -> Restored:
        with self._store.transaction():
            turn = self._turn(order)
            plan = self._plan(turn, order)
            if question := self._question(turn, plan, order):
                return question
            replaced = self._keep_replaced(plan.due)
            withheld = self.keep_targets(plan.withheld)
            self._note_what_goes(turn, plan.due, order)
        left = plan.left | self._carry_out(plan.due, order)
        with self._store.transaction():
            self._store.save(replace(turn, undone=order.verb == "undo"))
        made = [change for change in plan.due if change.path not in left]
        files = [self._name(change.path) for change in made if not change.of_folder]
        folders = [f"{self._name(change.path)}/" for change in made]
        return Restored(
            order.verb,
            turn.task,
            turn.id,
            tuple(files or folders),
            left={self._name(path): reason for path, reason in left.items()},
            replaced=replaced,
            withheld=withheld,
            ran_commands=turn.ran_commands,
        )

    def keep_targets(self, changes: list[Change]) -> tuple[Path, ...]:
        """Write out the versions that these changes would put in place, and return where."""
        blobs = {c.path: c.after.blob for c in changes if c.after and c.after.is_file and c.is_possible}
        return self._keep(blobs, self._store.content)

    def keep(self, contents: dict[str, bytes]) -> tuple[Path, ...]:
        return self._keep(contents, bytes)

    def _keep(self, sources: Mapping[str, Item], load: Callable[[Item], bytes]) -> tuple[Path, ...]:
        if not sources:
            return ()
        kept = KeptFiles.new(self._shelf)
        return _places([kept.write(self._name(path), load(source)) for path, source in sources.items()], kept)

    def _turn(self, order: Order) -> RecordedTurn:
        waiting = self._store.waiting(undone=order.verb == "redo")
        number = order.number or next(iter(waiting), None)
        turn = self._store.turn(number) if number in waiting else None
        if not turn:
            raise AgentError(f"There is nothing to {order.verb} in {self._paths.root}.")
        return turn

    def _plan(self, turn: RecordedTurn, order: Order) -> _Plan:
        plan = _Plan()
        for recorded in turn.changes:
            wanted = recorded.reversed() if order.verb == "undo" else recorded
            change = self._from_now(wanted) if wanted.is_possible else wanted
            if change is None:
                continue
            if not change.is_possible:
                plan.left[change.path] = change.unsaved
            elif reason := _reason_to_leave(change, order):
                plan.withheld.append(change)
                plan.left[change.path] = reason
            else:
                plan.due.append(change)
        return plan

    def _question(self, turn: RecordedTurn, plan: _Plan, order: Order) -> Restored | None:
        files = [change for change in plan.due if not change.of_folder]
        conflicts = {self._name(change.path): change.doubt for change in files if change.doubt}
        if conflicts and not order.force:
            return Restored(order.verb, turn.task, conflicts=conflicts)
        unsure = [self._name(change.path) for change in files if change.source != "named" and not change.doubt]
        if unsure and order.unsure == "ask":
            return Restored(order.verb, turn.task, unsure=tuple(unsure), has_sure=len(files) > len(unsure))
        return None

    def _from_now(self, change: Change) -> Change | None:
        """Return the change as it must be made to the path as it is now, or None if it has been made."""
        now, target = self.current(change.path), change.after
        if now:
            now = now._replace(ignored=change.of_ignored)
        if now and target and _keeps_mode(change, now):
            target = target._replace(mode=now.mode)  # Any new permissions are the user's.
        are_folders = now and target and now.is_folder and target.is_folder
        if are_folders or same(now, target):
            return None
        doubt = change.doubt if same_content(now, change.before) else "changed since"
        return Change(change.path, now, target, doubt, change.source)

    def _keep_replaced(self, changes: list[Change]) -> tuple[Path, ...]:
        going = [change for change in changes if change.before and change.before.is_file]
        if not going:
            return ()
        kept = KeptFiles.new(self._shelf)
        perhaps_the_users = []
        for change in going:
            copy = kept.copy(self._name(change.path), change.path)
            if change.doubt or change.source != "named":
                perhaps_the_users.append(copy)
        return _places(perhaps_the_users, kept)

    def _note_what_goes(self, turn: RecordedTurn, due: list[Change], order: Order) -> None:
        """Record the files as they are now, so that the opposite command brings that back."""
        forwards = [change.reversed() if order.verb == "undo" else change for change in due]
        actual = {change.path: replace(change, doubt="") for change in forwards}
        turn.changes = [actual.get(change.path, change) for change in turn.changes]
        self._store.save(turn)

    def _carry_out(self, changes: list[Change], order: Order) -> dict[str, str]:
        """Make what changes can be made, and return why the others could not."""
        remove_staged_files(change.path for change in changes)
        errors: dict[str, OSError] = {}
        ordered = sorted(changes, key=lambda change: change.path)
        steps = [*((_clear, change) for change in reversed(ordered)), *((self._put, change) for change in ordered)]
        for step, change in steps:
            try:
                if change.path not in errors:
                    step(change)
            except OSError as failure:
                errors[change.path] = failure
        for path, error in errors.items():
            if error.errno != errno.ENOTEMPTY and not order.force:
                or_skip = ", or skip it with `coding-agent undo --force`" if order.verb == "undo" else ""
                advice = f"Fix that and {order.verb} again{or_skip}"
                raise AgentError(f"Cannot restore {self._name(path)}: {error.strerror}. {advice}.")
        return {path: (error.strerror or str(error)).lower() for path, error in errors.items()}

    def _put(self, change: Change) -> None:
        path, target = Path(change.path), change.after
        if not target:
            return
        if _behind_link(change.path):
            raise OSError(0, "a link has replaced its folder")
        if target.is_folder:
            path.mkdir(stat.S_IMODE(target.mode) | stat.S_IRWXU, parents=True, exist_ok=True)
        elif target.is_file:
            self._put_file(path, change.before, target)
        else:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.symlink_to(os.fsdecode(self._store.content(target.blob)))

    def _put_file(self, path: Path, now: Version | None, target: Version) -> None:
        if now is None and os.path.lexists(path):
            raise OSError(0, "a file with this name in another case is in the way")
        if not same_content(now, target):
            # A hard link that the turn itself made must not carry the old content to another file.
            keep_links = now is not None and now.inode == target.inode
            write(path, self._store.content(target.blob), stat.S_IMODE(target.mode), keep_links)
        if path.stat().st_mode != target.mode:
            path.chmod(stat.S_IMODE(target.mode))
        if target.ignored:  # An old product must not look newer than the source that comes back with it.
            os.utime(path, ns=(target.modified, target.modified))

    def _is_misspelled(self, path: Path) -> bool:
        base = next((folder for folder in self._paths.folders if path.is_relative_to(folder)), path.parent)
        return spelled_as_on_disk(path, base) != path

    def _name(self, path: str) -> str:
        return self._paths.display(Path(path))


def _reason_to_leave(change: Change, order: Order) -> str:
    if change.of_folder:
        return ""
    if change.of_ignored and change.doubt:  # A database or a log that has moved on must not hold up the rest.
        return change.doubt
    if change.before and change.before.is_file and not os.access(change.path, os.R_OK):
        return "it cannot be read, so no copy can be kept"
    if _is_of_open_database(change.path):
        return "the database is open"
    return _reason_not_to_guess(change, order)


def _reason_not_to_guess(change: Change, order: Order) -> str:
    """Say why a change that may not be the agent's is left, or return "" if it is to be taken back."""
    if change.source == "named" or order.verb == "redo":
        return ""
    return _reason_to_leave_unsure(change, order)


def _reason_to_leave_unsure(change: Change, order: Order) -> str:
    if order.unsure == "leave" and not change.doubt:
        return "you kept it"
    if order.unsure != "auto" or order.force:
        return ""
    if change.source == "job":
        return "a job changed it, or you did"
    if change.of_ignored and change.before:  # It may be the data of a server that is running.
        return "it is ignored, and no command named it"
    return ""


def _is_of_open_database(path: str) -> bool:
    """SQLite's log belongs to one state of its database, and would corrupt another."""
    database = path.removesuffix("-wal").removesuffix("-shm")
    return os.path.lexists(database) and os.path.lexists(f"{database}-wal")


def _keeps_mode(change: Change, now: Version) -> bool:
    if not (change.before and change.after and now.is_file):
        return False
    return change.after.is_file and change.before.mode == change.after.mode


def _clear(change: Change) -> None:
    """Remove what cannot be replaced in one step. A folder goes only if it is empty."""
    now, target = change.before, change.after
    if now and now.is_folder:
        Path(change.path).rmdir()
    elif now and not (target and target.is_file):
        Path(change.path).unlink()


def _behind_link(path: str) -> bool:
    folder = path.rpartition("/")[0] or "/"
    return os.path.realpath(folder) != folder


def _places(copies: list[Path], kept: KeptFiles) -> tuple[Path, ...]:
    return tuple(copies) if 0 < len(copies) <= MAX_COPIES_NAMED else (kept.folder,)


def _explained(reasons: dict[str, str]) -> str:
    return listed(f"{name} ({reason})" for name, reason in reasons.items())


def from_home(path: Path) -> str:
    return f"~/{path.relative_to(Path.home())}" if path.is_relative_to(Path.home()) else str(path)


def listed(names: Iterable[str]) -> str:
    every = list(names)
    more = f" and {len(every) - MAX_NAMES} more" if len(every) > MAX_NAMES else ""
    return ", ".join(every[:MAX_NAMES]) + more


def quoted(task: str) -> str:
    task = " ".join(task.split())
    return f'"{task[:57]}..."' if len(task) > 60 else f'"{task}"'
