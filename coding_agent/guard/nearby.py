"""Which paths outside the project are close enough to ask the user about."""

import os
from pathlib import Path


def nearby_place(root: Path, wanted: Path) -> Path | None:
    """Return the project's neighbour that is or holds `wanted`, if there is one. Both paths are resolved.

    A neighbour lies beside the project, or elsewhere in the repository around it. The system's folders, the home
    folder and the settings in it never count.
    """
    home = Path(os.path.realpath(Path.home()))
    base = next((folder for folder in _surroundings(root, home) if folder in wanted.parents), None)
    if base is None or base == base.parent:
        return None
    place = base / wanted.relative_to(base).parts[0]
    if home.is_relative_to(place) or root.is_relative_to(place) or place.name == ".git":
        return None
    if base == home and (place.name.startswith(".") or place.name == "Library"):
        return None
    return place if os.path.lexists(place) else None


def _surroundings(root: Path, home: Path) -> list[Path]:
    """The folders from the project's parent up to the root of its repository, nearest first."""
    parents = list(root.parents)
    for depth, folder in enumerate(parents):
        if home.is_relative_to(folder):
            break
        if os.path.lexists(folder / ".git"):
            return parents[: depth + 1]
    return parents[:1]
