"""Where to fix a bug. Type errors and failing tests are better leads than the report's words."""

import re

from coding_agent.agent.guided.draft.brief import Brief
from coding_agent.agent.guided.locate.exclusions import Exclusions
from coding_agent.agent.guided.locate.plan import Plan, make_plan
from coding_agent.agent.guided.locate.ranking import Candidates, locate
from coding_agent.agent.guided.locate.suspects import failing_test, suspects
from coding_agent.agent.guided.locate.views import shown
from coding_agent.agent.guided.turn import Turn
from coding_agent.agent.guided.understand.second_opinions import blames_the_test, is_for_failing_tests
from coding_agent.agent.guided.verify.judge import Judge
from coding_agent.agent.guided.verify.programs import MAX_QUOTED
from coding_agent.agent.verify.checks import Run
from coding_agent.agent.verify.failures import complaint
from coding_agent.agent.verify.problems import type_errors
from coding_agent.code.edit.patch import Patch
from coding_agent.code.index.roles import is_own_code, is_test
from coding_agent.code.validate.problem import Problem

MAX_TEST_LINES = 10
MAX_TYPE_CHECKED = 40

_TESTS = re.compile(r"\b(?:py|unit)?test", re.IGNORECASE)
_TYPE_CHECKER = re.compile(r"\btyp(?:e|ing)[ -]?(?:check|errors?\b(?!:))|mypy|pyright|\btsc\b")


async def plan_for_types_or_a_test(turn: Turn, candidates: Candidates, exclusions: Exclusions) -> Plan | None:
    """None unless the request is to fix type errors, or a test that is itself wrong."""
    if errors := await _type_errors(turn, candidates):
        return Plan(tuple(errors), type_errors=errors)
    test = await _test_to_fix(turn, candidates, exclusions)
    return Plan((test,)) if test else None


async def failing_run(judge: Judge, candidates: Candidates) -> Run | None:
    """The failed run of the tests, if the request is about that."""
    run = await judge.tests(judge.turn.untouched)
    return run if run and run.failures and await _is_about(judge.turn, candidates, run.output) else None


async def brief_for_a_failing_run(judge: Judge, run: Run) -> Brief:
    turn = judge.turn
    candidates = await locate(turn.untouched, turn.project.index, turn.intent.wanted, run.output, turn.recent.paths)
    failure = _describe_failure(turn.untouched, run.output)
    plan = await make_plan(turn, candidates, judge.exclusions, failure)
    return Brief(turn, candidates, plan, judge.exclusions, failure)


async def asks_to_mend_the_tests(turn: Turn) -> bool:
    """Whether a request that was taken for an addition or a change is for tests that fail today."""
    if turn.planning or turn.intent.kind not in ("add", "change", "create") or not _TESTS.search(turn.intent.text):
        return False
    run = await turn.project.checks.try_out(turn.untouched)
    return isinstance(run, Run) and bool(run.failures) and await is_for_failing_tests(turn.model, turn.intent.text)


async def leaves_the_tests_failing(judge: Judge, patch: Patch) -> bool:
    """Whether a fix that changes only tests mends none of those that fail in them."""
    if judge.turn.intent.kind != "fix" or not all(map(is_test, patch.changed)):
        return False
    before, after = await judge.tests(judge.turn.untouched), await judge.tests(patch)
    if before is None or after is None:
        return False
    test = failing_test(judge.turn.untouched, before.output)
    if test is None or test.unit.path not in patch.changed:
        return False
    return before.failures <= after.failures


async def _test_to_fix(turn: Turn, candidates: Candidates, exclusions: Exclusions) -> str | None:
    """A test that the request names is mostly where a bug shows, and only sometimes where it is."""
    named = [*candidates.named_files, *(unit.path for unit in candidates.named_units)]
    test = next(filter(is_test, named), None)
    if test is None or test in exclusions.paths or any(map(_TESTS.search, turn.intent.exclusions)):
        return None
    return test if await blames_the_test(turn.model, turn.intent.text) else None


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
    if any(map(is_test, candidates.named_files)) or _TESTS.search(turn.intent.wanted) or turn.intent.test:
        return True
    blamed = await suspects(turn.untouched, turn.project.index, output)
    test = failing_test(turn.untouched, output)
    called = re.findall(r"\w+", turn.untouched.document(test.unit.path).text_of(test.unit)) if test else []
    return any(unit in blamed or unit.short_name in called for unit in candidates.units[:2])


def _describe_failure(patch: Patch, output: str) -> str:
    said, test = complaint(output, MAX_QUOTED), failing_test(patch, output)
    if test is None:
        return f"The tests fail:\n{said}"
    file = patch.document(test.unit.path)
    code = file.folded(file.line_range(max(test.unit.first, test.line - MAX_TEST_LINES), test.line))
    return f"This test fails, in {shown(file, code)}\n{said}"
