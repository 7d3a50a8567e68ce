"""Fixing a bug that a command's output shows.

A small model seldom picks the faulty function. So it tries to fix each one that runs, until the symptom is gone.
"""

from collections.abc import AsyncIterator, Sequence
from contextlib import suppress

from coding_agent.agent.guided.attempts.applying import apply
from coding_agent.agent.guided.attempts.attempt import Attempt
from coding_agent.agent.guided.attempts.evidence import confidence_in
from coding_agent.agent.guided.bugs.fixes import fixes_by_the_model
from coding_agent.agent.guided.bugs.reproducing import reproduce
from coding_agent.agent.guided.bugs.search import (
    finished,
    fixes_of_one_word,
    functions_behind,
    is_a_special_case,
    locate_report,
    those_named,
)
from coding_agent.agent.guided.bugs.symptoms import Symptom
from coding_agent.agent.guided.bugs.tracing import variables_in
from coding_agent.agent.guided.draft.brief import Brief
from coding_agent.agent.guided.draft.drafter import CutOff, Drafter
from coding_agent.agent.guided.locate.plan import make_plan
from coding_agent.agent.guided.locate.ranking import locate
from coding_agent.agent.guided.report import Outcome
from coding_agent.agent.guided.verify.judge import Judge
from coding_agent.code.edit.patch import Patch
from coding_agent.code.index.roles import is_own_code
from coding_agent.code.outline import Unit
from coding_agent.core.events import Notice
from coding_agent.core.history import Confidence

MAX_SUSPECTS = 8  # That the model tries to fix.


async def fix_reproduced_bug(judge: Judge) -> Outcome | None:
    """Apply the first fix with which the symptom is gone, and nothing else breaks. None if nothing shows the bug."""
    turn = judge.turn
    symptom = await reproduce(judge)
    if symptom is None:
        return None
    candidates = await locate_report(turn)
    run = await functions_behind(judge, symptom.command, turn.untouched, candidates)
    suspects = those_named(run, candidates, judge.exclusions)
    if not suspects:
        return None
    turn.agent.emit(Notice(f"Looking for a fix with which {symptom.goal}."))
    async for fix in _fixes(judge, symptom, suspects):
        if is_a_special_case(fix, symptom.own_values) or await _evidence(judge, symptom, fix) is None:
            continue
        if attempt := await finished(judge, fix, candidates):
            return await apply(attempt, judge, await _confidence(judge, symptom, attempt))
    return _without_a_cure(symptom, suspects)


async def _evidence(judge: Judge, symptom: Symptom, patch: Patch) -> Confidence | None:
    output = await judge.programs.trials.run(symptom.command, patch)
    return symptom.cure_in(output.text) if output and not output.failed else None


async def _confidence(judge: Judge, symptom: Symptom, attempt: Attempt) -> Confidence | None:
    """The command runs once more, since tests and documents may have been added."""
    if attempt.still_open:
        return await confidence_in(attempt, judge)
    doubt = Confidence("unsure", f"It no longer holds that {symptom.goal}.")
    return await _evidence(judge, symptom, attempt.patch) or doubt


async def _fixes(judge: Judge, symptom: Symptom, suspects: Sequence[Unit]) -> AsyncIterator[Patch]:
    """The quickest come first."""
    turn = judge.turn
    for patch in fixes_of_one_word(turn.untouched, suspects):
        yield patch
    for function in suspects[:MAX_SUSPECTS]:
        turn.agent.emit(Notice(f"Trying `{function.name}` in {function.path}."))
        calls = await variables_in(judge.programs.trials, symptom.command, function)
        async for patch in fixes_by_the_model(turn, function, calls):
            yield patch
    with suppress(CutOff):
        yield await _draft_of_a_whole_file(judge)


async def _draft_of_a_whole_file(judge: Judge) -> Patch:
    """The model picks a file and drafts it whole, as for any other change."""
    turn = judge.turn
    candidates = await locate(turn.untouched, turn.project.index, turn.intent.wanted, recent=turn.recent.paths)
    plan = await make_plan(turn, candidates, judge.exclusions)
    path = next(filter(is_own_code, plan.paths), None)
    if path is None:
        return turn.untouched
    turn.agent.emit(Notice(f"Trying all of {path}."))
    return await Drafter(Brief(turn, candidates, plan, judge.exclusions)).draft(turn.untouched, path)


def _without_a_cure(symptom: Symptom, suspects: Sequence[Unit]) -> Outcome:
    tried = ", ".join(f"`{unit.name}`" for unit in suspects[:MAX_SUSPECTS])
    text = (
        f"I changed nothing: I found no fix with which {symptom.goal}. "
        f"I tried {tried}. Name the function and say what it should do."
    )
    return Outcome(text, failed=True, asks_where=True)
