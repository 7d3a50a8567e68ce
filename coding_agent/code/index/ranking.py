"""Putting units in order: by their words, by their meaning, and by what the question spells out."""

import re
from collections import Counter, defaultdict

from coding_agent.code.definitions import LINE_RANGE
from coding_agent.code.grammars import language_of
from coding_agent.code.index.roles import weight
from coding_agent.code.index.store import Match, Store
from coding_agent.code.index.words import Query
from coding_agent.code.outline import Unit

CANDIDATES = 300

# What each kind of evidence adds, where the best BM25 score is 1.
_MEANING = 1.0
_NAME_WORDS = 0.15
_NEIGHBOURS = 0.2
_SPELLED_NAME = 2.0
_SPELLED_FILE = 1.0
_SPELLED_LINE = 2.0
_BARE_NAME = 0.2
_SHORT_FORM = 0.3
_PASSIVE_WEIGHT = 0.8  # Of text, constants and bare types: most tasks are about what code does.

_SHORT_LENGTHS = range(3, 7)
_TYPE_ONLY = re.compile(r"interface |type \w+.*=")

Scores = dict[Unit, float]


def rank(store: Store, query: Query, cosines: Scores) -> list[Unit]:
    # Names and messages keep words together, and a name may join them.
    phrases = [*query.terms, *map(" ".join, query.pairs), *map("".join, query.pairs)]
    matches = store.matching(phrases, CANDIDATES)
    scores = _sum(_by_words(matches), _by_short_forms(store, query), _by_meaning(cosines))
    files = _by_file(scores)
    scores = _sum(scores, _by_names(store, query, matches), _by_locations(store, query))
    for unit in scores:
        scores[unit] += _NEIGHBOURS * files[unit.path] + _SPELLED_FILE * _names_file(query, unit.path)
        scores[unit] *= weight(unit.path, query.terms) * (1 if _is_behaviour(unit) else _PASSIVE_WEIGHT)
    return sorted(scores, key=lambda unit: (-scores[unit], unit.path, unit.first))


def is_convincing(store: Store, query: Query, unit: Unit) -> bool:
    """Whether the question names the unit or shares a fair part of its words, and not just one by chance."""
    if any(unit.is_named(name) for name in query.names) or _names_file(query, unit.path):
        return True
    needed = 1 if unit.short_name in query.bare else min(max(2, len(query.terms) // 2), 4)
    return store.terms_held(unit, query.terms) >= needed


def _by_words(matches: dict[Unit, Match]) -> Scores:
    """BM25, and more for a name whose words were all said."""
    best = max((match.score for match in matches.values()), default=1.0)
    return {
        unit: score / best + _NAME_WORDS * min(asked, 3) * asked / (length or 1)
        for unit, (score, asked, length) in matches.items()
    }


def _by_short_forms(store: Store, query: Query) -> Scores:
    """Names cut words short: "boolean parameter" is BoolParam."""
    forms = {term[:length] for term in query.terms for length in _SHORT_LENGTHS if length < len(term) - 2}
    matches = store.matching(sorted(forms - set(query.terms)), CANDIDATES, "name place")
    best = max((match.score for match in matches.values()), default=1.0)
    return {unit: _SHORT_FORM * match.score / best for unit, match in matches.items()}


def _by_meaning(cosines: Scores) -> Scores:
    low = min(cosines.values(), default=0.0)
    high = max(cosines.values(), default=0.0)
    return {unit: _MEANING * (cosine - low) / (high - low or 1) for unit, cosine in cosines.items()}


def _by_file(scores: Scores) -> defaultdict[str, float]:
    """Several good units in one file speak for each other. Each counts half as much as the one before."""
    files: defaultdict[str, float] = defaultdict(float)
    counted: Counter[str] = Counter()
    for unit in sorted(scores, key=scores.__getitem__, reverse=True):
        files[unit.path] += scores[unit] / 2 ** counted[unit.path]
        counted[unit.path] += 1
    return files


def _by_names(store: Store, query: Query, matches: dict[Unit, Match]) -> Scores:
    """A name says the less, the more definitions share it."""
    scores = {unit: _BARE_NAME for word in query.bare for unit in store.named(word)}
    for name in query.names:
        if not language_of(name):
            # In `cart.total`, the owner may be a variable or a module.
            units = store.named(name) or store.named(name.rpartition(".")[2])
            scores |= dict.fromkeys(units, _SPELLED_NAME / (len({unit.name for unit in units}) or 1))
    # In "popping an empty Stack", the class says where to look and the words say for what.
    classes = {unit.name: score for unit, score in scores.items() if unit.kind == "class"}
    for unit, match in matches.items():
        if of_class := classes.get(unit.name.rpartition(".")[0]):
            is_said = match.name_words_asked == match.name_words
            scores[unit] = scores.get(unit, 0.0) + (of_class if is_said else of_class / 2)
    return scores


def _by_locations(store: Store, query: Query) -> Scores:
    places = [(path, line) for name, line in query.locations for path in store.stamps if _is_same_file(name, path)]
    return {unit: _SPELLED_LINE for path, line in places[:CANDIDATES] for unit in store.around(path, line)}


def _sum(*parts: Scores) -> Scores:
    return {unit: sum(part.get(unit, 0.0) for part in parts) for unit in set[Unit]().union(*parts)}


def _is_behaviour(unit: Unit) -> bool:
    return unit.kind not in (LINE_RANGE, "constant") and not _TYPE_ONLY.match(unit.signature)


def _names_file(query: Query, path: str) -> bool:
    return any(_is_same_file(name, path) for name in query.names)


def _is_same_file(name: str, path: str) -> bool:
    return f"/{path}".endswith(f"/{name}") or name.endswith(f"/{path}")
