"""Bringing the store up to date with the files."""

import time
from pathlib import Path

from coding_agent.code.index.passages import read_passages
from coding_agent.code.index.ranking import importance
from coding_agent.code.index.store import Store
from coding_agent.code.stamps import read_stamps

_SLICE_SECONDS = 0.1


def find_stale(store: Store, root: Path, files: list[str]) -> list[tuple[str, int]]:
    """Forget the files that are gone, and list those to read with their stamps, the most important last."""
    stamps = read_stamps(root, files)
    if stamps == store.stamps:
        return []
    store.remove(store.stamps.keys() - stamps.keys())
    # A name that is not valid Unicode cannot be stored, nor typed by a model.
    stale = [(path, stamp) for path, stamp in stamps.items() if store.stamps.get(path) != stamp and path.isprintable()]
    return sorted(stale, key=lambda item: importance(item[0]), reverse=True)


def read_some(store: Store, root: Path, stale: list[tuple[str, int]]) -> None:
    """Take files off the list for a short while, so that a pause or an exit never waits long."""
    deadline, files = time.monotonic() + _SLICE_SECONDS, []
    while stale and time.monotonic() < deadline:
        path, stamp = stale.pop()
        if store.stamps.get(path) != stamp:
            files.append((path, stamp, read_passages(root, path)))
    store.replace(files)
