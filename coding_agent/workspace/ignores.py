"""Which files of a project are left out of listings, searches and checkpoints."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from coding_agent.core.errors import ToolError
from coding_agent.workspace.text import TextFile

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

ALWAYS_IGNORED = frozenset(
    {".git", ".hg", ".svn", ".jj", "node_modules", "__pycache__", ".venv", "venv", ".tox"}
    | {".mypy_cache", ".pytest_cache", ".ruff_cache"}
)
IGNORE_FILES = (".git/info/exclude", ".gitignore", ".ignore")  # A later one overrides an earlier one.


@dataclass(frozen=True)
class Rules:
    """The ignore files that apply in one folder, outermost first, each as its folder's prefix and its text."""

    sources: tuple[tuple[str, str], ...] = ()

    @classmethod
    def above(cls, folder: Path, project: Path) -> "Rules":
        """What a folder inherits from the project, or from the repository around it.

        A folder that is asked for by name is never hidden, so an ignored one inherits nothing.
        """
        top = repository_of(project) or project
        rules = cls()
        for parent, child in reversed(list(zip(folder.parents, (folder, *folder.parents), strict=False))):
            if parent.is_relative_to(top):
                rules = rules.entering(str(parent))
                rules = cls() if rules.ignores(str(child), is_folder=True) else rules
        return rules

    def entering(self, folder: str, names: tuple[str, ...] = IGNORE_FILES) -> "Rules":
        """These rules, and those of the folder's own ignore files."""
        prefix, sources = folder.rstrip("/") + "/", self.sources
        for name in names:
            if os.access(prefix + name, os.R_OK):
                with suppress(ToolError):
                    sources += ((prefix, TextFile.load(Path(prefix + name)).text),)
        return Rules(sources)

    def ignores(self, path: str, is_folder: bool) -> bool:
        if path.rpartition("/")[2] in ALWAYS_IGNORED:
            return True
        ending = "/" if is_folder else ""
        for prefix, text in reversed(self.sources):
            verdict = _compiled(text).check_file(path.removeprefix(prefix) + ending).include
            if verdict is not None:
                return verdict
        return False


def repository_of(project: Path) -> Path | None:
    return next((place for place in (project, *project.parents) if (place / ".git").exists()), None)


def entries(folder: str) -> list[os.DirEntry[str]]:
    """What a folder holds, by name. One that cannot be read holds nothing."""
    try:
        return sorted(os.scandir(folder), key=lambda entry: entry.name)
    except OSError:
        return []


def walk(folder: Path, project: Path) -> Iterator[str]:
    """The regular files below a folder that are not ignored, shallow ones first. Links are not followed."""
    queue = [(str(folder), Rules.above(folder, project))]
    for current, inherited in queue:
        rules = inherited.entering(current)
        for entry in entries(current):
            is_folder = entry.is_dir(follow_symlinks=False)
            if rules.ignores(entry.path, is_folder):
                continue
            if is_folder:
                queue.append((entry.path, rules))
            elif entry.is_file(follow_symlinks=False):
                yield entry.path


@lru_cache(maxsize=1024)
def _compiled(text: str) -> "GitIgnoreSpec":
    from pathspec import GitIgnoreSpec

    spec = GitIgnoreSpec([])
    for line in text.split("\n"):
        with suppress(ValueError, re.error):  # Like git, skip a pattern that makes no sense.
            spec += GitIgnoreSpec.from_lines([line])
    return spec
