"""The globs of the settings files, which are written as the lines of a `.gitignore` are."""

import os
import re
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

MAX_ALTERNATIVES = 256

_BRACES = re.compile(r"\{([^{}]*,[^{}]*)\}")
_EVERYTHING_BELOW = re.compile(r"(/\*\*?)+$")


class Glob:
    """Braces give alternatives, and `~/`, `../` or a full path leads out of the project. Case is ignored."""

    def __init__(self, text: str, project: Path) -> None:
        patterns = alternatives(text)
        leaving = [pattern for pattern in patterns if pattern.startswith(("~/", "../", "/"))]
        self._relative = [_compiled(pattern) for pattern in patterns]
        self._absolute = [_compiled(os.path.realpath(project / Path(pattern).expanduser())) for pattern in leaving]

    def matches(self, path: str | Path, folders: Sequence[Path], is_folder: bool = False) -> bool:
        """Return whether the glob covers this absolute path or a folder above it, starting from any of `folders`."""
        name = f"{path}/".lower() if is_folder else str(path).lower()
        for folder in folders:
            below = name.removeprefix(f"{folder}/".lower())
            if below not in ("", name) and any(spec.match_file(below) for spec in self._relative):
                return True
        return any(spec.match_file(name) for spec in self._absolute)


def check_glob(text: str) -> None:
    """Raise a ValueError for a glob that could never match."""
    for pattern in alternatives(text):
        if not pattern or pattern.startswith(("!", "#")):
            raise ValueError(pattern)
        try:
            _compiled(pattern)
        except re.error as error:
            raise ValueError(pattern) from error


def alternatives(text: str) -> list[str]:
    """Return the patterns that the braces in `text` stand for."""
    finished: list[str] = []
    pending = [text]
    while pending:
        pattern = pending.pop()
        if braces := _BRACES.search(pattern):
            pending += [pattern[: braces.start()] + choice + pattern[braces.end() :] for choice in braces[1].split(",")]
        else:
            finished.append(pattern)
        if len(finished) > MAX_ALTERNATIVES:
            raise ValueError(text)
    return finished


@lru_cache(maxsize=1024)
def _compiled(pattern: str) -> "GitIgnoreSpec":
    from pathspec import GitIgnoreSpec

    if pattern.startswith("./"):
        pattern = pattern[1:]
    # `docs/**` covers the folder itself too, so that the sandbox can close it to new files.
    folder = _EVERYTHING_BELOW.sub("", pattern)
    if folder not in ("", pattern):
        pattern = f"/{folder.lstrip('/')}/"
    return GitIgnoreSpec.from_lines([pattern.lower()])
