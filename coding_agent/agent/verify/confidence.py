"""The end of every turn: the check's last word, and how sure that leaves us of the change."""

import re
from dataclasses import replace

from coding_agent.agent.verify.checks import Checks, Run, some
from coding_agent.agent.verify.coverage import Coverage, measure_coverage, quoted
from coding_agent.agent.verify.failures import UNNAMED
from coding_agent.agent.verify.problems import text_changes
from coding_agent.code.edit.patch import Patch
from coding_agent.code.index.roles import is_docs, is_test
from coding_agent.code.validate.losses import assertions
from coding_agent.core.actions import FileChange
from coding_agent.core.history import Confidence, Ending

MAX_FILES = 40  # Read to judge a turn. A command may have changed thousands.

_SKIPS = re.compile(r"skip|xfail|deselect|ignore|disabled", re.IGNORECASE)


async def with_check_and_confidence(ending: Ending, checks: Checks, untouched: Patch) -> Ending:
    """Complete a protocol's ending. The user's own check must pass, whether or not anything changed."""
    changes = await checks.changes()
    if ending.stop_reason == "step_limit" or not (changes or checks.must_pass):
        return ending
    check = await checks.verify()
    if checks.must_pass and check and check.outcome != "passed":
        ending = replace(ending, stop_reason="checks_failed")
    if not changes:
        return replace(ending, check=check, confidence=None)
    patch = untouched.including(*text_changes(changes[:MAX_FILES]))
    return await _with_confidence(replace(ending, check=check), checks, patch)


async def _with_confidence(ending: Ending, checks: Checks, patch: Patch) -> Ending:
    check, run = ending.check, checks.latest
    if check is None or run is None:
        return replace(ending, confidence=_without_a_failing_test(ending, Coverage(), patch))
    if check.outcome == "failed":
        return replace(ending, confidence=Confidence("unsure", f"`{check.command}` fails."))
    if mended := await mended_tests(checks, checks.baseline, run, patch):
        return replace(ending, confidence=Confidence("tested", _describe_mended(check.command, mended, run)))
    coverage = Coverage()
    if check.outcome == "passed":
        coverage = await measure_coverage(checks, patch, run)
        check = replace(check, detail=str(coverage), reaches_change=coverage.reaches_change)
    return replace(ending, check=check, confidence=_without_a_failing_test(ending, coverage, patch))


async def mended_tests(checks: Checks, before: Run | None, after: Run | None, patch: Patch) -> frozenset[str]:
    """What failed before the patch and passes with it, also when the tests are put back as they were."""
    if before is None or after is None or all(map(is_test, patch.changed)):
        return frozenset()
    mended = _newly_passing(before, after)
    reversals = [
        FileChange.whole(change.path, change.after, change.before)
        for change in patch.changes()
        if _may_silence_a_test(patch, patch.paths.display(change.path))
    ]
    if not mended or not reversals:
        return mended
    # They are reversed and not just left out, since the patch may be on the disk already.
    run = await checks.try_out(patch.including(*reversals), "the tests as they were before the change")
    return mended & _newly_passing(before, run) if isinstance(run, Run) else frozenset()


def _newly_passing(before: Run, after: Run) -> frozenset[str]:
    """Nothing counts beside a new failure, which may have kept the other tests from running."""
    return before.failures - after.failures if after.failures <= before.failures else frozenset()


def _may_silence_a_test(patch: Patch, path: str) -> bool:
    """Whether a file is a test, or settings that now speak of skipping. Other settings may be the fix itself."""
    if is_test(path):
        return True
    old, new = patch.original(path), patch.document(path)
    if old.is_code or is_docs(path):
        return False
    return any(map(_SKIPS.search, set(new.lines) - set(old.lines)))


def _describe_mended(command: str, mended: frozenset[str], run: Run) -> str:
    subject = f"`{command}`" if mended == {UNNAMED} else some(mended)
    rest = f" Still failing: {some(run.failures)}." if run.failures else ""
    return f"{subject} failed before the change, and passes now.{rest}"


def _without_a_failing_test(ending: Ending, coverage: Coverage, patch: Patch) -> Confidence:
    """The protocol's own evidence counts here, and so do passing tests that reach the change."""
    advice = Confidence("unsure", f"Nothing shows that it does what you asked. Read {_what_to_read(patch)}.")
    if ending.stop_reason != "answered":
        return Confidence("unsure", f"The task is unfinished. Read {_what_to_read(patch)}.")
    if ending.confidence and ending.confidence.level == "unsure":
        return ending.confidence
    is_covered = bool(coverage.reached) and not coverage.missed
    if ending.keeps_behaviour and is_covered:
        return Confidence(
            "tested", f"It should alter nothing, and the tests pass and reach {quoted(coverage.reached)}."
        )
    if ending.confidence:
        return ending.confidence
    if is_covered and _adds_assertions(patch):
        return Confidence("likely", f"Tests that the model wrote pass, and reach {quoted(coverage.reached)}.")
    return advice


def _adds_assertions(patch: Patch) -> bool:
    tests = filter(is_test, patch.changed)
    return any(set(assertions(patch.document(path))) - set(assertions(patch.original(path))) for path in tests)


def _what_to_read(patch: Patch) -> str:
    names = [unit.name for path in patch.changed for unit in patch.touched(path) if not is_test(path)]
    return f"the change to {quoted(names or patch.changed)}" if patch.changed else "the diff"
