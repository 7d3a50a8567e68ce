"""Putting new values in their places, and saying which."""

from dataclasses import replace

from coding_agent.agent.guided.attempts.applying import apply
from coding_agent.agent.guided.attempts.attempt import Attempt
from coding_agent.agent.guided.attempts.evidence import doubt_about
from coding_agent.agent.guided.locate.exclusions import Exclusions
from coding_agent.agent.guided.locate.ranking import Candidates
from coding_agent.agent.guided.numbers.arithmetic import written_like
from coding_agent.agent.guided.numbers.evidence import Changes, is_accounted_for, shared_words
from coding_agent.agent.guided.numbers.picking import pick_new_values
from coding_agent.agent.guided.report import Outcome
from coding_agent.agent.guided.verify.judge import Judge
from coding_agent.code.edit.patch import Patch
from coding_agent.code.numbers import with_numbers
from coding_agent.core.events import Notice
from coding_agent.core.history import Confidence


async def set_numbers(judge: Judge, candidates: Candidates) -> Outcome | None:
    """None if the request does not account for the model's choice. The files are then drafted as for any change."""
    turn = judge.turn
    picked = await pick_new_values(turn, candidates, judge.exclusions)
    changes = {number: value for number, value in picked.items() if value != number.value}
    if not is_accounted_for(changes, turn.intent):
        return None
    patch = _patch_of(turn.untouched, changes)
    turn.agent.emit(Notice(f"Working on {', '.join(patch.changed)}."))
    exclusions = Exclusions(judge.exclusions.paths)  # An excluded number may share its line with another.
    judge = replace(judge, exclusions=exclusions, changed_by_code=frozenset(patch.changed))
    attempt = Attempt(patch, tuple(await judge.problems(patch)))
    if not attempt.is_sound:
        return None
    return await apply(attempt, judge, doubt_about(attempt) or _confidence_in(changes, turn.intent.wanted))


def _patch_of(untouched: Patch, changes: Changes) -> Patch:
    patch = untouched
    for path in dict.fromkeys(number.path for number in changes):
        texts = [(number, written_like(number.text, new)) for number, new in changes.items() if number.path == path]
        patch = patch.with_files(with_numbers(untouched.original(path), texts))
    return patch


def _confidence_in(changes: Changes, request: str) -> Confidence:
    told = ", ".join(f"`{one.name}` from {one.text} to {written_like(one.text, new)}" for one, new in changes.items())
    if all(shared_words(number.key, request) for number in changes):
        return Confidence("likely", f"Only numbers that you spoke of have changed, by your amounts: {told}.")
    return Confidence("unsure", f"See whether you meant these numbers: {told}.")
