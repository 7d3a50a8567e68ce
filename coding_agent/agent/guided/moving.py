"""Moving a definition to another file, which takes no model."""

import re
from pathlib import PurePosixPath

from coding_agent.agent.guided import phrases
from coding_agent.agent.guided.drafts import Draft
from coding_agent.agent.guided.imports import import_statement, imported, split_imports, unimported, with_imports
from coding_agent.agent.guided.items import Outcome
from coding_agent.agent.guided.job import Job
from coding_agent.agent.guided.merge import appended
from coding_agent.agent.guided.model import Misfit
from coding_agent.agent.guided.premises import require
from coding_agent.agent.guided.removing import start_with_comment, without
from coding_agent.agent.guided.source import Source
from coding_agent.code.grammars import family_of
from coding_agent.code.mentions import Source as Mentions
from coding_agent.code.outline import Unit
from coding_agent.core.actions import FileChange
from coding_agent.core.errors import ToolError
from coding_agent.core.moves import Moves, wait
from coding_agent.workspace.text import TextFile

_MOST_USES = 2000


def move(job: Job) -> Moves[Outcome]:
    name, path = phrases.what_to_move(job.item.text)
    yield from require(job, name)
    units = [unit for unit in (yield from wait(job.project.index.named(name))) if unit.name == name]
    if len(units) != 1:
        raise ToolError(f"`{name}` is not one definition at the top of one file.")
    origin, target = job.source(units[0].path), (yield from wait(_target(job, units[0], path)))
    try:
        changes = yield from wait(_changes(job, units[0], origin, target))
    except Misfit as misfit:
        raise ToolError(f"{target.path} would not be sound with `{name}` in it.") from misfit
    yield from job.apply(changes, f"move `{name}` to {target.path}")
    return Outcome("done", f"Moved `{name}` from {origin.path} to {target.path}.", ((target.path, name),))


async def _target(job: Job, unit: Unit, path: str) -> Source:
    existing = await job.project.named_files(path)
    if len(existing) > 1:
        raise ToolError(f"{path} may be {' or '.join(existing)}. Say which.")
    new = job.project.paths.writable(path if "/" in path else str(PurePosixPath(unit.path).with_name(path)))
    target = job.source(existing[0]) if existing else Source(job.project.paths.display(new), TextFile(new, b""))
    if target.path == unit.path:
        raise ToolError(f"`{unit.name}` is in {unit.path} already.")
    if import_statement(target.path, unit.name, job.source(unit.path)) is None:
        raise ToolError("I can move code only between Python modules, or between ES modules.")
    return target


async def _changes(job: Job, unit: Unit, origin: Source, target: Source) -> list[FileChange]:
    drafts, is_still_sought = [], False
    hits = await job.project.tree.search(unit.name, literal=True, word=True, limit=_MOST_USES)
    for path in {hit.path for hit in hits if family_of(hit.path) == family_of(unit.path)} - {origin.path, target.path}:
        user = job.source(path)
        lines, statement = unimported(user.lines, unit.name), import_statement(target.path, unit.name, user)
        if lines != user.lines and statement:
            drafts.append(Draft(user, imported(user, lines, [statement]), unit.name))
        else:  # Such as `module.name`, or an import over several lines.
            is_still_sought = is_still_sought or bool(Mentions.read(path, user.file, unit.name).mentions)
    drafts.append(_left_behind(unit, origin, target, is_still_sought))
    arrived = await _arrived(job, unit, origin, target)
    whole = FileChange.whole(target.file.path, None, arrived.text.encode(errors="replace"))
    return [arrived.change if target.file.path.exists() else whole, *(draft.change for draft in drafts)]


def _left_behind(unit: Unit, origin: Source, target: Source, is_still_sought: bool) -> Draft:
    lines, mentions = without(origin, unit), Mentions.read(origin.path, origin.file, unit.name)
    if is_still_sought or len(mentions.mentions) > len(mentions.within(unit)):
        words = set(re.findall(r"[\w$]+", origin.view(unit)))
        if needed := [other.name for other in origin.units if other.name in words and other != unit]:
            raise ToolError(f"`{unit.name}` needs `{needed[0]}`, so the two files would import each other.")
        lines = imported(origin, lines, [import_statement(target.path, unit.name, origin) or ""])
        lines += [f"export {{ {unit.name} }};"] if is_still_sought and not origin.is_python else []
    return Draft(origin, lines, unit.name)


async def _arrived(job: Job, unit: Unit, origin: Source, target: Source) -> Draft:
    code, top = list(origin.lines), origin.code_lines(unit)[0] - 1
    if not origin.is_python and not code[top].startswith("export "):
        code[top] = f"export {code[top]}"
    lines = unimported(appended(target, code[start_with_comment(origin, unit) - 1 : unit.last]), unit.name)
    lines = await with_imports(job.project, target, lines, split_imports(origin.lines)[0])
    return Draft(target, lines, unit.name).checked()
