"""Making a failing test pass by a search among small changes: of one word, and then of one line."""

from collections.abc import AsyncIterator, Sequence
from itertools import islice

from coding_agent.agent.guided.attempts.applying import apply
from coding_agent.agent.guided.attempts.evidence import confidence_in
from coding_agent.agent.guided.bugs.completions import fixes_by_completion
from coding_agent.agent.guided.bugs.reproducing import asks_for_more
from coding_agent.agent.guided.bugs.search import (
    finished,
    fixes_of_one_word,
    functions_behind,
    is_a_special_case,
    locate_report,
    those_named,
)
from coding_agent.agent.guided.bugs.values import ROUND_NUMBERS, figures_in, values_in
from coding_agent.agent.guided.locate.examples import prints
from coding_agent.agent.guided.locate.suspects import failing_test
from coding_agent.agent.guided.locate.views import readable
from coding_agent.agent.guided.report import Outcome
from coding_agent.agent.guided.turn import Turn
from coding_agent.agent.guided.verify.judge import Judge
from coding_agent.agent.guided.verify.trials import Trials
from coding_agent.agent.verify.checks import Run
from coding_agent.agent.verify.failures import complaint, failing, report_on
from coding_agent.code.edit.patch import Patch
from coding_agent.code.edit.testcases import with_cases_skipped
from coding_agent.code.index.roles import has_several_sources, is_test
from coding_agent.code.outline import Unit
from coding_agent.core.events import Notice

MAX_SECONDS = 40  # Of test runs, for each kind of change.
MAX_COMPLAINT = 500  # Characters.
MAX_TEST_FILES = 40


async def mend_a_slip(judge: Judge, run: Run) -> Outcome | None:
    """None if no such change mends the failed `run`. The model may still draft one that does."""
    turn = judge.turn
    named = frozenset(name for name in run.failures if _is_named(name, turn.intent.wanted))
    command = await _command_to_search_with(turn)
    output = report_on(run.output, named)
    alone = await _with_one_test(turn, output) if command else None
    if alone is None or await asks_for_more(turn, command):
        return None
    candidates = await locate_report(turn)
    suspects = await functions_behind(judge, command, alone, candidates)
    if not those_named(suspects, candidates, judge.exclusions):  # If one runs, the bug may be in what it calls.
        return None
    turn.agent.emit(Notice("Looking for a fix with which the failing test passes."))
    async for fix in _fixes(turn, suspects, complaint(output, MAX_COMPLAINT), int(MAX_SECONDS / run.seconds)):
        if not await _passes_alone(judge.programs.trials, command, alone, fix):
            continue
        is_mended = await judge.mended_tests(fix) & (named or run.failures)
        if is_mended and (attempt := await finished(judge, fix, candidates)):
            return await apply(attempt, judge, await confidence_in(attempt, judge))
    return None


async def _fixes(turn: Turn, suspects: Sequence[Unit], failure: str, limit: int) -> AsyncIterator[Patch]:
    """At most `limit` of each kind, and the quickest first."""
    for fix in islice(fixes_of_one_word(turn.untouched, suspects), limit):
        yield fix
    if not limit:
        return
    figures = values_in(" ".join(figures_in(failure))) - ROUND_NUMBERS
    async for fix in fixes_by_completion(turn, suspects, f"This test must pass:\n{failure}"):
        if is_a_special_case(fix, figures):
            continue
        yield fix
        limit -= 1
        if not limit:
            return


async def _command_to_search_with(turn: Turn) -> str:
    """In a project of one file there is no place to search for, and a draft of the whole does well."""
    if not turn.project.is_sandboxed or not has_several_sources(await turn.untouched.files()):
        return ""
    command = await turn.project.checks.command()
    return command.text if command else ""


def _is_named(failure: str, request: str) -> bool:
    """Runners put a Python test's file before its name, or its class after it."""
    return prints(request, failure.rpartition("::")[2].partition(" (")[0])


async def _with_one_test(turn: Turn, output: str) -> Patch | None:
    """The project, with all tests switched off but the first that fails in an output."""
    patch = turn.untouched
    test = failing_test(patch, output)
    if test is None:
        return None
    paths = [test.unit.path, *filter(is_test, await patch.files())][:MAX_TEST_FILES]
    files = readable(patch, filter(turn.may_write, paths))
    return patch.with_files(*(with_cases_skipped(file, test.line if file.path == paths[0] else 0) for file in files))


async def _passes_alone(trials: Trials, command: str, alone: Patch, fix: Patch) -> bool:
    """This runs before the whole suite, under a short time limit, since a fix may loop for ever."""
    before = await trials.run(command, alone)
    after = await trials.run(command, alone.including(*fix.changes()))
    if before is None or after is None:
        return False
    return not after.failed or not failing(after.text) >= failing(before.text)
