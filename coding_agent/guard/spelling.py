"""A path as the disk spells it. On macOS and on Windows drives, `readme.md` also opens `README.md`."""

import os
import time
import unicodedata
from functools import lru_cache
from pathlib import Path

CLOCK_TICK_NS = 2 * 10**9


def spelled_as_on_disk(path: Path, base: Path) -> Path:
    """Return the path with each existing name below `base` in the case and Unicode form that its folder lists."""
    spelled = base
    for name in path.relative_to(base).parts:
        spelled /= _listed_name(spelled, name)
    return spelled


def _listed_name(folder: Path, name: str) -> str:
    if not os.path.lexists(folder / name):
        return name
    if name.isascii() and not os.path.lexists(folder / name.swapcase()):
        return name  # This folder tells the cases apart, which saves listing it.
    try:
        names = _names(folder)
    except OSError:
        return name
    if name in names:
        return name
    return next((listed for listed in names if _folded(listed) == _folded(name)), name)


def _names(folder: Path) -> frozenset[str]:
    changed = folder.stat().st_mtime_ns
    if time.time_ns() - changed < CLOCK_TICK_NS:  # A further change could get the same time.
        return _listing.__wrapped__(folder, changed)
    return _listing(folder, changed)


@lru_cache(maxsize=64)
def _listing(folder: Path, _changed: int) -> frozenset[str]:
    return frozenset(entry.name for entry in folder.iterdir())


def _folded(name: str) -> str:
    return unicodedata.normalize("NFD", name).casefold()
