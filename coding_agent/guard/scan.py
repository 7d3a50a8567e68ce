"""Finding the secret files and the repositories in a tree, quickly when little has changed."""

import os
import time
from dataclasses import dataclass, field
from pathlib import Path

from coding_agent.guard.secrets import SECRET_FOLDERS, is_secret_name

# Installed packages are many, and the keys among them are public test data.
UNSCANNED = frozenset({".git", "node_modules", "site-packages", "__pycache__"})

CLOCK_TICK_NS = 2 * 10**9


@dataclass
class ScanResult:
    secrets: list[Path] = field(default_factory=list)
    repositories: list[Path] = field(default_factory=list)  # Each `.git`.
    changed: dict[str, int] = field(default_factory=dict)  # When each folder last gained or lost an entry.


@dataclass(frozen=True)
class _Listing:
    changed: int
    found: ScanResult
    folders: list[str]


class Scanner:
    """A folder is listed again only if it has changed."""

    def __init__(self) -> None:
        self._listings: dict[str, _Listing] = {}

    def scan(self, *roots: Path) -> ScanResult:
        found = ScanResult()
        pending = [str(root) for root in roots]
        while pending:
            try:
                listing = self._listing(folder := pending.pop())
            except OSError:
                continue
            found.secrets += listing.found.secrets
            found.repositories += listing.found.repositories
            found.changed[folder] = listing.changed
            pending += listing.folders
        return found

    def _listing(self, folder: str) -> _Listing:
        changed = os.lstat(folder).st_ctime_ns
        listing = self._listings.get(folder)
        if listing is None or listing.changed != changed:
            listing = _list(folder, changed)
            # A second change within the same tick of the file system's clock would go unnoticed.
            if time.time_ns() - changed > CLOCK_TICK_NS:
                self._listings[folder] = listing
        return listing


def _list(folder: str, changed: int) -> _Listing:
    listing = _Listing(changed, ScanResult(), [])
    parent = folder.rpartition("/")[2]
    with os.scandir(folder) as entries:
        for entry in entries:
            if entry.name == ".git":
                listing.found.repositories.append(Path(entry))
            elif entry.name in SECRET_FOLDERS or (is_secret_name(entry.name, parent) and not entry.is_dir()):
                listing.found.secrets.append(Path(entry))
            elif entry.is_dir(follow_symlinks=False) and entry.name not in UNSCANNED:
                listing.folders.append(entry.path)
    return listing
