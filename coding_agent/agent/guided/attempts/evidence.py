"""What speaks for an attempt, apart from the project's tests."""

import re

from coding_agent.agent.guided.attempts.attempt import Attempt
from coding_agent.agent.guided.intent import Intent
from coding_agent.agent.guided.locate.examples import (
    numbers_in,
    numbers_in_the_prose,
    prints,
    prints_exactly,
    quoted_phrases,
)
from coding_agent.agent.guided.locate.ranking import paths_in
from coding_agent.agent.guided.locate.sweeps import has_in_code
from coding_agent.agent.guided.verify.judge import Judge
from coding_agent.agent.guided.verify.programs import MAX_QUOTED, Programs
from coding_agent.agent.guided.verify.trials import Output
from coding_agent.code.edit.document import Document
from coding_agent.code.edit.patch import Patch
from coding_agent.code.index.words import Query, shares_a_word
from coding_agent.code.tracebacks import without_quotes_of
from coding_agent.core.history import Confidence

_NUMBER = re.compile(r"(?<![\w.])\d+(?:\.\d+)?")
_GIVEN = re.compile(r"(?:\bto|=) (\d+(?:\.\d+)?)(?=[.,]?(?:$|\n)|[.,] )")  # With a unit, it may need converting.


async def confidence_in(attempt: Attempt, judge: Judge) -> Confidence | None:
    if doubt := doubt_about(attempt):
        return doubt
    if judge.turn.intent.keeps_behaviour:  # Only tests that reach the change speak for it.
        return None
    patch = attempt.patch
    return (
        await _by_example(patch, judge.programs)
        or await _by_search(patch, judge)
        or _by_value(patch, judge.turn.intent)
    )


def doubt_about(attempt: Attempt) -> Confidence | None:
    if not attempt.still_open:
        return None
    return Confidence("unsure", f"Look at {attempt.still_open[0].path}, where something is still open.")


async def _by_example(patch: Patch, programs: Programs) -> Confidence | None:
    outputs = await programs.example_outputs(patch)
    if outputs is None or programs.example is None or outputs[1].failed:
        return None
    if altered := await programs.altered_command(patch):
        return Confidence("unsure", f"`{altered}` no longer prints what it did. See whether you want that.")
    before, after = outputs
    printed = " ".join(after.text.split())[:MAX_QUOTED]
    evidence = f"`{programs.example.command}` now prints: {printed or 'nothing'}"
    if programs.turn.intent.kind == "fix":
        return _by_the_fixed_example(patch, programs, before, after, evidence)
    promised = await programs.promised()
    if promised and prints_exactly(after.text, promised):
        return Confidence("tested", evidence)
    return _by_quotes(programs.turn.intent, programs.example.command, after.text, evidence)


def _by_the_fixed_example(patch: Patch, programs: Programs, before: Output, after: Output, evidence: str) -> Confidence:
    intent = programs.turn.intent
    has_failed = programs.is_users_example and before.failed
    if has_failed and _adds_a_handler(patch):
        return Confidence("unsure", f"The error is now caught, and its cause may still be there. {evidence}")
    if has_failed and _shows_the_fix(intent, before.text, after.text):
        return Confidence("tested", evidence)
    gained = (numbers_in(after.text) - numbers_in(before.text)) & numbers_in_the_prose(intent.wanted)
    if after.text.strip() and (has_failed or gained):
        return Confidence("likely", evidence)
    return Confidence("unsure", f"See whether this is right. {evidence}")


def _adds_a_handler(patch: Patch) -> bool:
    def handlers(file: Document) -> int:
        return sum(token in ("except", "catch", "rescue") for token in file.tokens)

    return any(handlers(patch.document(path)) > handlers(patch.original(path)) for path in patch.changed)


def _by_quotes(intent: Intent, command: str, output: str, evidence: str) -> Confidence:
    """A feature that only runs is wrong about as often as it is right."""
    phrases = [phrase for phrase in quoted_phrases(intent.wanted) if phrase not in command]
    if not phrases:
        return Confidence("unsure", f"See whether this is right. {evidence}")
    if not any(prints(output, phrase) for phrase in phrases):
        return Confidence("unsure", f"It prints nothing that you quoted. {evidence}")
    return Confidence("likely", evidence)


def _shows_the_fix(intent: Intent, failure: str, output: str) -> bool:
    """That a command no longer fails proves a fix, unless the request gives a number which it does not print."""
    own_words = without_quotes_of(failure, intent.text)
    return numbers_in_the_prose(own_words) <= numbers_in(output)


async def _by_search(patch: Patch, judge: Judge) -> Confidence | None:
    """A word that was to go from everywhere has gone, and the tests still pass."""
    word = judge.plan.swept
    if not word or judge.turn.intent.exclusions or not patch.changed:
        return None
    if any(has_in_code(patch.document(path), word) for path in judge.plan.paths):
        return None
    run = await judge.tests(patch)
    if run is None or run.failures:
        return None
    return Confidence("likely", f"No `{word}` is left in those files, and the tests pass.")


def _by_value(patch: Patch, intent: Intent) -> Confidence | None:
    """The request gives a number, and that is all that has changed, on a line that the request speaks of."""
    if len(patch.changed) != 1 or len(intent.orders) != 1 or intent.is_sweeping:
        return None
    old, new = patch.original(patch.changed[0]).lines, patch.document(patch.changed[0]).lines
    pairs = [(was, now) for was, now in zip(old, new, strict=False) if was != now]
    if len(old) != len(new) or len(pairs) != 1:
        return None
    was, now = pairs[0]
    gained = set(_NUMBER.findall(now)) - set(_NUMBER.findall(was))
    is_given = bool(gained) and gained <= set(_GIVEN.findall(intent.wanted))
    if is_given and _NUMBER.sub("", was) == _NUMBER.sub("", now) and _speaks_of(intent.wanted, now):
        return Confidence("likely", f"Only the value that you gave has changed: `{now.strip()}`")
    return None


def _speaks_of(request: str, line: str) -> bool:
    names = [name for name in Query.parse(request).names if not paths_in(name) and not _NUMBER.fullmatch(name)]
    return all(name in line for name in names) and shares_a_word(_NUMBER.sub("", line), request)
