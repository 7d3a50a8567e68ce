"""What in a request speaks for a number, and for its new value."""

from collections.abc import Sequence
from decimal import Decimal
from itertools import permutations
from pathlib import PurePosixPath

from coding_agent.agent.guided.intent import Intent
from coding_agent.agent.guided.numbers.arithmetic import amounts_in, figure_values, follows_from, is_plausible
from coding_agent.agent.guided.understand.clauses import OPENS_A_FURTHER_ORDER
from coding_agent.code.index.words import stems, telling_stems
from coding_agent.code.numbers import Number

MIN_PREFIX = 4  # Letters.

_UP = stems("raise increase up add bump double")
_DOWN = stems("lower reduce decrease down cut off subtract halve")

Changes = dict[Number, Decimal]


def clues_to(number: Number, terms: set[str]) -> frozenset[str]:
    """Those of a request's `terms` that are in a number's name, or in its file's."""
    return frozenset(_shared_words(f"{number.name} {PurePosixPath(number.path).stem}", terms))


def _shared_words(name: str, terms: set[str]) -> set[str]:
    """The start of a word counts too, as "time" does for "timeout"."""
    parts = stems(name)
    starts = {part[:length] for part in parts for length in range(MIN_PREFIX, len(part))}
    return terms & (parts | starts)


def is_accounted_for(changes: Changes, intent: Intent) -> bool:
    """Whether each new value follows from an amount in the request, and each figure there has found a use."""
    reasons = {number: _reasons_for(number, value, intent) for number, value in changes.items()}
    if not changes or not all(reasons.values()):
        return False
    if any(OPENS_A_FURTHER_ORDER.match(order) and not amounts_in(order) for order in intent.orders[1:]):
        return False
    terms = telling_stems(intent.wanted)
    for one, other in permutations(changes, 2):
        if reasons[one] == reasons[other] and _is_a_bystander(one, other, terms):
            return False
    used = set[Decimal]()
    for number in changes:
        used |= {*reasons[number], number.value, *figure_values(number.owner)}
    return figure_values(" ".join(intent.orders)) <= used


def leaves_no_doubt(changes: Changes, listed: Sequence[Number], intent: Intent) -> bool:
    """Whether the request has one amount and names each changed number, and no other that it may mean is left."""
    request = intent.wanted
    terms = telling_stems(request)
    reasons = {frozenset(_reasons_for(number, value, intent)) for number, value in changes.items()}
    if len(reasons) > 1 or not all(_shared_words(number.key, terms) for number in changes):
        return False
    if any(_goes_the_wrong_way(number.value, value, request) for number, value in changes.items()):
        return False
    used = frozenset().union(*(clues_to(number, terms) for number in changes))
    others = [clues_to(number, terms) for number in listed if number not in changes]
    return all(clues < used for clues in others)


def _goes_the_wrong_way(old: Decimal, new: Decimal, request: str) -> bool:
    return not stems(request).isdisjoint(_DOWN if new > old else _UP)


def _reasons_for(number: Number, value: Decimal, intent: Intent) -> set[Decimal]:
    """The request's amounts that give the value. In a bug report, only the value itself counts."""
    if not is_plausible(number.text, value):
        return set()
    if set(intent.edit_kinds) == {"fix"}:
        return amounts_in(intent.wanted) & {value}
    return {amount for amount in amounts_in(intent.wanted) if follows_from(amount, number.value, value)}


def _is_a_bystander(number: Number, other: Number, terms: set[str]) -> bool:
    """Of two numbers that change by one amount: whether the first is of another kind, or less spoken of."""
    are_alike = number.field == other.field or (number.path, number.owner) == (other.path, other.owner)
    return not are_alike or clues_to(number, terms) < clues_to(other, terms)
