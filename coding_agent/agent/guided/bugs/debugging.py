"""Fixing a bug that is known only by its symptom.

A small model seldom picks the faulty function. So it tries to fix each one that the user's command runs, until the
command prints what the user expects.
"""

import re
from collections.abc import AsyncIterator, Sequence

from coding_agent.agent.guided.attempts.applying import apply
from coding_agent.agent.guided.attempts.attempt import Attempt
from coding_agent.agent.guided.attempts.evidence import confidence_in
from coding_agent.agent.guided.attempts.finishing import with_tests_and_docs
from coding_agent.agent.guided.bugs.fixes import fixes_by_the_model, with_other_bounds
from coding_agent.agent.guided.bugs.symptoms import Symptom, Value, reproduce, values_in
from coding_agent.agent.guided.bugs.tracing import functions_run, variables_in
from coding_agent.agent.guided.draft.brief import Brief
from coding_agent.agent.guided.draft.drafter import Drafter
from coding_agent.agent.guided.locate.exclusions import Exclusions
from coding_agent.agent.guided.locate.plan import Plan, with_companions
from coding_agent.agent.guided.locate.ranking import Candidates, locate
from coding_agent.agent.guided.locate.views import is_program, readable
from coding_agent.agent.guided.report import Outcome
from coding_agent.agent.guided.verify.judge import Judge
from coding_agent.code.edit.document import Document
from coding_agent.code.edit.patch import Patch
from coding_agent.code.index.roles import is_own_code
from coding_agent.code.outline import Unit
from coding_agent.code.probes import can_be_probed
from coding_agent.core.events import Notice
from coding_agent.core.history import Confidence

MAX_TRACED = 25  # Files.
MAX_SUSPECTS = 8
MAX_FUNCTION = 1500  # Characters.

_LITERAL = re.compile(r"""["']([^"'\n]+)["']|(?<![\w.])(\d[\d.]*)""")
_ROUND_NUMBERS = values_in("0 1 2 10 60 100")  # Any example may have these by chance.


async def debug(judge: Judge) -> Outcome | None:
    """None if the request has no symptom that a command shows, or puts the bug in no function that it runs."""
    turn = judge.turn
    symptom = await reproduce(turn, judge.programs)
    if symptom is None:
        return None
    candidates = await locate(turn.untouched, turn.project.index, symptom.description)
    suspects = _those_named(await _suspects(judge, symptom, candidates), candidates, judge.exclusions)
    if not suspects:
        return None
    turn.agent.emit(Notice(f"Looking for a fix with which `{symptom.command}` prints {symptom.expected}."))
    attempt = await _first_cure(judge, symptom, suspects)
    if attempt is None:
        return _without_a_cure(symptom, suspects)
    plan = with_companions(turn, candidates, judge.exclusions, Plan(), attempt.patch)
    attempt = await with_tests_and_docs(Drafter(Brief(turn, candidates, plan, judge.exclusions)), judge, attempt)
    return await apply(attempt, judge, await _confidence_in(attempt, judge, symptom))


async def _suspects(judge: Judge, symptom: Symptom, candidates: Candidates) -> list[Unit]:
    """The functions that the command runs and that may change, by the report's words. The program's own come last."""
    turn, exclusions = judge.turn, judge.exclusions
    paths = [path for path in candidates.files if is_own_code(path) and path not in exclusions.paths][:MAX_TRACED]
    files = {file.path: file for file in readable(turn.untouched, filter(turn.may_write, paths)) if can_be_probed(file)}
    run = await functions_run(judge.programs.trials, symptom.command, list(files.values()))
    short = [unit for unit in run if len(files[unit.path].text_of(unit)) <= MAX_FUNCTION]
    ranked = [unit for unit in dict.fromkeys([*candidates.units, *reversed(run)]) if unit in short]
    ranked = [unit for unit in ranked if unit.name not in exclusions.names]
    return sorted(ranked, key=lambda unit: is_program(files[unit.path]))[:MAX_SUSPECTS]


def _those_named(suspects: list[Unit], candidates: Candidates, exclusions: Exclusions) -> list[Unit]:
    """The suspects that the report names, else those in the files that it names, else all."""
    if named := [unit for unit in candidates.named_units if unit.kind != "class" and unit.name not in exclusions.names]:
        return [suspect for suspect in suspects if suspect in named]
    if paths := list(filter(is_own_code, candidates.named_files)):
        return [suspect for suspect in suspects if suspect.path in paths]
    return suspects


async def _first_cure(judge: Judge, symptom: Symptom, suspects: Sequence[Unit]) -> Attempt | None:
    """The first fix with which the command prints what is expected, and nothing else breaks."""
    async for patch in _fixes(judge, symptom, suspects):
        if _is_a_special_case(patch, symptom):
            continue
        if symptom.cured_line(await judge.programs.trials.run(symptom.command, patch)):
            attempt = Attempt(patch, tuple(await judge.problems(patch)))
            if attempt.is_sound:
                return attempt
    return None


async def _fixes(judge: Judge, symptom: Symptom, suspects: Sequence[Unit]) -> AsyncIterator[Patch]:
    """Those that need no model come first."""
    turn = judge.turn
    for function in suspects:
        for patch in with_other_bounds(turn.untouched, function):
            yield patch
    for function in suspects:
        turn.agent.emit(Notice(f"Trying `{function.name}` in {function.path}."))
        calls = await variables_in(judge.programs.trials, symptom.command, function)
        async for patch in fixes_by_the_model(turn, function, calls):
            yield patch


def _is_a_special_case(patch: Patch, symptom: Symptom) -> bool:
    """A function that now spells out the example's own values would pass, and fix nothing."""
    telling = values_in(f"{symptom.command} {symptom.printed} {symptom.expected}") - _ROUND_NUMBERS
    if symptom.is_exacting:
        telling |= values_in(symptom.expected)
    gained = (_literals_in(patch.document(path)) - _literals_in(patch.original(path)) for path in patch.changed)
    return any(literals & telling for literals in gained)


def _literals_in(file: Document) -> set[Value]:
    """The numbers, and the words in the strings, of a file's functions."""
    code = [file.lines[number - 1] for function in file.functions for number in file.code_lines(function)]
    return values_in(" ".join(map("".join, _LITERAL.findall("\n".join(code)))))


def _without_a_cure(symptom: Symptom, suspects: Sequence[Unit]) -> Outcome:
    text = (
        f"I changed nothing: none of my fixes made `{symptom.command}` print {symptom.expected}. "
        f"I tried {', '.join(f'`{unit.name}`' for unit in suspects)}. Name the function and say what it should do."
    )
    return Outcome(text, failed=True, asks_where=True)


async def _confidence_in(attempt: Attempt, judge: Judge, symptom: Symptom) -> Confidence | None:
    if attempt.still_open:
        return await confidence_in(attempt, judge)
    output = await judge.programs.trials.run(symptom.command, attempt.patch)
    line = symptom.cured_line(output)
    if output is None or not line:
        return Confidence("unsure", f"`{symptom.command}` does not print {symptom.expected}.")
    evidence = f"`{symptom.command}` now prints: {line}"
    if not symptom.is_exacting:
        return Confidence("likely", evidence)
    if symptom.persists_in(output):
        return Confidence("unsure", f"The lines with the figures that you reported are as they were. {evidence}")
    return Confidence("tested", evidence)
