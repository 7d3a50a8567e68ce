"""From the parts of a request to steps, a file each. The plan starts small, and validation adds what it missed."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import PurePosixPath

from coding_agent.agent.guided.locate import Leads
from coding_agent.agent.guided.locate.mentions import missing_files
from coding_agent.agent.guided.locate.views import is_program, readable
from coding_agent.agent.guided.plan.places import steps_for
from coding_agent.agent.guided.plan.step import PlanStep
from coding_agent.agent.guided.turn import GuidedTurn
from coding_agent.agent.guided.understand.intent import Part
from coding_agent.code.index.roles import is_docs, is_own_code, is_test


async def plan(turn: GuidedTurn, parts: Sequence[Part], leads: Leads) -> list[PlanStep]:
    steps: dict[str, PlanStep] = {}
    for part in parts if leads.files else parts[:1]:  # The files of a new project are named all at once.
        for step in await steps_for(turn, part, leads, list(steps)):
            known = next((one for one in steps.values() if _slot(one.path) == _slot(step.path)), None)
            steps.pop(known.path if known else "", None)
            steps[step.path] = (
                replace(step, parts=known.parts + step.parts, focus=tuple({*known.focus, *step.focus}))
                if known
                else step
            )
    for path in (await missing_files(turn, turn.intent.wanted)) if parts else ():
        is_planned = is_test(path) or is_docs(path) or any(other.endswith(path) for other in steps)
        if turn.intent.asks_for(path) and not is_planned:
            steps[path] = PlanStep(path, (Part("create", path),))
    if turn.intent.of("test") and (library := _tested_library(turn, list(steps), leads)):
        steps[library] = PlanStep(library, next(iter(steps.values())).parts)
    ordered = sorted(steps.values(), key=lambda step: _dependence(turn, step.path, list(steps)))
    return [
        replace(step, later=tuple(other.path for other in ordered[place + 1 :])) for place, step in enumerate(ordered)
    ]


def _slot(path: str) -> str:
    """Two new migrations with one number are one step."""
    return re.sub(r"(migrat\w*/V?\d+)[^/]*$", r"\1", path)


def _dependence(turn: GuidedTurn, path: str, others: Sequence[str]) -> tuple[bool, int]:
    """What is used is written before what uses it."""
    document = turn.untouched.original(path)
    used = sum(PurePosixPath(other).stem in document.text for other in others if other != path)
    return is_program(document), used if document.is_code else 0


def _tested_library(turn: GuidedTurn, paths: Sequence[str], leads: Leads) -> str:
    """A feature that is to be tested needs its logic where the tests can reach it, and not in the program alone."""
    planned = readable(turn.untouched, paths)
    if not (planned and leads.is_small and turn.intent.of("feature", "add") and all(map(is_program, planned))):
        return ""
    tests = " ".join(document.text for document in readable(turn.untouched, list(filter(is_test, leads.files))))
    if any(PurePosixPath(path).stem in tests for path in paths):
        return ""
    candidates = (path for path in (*(unit.path for unit in leads.ranked), *leads.files) if is_own_code(path))
    users = tests or planned[0].text  # Before the first test, any library of the program will do.
    return next((path for path in candidates if PurePosixPath(path).stem in users and path not in paths), "")
