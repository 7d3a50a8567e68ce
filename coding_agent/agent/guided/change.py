"""A request that changes files: locate, plan, draft, judge, apply."""

import re
from dataclasses import replace

from coding_agent.agent.guided.attempts import Attempt, Attempts
from coding_agent.agent.guided.brief import Brief
from coding_agent.agent.guided.cleanup import differs_only_in_values
from coding_agent.agent.guided.conditions import check_condition, unmet
from coding_agent.agent.guided.draft import Drafter
from coding_agent.agent.guided.evidence import confidence_in
from coding_agent.agent.guided.exclusions import resolve_exclusion, with_quoted_exception
from coding_agent.agent.guided.finishing import with_tests_and_docs
from coding_agent.agent.guided.judge import Judge
from coding_agent.agent.guided.locate import Candidates, locate
from coding_agent.agent.guided.plan import Plan, make_plan, with_companions
from coding_agent.agent.guided.programs import MAX_QUOTED, Programs
from coding_agent.agent.guided.refactors import refactor_by_code
from coding_agent.agent.guided.report import Outcome, describe_patch, diff_of
from coding_agent.agent.guided.suspects import failing_test, raised_in, suspects
from coding_agent.agent.guided.trials import Trials
from coding_agent.agent.guided.turn import Turn
from coding_agent.agent.guided.views import shown
from coding_agent.agent.verify.failures import complaint
from coding_agent.agent.verify.problems import type_errors
from coding_agent.code.edit.patch import Patch
from coding_agent.code.index.roles import is_docs, is_own_code, is_test
from coding_agent.code.index.words import stems, words
from coding_agent.code.validate.problem import Problem
from coding_agent.core.actions import Edit
from coding_agent.core.events import Notice
from coding_agent.core.history import Confidence
from coding_agent.core.messages import ToolCall

MAX_TOLD = 3  # Problems.
MAX_TEST_LINES = 10
MAX_TYPE_CHECKED = 40

_TYPE_CHECKER = re.compile(r"\btyp(?:e|ing)[ -]?(?:check|errors?\b(?!:))|mypy|pyright|\btsc\b")


async def change(turn: Turn) -> Outcome:
    exclusions = await resolve_exclusion(turn.intent, turn.untouched, turn.project.index)
    await _spare_excluded_tests(turn)
    trials = Trials(turn)
    judge = Judge(turn, exclusions, Programs(turn, trials))
    refactored = await refactor_by_code(turn, exclusions)
    if refactored is None:
        return await _draft_and_apply(await _make_brief(turn, judge), judge, trials, turn.untouched)
    judge = replace(judge, changed_by_code=frozenset(refactored.patch.changed))
    candidates = await locate(turn.untouched, turn.project.index, turn.intent.wanted)
    rest = with_companions(turn, candidates, exclusions, refactored.rest, refactored.patch)
    if rest.paths:
        return await _draft_and_apply(Brief(turn, candidates, rest, exclusions), judge, trials, refactored.patch)
    attempt = Attempt(refactored.patch, tuple(await judge.problems(refactored.patch)))
    confidence = Confidence("likely", "Code made the change, and found nothing that it breaks.")
    return await _finish(turn, judge, attempt, confidence if attempt.is_clean else None)


async def _draft_and_apply(brief: Brief, judge: Judge, trials: Trials, start: Patch) -> Outcome:
    turn = brief.turn
    if not brief.plan.paths:
        return Outcome("Which file should I change or create? Tell me its name.", failed=True)
    turn.agent.emit(Notice(f"Working on {', '.join(brief.plan.paths)}."))
    brief = replace(brief, exclusions=await with_quoted_exception(turn, brief.exclusions, brief.plan.paths))
    judge = replace(judge, plan=brief.plan, exclusions=brief.exclusions)
    attempts = Attempts(Drafter(brief), judge, trials, start)
    best = await attempts.search()
    if brief.evidence and best.is_sound and not best.mended:
        tried = ", ".join(dict.fromkeys(path for attempt in attempts.made for path in attempt.patch.changed))
        return Outcome(f"I changed nothing: none of my attempts in {tried} made the failing test pass.", failed=True)
    if attempts.was_cut_off and not best.patch.changed:
        return Outcome("I changed nothing: each draft ran past its length limit. Ask for less at once.", failed=True)
    if best.is_sound and _ignores_the_condition(turn, best.patch):
        holds, reason = await check_condition(turn)
        if not holds:
            return unmet(holds, reason)
    if best.is_sound:
        best = await with_tests_and_docs(attempts.drafter, judge, best)
    return await _finish(turn, judge, best, await confidence_in(best, judge))


def _ignores_the_condition(turn: Turn, patch: Patch) -> bool:
    """A condition that was left to the new code is one on the project after all, if only values have changed."""
    intent = turn.intent
    if not intent.condition or intent.cases or intent.kind == "fix" or any(map(is_docs, patch.changed)):
        return False
    if any(unit.kind in ("function", "method") for path in patch.changed for unit in patch.touched(path)):
        return False  # It may have the branch already.
    return all(differs_only_in_values(patch.original(path), patch.document(path)) for path in patch.changed)


async def _spare_excluded_tests(turn: Turn) -> None:
    """The project's tests are not run if the exclusion names their program."""
    command = await turn.project.checks.command()
    runner = set(words(command.text).split()[:4]) - {"test"} if command else set()
    if runner.intersection(words(" ".join(turn.intent.exclusions)).split()):
        turn.project.checks.skip()


async def _make_brief(turn: Turn, judge: Judge) -> Brief:
    """Find the files to draft. For a bug, the project's failing tests are the best lead, if they are about it."""
    intent, index = turn.intent, turn.project.index
    crash = await judge.programs.crash_report()
    notes = "\n".join(filter(None, [*turn.notes, crash]))
    candidates = await locate(turn.untouched, index, intent.wanted, notes, turn.recent.paths)
    if intent.kind == "fix" and (errors := await _type_errors(turn, candidates)):
        return Brief(turn, candidates, Plan(tuple(errors), type_errors=errors), judge.exclusions)
    if intent.kind == "fix" and (test := await _test_to_fix(turn, candidates)):
        return Brief(turn, candidates, Plan((test,)), judge.exclusions)
    run = await judge.tests(turn.untouched) if intent.kind == "fix" else None
    evidence = ""
    if run and run.failures and await _is_about(turn, candidates, run.output):
        candidates = await locate(turn.untouched, index, intent.wanted, run.output, turn.recent.paths)
        evidence = _describe_failure(turn.untouched, run.output)
    plan = await make_plan(turn, candidates, judge.exclusions, evidence or _describe_crash(turn.untouched, crash))
    return Brief(turn, candidates, plan, judge.exclusions, evidence)


async def _test_to_fix(turn: Turn, candidates: Candidates) -> str | None:
    """A test file that the request names is mostly where a bug shows, and only sometimes where it is."""
    test = next(filter(is_test, candidates.named_files), None)
    if test is None or turn.intent.exclusions:
        return None
    options = ["the code that fails the test", "a mistake in the test itself"]
    question = f'{turn.intent.text}\n\nWhat does that ask to fix: "{options[0]}" or "{options[1]}"?'
    return test if await turn.model.choose(question, "fix", options) == options[1] else None


async def _type_errors(turn: Turn, candidates: Candidates) -> dict[str, Problem]:
    """The first error in each file, where the request speaks of a type checker."""
    if not _TYPE_CHECKER.search(turn.intent.wanted):
        return {}
    errors = {}
    for path in list(filter(is_own_code, candidates.named_files or candidates.files))[:MAX_TYPE_CHECKED]:
        if found := await type_errors(turn.project.servers, turn.untouched, path, only_new=False):
            errors[path] = found[0]
    return errors


async def _is_about(turn: Turn, candidates: Candidates, output: str) -> bool:
    """Whether a failing test bears on the request: its words lead to the tests, or to the code that this one runs."""
    if not candidates.units or any(is_test(unit.path) for unit in candidates.units[:1]):
        return True
    if any(map(is_test, candidates.named_files)) or "test" in stems(turn.intent.wanted) or turn.intent.test:
        return True
    blamed = await suspects(turn.untouched, turn.project.index, output)
    test = failing_test(turn.untouched, output)
    called = re.findall(r"\w+", turn.untouched.document(test.unit.path).text_of(test.unit)) if test else []
    return any(unit in blamed or unit.short_name in called for unit in candidates.units[:2])


def _describe_crash(patch: Patch, output: str) -> str:
    return "".join(f"It fails in `{one.unit.name}`, in {one.unit.path}." for one in raised_in(patch, output)[:1])


def _describe_failure(patch: Patch, output: str) -> str:
    said, test = complaint(output, MAX_QUOTED), failing_test(patch, output)
    if test is None:
        return f"The tests fail:\n{said}"
    file = patch.document(test.unit.path)
    code = file.folded(file.line_range(max(test.unit.first, test.line - MAX_TEST_LINES), test.line))
    return f"This test fails, in {shown(file, code)}\n{said}"


async def _finish(turn: Turn, judge: Judge, attempt: Attempt, confidence: Confidence | None) -> Outcome:
    patch = attempt.patch
    if not patch.changed:
        return Outcome("I changed nothing: the model left the code as it was. Name the file or function.", failed=True)
    if not attempt.is_sound:
        return Outcome(f"I changed nothing, since my best attempt was unsound.\n\n{attempt.blocking[0]}", failed=True)
    still_open = [f"Still open, in {problem}" for problem in attempt.still_open[:MAX_TOLD]]
    if turn.planning:
        return Outcome("\n\n".join([f"I would make this change:\n\n````diff\n{diff_of(patch)}````", *still_open]))
    if refusal := await _submit_edit(turn, judge, patch):
        return refusal
    if refused := [path for path in patch.changed if path not in turn.agent.history.changed_this_turn]:
        patch = patch.with_files(*map(patch.original, refused))
        return Outcome(f"{describe_patch(patch)}\n\nI left {', '.join(refused)} unchanged.", patch=patch)
    return Outcome("\n\n".join([describe_patch(patch), *still_open]), attempt.is_unfinished, patch, confidence)


async def _submit_edit(turn: Turn, judge: Judge, patch: Patch) -> Outcome | None:
    """Apply the patch as one edit, or say why not.

    Where no copy could be tested, the check runs on the project itself, and an edit that breaks it is taken back.
    """
    checks = turn.project.checks
    before, after = await judge.tests(turn.untouched), await judge.tests(patch)
    if after is None:
        await checks.before_edit()
    result = await turn.call(_call(patch), Edit(patch.changes()))
    if result.status != "ok":
        return Outcome(f"I changed nothing. {result.text}", failed=result.status == "failed")
    if after is not None:
        await checks.adopt_trials(before, after, patch)
        return None
    check = await checks.verify()
    if check and checks.baseline and checks.broken and await checks.restore({}):
        return Outcome(f"I took my edit back. {check.detail}", failed=True)
    return None


def _call(patch: Patch) -> ToolCall:
    """The native call that stands for the edit, so that any front end or protocol can show it."""
    first, path = patch.changed[0], ", ".join(patch.changed)
    if patch.is_new(first):
        return ToolCall("write_file", {"path": path, "content": patch.document(first).text})
    hunk = diff_of(patch).split("\n@@")[1:2]
    lines = "".join(hunk).split("\n")[1:]
    old, new = ("\n".join(line[1:] for line in lines if line[:1] in (" ", sign)) for sign in "-+")
    return ToolCall("str_replace", {"path": path, "old_str": old, "new_str": new})
