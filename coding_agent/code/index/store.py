"""The index on disk: SQLite, with FTS5 for the words. It is a cache, so it can always be thrown away."""

import re
import sqlite3
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from coding_agent.code.index.passages import Passage
from coding_agent.code.outline import Unit

VERSION = 2  # Also raised when units or words are cut differently.

_SCHEMA = f"""
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS files (path TEXT PRIMARY KEY, stamp INTEGER) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS units (id INTEGER PRIMARY KEY, path, name, kind, first, last, signature, short, key);
CREATE INDEX IF NOT EXISTS units_by_path ON units (path);
CREATE INDEX IF NOT EXISTS units_by_name ON units (short);
CREATE VIRTUAL TABLE IF NOT EXISTS words USING fts5 (name, place, body, tokenize = 'porter unicode61');
CREATE TABLE IF NOT EXISTS vectors (key BLOB PRIMARY KEY, model TEXT, signs BLOB, levels BLOB);
PRAGMA user_version = {VERSION};
COMMIT;
"""
UNIT = "units.path, units.name, kind, first, last, signature"
_BM25 = "bm25(3.0, 2.0, 1.0)"
_MARKED = re.compile(r"\[(.*?)]")


class Match(NamedTuple):
    score: float  # By BM25.
    name_words_asked: int
    name_words: int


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

    def matching(self, phrases: Sequence[str], limit: int, columns: str = "name place body") -> dict[Unit, Match]:
        """The best units that hold any of the phrases."""
        if not phrases:
            return {}
        rows = self.db.execute(
            f"""SELECT {UNIT}, score, marked FROM (
                SELECT rowid, -rank AS score, highlight(words, 0, '[', ']') AS marked FROM words
                WHERE words MATCH ? AND rank MATCH '{_BM25}' ORDER BY rank LIMIT ?
            ) AS best JOIN units ON id = best.rowid""",
            (f"{{{columns}}}: ({' OR '.join(map(_quoted, phrases))})", limit),
        )
        return {
            Unit(*unit): Match(score, len(" ".join(_MARKED.findall(name)).split()), len(name.split()))
            for *unit, score, name in rows
        }

    def around(self, path: str, line: int) -> list[Unit]:
        """The innermost unit that holds a line, if any does."""
        query = f"SELECT {UNIT} FROM units WHERE path = ? AND ? BETWEEN first AND last ORDER BY last - first LIMIT 1"
        return [Unit(*row) for row in self.db.execute(query, (path, line))]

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
