"""A rename: at most the two names come from the model, and code does the rest."""

import re
from dataclasses import replace

from coding_agent.agent.guided.editing import edit
from coding_agent.agent.guided.errands import run_errand
from coding_agent.agent.guided.items import Outcome
from coding_agent.agent.guided.job import Job
from coding_agent.agent.guided.locating import rank, recent_units, set_scene
from coding_agent.agent.guided.picking import pick
from coding_agent.agent.guided.premises import require
from coding_agent.agent.guided.project import is_own_code
from coding_agent.agent.guided.scenes import Scene
from coding_agent.code.grammars import whole_name
from coding_agent.code.index.words import Query
from coding_agent.code.outline import Unit
from coding_agent.code.rename import rename_symbol
from coding_agent.core.moves import Moves, wait

_NAME = r"[`'\"]?([\w$.]*[\w$])(?:\(\))?[`'\"]?"
_SORT = r"(?:function|method|class|variable|field|property|parameter|argument|constant|type|interface|attribute)"
_OLD = re.compile(
    rf"\b(?:rename|name of) (?:the )?(?:{_SORT} )?{_NAME}(?: {_SORT})? (?:to|as|into|in|of|on|->|→)", re.I
)
_NEW = re.compile(rf"(?:\b(?:to|as|into|(?:call|name) it|called|named)|->|→) {_NAME}(?![\w/])", re.IGNORECASE)


def rename(job: Job) -> Moves[Outcome]:
    text = job.item.text
    if (yield from wait(job.project.missing_path(text))):
        return (yield from run_errand(job))  # A file is to be renamed.
    new = [match[1] for match in _NEW.finditer(text)]
    new = [name for name in new if name in Query.parse(text).names] or new
    if not new:
        question = f"Task: {job.task}\nWhat is the new name?"
        if (answer := (yield from job.model.name(question, "new_name"))) not in re.findall(r"[\w$]+", text):
            return (yield from edit(replace(job, item=replace(job.item, kind="change"))))
        new = [answer]
    wanted = new[-1] if job.item.objected else new[0]
    old = yield from _old_name(job, wanted)
    if not old:
        return Outcome("failed", "I could not tell what to rename. Say: rename OLD to NEW.")
    yield from require(job, old.rpartition(".")[2])
    project, at = job.project, (yield from _definition(job, old))
    change = yield from wait(rename_symbol(project.tree, project.paths, project.servers, old, wanted, at))
    yield from job.apply(change.changes, f"rename `{old}` to `{wanted}`")
    files = ", ".join(project.paths.display(file.path) for file in change.changes)
    rest = yield from wait(project.tree.search(old.rpartition(".")[2], literal=True, word=True, limit=5))
    left = f" The old name is still at {', '.join(f'{hit.path}:{hit.line}' for hit in rest)}." if rest else ""
    places = ((at.path, at.name.removesuffix(at.short_name) + wanted),) if at else ()
    return Outcome("done", f"Renamed `{old}` to `{wanted}` in {files}.{left}", places)


def _old_name(job: Job, new: str) -> Moves[str]:
    text = job.item.text
    if (said := _OLD.search(text)) and said[1].lower() not in ("it", "that", "this"):
        return str(said[1])
    files = yield from wait(job.project.named_files(text))
    spelled = [name for name in Query.parse(text).names if name != new and not any(f.endswith(name) for f in files)]
    if spelled:
        return (yield from job.model.choose(f"Task: {job.task}\nWhich name goes away?", "old_name", spelled))
    if job.follows_up and (units := recent_units(job)):
        return units[0].name
    ranked = yield from wait(rank(job))
    scene = yield from wait(set_scene(job, ranked))
    options = [unit for unit in scene.listed if unit.kind != "window"]
    words = re.findall(r"\w+", text)
    options = [unit for unit in options if unit.short_name in words] or options
    unit = (yield from pick(job, scene, options, "Which one is to be renamed?")) if options else None
    return unit.name if unit else ""


def _definition(job: Job, old: str) -> Moves[Unit | None]:
    """The unit that defines the name, or that holds it where it is a local variable or a field."""
    units = yield from wait(job.project.index.named(old))
    named = yield from wait(job.project.named_units(job.item.text))
    files = yield from wait(job.project.named_files(job.item.text))
    if not units:
        name = re.compile(whole_name(old.rpartition(".")[2]))
        owners = named + (yield from wait(job.project.index.named(old.rpartition(".")[0]))) if "." in old else named
        return next((unit for unit in owners if name.search(job.source(unit.path).view(unit))), None)
    meant = [unit for unit in units if unit.path in files or any(owner.contains(unit) for owner in named)]
    options = meant or [unit for unit in units if is_own_code(unit.path)] or units
    return (yield from pick(job, Scene(), options[:8], "Which one is to be renamed?"))
