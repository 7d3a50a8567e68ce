"""The SQLite file that holds a project's turns, its last snapshot, and the contents that both refer to."""

import hashlib
import json
import os
import sqlite3
import time
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from coding_agent.core.errors import AgentError
from coding_agent.storage.places import first_path
from coding_agent.workspace.checkpoints.versions import Change, Version

VERSION = 2
MAX_BYTES = 512 * 2**20
MAX_TURNS = 200
MAX_UNPRUNED_BYTES = 2**20

_FIRST_SCHEMA = """
PRAGMA auto_vacuum = FULL;
PRAGMA journal_mode = WAL;
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS blobs (digest TEXT PRIMARY KEY, data BLOB NOT NULL);
CREATE TABLE IF NOT EXISTS folders (path BLOB PRIMARY KEY, listing TEXT NOT NULL);
CREATE TABLE IF NOT EXISTS turns (
    id INTEGER PRIMARY KEY AUTOINCREMENT, task TEXT NOT NULL, undone INTEGER NOT NULL DEFAULT 0,
    ran_commands INTEGER NOT NULL DEFAULT 0, pending TEXT, changes TEXT NOT NULL DEFAULT '[]'
);
COMMIT;
"""


@dataclass(frozen=True)
class Pending:
    """An action that has begun. It is stored first, so that whoever comes after a crash can finish its record."""

    started: int  # In nanoseconds, like a file's times.
    planned: list[Change] | None  # None for a command, which may change anything.
    extras: dict[str, Version] = field(default_factory=dict)  # Files that it names, of which the snapshot has no copy.
    targets: list[str] = field(default_factory=list)  # What it says that it changes.

    def with_paths(self, moved: Callable[[str], str]) -> "Pending":
        planned = self.planned and [replace(change, path=moved(change.path)) for change in self.planned]
        extras = {moved(path): version for path, version in self.extras.items()}
        return Pending(self.started, planned, extras, list(map(moved, self.targets)))


@dataclass
class RecordedTurn:
    id: int
    task: str
    undone: bool
    ran_commands: bool
    pending: Pending | None
    changes: list[Change]


class CheckpointStore:
    def __init__(self, file: Path, project: Path) -> None:
        self._db = sqlite3.connect(file, timeout=120, isolation_level=None)
        self._bytes_added = 0
        version = self._pragma("user_version")
        if version > VERSION:
            self.close()
            raise AgentError(f"The checkpoints in {file} are from a newer coding-agent. Upgrade, or delete that file.")
        if not version:
            self._db.executescript(_FIRST_SCHEMA)
        self._db.execute(f"PRAGMA journal_size_limit = {2**22}")
        with self.transaction():
            if self._pragma("user_version") < VERSION:
                self._upgrade(first_path(project) if version else project)
            self._follow(project)

    def close(self) -> None:
        self._db.close()

    @contextmanager
    def transaction(self) -> Iterator[None]:
        with self._db:
            self._db.execute("BEGIN IMMEDIATE")
            yield

    @property
    def generation(self) -> int:
        """Changes whenever another process has written."""
        return self._pragma("data_version")

    def keep(self, content: bytes) -> str:
        digest = hashlib.sha256(content).hexdigest()
        if not self.has(digest):
            self._db.execute("INSERT INTO blobs VALUES (?, ?)", (digest, zlib.compress(content, 1)))
            self._bytes_added += len(content)
        return digest

    def has(self, digest: str) -> bool:
        return self._db.execute("SELECT 1 FROM blobs WHERE digest = ?", (digest,)).fetchone() is not None

    def content(self, digest: str) -> bytes:
        row = self._db.execute("SELECT data FROM blobs WHERE digest = ?", (digest,)).fetchone()
        if not row:
            raise sqlite3.DatabaseError("a saved copy is missing")
        return zlib.decompress(row[0])

    def listings(self) -> dict[str, Any]:
        return {os.fsdecode(path): json.loads(text) for path, text in self._db.execute("SELECT * FROM folders")}

    def save_listings(self, listings: dict[str, Any], gone: Iterable[str]) -> None:
        rows = [(os.fsencode(path), json.dumps(listing)) for path, listing in listings.items()]
        self._db.executemany("REPLACE INTO folders VALUES (?, ?)", rows)
        self._db.executemany("DELETE FROM folders WHERE path = ?", [(os.fsencode(path),) for path in gone])

    def new_turn(self, task: str) -> RecordedTurn:
        task = task.encode(errors="replace").decode()
        number = self._db.execute("INSERT INTO turns (task) VALUES (?)", (task,)).lastrowid
        self._db.execute(
            "DELETE FROM turns WHERE id NOT IN (SELECT id FROM turns ORDER BY id DESC LIMIT ?)", (MAX_TURNS,)
        )
        return RecordedTurn(number or 0, task, undone=False, ran_commands=False, pending=None, changes=[])

    def turn(self, number: int | None) -> RecordedTurn | None:
        return next(self._turns("id = ?", number), None)

    def unfinished(self) -> list[RecordedTurn]:
        return list(self._turns("pending IS NOT NULL"))

    def waiting(self, undone: bool) -> dict[int, str]:
        """Return the number and task of each turn that can be undone, or redone, the next one first."""
        order = "id" if undone else "id DESC"
        query = f"SELECT id, task FROM turns WHERE undone = ? AND changes != '[]' ORDER BY {order}"
        return dict(self._db.execute(query, (undone,)))

    def changes_since(self, moment: int, except_turn: int | None) -> dict[str, Change]:
        """Return, by path, the changes of the other turns that have been written to since then."""
        found: dict[str, Change] = {}
        for turn in self._turns("saved >= ? AND id IS NOT ? ORDER BY saved", moment, except_turn):
            made = [change.reversed() if turn.undone else change for change in turn.changes]
            planned = turn.pending.planned if turn.pending else None
            found |= {change.path: change for change in [*made, *(planned or ())]}
        return found

    def save(self, turn: RecordedTurn) -> None:
        """A turn that has changed nothing is not kept."""
        if not turn.changes and not turn.pending:
            self._db.execute("DELETE FROM turns WHERE id = ?", (turn.id,))
            return
        pending = turn.pending and json.dumps(vars(turn.pending), default=Change.as_json)
        changes = json.dumps(turn.changes, default=Change.as_json)
        self._db.execute(
            "UPDATE turns SET undone = ?, ran_commands = ?, pending = ?, changes = ?, saved = ? WHERE id = ?",
            (turn.undone, turn.ran_commands, pending, changes, time.time_ns(), turn.id),
        )

    def forget_undone(self) -> None:
        self._db.execute("DELETE FROM turns WHERE undone")

    def is_full(self) -> bool:
        return self._size() > MAX_BYTES

    def has_grown(self) -> bool:
        """Whether enough has been added since the last pruning to make another worth its time."""
        return self._bytes_added > MAX_UNPRUNED_BYTES

    def prune(self, in_snapshot: Iterable[str]) -> None:
        """Free the copies that nothing refers to. A full store also drops its oldest turns, but never the newest."""
        if self.unfinished():
            return
        self._bytes_added = 0
        sizes: dict[str, int] = dict(self._db.execute("SELECT digest, length(data) FROM blobs"))
        room = MAX_BYTES * 3 // 4 if self.is_full() else MAX_BYTES
        room -= sum(sizes.pop(digest, 0) for digest in in_snapshot)
        for age, turn in enumerate(list(self._turns("1 ORDER BY id DESC"))):
            needed = {version.blob for change in turn.changes for version in change.versions} & sizes.keys()
            room -= sum(sizes[digest] for digest in needed)
            if age and room < 0:
                self._db.execute("DELETE FROM turns WHERE id <= ?", (turn.id,))
                break
            for digest in needed:
                del sizes[digest]
        self._db.executemany("DELETE FROM blobs WHERE digest = ?", [(digest,) for digest in sizes])

    def _upgrade(self, project: Path) -> None:
        """Version 2 knows the project's path, when each turn was saved, and what ties each change to the agent."""
        self._db.execute("CREATE TABLE project (path BLOB NOT NULL)")
        self._db.execute("INSERT INTO project VALUES (?)", (os.fsencode(project),))
        self._db.execute("ALTER TABLE turns ADD COLUMN saved INTEGER NOT NULL DEFAULT 0")
        for turn in self._turns("ran_commands"):
            self.save(replace(turn, changes=[replace(change, source="command") for change in turn.changes]))
        self._db.execute(f"PRAGMA user_version = {VERSION}")

    def _follow(self, project: Path) -> None:
        """Rewrite the stored paths if the project has moved."""
        old = Path(os.fsdecode(self._db.execute("SELECT path FROM project").fetchone()[0]))
        if old == project:
            return

        def moved(path: str) -> str:
            return str(project / Path(path).relative_to(old)) if Path(path).is_relative_to(old) else path

        for turn in self._turns("1"):
            changes = [replace(change, path=moved(change.path)) for change in turn.changes]
            self.save(replace(turn, changes=changes, pending=turn.pending and turn.pending.with_paths(moved)))
        listings = self.listings()
        self._db.execute("DELETE FROM folders")
        self.save_listings({moved(folder): listing for folder, listing in listings.items()}, gone=())
        self._db.execute("UPDATE project SET path = ?", (os.fsencode(project),))

    def _turns(self, condition: str, *values: object) -> Iterator[RecordedTurn]:
        columns = "id, task, undone, ran_commands, pending, changes"
        rows = self._db.execute(f"SELECT {columns} FROM turns WHERE {condition}", values).fetchall()
        for number, task, undone, ran_commands, pending, changes in rows:
            yield RecordedTurn(
                number, task, bool(undone), bool(ran_commands), _pending(pending), _changes(json.loads(changes))
            )

    def _size(self) -> int:
        return (self._pragma("page_count") - self._pragma("freelist_count")) * self._pragma("page_size")

    def _pragma(self, name: str) -> int:
        return int(self._db.execute(f"PRAGMA {name}").fetchone()[0])


def _changes(rows: list[Any]) -> list[Change]:
    return [Change.from_json(row) for row in rows]


def _pending(text: str | None) -> Pending | None:
    if text is None:
        return None
    fields = json.loads(text)
    planned = None if fields["planned"] is None else _changes(fields["planned"])
    extras = {path: Version(*version) for path, version in fields.get("extras", {}).items()}
    return Pending(fields["started"], planned, extras, fields.get("targets", []))
