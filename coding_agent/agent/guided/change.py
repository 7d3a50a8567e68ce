"""A request that changes files: locate, plan, draft, judge, apply."""

from dataclasses import replace

from coding_agent.agent.guided.attempts.applying import apply
from coding_agent.agent.guided.attempts.attempt import Attempt, Attempts
from coding_agent.agent.guided.attempts.evidence import confidence_in
from coding_agent.agent.guided.attempts.finishing import with_tests_and_docs
from coding_agent.agent.guided.attempts.retries import best_after_retries
from coding_agent.agent.guided.bugs.debugging import fix_reproduced_bug
from coding_agent.agent.guided.bugs.failing_test import mend_a_slip
from coding_agent.agent.guided.bugs.failures import (
    asks_to_mend_the_tests,
    brief_for_a_failing_run,
    failing_run,
    leaves_the_tests_failing,
    plan_for_types_or_a_test,
)
from coding_agent.agent.guided.cli.feature import add_to_command_line
from coding_agent.agent.guided.conditions import check_condition, ignores_the_condition, unmet
from coding_agent.agent.guided.draft.brief import Brief
from coding_agent.agent.guided.draft.drafter import Drafter
from coding_agent.agent.guided.locate.exclusions import resolve_exclusion, spare_excluded_tests, with_quoted_exemption
from coding_agent.agent.guided.locate.plan import make_plan, with_companions
from coding_agent.agent.guided.locate.ranking import Candidates, locate
from coding_agent.agent.guided.numbers.setting import set_numbers
from coding_agent.agent.guided.refactors import Refactored, refactor_by_code
from coding_agent.agent.guided.report import Outcome
from coding_agent.agent.guided.turn import Turn
from coding_agent.agent.guided.verify.judge import Judge
from coding_agent.agent.guided.verify.programs import Programs, describe_crash
from coding_agent.agent.guided.verify.trials import Trials
from coding_agent.agent.verify.checks import some
from coding_agent.code.edit.patch import Patch
from coding_agent.core.events import Notice
from coding_agent.core.history import Confidence

_NO_SUCH_NUMBER = "I changed nothing. If a number in the project is to change, tell me its name or its file."


async def change(turn: Turn) -> Outcome:
    exclusions = await resolve_exclusion(turn.intent, turn.untouched, turn.project.index)
    if off_limits := exclusions.paths | exclusions.names:  # Said at once, so that the user can correct a misreading.
        turn.agent.emit(Notice(f"Leaving {some(off_limits)} alone."))
    await spare_excluded_tests(turn)
    if await asks_to_mend_the_tests(turn):
        turn = replace(turn, intent=turn.intent.as_a_fix())
    judge = Judge(turn, exclusions, Programs(turn, Trials(turn)))
    if refactored := await refactor_by_code(turn, exclusions):
        return await _complete_refactoring(turn, judge, refactored)
    if outcome := await fix_reproduced_bug(judge):
        return outcome
    if outcome := await add_to_command_line(judge):
        return outcome
    return await _locate_and_draft(turn, judge)


async def _locate_and_draft(turn: Turn, judge: Judge) -> Outcome:
    crash = await judge.programs.crash_report()
    notes = "\n".join(filter(None, [*turn.notes, crash]))
    candidates = await locate(turn.untouched, turn.project.index, turn.intent.wanted, notes, turn.recent.paths)
    if turn.intent.kind == "fix" and (outcome := await _fix_failing_checks(turn, judge, candidates)):
        return outcome
    if turn.intent.sets_numbers and not crash and (outcome := await set_numbers(judge, candidates)):
        return outcome
    if turn.intent.is_news:
        return Outcome(_NO_SUCH_NUMBER, asks_where=True)
    failure = describe_crash(turn.untouched, crash)
    plan = await make_plan(turn, candidates, judge.exclusions, failure)
    brief = Brief(turn, candidates, plan, judge.exclusions, crash=failure if turn.intent.only_fixes else "")
    return await _draft_and_apply(brief, judge, turn.untouched)


async def _fix_failing_checks(turn: Turn, judge: Judge, candidates: Candidates) -> Outcome | None:
    """None if neither the type checker nor the tests bear on the request."""
    if plan := await plan_for_types_or_a_test(turn, candidates, judge.exclusions):
        return await _draft_and_apply(Brief(turn, candidates, plan, judge.exclusions), judge, turn.untouched)
    run = await failing_run(judge, candidates)
    if run is None:
        return None
    if outcome := await mend_a_slip(judge, run):
        return outcome
    return await _draft_and_apply(await brief_for_a_failing_run(judge, run), judge, turn.untouched)


async def _draft_and_apply(brief: Brief, judge: Judge, start: Patch) -> Outcome:
    turn, plan = brief.turn, brief.plan
    if not plan.paths:
        return Outcome("Which file should I change or create? Tell me its name.", failed=True, asks_where=True)
    turn.agent.emit(Notice(f"Working on {', '.join(plan.paths)}."))
    exclusions = await with_quoted_exemption(turn, brief.exclusions, plan.paths)
    drafter = Drafter(replace(brief, exclusions=exclusions))
    judge = replace(judge, plan=plan, exclusions=exclusions)

    attempts = Attempts(drafter, judge, start)
    await attempts.make(attempts.paths)
    best = await best_after_retries(attempts)
    if outcome := await _reason_to_change_nothing(attempts, best):
        return outcome
    if best.is_sound:
        best = await with_tests_and_docs(drafter, judge, best)
    return await apply(best, judge, await confidence_in(best, judge))


async def _reason_to_change_nothing(attempts: Attempts, best: Attempt) -> Outcome | None:
    turn = attempts.drafter.turn
    if attempts.drafter.brief.failing_test and best.is_sound and not best.mended:
        tried = ", ".join(dict.fromkeys(path for attempt in attempts.made for path in attempt.patch.changed))
        return Outcome(f"I changed nothing: none of my attempts in {tried} made the failing test pass.", failed=True)
    if best.is_sound and await leaves_the_tests_failing(attempts.judge, best.patch):
        text = "I changed nothing: the tests still fail with my edit to them. If the fault is in the code, say so."
        return Outcome(text, failed=True)
    if attempts.was_cut_off and not best.patch.changed:
        return Outcome("I changed nothing: each draft ran past its length limit. Ask for less at once.", failed=True)
    if best.is_sound and ignores_the_condition(turn.intent, best.patch):
        holds, reason = await check_condition(turn)
        if not holds:
            return unmet(holds, reason)
    return None


async def _complete_refactoring(turn: Turn, judge: Judge, refactored: Refactored) -> Outcome:
    """Code has renamed, moved or deleted something. The model drafts only what is left, such as the README."""
    patch, exclusions = refactored.patch, judge.exclusions
    judge = replace(judge, changed_by_code=frozenset(patch.changed))
    candidates = await locate(turn.untouched, turn.project.index, turn.intent.wanted)
    rest = with_companions(turn, candidates, exclusions, refactored.rest, patch)
    if rest.paths:
        return await _draft_and_apply(Brief(turn, candidates, rest, exclusions), judge, patch)
    attempt = Attempt(patch, tuple(await judge.problems(patch)))
    confidence = Confidence("likely", "Code made the change, and found nothing that it breaks.")
    return await apply(attempt, judge, await confidence_in(attempt, judge) or confidence)
