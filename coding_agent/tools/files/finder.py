"""From the path that a model gives to one that exists, or to the nearest that do."""

import asyncio
import os
from difflib import get_close_matches
from pathlib import Path, PurePosixPath

from coding_agent.core.errors import ToolError
from coding_agent.guard.paths import PathPolicy
from coding_agent.workspace.tree import ProjectTree

_SUGGESTED = 3


class Finder:
    def __init__(self, paths: PathPolicy, tree: ProjectTree) -> None:
        self._paths, self._tree = paths, tree

    async def existing(self, path: str) -> Path:
        resolved = self._paths.readable(path)
        if os.path.lexists(resolved):
            return resolved
        nearest = await asyncio.to_thread(_nearest, self._paths.display(resolved), await self._tree.files())
        advice = f"Nearest: {', '.join(nearest)}." if nearest else "Use list_dir to see what is there."
        raise ToolError(f"{path[:200]} does not exist. {advice}")


def _nearest(wanted: str, files: list[str]) -> list[str]:
    """By name first, since a model more often gets the folder wrong."""
    folders = {file.rpartition("/")[0] for file in files}
    folders |= {str(parent) for folder in folders for parent in PurePosixPath(folder).parents}
    by_name: dict[str, list[str]] = {}
    for path in [*files, *sorted(folders - {"", "."})]:
        by_name.setdefault(path.rpartition("/")[2].lower(), []).append(path)
    name = wanted.rpartition("/")[2].lower()[:200]
    names = [name] if name in by_name else get_close_matches(name, by_name, _SUGGESTED)
    return [path for close in names for path in get_close_matches(wanted, by_name[close], _SUGGESTED, 0)][:_SUGGESTED]
