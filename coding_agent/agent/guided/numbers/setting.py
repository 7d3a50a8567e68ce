"""Putting new values in their places, and saying which."""

from dataclasses import replace

from coding_agent.agent.guided.attempts.applying import apply
from coding_agent.agent.guided.attempts.attempt import Attempt
from coding_agent.agent.guided.attempts.evidence import doubt_about
from coding_agent.agent.guided.locate.exclusions import Exclusions
from coding_agent.agent.guided.locate.ranking import Candidates
from coding_agent.agent.guided.numbers.arithmetic import written_like
from coding_agent.agent.guided.numbers.evidence import is_accounted_for, leaves_no_doubt
from coding_agent.agent.guided.numbers.picking import Choice, pick_new_values
from coding_agent.agent.guided.report import Outcome
from coding_agent.agent.guided.turn import Turn
from coding_agent.agent.guided.verify.judge import Judge
from coding_agent.code.edit.patch import Patch
from coding_agent.code.numbers import Number, with_numbers
from coding_agent.core.events import Notice
from coding_agent.core.history import Confidence


async def set_numbers(judge: Judge, candidates: Candidates) -> Outcome | None:
    """None if the request does not account for the model's choice. The files are then drafted as for any change."""
    turn = judge.turn
    choice = await pick_new_values(turn, candidates, judge.exclusions)
    if not is_accounted_for(choice.changes, turn.intent):
        return None
    texts = {number: written_like(number.text, new, turn.intent.wanted) for number, new in choice.changes.items()}
    patch = _patch_of(turn.untouched, texts)
    turn.agent.emit(Notice(f"Working on {', '.join(patch.changed)}."))
    exclusions = Exclusions(judge.exclusions.paths)  # An excluded number may share its line with another.
    judge = replace(judge, exclusions=exclusions, changed_by_code=frozenset(patch.changed))
    attempt = Attempt(patch, tuple(await judge.problems(patch)))
    if not attempt.is_sound:
        return None
    return await apply(attempt, judge, doubt_about(attempt) or _confidence_in(turn, choice, texts))


def _patch_of(untouched: Patch, texts: dict[Number, str]) -> Patch:
    patch = untouched
    for path in dict.fromkeys(number.path for number in texts):
        own = [(number, text) for number, text in texts.items() if number.path == path]
        patch = patch.with_files(with_numbers(untouched.original(path), own))
    return patch


def _confidence_in(turn: Turn, choice: Choice, texts: dict[Number, str]) -> Confidence:
    told = ", ".join(f"`{number.name}` from {number.text} to {text}" for number, text in texts.items())
    told = turn.untouched.paths.secrets.mask(told)
    if leaves_no_doubt(choice.changes, choice.listed, turn.intent):
        return Confidence("likely", f"Only what you named has changed, by your amount: {told}.")
    return Confidence("unsure", f"See whether you meant these numbers, and no others: {told}.")
