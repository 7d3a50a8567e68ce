"""The index on disk: SQLite, with FTS5 for the words. It is a cache, so it can always be thrown away."""

import sqlite3
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from coding_agent.code.index.passages import Passage
from coding_agent.code.outline import Unit

VERSION = 1  # Also raised when units or words are cut differently.

_SCHEMA = f"""
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS files (path TEXT PRIMARY KEY, stamp INTEGER) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS units (id INTEGER PRIMARY KEY, path, name, kind, first, last, signature, short, key);
CREATE INDEX IF NOT EXISTS units_by_path ON units (path);
CREATE INDEX IF NOT EXISTS units_by_name ON units (short);
CREATE INDEX IF NOT EXISTS units_by_key ON units (key);
CREATE VIRTUAL TABLE IF NOT EXISTS words USING fts5 (name, place, body, tokenize = 'porter unicode61');
CREATE TABLE IF NOT EXISTS vectors (key BLOB PRIMARY KEY, model TEXT, signs BLOB, levels BLOB);
PRAGMA user_version = {VERSION};
COMMIT;
"""
UNIT = "units.path, units.name, kind, first, last, signature"
_BM25 = "bm25(words, 4.0, 2.0, 1.0)"


class Store:
    """One connection, for one thread. Without a path it lives in memory."""

    def __init__(self, path: Path | None) -> None:
        self.db = sqlite3.connect(path or ":memory:", timeout=3)
        try:
            version = self.db.execute("PRAGMA user_version").fetchone()[0]
            if version not in (0, VERSION):
                raise sqlite3.DatabaseError(f"version {version}")
            self.db.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;")
            if version == 0:
                self.db.executescript(_SCHEMA)
            self.stamps: dict[str, int] = dict(self.db.execute("SELECT path, stamp FROM files"))
        except sqlite3.Error:
            self.db.close()
            raise

    def replace(self, files: Sequence[tuple[str, int, list[Passage]]]) -> None:
        with self.db:
            self._delete(path for path, _, _ in files)
            for path, stamp, passages in files:
                self.db.execute("INSERT INTO files VALUES (?, ?)", (path, stamp))
                for passage in passages:
                    self._insert(passage)
        self.stamps.update((path, stamp) for path, stamp, _ in files)

    def remove(self, paths: set[str]) -> None:
        with self.db:
            self._delete(paths)
        for path in paths:
            del self.stamps[path]

    def matching(self, terms: Sequence[str], limit: int) -> dict[Unit, float]:
        """The BM25 scores of the best units that hold any of the terms."""
        if not terms:
            return {}
        best = f"SELECT rowid, -{_BM25} AS score FROM words WHERE words MATCH ? ORDER BY score DESC LIMIT ?"
        rows = self.db.execute(
            f"SELECT {UNIT}, score FROM ({best}) AS best JOIN units ON id = best.rowid",
            (" OR ".join(map(_quoted, terms)), limit),
        )
        return {Unit(*row[:-1]): row[-1] for row in rows}

    def terms_held(self, unit: Unit, terms: Sequence[str]) -> int:
        row = "SELECT id FROM units WHERE path = ? AND first = ? AND name = ?"
        holds = f"SELECT count(*) FROM words WHERE words MATCH ? AND rowid = ({row})"
        return sum(self.value(holds, _quoted(term), unit.path, unit.first, unit.name) for term in terms)

    def named(self, name: str) -> list[Unit]:
        short = name.replace("::", ".").rpartition(".")[2].encode(errors="replace").decode()
        rows = self.db.execute(f"SELECT {UNIT} FROM units WHERE short = ? ORDER BY path, first LIMIT 500", (short,))
        return [unit for unit in (Unit(*row) for row in rows) if unit.is_named(name)]

    def value(self, query: str, *parameters: object) -> Any:
        return self.db.execute(query, parameters).fetchone()[0]

    def _insert(self, passage: Passage) -> None:
        unit = passage.unit
        row = self.db.execute(
            "INSERT INTO units VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?)",
            (unit.path, unit.name, unit.kind, unit.first, unit.last, unit.signature, unit.short_name, passage.key),
        )
        self.db.execute(
            "INSERT INTO words (rowid, name, place, body) VALUES (?, ?, ?, ?)",
            (row.lastrowid, passage.name, passage.place, passage.body),
        )

    def _delete(self, paths: Iterable[str]) -> None:
        rows = [(path,) for path in paths]
        self.db.executemany("DELETE FROM words WHERE rowid IN (SELECT id FROM units WHERE path = ?)", rows)
        self.db.executemany("DELETE FROM units WHERE path = ?", rows)
        self.db.executemany("DELETE FROM files WHERE path = ?", rows)


def _quoted(term: str) -> str:
    return '"' + term.replace('"', '""') + '"'
