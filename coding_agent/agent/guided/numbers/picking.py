"""Which numbers a request means, and their new values. Given their file, a small model writes logic around them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from coding_agent.agent.guided.intent import Intent
from coding_agent.agent.guided.locate.companions import MAX_READ
from coding_agent.agent.guided.locate.exclusions import Exclusions
from coding_agent.agent.guided.locate.ranking import Candidates
from coding_agent.agent.guided.locate.views import readable
from coding_agent.agent.guided.model import with_examples
from coding_agent.agent.guided.numbers.arithmetic import value_of
from coding_agent.agent.guided.numbers.evidence import Changes, clues_to
from coding_agent.agent.guided.turn import Turn
from coding_agent.agent.guided.understand.second_opinions import off_limits
from coding_agent.code.index.roles import weight
from coding_agent.code.index.words import stems, telling_stems
from coding_agent.code.numbers import Number, named_numbers

MAX_LISTED = 24
MAX_TOKENS = 200

# They are model-written, and share no subject with an eval task.
_PREFIX = with_examples(
    "Give the new value of each number that the request changes, and of no other.",
    {
        "tiles.cache = 40\ntiles.timeout_ms = 500\n\nIf tiles get less than 2 seconds to load, give them that": (
            "tiles.timeout_ms = 2 * 1000"
        ),
        "poker.cards = 5\npoker.players = 6\nsnap.cards = 26\n\ndeal 3 more cards in every game": (
            "poker.cards = 5 + 3\nsnap.cards = 26 + 3"
        ),
        "toll.per_mile = 2\nzoom.max = 9\n\na toll must never be more than 50": "That needs new code.",
        "TOLL_CENTS.bridge = 250\nzoom.min = 1\nzoom.max = 9\n\nThe bridge costs $3.20 now, and maps zoom in to 12.": (
            "TOLL_CENTS.bridge = 3.20 * 100\nzoom.max = 12"
        ),
    },
)


@dataclass(frozen=True)
class Choice:
    listed: Sequence[Number] = ()  # What the model was shown.
    values: Changes = field(default_factory=dict)  # For those that it named. It may have kept a value.

    @property
    def changes(self) -> Changes:
        return {number: value for number, value in self.values.items() if value != number.value}


async def pick_new_values(turn: Turn, candidates: Candidates, exclusions: Exclusions) -> Choice:
    """The model is not asked if code cannot tell what the request exempts."""
    intent = turn.intent
    numbers = _numbers_in_reach(turn, candidates, exclusions)
    terms = telling_stems(intent.wanted)
    if not any(clues_to(number, terms) for number in numbers):
        return Choice()
    excluded = await _named_as_excluded(turn, numbers)
    excluded |= _on_excluded_lines(turn, numbers, exclusions, {(number.path, number.line) for number in excluded})
    if intent.exemptions and not excluded and not exclusions.paths:
        return Choice()
    listed = _likeliest([number for number in numbers if number not in excluded], terms, intent)
    if not listed or len(listed) > MAX_LISTED:
        return Choice()
    return Choice(listed, await _ask_for_values(turn, listed, intent.wanted if excluded else intent.text))


def _is_for_many(intent: Intent) -> bool:
    return intent.is_sweeping or "each" in stems(intent.wanted)


def _numbers_in_reach(turn: Turn, candidates: Candidates, exclusions: Exclusions) -> list[Number]:
    """Those in the files that the request names, or else in the likeliest. Tests and documents have none."""
    named = [path for path in candidates.named_files if path not in exclusions.paths]
    paths = [path for path in named or candidates.files[:MAX_READ] if path not in exclusions.paths]
    files = readable(turn.untouched, [path for path in paths if weight(path) == 1 and turn.may_write(path)])
    return [number for file in files for number in named_numbers(file)]


async def _named_as_excluded(turn: Turn, numbers: Sequence[Number]) -> set[Number]:
    """These are kept from the model. Told of an exception, it often changes just that."""
    intent = turn.intent
    words = telling_stems(" ".join(intent.exclusions)) - stems(intent.wanted)
    if _is_for_many(intent) and not intent.exclusions:  # For any other request, the model invents a limit.
        words = telling_stems(await off_limits(turn.model, intent.text))
    return {number for number in numbers if words & stems(number.name)}


def _on_excluded_lines(
    turn: Turn, numbers: Sequence[Number], exclusions: Exclusions, settled: set[tuple[str, int]]
) -> set[Number]:
    """On the `settled` lines, the names have shown which of several numbers is meant."""
    files = readable(turn.untouched, [number.path for number in numbers])
    lines = {(file.path, line) for file in files for line in exclusions.lines_of(file)} - settled
    return {number for number in numbers if (number.path, number.line) in lines}


def _likeliest(numbers: Sequence[Number], terms: set[str], intent: Intent) -> list[Number]:
    """A number gives way to one that has all its clues and more. The best come with those of the same key."""
    clues = {number: clues_to(number, terms) for number in numbers}
    kinds = set(clues.values())
    best = [number for number in numbers if clues[number] and not any(clues[number] < other for other in kinds)]
    columns = {number.field for number in best}
    alike = [number for number in numbers if number.field in columns]
    return alike if len(alike) <= MAX_LISTED or _is_for_many(intent) else best


async def _ask_for_values(turn: Turn, numbers: Sequence[Number], request: str) -> Changes:
    """Nothing, if the model names a number that is not listed, or not only once."""
    listing = "\n".join(f"{number.name} = {number.text}{number.unit}" for number in numbers)
    reply = await replace(turn.model, prefix=_PREFIX).say(f"{listing}\n\n{request}", MAX_TOKENS, stop=("\n\n",))
    picked: Changes = {}
    for name, written in re.findall(r"^(\S+) = (.+)", reply, re.MULTILINE):
        meant = [number for number in numbers if number.name == name]
        meant = meant or [number for number in numbers if stems(name) <= stems(number.name)]
        if len(meant) != 1:
            return {}
        value = value_of(written.replace(name, meant[0].text))
        if value is None:
            return {}
        picked.setdefault(meant[0], value)
    return picked
