"""From the path that a model gives to one that exists, or to the nearest that do."""

import asyncio
import os
import re
from difflib import get_close_matches
from itertools import islice
from pathlib import Path, PurePosixPath

from coding_agent.core.errors import ToolError
from coding_agent.guard.paths import PathPolicy
from coding_agent.tools.pages import printable
from coding_agent.workspace.ignores import Rules, entries, walk
from coding_agent.workspace.tree import MAX_FILES, ProjectTree

_SUGGESTED = 3
_FOLDERS_SURVEYED = 100
_SKIPS_NAMED = 6
_CACHE = re.compile(r"\.(git|hg|svn|jj|DS_Store|\w+_cache)|__pycache__|.*\.(pyc|egg-info)")


class Finder:
    def __init__(self, paths: PathPolicy, tree: ProjectTree) -> None:
        self._paths, self._tree = paths, tree

    async def existing(self, path: str) -> Path:
        resolved = self._paths.readable(path)
        if os.path.lexists(resolved):
            return resolved
        raise await self.missing(path)

    async def missing(self, path: str) -> ToolError:
        resolved = self._paths.resolve(path)
        nearest = await asyncio.to_thread(_nearest, self._paths.display(resolved), await self._tree.files())
        advice = f"Nearest: {', '.join(nearest)}." if nearest else "Use list_dir to see what is there."
        return ToolError(f"{path[:200]} does not exist. {advice}")

    async def files_in(self, folder: Path) -> list[str]:
        if folder == self._paths.root:
            return await self._tree.files()
        found = await asyncio.to_thread(lambda: list(map(Path, islice(walk(folder, self._paths.root), MAX_FILES))))
        return [self._paths.display(path) for path in found if not self._paths.is_secret(path)]

    def skipped(self, scope: Path, ignored_too: bool) -> list[str]:
        """What a search passes over in the folders nearest the top, and would search if it were named."""
        found = [f"{folder} (added)" for folder in self._paths.folders[1:] if scope == self._paths.root]
        queue = [(str(scope), Rules.above(scope, self._paths.root))]
        for folder, inherited in islice(queue, _FOLDERS_SURVEYED):
            rules = inherited.entering(folder)
            for entry in entries(folder):
                path = Path(entry.path)
                is_folder = entry.is_dir(follow_symlinks=False)
                if rules.ignores(entry.path, is_folder):
                    if ignored_too and not _CACHE.fullmatch(entry.name) and not self._paths.is_secret(path):
                        found.append(f"{printable(self._paths.display(path))} (ignored)")
                elif is_folder:
                    queue.append((entry.path, rules))
                elif entry.is_symlink() and os.path.isdir(path):  # noqa: PTH112 (Path.is_dir can raise.)
                    found.append(f"{printable(self._paths.display(path))} (link)")
        return found if len(found) <= _SKIPS_NAMED else [*found[:_SKIPS_NAMED], "and more"]


def _nearest(wanted: str, files: list[str]) -> list[str]:
    """Return the paths most like the wanted one, by name first, since a model more often gets the folder wrong."""
    folders = {file.rpartition("/")[0] for file in files}
    folders |= {str(parent) for folder in folders for parent in PurePosixPath(folder).parents}
    by_name: dict[str, list[str]] = {}
    for path in [*files, *sorted(folders - {"", "."})]:
        by_name.setdefault(path.rpartition("/")[2].lower(), []).append(path)
    name = wanted.rpartition("/")[2].lower()[:200]
    names = [name] if name in by_name else get_close_matches(name, by_name, _SUGGESTED)
    return [path for close in names for path in get_close_matches(wanted, by_name[close], _SUGGESTED, 0)][:_SUGGESTED]
