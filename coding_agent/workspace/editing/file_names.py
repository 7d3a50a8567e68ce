"""Spotting a new file whose path is a mistake: junk in its name, or a near miss of a real path."""

import os
import re
import unicodedata
from collections.abc import Collection
from difflib import SequenceMatcher
from itertools import islice
from pathlib import Path

from coding_agent.workspace.ignores import entries, walk

_JUNK = re.compile(r"""[*<>|"`\\?\x00-\x1f]|^[\s']|[\s',:;]$|:\d+$|\]\(|^(path|file|file_?name)[=:]|^(file|https?):""")
# Every part of a project may have its own.
_COMMON = re.compile(
    r"(__\w+__|index|main|mod|lib|readme|agents|claude|conftest|package|tsconfig|pyproject|cargo|go|makefile|dockerfile"
    r"|requirements|license|changelog|setup|page|layout|route|tests?|docs?|src|scripts|examples|data|assets|static|config)?"
    r"(\..*)?",
    re.IGNORECASE,
)
_FILES_COMPARED = 10_000


def junk_name(path: Path) -> str | None:
    return next((place.name for place in _missing(path) if _JUNK.search(place.name)), None)


def twin_of(path: Path, root: Path, leaving: Collection[Path]) -> Path | None:
    """The real file or folder that was probably meant. Those in `leaving` are being moved."""
    if not (missing := _missing(path)):
        return None
    first = missing[0]
    for sibling in map(Path, entries(str(first.parent))):
        is_folder = first != path
        if (
            sibling not in leaving
            and sibling.is_dir() == is_folder
            and _looks_like(first.name, sibling.name, is_folder)
        ):
            return sibling
    return _in_another_folder(path, root, leaving) if path.is_relative_to(root) else None


def _in_another_folder(path: Path, root: Path, leaving: Collection[Path]) -> Path | None:
    """A path that has lost its first folders, or gained some that do not exist."""
    name = f"/{path.relative_to(root)}"
    folder = f"/{path.parent.relative_to(root)}/"
    is_new_folder = not path.parent.exists()
    for file in islice(walk(root, root), _FILES_COMPARED):
        real = file.removeprefix(str(root))
        has_gained = is_new_folder and name.endswith(real) and (real.count("/") > 1 or name == f"/{root.name}{real}")
        has_lost = real.endswith(name) and not _COMMON.fullmatch(path.name)
        if (has_gained or has_lost) and Path(file) not in leaving and "tests" not in name.split("/"):
            return Path(file)
        if is_new_folder and not leaving and folder in real and not _COMMON.fullmatch(folder.split("/")[1]):
            return Path(f"{root}{real[: real.index(folder)]}{folder}")
    return None


def _missing(path: Path) -> list[Path]:
    """The folders and the file that a write would make, outermost first."""
    return [place for place in (*reversed(path.parents), path) if not os.path.lexists(place)]


def _looks_like(new: str, real: str, is_folder: bool) -> bool:
    a, b = _skeleton(new), _skeleton(real)
    if a == b or not is_folder or re.sub(r"\D", "", a) != re.sub(r"\D", "", b):
        return a == b
    return a.removesuffix("s") == b.removesuffix("s") or SequenceMatcher(None, a, b).ratio() > 0.88


def _skeleton(name: str) -> str:
    """Return a name without what the eye skips: case, spaces, hyphens, the form of an accent."""
    return re.sub(r"[^\w.+#]|(?<=[^\W_])_(?=[^\W_])", "", unicodedata.normalize("NFKC", name).casefold())
