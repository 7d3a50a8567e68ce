"""Moving a definition to another file. It takes no model, and stops wherever the code could change its meaning."""

from dataclasses import replace
from pathlib import PurePosixPath

from coding_agent.agent.guided import phrases
from coding_agent.agent.guided.drafts import Draft
from coding_agent.agent.guided.imports import imported, last_import
from coding_agent.agent.guided.items import Outcome
from coding_agent.agent.guided.job import Job
from coding_agent.agent.guided.locating import recent_units
from coding_agent.agent.guided.merge import added_after, end_of_definitions
from coding_agent.agent.guided.model import Misfit
from coding_agent.agent.guided.modules import import_statement, leads_to, module_of, unimported
from coding_agent.agent.guided.needs import definition_of, needed_imports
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
    name, path, rest = phrases.what_to_move(job.item.text)
    if name in ("it", "that", "this"):
        units = recent_units(job)
    else:
        yield from require(job, name)
        units = yield from wait(job.project.index.named(name))
    if len(units := [unit for unit in units if unit.name == unit.short_name and unit.kind != "window"]) != 1:
        raise ToolError(f"`{name}` is not one definition at the top of one file.")
    unit, target = units[0], (yield from wait(_target(job, units[0], path)))
    changes = yield from wait(_changes(job, unit, job.source(unit.path), target))
    yield from job.apply(changes, f"move `{unit.name}` to {target.path}")
    left = f' I did nothing about "{rest}".' if rest else ""
    return Outcome("done", f"Moved `{unit.name}` from {unit.path} to {target.path}.{left}", ((target.path, unit.name),))


async def _target(job: Job, unit: Unit, path: str) -> Source:
    origin, existing = job.source(unit.path), await job.project.named_files(path)
    if len(existing) > 1:
        raise ToolError(f"{path} may be {' or '.join(existing)}. Say which.")
    new = job.project.paths.writable(path if "/" in path else str(PurePosixPath(unit.path).with_name(path)))
    target = job.source(existing[0]) if existing else Source(job.project.paths.display(new), TextFile(new, b""))
    if definition_of(target, unit.name):
        raise ToolError(f"{target.path} has a `{unit.name}` already.")
    is_default = definition_of(origin, unit.name).startswith("export default")
    if is_default or not import_statement(target.path, unit.name, origin):
        raise ToolError("I can move only named definitions, between importable Python modules or between ES modules.")
    return target


async def _changes(job: Job, unit: Unit, origin: Source, target: Source) -> list[FileChange]:
    drafts, is_still_sought = [], False
    hits = await job.project.tree.search(unit.name, literal=True, word=True, limit=_MOST_USES)
    paths = {hit.path for hit in hits if family_of(hit.path) == family_of(unit.path)} - {origin.path, target.path}
    for user in map(job.source, sorted(paths)):
        lines, statement = unimported(user, unit.name, origin.path), _new_import(user, unit, target)
        if lines != user.lines and statement:
            drafts.append(Draft(user, imported(user, lines, [statement]), unit.name))
        else:  # Such as `module.name`, or an import over several lines.
            is_still_sought |= bool(Mentions.read(user.path, user.file, unit.name).mentions)
    left, arrived = _left_behind(unit, origin, target, is_still_sought), await _arrived(job, unit, origin, target)
    if _imports_from(left, target.path) and _imports_from(arrived, origin.path):
        raise ToolError(f"{origin.path} and {target.path} would import each other.")
    return [_change(draft) for draft in (arrived, left, *drafts)]


def _new_import(user: Source, unit: Unit, target: Source) -> str | None:
    """In Python, a file beside the old one is reached in the same way: by its package, relatively, or as a script."""
    old, new = PurePosixPath(unit.path), PurePosixPath(target.path)
    line = next((line for line in user.lines if leads_to(line, user, unit.path)), "")
    if user.is_python and line and old.parent == new.parent and "__init__" not in (old.stem, new.stem):
        return f"from {module_of(line).removesuffix(old.stem)}{new.stem} import {unit.name}"
    return import_statement(target.path, unit.name, user)


def _left_behind(unit: Unit, origin: Source, target: Source, is_still_sought: bool) -> Draft:
    lines, mentions = without(origin, unit), Mentions.read(origin.path, origin.file, unit.name)
    if is_still_sought or len(mentions.mentions) > len(mentions.within(unit)):
        lines = imported(origin, lines, [import_statement(target.path, unit.name, origin) or ""])
    if is_still_sought and definition_of(origin, unit.name).startswith("export "):
        lines.append(f"export {{ {unit.name} }};")
    return Draft(origin, lines, unit.name)


async def _arrived(job: Job, unit: Unit, origin: Source, target: Source) -> Draft:
    code, top = list(origin.lines), origin.code_lines(unit)[0] - 1
    if not origin.is_python and not code[top].startswith("export "):
        code[top] = f"export {code[top]}"
    lines = unimported(target, unit.name, origin.path)
    rest = replace(target, file=_in_memory(target, lines))
    uses = Mentions.read(rest.path, rest.file, unit.name).mentions
    if any(mention.imported_by for mention in uses):
        raise ToolError(f"{target.path} imports a `{unit.name}` in a way that I cannot change.")
    end = last_import(rest.path, rest.file.text) if uses else end_of_definitions(rest, None)  # Above its users.
    lines = added_after(rest, end, code[start_with_comment(origin, unit) - 1 : unit.last])
    statements = await needed_imports(job.project, unit, origin, target)
    return Draft(target, imported(target, lines, statements) if statements else lines, unit.name)


def _in_memory(source: Source, lines: list[str]) -> TextFile:
    return TextFile(source.file.path, "".join(f"{line}\n" for line in lines).encode(errors="replace"))


def _imports_from(draft: Draft, path: str) -> bool:
    imports = Mentions.read(draft.source.path, _in_memory(draft.source, draft.lines), draft.name).imports
    return any(leads_to(statement, draft.source, path) for statement in imports)


def _change(draft: Draft) -> FileChange:
    try:
        draft.sound()
    except Misfit as misfit:
        raise ToolError(f"{draft.source.path} would have a syntax error or an undefined name.") from misfit
    path = draft.source.file.path
    return draft.change if path.exists() else FileChange.whole(path, None, draft.text.encode(errors="replace"))
