"""Nearest neighbours without numpy: a shortlist by sign bits, then true products on one byte a dimension."""

import heapq
import math
import operator
from array import array
from collections.abc import Sequence

from coding_agent.code.index.passages import Passage
from coding_agent.code.index.store import UNIT, Store
from coding_agent.code.outline import Unit

_SHORTLIST = 400
_READY_SHARE = 0.9


def is_ready(store: Store, model: str) -> bool:
    """Whether enough is embedded. Before that, the units that happened to come first would win."""
    units: int = store.value("SELECT count(*) FROM units")
    return units > 0 and count_missing(store, model) <= units * (1 - _READY_SHARE)


def count_missing(store: Store, model: str) -> int:
    query = "SELECT count(*) FROM units WHERE key NOT IN (SELECT key FROM vectors WHERE model = ?)"
    return int(store.value(query, model))


def missing(store: Store, model: str, after: int, limit: int) -> dict[int, Passage]:
    """The next passages without a vector, by their row."""
    rows = store.db.execute(
        f"""SELECT id, words.name, place, body, {UNIT} FROM units CROSS JOIN words ON words.rowid = id
        WHERE id > ? AND NOT EXISTS (SELECT 1 FROM vectors WHERE vectors.key = units.key AND model = ?)
        ORDER BY id LIMIT ?""",
        (after, model, limit),
    )
    return {row[0]: Passage(Unit(*row[4:]), *row[1:4]) for row in rows}


def save(store: Store, model: str, passages: Sequence[Passage], vectors: Sequence[list[float]]) -> None:
    rows = [(p.key, model, _signs(vector), _levels(vector)) for p, vector in zip(passages, vectors, strict=False)]
    with store.db:
        store.db.executemany("INSERT OR REPLACE INTO vectors VALUES (?, ?, ?, ?)", rows)


def prepare(store: Store) -> None:
    """Drop the vectors of code that is gone. Keys are random and slow to index, so that waits until now."""
    with store.db:
        store.db.execute("CREATE INDEX IF NOT EXISTS units_by_key ON units (key)")
        store.db.execute("DELETE FROM vectors WHERE key NOT IN (SELECT key FROM units)")


def nearest(store: Store, model: str, vector: list[float], limit: int) -> dict[Unit, float]:
    """The closest units, with their cosines."""
    signs = int.from_bytes(_signs(vector))
    rows = store.db.execute("SELECT key, signs FROM vectors WHERE model = ?", (model,))
    shortlist = heapq.nsmallest(_SHORTLIST, rows, key=lambda row: (int.from_bytes(row[1]) ^ signs).bit_count())
    cosines = {}
    for key, _ in shortlist:
        for *unit, data in store.db.execute(
            f"SELECT {UNIT}, levels FROM units JOIN vectors USING (key) WHERE key = ?", (key,)
        ):
            levels = array("b", data)
            length = math.hypot(*levels) * math.hypot(*vector)
            cosines[Unit(*unit)] = sum(map(operator.mul, levels, vector)) / (length or 1)
    return dict(heapq.nlargest(limit, cosines.items(), key=operator.itemgetter(1)))


def _signs(vector: list[float]) -> bytes:
    return sum(1 << place for place, value in enumerate(vector) if value > 0).to_bytes(len(vector) // 8 + 1)


def _levels(vector: list[float]) -> bytes:
    scale = 127 / (max(map(abs, vector), default=0) or 1)
    return array("b", [round(value * scale) for value in vector]).tobytes()
