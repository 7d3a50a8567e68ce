"""Bringing the store up to date with the files."""

import time
from pathlib import Path

from coding_agent.code.index.passages import read_passages
from coding_agent.code.index.roles import importance
from coding_agent.code.index.store import Store
from coding_agent.code.stamps import read_stamps
from coding_agent.guard.masks import Secrets

_SLICE_SECONDS = 0.1


def restamp(store: Store, root: Path) -> dict[str, int]:
    """The present stamps of the files that the store knows, which can be read while the tree is being listed."""
    return read_stamps(root, store.stamps)


def find_stale(store: Store, root: Path, files: list[str], stamps: dict[str, int]) -> list[tuple[str, int]]:
    """Forget the files that are gone, and list those to read with their stamps, the most important last."""
    if stamps.keys() != (listed := set(files)):
        stamps = {path: stamps[path] for path in listed & stamps.keys()} | read_stamps(root, listed - stamps.keys())
    if stamps == store.stamps:
        return []
    store.remove(store.stamps.keys() - stamps.keys())
    # A name that is not valid Unicode cannot be stored, nor typed by a model.
    stale = [(path, stamp) for path, stamp in stamps.items() if store.stamps.get(path) != stamp and path.isprintable()]
    return sorted(stale, key=lambda item: (importance(item[0]), item[0]), reverse=True)


def read_some(store: Store, root: Path, stale: list[tuple[str, int]], secrets: Secrets) -> None:
    """Take files off the list for a short while, so that a pause or an exit never waits long."""
    deadline, files = time.monotonic() + _SLICE_SECONDS, []
    while stale and time.monotonic() < deadline:
        path, stamp = stale.pop()
        if store.stamps.get(path) != stamp:
            files.append((path, stamp, read_passages(root, path, secrets)))
    store.replace(files)
