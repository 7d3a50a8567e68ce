"""Fixing a bug that a command or a test shows.

A small model seldom picks the faulty function. So it tries to fix each one that runs, until the symptom is gone.
"""

import re
from collections.abc import AsyncIterator, Sequence
from contextlib import suppress
from itertools import islice

from coding_agent.agent.guided.attempts.applying import apply
from coding_agent.agent.guided.attempts.attempt import Attempt
from coding_agent.agent.guided.attempts.evidence import confidence_in
from coding_agent.agent.guided.attempts.finishing import with_tests_and_docs
from coding_agent.agent.guided.bugs.fixes import fixes_by_the_model
from coding_agent.agent.guided.bugs.reproducing import reproduce
from coding_agent.agent.guided.bugs.symptoms import FailingTest, Symptom
from coding_agent.agent.guided.bugs.tracing import functions_run, variables_in
from coding_agent.agent.guided.bugs.values import Value, values_in
from coding_agent.agent.guided.draft.brief import Brief
from coding_agent.agent.guided.draft.drafter import CutOff, Drafter
from coding_agent.agent.guided.locate.exclusions import Exclusions
from coding_agent.agent.guided.locate.plan import Plan, make_plan, with_companions
from coding_agent.agent.guided.locate.ranking import PROGRAM, Candidates, locate
from coding_agent.agent.guided.locate.views import is_program, readable
from coding_agent.agent.guided.report import Outcome
from coding_agent.agent.guided.verify.judge import Judge
from coding_agent.code.edit.document import Document
from coding_agent.code.edit.patch import Patch
from coding_agent.code.edit.slips import without_a_slip
from coding_agent.code.index.roles import is_own_code
from coding_agent.code.outline import Unit
from coding_agent.code.probes import can_be_probed
from coding_agent.core.events import Notice

MAX_TRACED = 25  # Files.
MAX_SUSPECTS = 8  # That the model tries to fix.
MAX_FUNCTION = 1500  # Characters.

_LITERAL = re.compile(r"""["']([^"'\n]+)["']|(?<![\w.])(\d[\d.]*)""")


async def debug(judge: Judge) -> Outcome | None:
    """None if nothing shows the bug, or if a draft of whole files may still fix it."""
    turn = judge.turn
    symptom = await reproduce(judge)
    if symptom is None:
        return None
    candidates = await locate(turn.untouched, turn.project.index, re.sub(PROGRAM, "", turn.intent.wanted))
    suspects = await _suspects(judge, symptom, candidates)
    if not suspects:
        return None
    turn.agent.emit(Notice(f"Looking for a fix with which {symptom.goal}."))
    attempt = await _first_cure(judge, symptom, suspects)
    if attempt is None:
        return None if isinstance(symptom, FailingTest) else _without_a_cure(symptom, suspects)
    plan = with_companions(turn, candidates, judge.exclusions, Plan(), attempt.patch)
    attempt = await with_tests_and_docs(Drafter(Brief(turn, candidates, plan, judge.exclusions)), judge, attempt)
    confidence = await (confidence_in(attempt, judge) if attempt.still_open else symptom.confidence(judge, attempt))
    return await apply(attempt, judge, confidence)


async def _suspects(judge: Judge, symptom: Symptom, candidates: Candidates) -> list[Unit]:
    """The functions that run and that may change, the likeliest first."""
    turn, exclusions = judge.turn, judge.exclusions
    paths = [path for path in candidates.files if is_own_code(path) and path not in exclusions.paths][:MAX_TRACED]
    files = {file.path: file for file in readable(turn.untouched, filter(turn.may_write, paths)) if can_be_probed(file)}
    project = symptom.alone if isinstance(symptom, FailingTest) else turn.untouched
    run = await functions_run(judge.programs.trials, symptom.command, project, list(files.values()))
    run = [unit for unit in run if len(files[unit.path].text_of(unit)) <= MAX_FUNCTION]
    run = [unit for unit in run if unit.name not in exclusions.names]
    ranked = [unit for unit in dict.fromkeys([*candidates.units, *reversed(run)]) if unit in run]
    ranked.sort(key=lambda unit: is_program(files[unit.path]))
    named = _those_named(ranked, candidates, exclusions)
    return ranked if named and isinstance(symptom, FailingTest) else named  # The bug may be in what they call.


def _those_named(suspects: list[Unit], candidates: Candidates, exclusions: Exclusions) -> list[Unit]:
    """The suspects that the report names, else those in the files that it names, else all."""
    named = [unit for unit in candidates.named_units if unit.kind != "class" and is_own_code(unit.path)]
    if named := [unit for unit in named if unit.name not in exclusions.names]:
        return [suspect for suspect in suspects if suspect in named]
    if paths := list(filter(is_own_code, candidates.named_files)):
        return [suspect for suspect in suspects if suspect.path in paths]
    return suspects


async def _first_cure(judge: Judge, symptom: Symptom, suspects: Sequence[Unit]) -> Attempt | None:
    """The first fix with which the symptom is gone, and nothing else breaks."""
    async for patch in _fixes(judge, symptom, suspects):
        if not _is_a_special_case(patch, symptom) and await symptom.is_cured(judge, patch):
            attempt = Attempt(patch, tuple(await judge.problems(patch)))
            if attempt.is_sound:
                return attempt
    return None


async def _fixes(judge: Judge, symptom: Symptom, suspects: Sequence[Unit]) -> AsyncIterator[Patch]:
    """Those that need no model come first. For a failing test, the model drafts a file instead."""
    turn = judge.turn
    versions = (file for unit in suspects for file in without_a_slip(turn.untouched.document(unit.path), unit))
    for file in islice(versions, symptom.max_slips):
        yield turn.untouched.with_files(file)
    if isinstance(symptom, FailingTest):
        return
    for function in suspects[:MAX_SUSPECTS]:
        turn.agent.emit(Notice(f"Trying `{function.name}` in {function.path}."))
        calls = await variables_in(judge.programs.trials, symptom.command, function)
        async for patch in fixes_by_the_model(turn, function, calls):
            yield patch
    with suppress(CutOff):
        yield await _with_a_new_file(judge)


async def _with_a_new_file(judge: Judge) -> Patch:
    """The model picks a file and drafts it whole, as for any other change."""
    turn = judge.turn
    candidates = await locate(turn.untouched, turn.project.index, turn.intent.wanted, recent=turn.recent.paths)
    plan = await make_plan(turn, candidates, judge.exclusions)
    path = next(filter(is_own_code, plan.paths), None)
    if path is None:
        return turn.untouched
    turn.agent.emit(Notice(f"Trying all of {path}."))
    return await Drafter(Brief(turn, candidates, plan, judge.exclusions)).draft(turn.untouched, path)


def _is_a_special_case(patch: Patch, symptom: Symptom) -> bool:
    gained = (_literals_in(patch.document(path)) - _literals_in(patch.original(path)) for path in patch.changed)
    return any(literals & symptom.own_values for literals in gained)


def _literals_in(file: Document) -> set[Value]:
    """The numbers, and the words in the strings, of a file's functions."""
    code = [file.lines[number - 1] for function in file.functions for number in file.code_lines(function)]
    return values_in(" ".join(map("".join, _LITERAL.findall("\n".join(code)))))


def _without_a_cure(symptom: Symptom, suspects: Sequence[Unit]) -> Outcome:
    tried = ", ".join(f"`{unit.name}`" for unit in suspects[:MAX_SUSPECTS])
    text = (
        f"I changed nothing: I found no fix with which {symptom.goal}. "
        f"I tried {tried}. Name the function and say what it should do."
    )
    return Outcome(text, failed=True, asks_where=True)
