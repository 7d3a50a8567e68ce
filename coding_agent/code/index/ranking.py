"""Putting units in order: by their words, by their meaning, and by what the question spells out."""

import re
from collections.abc import Sequence

from coding_agent.code.grammars import language_of
from coding_agent.code.index.store import Store
from coding_agent.code.index.words import Query
from coding_agent.code.outline import Unit

CANDIDATES = 300

# Each kind of file that is not the project's own source, and the words that ask for it.
_SIDE_FILES = [
    (
        r"(^|/)(tests?|specs?|__tests__|testdata|fixtures|e2e)/|(^|/)(test_|conftest)|[._](test|spec)s?\.|Tests?\.java$",
        "test tests spec",
    ),
    (r"(^|/)docs?/|\.(md|mdx|rst|txt|adoc)$|(^|/)(LICENSE|CHANGE|METADATA)", "doc docs documentation readme changelog"),
    (r"(^|/)(examples?|samples?|benchmarks?)/", "example examples sample benchmark benchmarks"),
    (
        r"(^|/)(_?vendor(ed)?|third_party|node_modules|dist|build)/|\.d\.ts$|\.pb\.go$|_pb2\.py$",
        "vendor vendored generated",
    ),
]
_SIDE_WEIGHT = 0.5
_WINDOW_WEIGHT = 0.8
_MEANING_WEIGHT = 1.0
# Added to scores that are at most 1 for words and as much again for meaning.
_SPELLED_NAME = 4.0
_SPELLED_FILE = 1.0
_BARE_NAME = 0.2


def rank(store: Store, query: Query, cosines: dict[Unit, float]) -> list[Unit]:
    matches = store.matching(query.terms, CANDIDATES)
    best = max(matches.values(), default=1.0)
    scores = {unit: score / best for unit, score in matches.items()}
    low, high = min(cosines.values(), default=0.0), max(cosines.values(), default=0.0)
    for unit, cosine in cosines.items():
        scores[unit] = scores.get(unit, 0.0) + _MEANING_WEIGHT * (cosine - low) / (high - low or 1)
    for unit, bonus in _name_bonuses(store, query).items():
        scores[unit] = scores.get(unit, 0.0) + bonus
    for unit in scores:
        scores[unit] += _SPELLED_FILE * _names_file(query, unit.path)
        scores[unit] *= weight(unit.path, query.terms) * (_WINDOW_WEIGHT if unit.kind == "window" else 1)
    return sorted(scores, key=lambda unit: (-scores[unit], unit.path, unit.first))


def is_convincing(store: Store, query: Query, unit: Unit) -> bool:
    """Whether the question names the unit or shares a fair part of its words, and not just one by chance."""
    if any(unit.is_named(name) for name in query.names) or _names_file(query, unit.path):
        return True
    needed = 1 if unit.short_name in query.bare else min(max(2, len(query.terms) // 2), 4)
    return store.terms_held(unit, query.terms) >= needed


def weight(path: str, terms: Sequence[str] = ()) -> float:
    """Tests, docs, examples and vendored code count for less, unless they are asked for."""
    for pattern, asking in _SIDE_FILES:
        if re.search(pattern, path):
            return _SIDE_WEIGHT if set(terms).isdisjoint(asking.split()) else 1.0
    return 1.0


def importance(path: str) -> tuple[float, bool]:
    """A sort key that puts the project's own source first."""
    return -weight(path), language_of(path) is None


def _name_bonuses(store: Store, query: Query) -> dict[Unit, float]:
    bonuses = {unit: _BARE_NAME for word in query.bare for unit in store.named(word)}
    for name in query.names:
        if not language_of(name):
            # In `cart.total`, the owner may be a variable or a module.
            bonuses |= dict.fromkeys(store.named(name) or store.named(name.rpartition(".")[2]), _SPELLED_NAME)
    return bonuses


def _names_file(query: Query, path: str) -> bool:
    return any(f"/{path}".endswith(f"/{name}") or name.endswith(f"/{path}") for name in query.names)
