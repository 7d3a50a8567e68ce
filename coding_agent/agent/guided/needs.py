"""The imports that a definition needs in another file, so that each of its names still means the same."""

import re
from pathlib import PurePosixPath

from coding_agent.agent.guided.modules import import_statement, leads_to, module_of, narrowed
from coding_agent.agent.guided.project import Project
from coding_agent.agent.guided.source import Source
from coding_agent.code.mentions import Source as Mentions
from coding_agent.code.outline import Unit
from coding_agent.core.errors import ToolError

_WORD = re.compile(r"[\w$]+")


async def needed_imports(project: Project, unit: Unit, origin: Source, target: Source) -> list[str]:
    statements = []
    imports = Mentions.read(origin.path, origin.file, unit.name).imports
    in_imports = set(_WORD.findall(" ".join(imports)))
    for name in sorted(set(_WORD.findall(origin.view(unit))) - {unit.name}):
        if name not in in_imports and not definition_of(origin, name):
            continue
        if not any(
            m.role in ("plain", "shorthand") for m in Mentions.read(origin.path, origin.file, name).within(unit)
        ):
            continue
        if (old := _import_of(origin, name)) and leads_to(old, origin, target.path):
            continue
        new = await _carried_over(project, name, origin, target)
        present = _import_of(target, name)
        if definition_of(target, name) or (present and module_of(present) != module_of(new)):
            raise ToolError(f"`{unit.name}` uses `{name}`, which means something else in {target.path}.")
        statements += [] if present else [new]
    return statements


def definition_of(source: Source, name: str) -> str:
    """The line that defines a name at the top of a file, or ""."""
    if unit := source.named(name):
        return source.lines[source.code_lines(unit)[0] - 1]
    assignment = re.compile(rf"(?:export )?(?:const |let |var )?{re.escape(name)} ?[:=]")
    return next(filter(assignment.match, source.lines), "")


def _import_of(source: Source, name: str) -> str:
    statements = (mention.imported_by for mention in Mentions.read(source.path, source.file, name).mentions)
    return next((narrowed(text, name) for text in statements if name in _WORD.findall(text.partition("import")[2])), "")


async def _carried_over(project: Project, name: str, origin: Source, target: Source) -> str:
    old = _import_of(origin, name)
    same_folder = PurePosixPath(origin.path).parent == PurePosixPath(target.path).parent
    if old and (same_folder or not module_of(old).startswith(".")):
        return old
    homes = [unit.path for unit in await project.index.named(name) if old and leads_to(old, origin, unit.path)]
    home = project.source(homes[0]) if homes else origin
    line = definition_of(home, name)
    is_exported = bool(line) and (home.is_python or re.match("export (?!default)", line) is not None)
    if is_exported and (statement := import_statement(home.path, name, target)):
        return statement
    raise ToolError(f"{target.path} would need `{name}`, and I see no way to import it there.")
