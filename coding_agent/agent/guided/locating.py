"""Bringing the code to the model."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from coding_agent.agent.checks.failures import complaint
from coding_agent.agent.guided import wording
from coding_agent.agent.guided.job import Job
from coding_agent.agent.guided.project import is_own_code
from coding_agent.agent.guided.scenes import Scene, excerpts, whole_files
from coding_agent.agent.guided.suspects import callees, failing_test, suspects
from coding_agent.code.outline import Unit
from coding_agent.core.errors import ToolError

_SEARCHED = 12
_FAILURE_SIZE = 500
_TEST_LINES = 10
_TELLING_NAME = 8


async def rank(job: Job, failure: str = "") -> list[Unit]:
    """The units that the item may be about, the likeliest first."""
    project, text = job.project, job.task
    if new_name := wording.new_name(job.item.text):  # Whatever has that name already is not where it is wanted.
        text = re.sub(rf"\b{new_name}\b(?:\(.*?\))?", "", text)
    files = await project.named_files(text)
    named = await project.named_units(text)
    searched = await project.index.search(text, _SEARCHED * (5 if files or named else 1))
    if job.item.kind == "bug":
        named = _without_props(named) or [unit for unit in searched[:2] if _is_named_in_passing(unit, text)][:1]
    inside = [unit for unit in searched if any(owner.contains(unit) for owner in named)]
    ranked = [*(recent_units(job) if job.follows_up else []), *await suspects(project, failure or job.item.notes)]
    ranked += sorted([*named, *inside], key=lambda unit: searched.index(unit) if unit in searched else len(searched))
    if job.item.kind == "bug" and named:
        ranked += [unit for unit in await callees(project, named[0]) if unit.path == named[0].path]
    if failure and not named and (test := failing_test(project, failure)):
        searched = await project.index.search(project.source(test.unit.path).view(test.unit), _SEARCHED)
    if files := [path for path in files if is_own_code(path) or not (failure or job.item.kind == "bug")]:
        ranked = [unit for unit in [*ranked, *searched] if unit.path in files] + [
            unit for path in files for unit in job.source(path).units
        ]
    elif (failure and not named) or not any(unit.kind != "constant" or len(named) == 1 for unit in named):
        ranked += searched
    if job.item.kind != "question" and not files:
        wants_tests = not failure and re.search(r"\btests?\b", text) and job.item.kind != "bug"
        ranked = [unit for unit in ranked if is_own_code(unit.path) or wants_tests] or ([] if failure else ranked)
    return [unit for unit in dict.fromkeys(ranked) if unit.name != "__all__" or unit.name in text]


def _without_props(named: list[Unit]) -> list[Unit]:
    """Beside a telling name, the likes of `map` and `of` only set up the report's example."""
    is_telling = any(len(unit.short_name) >= _TELLING_NAME and unit.kind != "class" for unit in named)
    return [unit for unit in named if not (is_telling and unit.kind == "function" and len(unit.name) <= 4)]


def _is_named_in_passing(unit: Unit, text: str) -> bool:
    """Whether a function's name, which is one long word, stands in the text like any other word."""
    is_telling = unit.kind == "function" and len(unit.name) >= _TELLING_NAME and is_own_code(unit.path)
    return is_telling and unit.name in re.findall(r"\w+", text)


async def set_scene(job: Job, ranked: Sequence[Unit], failure: str = "") -> Scene:
    """A small project goes in whole. Of a large one, the best units do."""
    if job.stays_in_place and not failure and (recent := recent_units(job)):
        return excerpts(job, recent, job.budget.retrieved)  # Amid other code, a model overlooks a short correction.
    whole = await job.project.whole(job.budget.size(job.budget.retrieved * 3 // 2))
    if whole and all(unit.path in whole for unit in ranked[:1]):
        best = [unit.path for unit in ranked[:1]]  # It goes last, where a small model looks first.
        scene = whole_files(job, sorted(whole, key=lambda path: path in best))
    else:
        scene = excerpts(job, ranked, job.budget.retrieved)
    if not failure:
        return scene
    evidence = f"Its output:\n{complaint(failure, _FAILURE_SIZE)}"
    if test := failing_test(job.project, failure):
        source = job.source(test.unit.path)
        first = max(source.name_line(test.unit), test.line - _TEST_LINES)
        evidence = f"The failing test:\n{source.fenced(source.view(source.window(first, test.line)))}\n\n{evidence}"
    return replace(scene.with_text(evidence), evidence=evidence)


def recent_units(job: Job) -> list[Unit]:
    found = []
    for path, name in job.recent.places:
        with suppress(ToolError):  # The file is gone.
            source = job.source(path)
            found += [unit] if (unit := source.named(name)) else source.units[:3]
    return found
