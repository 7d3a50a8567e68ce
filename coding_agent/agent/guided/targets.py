"""Deciding where an edit goes: into a unit that exists, or into a new definition."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from coding_agent.agent.guided import wording
from coding_agent.agent.guided.drafting import LONGEST_REWRITE
from coding_agent.agent.guided.imitating import NewTest
from coding_agent.agent.guided.job import Job
from coding_agent.agent.guided.locating import recent_units
from coding_agent.agent.guided.picking import by_likelihood, pick
from coding_agent.agent.guided.scenes import Scene
from coding_agent.code.grammars import language_of
from coding_agent.code.outline import Unit
from coding_agent.core.moves import Moves, wait

_WHERE_IS_THE_BUG = "Which function has the bug?"
_WHAT_MUST_CHANGE = "Which function or constant must be edited to do the task?"
_NEW_STATE = re.compile(r"\b(?:field|attribute|parameter|argument|option|flag|default)s?\b")


@dataclass(frozen=True)
class Addition:
    path: str
    owner: Unit | None = None  # The class that gets a method.


Target = Unit | Addition | NewTest


def choose_targets(job: Job, scene: Scene, ranked: Sequence[Unit]) -> Moves[list[Target]]:
    """Where the edit may go, the likeliest first."""
    if job.item.kind == "change" and (yield from wait(_wants_a_definition(job))):
        place = yield from _place_for_definition(job, scene, ranked)
        return [place] if place else []
    options = yield from wait(_options(job, scene, ranked))
    if not options:
        return []
    question = _WHERE_IS_THE_BUG if job.item.kind == "bug" else _WHAT_MUST_CHANGE
    first, *others = yield from by_likelihood(job, scene, options, question)
    source, lead = job.source(first.path), wording.lead(job.item.text)
    others = [unit for unit in others if not job.source(unit.path).methods(unit)]
    fits = job.budget.tokens(source.view(first)) <= LONGEST_REWRITE
    if not source.methods(first) or (fits and _NEW_STATE.search(job.task)):
        return [first, *others]
    if lead == "add" and not _NEW_STATE.search(job.task) and not _about_methods(job):
        return [Addition(first.path, first)]
    head = [source.head(first)] if len(source.code_lines(source.head(first))) > 1 else []
    question = f"Which method of {first.short_name} must be edited to do the task?"
    return [*(yield from by_likelihood(job, scene, [*source.methods(first), *head], question))]


async def _options(job: Job, scene: Scene, ranked: Sequence[Unit]) -> list[Unit]:
    """What the task names is the only option, unless it is a symptom: then the fault may lie in what that uses."""
    listed = [unit for unit in ranked if unit in scene.listed or scene.shows(unit)] + list(scene.listed)
    if job.item.kind == "bug":
        members = [m for unit in listed for m in job.source(unit.path).methods(unit) or [unit]]
        return list(dict.fromkeys(members))
    if job.stays_in_place:
        return recent_units(job) or listed
    named = [unit for unit in await job.project.named_units(job.task) if unit in listed]
    words = set(re.findall(r"\w+", job.task))
    members = [unit for unit in listed if unit.short_name in words and any(owner.contains(unit) for owner in named)]
    if wording.lead(job.item.text) != "add":
        members = members or [u for u in listed if any(owner.contains(u) for owner in named)] * bool(named)
        named = [*members, *named] if members else named
    elif members:
        named = members
    files = await job.project.named_files(job.task)
    return list(dict.fromkeys(named or [unit for unit in listed if unit.path in files] or listed))


async def _wants_a_definition(job: Job) -> bool:
    text = job.item.text
    if wording.names_a_definition(text):
        return True
    called = re.match(r".*?\b(?:add|give|write|implement|needs?|create)\s+(?:\w+\s+){0,2}`?(\w+)\(", text, re.I)
    return called is not None and not await job.project.tree.search(called[1], literal=True, word=True, limit=1)


def _place_for_definition(job: Job, scene: Scene, ranked: Sequence[Unit]) -> Moves[Target | None]:
    files = yield from wait(job.project.named_files(job.task))
    named = yield from wait(job.project.named_units(job.task))
    units = list(dict.fromkeys([*ranked, *scene.listed]))
    wants_method = re.search(r"\b(?:methods?|property|getter)\b", job.item.text)
    named_classes = [unit for unit in named if unit.kind == "class" and job.source(unit.path).methods(unit)]
    if wants_method or (named_classes and not files and not re.search(r"\b(?:function|tests?)\b", job.item.text)):
        owners = [unit if unit.kind == "class" else job.source(unit.path).owner(unit) for unit in units[:8]]
        classes = named_classes or [_with_methods(job, owner) for owner in owners if owner]
        name = wording.new_name(job.item.text)
        lacking = [unit for unit in classes if not job.source(unit.path).named(f"{unit.name}.{name}")]
        if classes := list(dict.fromkeys(lacking or classes)):
            owner = yield from pick(job, scene, classes, "Which class gets the new method?")
            return Addition(owner.path, owner)
    paths = files or list(dict.fromkeys(unit.path for unit in units if language_of(unit.path)))[:5]
    if not paths:
        return None
    question = scene.ask(f"Task: {job.task}\nWhich file gets the new code? One of: {', '.join(paths)}")
    return Addition((yield from job.model.choose(question, "file", paths)))


def _with_methods(job: Job, unit: Unit) -> Unit:
    """The class, or its base in the same file where that has most of the code."""
    source = job.source(unit.path)
    bases = [base for word in re.findall(r"\w+", unit.signature) if (base := source.named(word)) and base != unit]
    return bases[0] if bases and not source.constructor(unit) and source.constructor(bases[0]) else unit


def _about_methods(job: Job) -> bool:
    """Whether "add X to the class" names a concern of its methods, and no new ability."""
    return (
        re.search(r"\b(?:validation|logging|checks?|handling|types?|hints|docstrings?|comments?)\b", job.task)
        is not None
    )
