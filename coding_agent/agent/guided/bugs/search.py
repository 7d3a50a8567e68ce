"""What each search for a fix needs: the functions that may be at fault, their slips, and the way to the disk."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice

from coding_agent.agent.guided.attempts.attempt import Attempt
from coding_agent.agent.guided.attempts.finishing import with_tests_and_docs
from coding_agent.agent.guided.bugs.tracing import functions_run
from coding_agent.agent.guided.bugs.values import Value, values_in
from coding_agent.agent.guided.draft.brief import Brief
from coding_agent.agent.guided.draft.drafter import Drafter
from coding_agent.agent.guided.locate.exclusions import Exclusions
from coding_agent.agent.guided.locate.plan import Plan, with_companions
from coding_agent.agent.guided.locate.ranking import PROGRAM, Candidates, locate
from coding_agent.agent.guided.locate.views import is_program, readable
from coding_agent.agent.guided.turn import Turn
from coding_agent.agent.guided.verify.judge import Judge
from coding_agent.code.edit.document import Document
from coding_agent.code.edit.patch import Patch
from coding_agent.code.edit.slips import without_a_slip
from coding_agent.code.index.roles import is_own_code
from coding_agent.code.outline import Unit
from coding_agent.code.probes import can_be_probed

MAX_TRACED = 25  # Files.
MAX_FUNCTION = 1500  # Characters.
MAX_SLIPS = 60

_LITERAL = re.compile(r"""["']([^"'\n]+)["']|(?<![\w.])(\d[\d.]*)""")


async def locate_report(turn: Turn) -> Candidates:
    """The program that a report starts is where the bug shows, and seldom where it is."""
    return await locate(turn.untouched, turn.project.index, re.sub(PROGRAM, "", turn.intent.wanted))


async def functions_behind(judge: Judge, command: str, project: Patch, candidates: Candidates) -> list[Unit]:
    """The functions that a command runs and that may change, the likeliest first."""
    turn, exclusions = judge.turn, judge.exclusions
    paths = [path for path in candidates.files if is_own_code(path) and path not in exclusions.paths][:MAX_TRACED]
    files = {file.path: file for file in readable(turn.untouched, filter(turn.may_write, paths)) if can_be_probed(file)}
    run = await functions_run(judge.programs.trials, command, project, list(files.values()))
    run = [unit for unit in run if len(files[unit.path].text_of(unit)) <= MAX_FUNCTION]
    run = [unit for unit in run if unit.name not in exclusions.names]
    ranked = [unit for unit in dict.fromkeys([*candidates.units, *reversed(run)]) if unit in run]
    return sorted(ranked, key=lambda unit: is_program(files[unit.path]))


def those_named(suspects: list[Unit], candidates: Candidates, exclusions: Exclusions) -> list[Unit]:
    """The suspects that the report names, else those in the files that it names, else all."""
    named = [unit for unit in candidates.named_units if unit.kind != "class" and is_own_code(unit.path)]
    if named := [unit for unit in named if unit.name not in exclusions.names]:
        return [suspect for suspect in suspects if suspect in named]
    if paths := list(filter(is_own_code, candidates.named_files)):
        return [suspect for suspect in suspects if suspect.path in paths]
    return suspects


def fixes_of_one_word(project: Patch, suspects: Sequence[Unit]) -> Iterator[Patch]:
    """They need no model."""
    files = (file for unit in suspects for file in without_a_slip(project.document(unit.path), unit))
    return map(project.with_files, islice(files, MAX_SLIPS))


def is_a_special_case(fix: Patch, values: set[Value]) -> bool:
    """Whether a fix spells out one of the example's values. It may then pass, and mend nothing."""
    gained = (_literals_in(fix.document(path)) - _literals_in(fix.original(path)) for path in fix.changed)
    return any(literals & values for literals in gained)


def _literals_in(file: Document) -> set[Value]:
    """The numbers, and the words in the strings, of a file's functions."""
    code = [file.lines[number - 1] for function in file.functions for number in file.code_lines(function)]
    return values_in(" ".join(map("".join, _LITERAL.findall("\n".join(code)))))


async def finished(judge: Judge, fix: Patch, candidates: Candidates) -> Attempt | None:
    """A fix with the tests and documents that go with it. None if it breaks something else."""
    attempt = Attempt(fix, tuple(await judge.problems(fix)))
    if not attempt.is_sound:
        return None
    plan = with_companions(judge.turn, candidates, judge.exclusions, Plan(), fix)
    return await with_tests_and_docs(Drafter(Brief(judge.turn, candidates, plan, judge.exclusions)), judge, attempt)
