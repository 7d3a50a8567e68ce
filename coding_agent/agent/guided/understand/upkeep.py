"""Telling upkeep from a change of behaviour: a move, a rename, a deletion, a refactoring, tests or documentation.

Each has its own route, and its own proof. The labels miss most, since a line of background gets a label too.
"""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import cast

from coding_agent.agent.context.trimming import clip
from coding_agent.agent.guided.intent import EDIT_KINDS, EditKind, Intent, Kind
from coding_agent.agent.guided.model import Model, with_examples
from coding_agent.agent.guided.understand.clauses import OPENS_A_FURTHER_ORDER
from coding_agent.agent.guided.understand.whole import MAX_REQUEST

MAX_TOKENS = 6

_UPKEEP = ("move", "rename", "delete", "refactor", "unittest", "docs")
_HINT = re.compile(r"\b(?:(?:re)?name|call (?:it|them)|tests?|specs?|suite|coverage)\b", re.IGNORECASE)
_KINDS: dict[str, Kind] = {
    "move": "move",
    "rename": "rename",
    "delete": "delete",
    "remove": "delete",
    "refactor": "refactor",
    "tests": "unittest",
    "docs": "docs",
    "documentation": "docs",
}
# They are model-written, and share no subject with an eval task.
_PREFIX = with_examples(
    "Say what kind of edit each request to a coding agent asks for.",
    {
        "zoom() is in the wrong file. Put it in view.py and import it from there": "move code",
        "We moved the shop, so let players remove old pins": "change behaviour",
        "Nobody gets what getUsr is, so call it loadUser": "rename code",
        "split up render(), and have it skip empty tiles": "refactor code and change behaviour",
        "deal() works, but nothing checks it. Cover the empty deck": "write tests",
        "render() has grown too long. Split it up, with no change in behaviour": "refactor code",
        "Deck needs a shuffle method, with a test": "change behaviour and write tests",
        "take out the old alert calls": "delete code",
        "Rename pin to marker. Oh, and make them blue": "rename code and change behaviour",
        "People ask about the flags. Describe them in the readme": "write docs",
        "get Deck and Card out of game.py and into cards.py. It must all work as before": "move code",
        "the map dies on 4 pins. fix it and note it in the changelog": "change behaviour and write docs",
    },
)


async def with_kind_of_upkeep(model: Model, intent: Intent, expected: Kind | None) -> Intent:
    """The intent, with the one kind that the model finds in the whole request. `expected` is its first reading."""
    if not _may_be_upkeep(intent, expected):
        return intent
    kinds = await _kinds_in(model, intent.without(*intent.exclusions, intent.run, intent.commit))
    if len(kinds) == 1 and kinds[0] in _UPKEEP and not _has_two_orders(intent):
        return _as_only(intent, kinds[0])
    if intent.keeps_behaviour and "change" in kinds:
        return replace(intent, edit_kinds=(*intent.edit_kinds, "change"))
    return intent


def _may_be_upkeep(intent: Intent, expected: Kind | None) -> bool:
    """The question takes seconds, so most requests go without."""
    if not intent.edits or intent.condition or "fix" in (intent.kind, expected):
        return False
    if intent.docs or not {expected, *intent.edit_kinds}.isdisjoint(_UPKEEP):
        return True
    return _HINT.search(intent.text) is not None


def _has_two_orders(intent: Intent) -> bool:
    """Whether clauses with different labels are joined, as orders are and background seldom is."""
    others = list(filter(None, [intent.test, intent.docs]))
    is_mixed = len(set(intent.edit_kinds)) + len(others) > 1
    return is_mixed and any(map(OPENS_A_FURTHER_ORDER.match, [*intent.orders, *others]))


async def _kinds_in(model: Model, text: str) -> list[Kind]:
    said = await replace(model, prefix=_PREFIX).say(clip(text, MAX_REQUEST), MAX_TOKENS, stop=("\n",))
    return list(dict.fromkeys(_kind_of(part.split()) for part in re.split(r",| and\b", said) if said))


def _kind_of(words: Sequence[str]) -> Kind:
    return next((_KINDS[word] for word in words if word in _KINDS), "change")


def _as_only(intent: Intent, kind: Kind) -> Intent:
    if kind in EDIT_KINDS:
        return replace(intent, kind=kind, edit_kinds=(cast(EditKind, kind),))
    return replace(intent, kind=kind, edit_kinds=(), orders=(), test="", docs="")
