"""What in a project uses a definition, or imports a file."""

from contextlib import suppress
from pathlib import PurePosixPath

from coding_agent.code.definitions import LINE_RANGE
from coding_agent.code.edit.patch import MAX_HITS, Patch
from coding_agent.code.edit.references import refers_to
from coding_agent.code.outline import Unit
from coding_agent.core.errors import ToolError


async def users_of(patch: Patch, unit: Unit) -> list[str]:
    """Each place as a path, with the definition that it is in. Exporting a name is no use of it."""
    places = []
    for user in await patch.mentioning(unit.short_name, unit.path):
        for around in map(user.unit_at, user.lines_using(unit.short_name)):
            if around.kind == LINE_RANGE:
                places.append(user.path)
            elif around != unit and around.name not in ("exports", "__all__"):
                places.append(f"{user.path} ({around.name})")
    return list(dict.fromkeys(places))


async def importers_of(patch: Patch, path: str) -> list[str]:
    hits = await patch.tree.search(PurePosixPath(path).stem, literal=True, word=True, limit=MAX_HITS)
    importers = []
    for other in sorted({hit.path for hit in hits} - {path}):
        with suppress(ToolError):
            if refers_to(patch.document(other), path):
                importers.append(other)
    return importers
