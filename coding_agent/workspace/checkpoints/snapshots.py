"""Snapshots of the whole project. Only what changed since the last one is read, so a warm one costs a stat a file."""

import heapq
import os
import stat
import time
import zlib
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from itertools import islice
from operator import attrgetter
from pathlib import Path
from typing import Any, NamedTuple

from coding_agent.guard.paths import PathPolicy
from coding_agent.workspace.checkpoints.store import CheckpointStore
from coding_agent.workspace.checkpoints.versions import Change, Version, same
from coding_agent.workspace.ignores import ALWAYS_IGNORED, IGNORE_FILES, Rules, entries
from coding_agent.workspace.text import MAX_FILE_BYTES
from coding_agent.workspace.writes import STAGED_PREFIX

# Ignored files have limits of their own, so that they never take the room of the others.
MAX_BYTES = 256 * 2**20
MAX_ENTRIES = 100_000
MAX_IGNORED_BYTES = 64 * 2**20
MAX_IGNORED_ENTRIES = 5_000
MAX_SECRET_BYTES = 100_000
CLOCK_TICK = 20_000_000  # File times, in nanoseconds, may lag the clock by this much.

# Where they are ignored, these are not watched: a tool makes them again.
PRODUCTS = frozenset({"node_modules", ".venv", "venv", "build", "dist", "target", "vendor", "obj", "Pods", ".next"})
_CACHES = frozenset({".cache", ".coverage", "coverage", "htmlcov", ".gradle", ".hypothesis", ".turbo", ".DS_Store"})
_CACHE_SUFFIXES = (".pyc", ".o", ".class", ".log", ".swp", ".egg-info", ".tsbuildinfo", "cache")

SKIPPED = Version(0, unsaved="ignored", ignored=True)
_UNKNOWN = Version(0, unsaved="not looked at")
_SECRET = "may hold secrets"
_NO_ROOM = "past the limit for copies"
_stamp = attrgetter("st_ctime_ns", "st_mtime_ns", "st_size")
_size = attrgetter("size")
_why_unsaved = attrgetter("unsaved")

Stamp = tuple[int, int, int]


class Listing(NamedTuple):
    """One folder. While its rules and all its stamps are the same, so are its versions."""

    versions: dict[str, Version]
    watched: list[str]  # The folder itself, as ".", and its files and links.
    stamps: list[Stamp | None]  # None where a further change could have got the same stamp.
    folders: list[str]
    rules: int


Snapshot = dict[str, Listing]


class _Folder(NamedTuple):
    """A folder that waits to be listed. The lightest goes first, so that masses of data come after the source."""

    ignored: bool
    weight: int  # Its entries, and those of the folders above it.
    path: str
    entries: int
    inherited: Rules


class _File(NamedTuple):
    folder: str
    name: str
    version: Version


def capture(path: str, store: CheckpointStore, max_bytes: int) -> Version | None:
    """Return what is at a path now, with its content saved if it is small enough."""
    try:
        status = os.lstat(path)
    except OSError:
        return None
    if stat.S_ISDIR(status.st_mode):
        return Version(status.st_mode)
    try:
        if stat.S_ISLNK(status.st_mode):
            return _saved(status, store.keep(os.readlink(os.fsencode(path))))  # noqa: PTH115 (A Path would tidy it.)
        if not stat.S_ISREG(status.st_mode):
            return _unsaved(status, "not a regular file")
        if status.st_size > max_bytes:
            return _unsaved(status, "too large to save")
        return _saved(status, store.keep(Path(path).read_bytes()))
    except OSError:
        return _unsaved(status, "not readable")


class Camera:
    def __init__(self, paths: PathPolicy, store: CheckpointStore) -> None:
        self._paths = paths
        self._store = store
        self._last: Snapshot = {}
        self._generation: int | None = None

    def last(self) -> Snapshot:
        """Return the snapshot that was stored last, by any process."""
        generation = self._store.generation
        if self._generation != generation:
            self._last = {folder: _listing(*fields[:5]) for folder, fields in self._store.listings().items()}
            self._generation = generation
        return self._last

    def take(self) -> Snapshot:
        last = self.last()
        snapshot = self._walk(last)
        if _fresh(snapshot, last):
            self._copy_files(snapshot, last)
        self._store.save_listings(_fresh(snapshot, last), gone=last.keys() - snapshot.keys())
        self._last = snapshot
        return snapshot

    def _walk(self, last: Snapshot) -> Snapshot:
        snapshot = Snapshot()
        room = {False: MAX_ENTRIES, True: MAX_IGNORED_ENTRIES}
        queue = sorted(_Folder(False, 0, str(top), 0, Rules.above(top, top)) for top in set(self._paths.folders))
        queued = {folder.path for folder in queue}
        while queue:
            folder = heapq.heappop(queue)
            if folder.entries > room[folder.ignored]:
                continue
            listing, rules = self._visit(folder, last.get(folder.path))
            if listing is None:
                continue
            snapshot[folder.path] = listing
            room[folder.ignored] -= len(listing.versions)
            for name in listing.folders:
                path = f"{folder.path}/{name}"
                ignored = listing.versions[name].ignored
                if path not in queued and room[ignored] > 0:
                    count = len(last[path].versions) if path in last else _count_entries(path, room[ignored] + 1)
                    heapq.heappush(queue, _Folder(ignored, folder.weight + count, path, count, rules))
        return snapshot

    def _visit(self, folder: _Folder, old: Listing | None) -> tuple[Listing | None, Rules]:
        if old and _stamps(folder.path, old.watched) == old.stamps:
            names = tuple(name for name in IGNORE_FILES if name.partition("/")[0] in old.versions)
            rules = folder.inherited.entering(folder.path, names) if names else folder.inherited
            if _fingerprint(rules, folder.ignored) == old.rules:
                return old, rules
        if not os.access(folder.path, os.R_OK | os.X_OK):
            return None, folder.inherited
        rules = folder.inherited.entering(folder.path)
        return self._list(folder, rules, old), rules

    def _list(self, folder: _Folder, rules: Rules, old: Listing | None) -> Listing | None:
        now = time.time_ns()
        known = dict(zip(old.watched, old.stamps, strict=True)) if old else {}
        own = _stamps(folder.path, ["."])
        if not own:
            return None
        versions, stamps = {}, {".": _trusted(own[0], now)}
        for entry in entries(folder.path):
            try:
                status = entry.stat(follow_symlinks=False)
            except OSError:
                continue
            is_folder = stat.S_ISDIR(status.st_mode)
            ignored = folder.ignored or rules.ignores(entry.path, is_folder)
            if self._is_skipped(entry, is_folder, ignored):
                versions[entry.name] = SKIPPED
            elif is_folder:
                versions[entry.name] = Version(status.st_mode, ignored=ignored)
            else:
                unchanged = old.versions[entry.name] if old and known.get(entry.name) == _stamp(status) else None
                version = unchanged or self._describe(entry.path, status)
                versions[entry.name] = version._replace(
                    modified=status.st_mtime_ns, size=status.st_size, ignored=ignored
                )
                stamps[entry.name] = _trusted(_stamp(status), now)
        folders = [name for name, version in versions.items() if version.is_folder]
        return Listing(versions, list(stamps), list(stamps.values()), folders, _fingerprint(rules, folder.ignored))

    def _is_skipped(self, entry: os.DirEntry[str], is_folder: bool, ignored: bool) -> bool:
        if entry.name.startswith(STAGED_PREFIX) or entry.name in ALWAYS_IGNORED:
            return True
        if is_folder and self._paths.is_secret(Path(entry.path)):
            return True
        if not ignored:
            return False
        if entry.name in _CACHES or entry.name.endswith(_CACHE_SUFFIXES):
            return True
        return is_folder and (entry.name in PRODUCTS or os.path.lexists(f"{entry.path}/pyvenv.cfg"))

    def _describe(self, path: str, status: os.stat_result) -> Version:
        """Regular files are not read yet, since it is not known which of them there is room for."""
        if self._paths.is_secret(Path(path)):
            return _unsaved(status, _SECRET)
        if stat.S_ISREG(status.st_mode) and status.st_size <= MAX_FILE_BYTES:
            return _unsaved(status, _NO_ROOM)
        return capture(path, self._store, MAX_FILE_BYTES) or _unsaved(status, "not readable")

    def _copy_files(self, snapshot: Snapshot, last: Snapshot) -> None:
        """Save the files that there is room for, and give up the copies of the others."""
        files = [
            _File(folder, name, version)
            for folder, listing in _to_consider(snapshot).items()
            for name, version in listing.versions.items()
            if version.is_file and version.unsaved in ("", _NO_ROOM)
        ]
        for ignored, room in ((False, MAX_BYTES), (True, MAX_IGNORED_BYTES)):
            for folder, name, version in _by_priority([f for f in files if f.version.ignored == ignored], room):
                room -= version.size
                has_copy = not version.unsaved
                if has_copy == (room >= 0):
                    continue
                if snapshot[folder] is last.get(folder):
                    snapshot[folder] = snapshot[folder]._replace(versions=dict(snapshot[folder].versions))
                new = _without_copy(version) if has_copy else self._with_copy(f"{folder}/{name}", version)
                snapshot[folder].versions[name] = new

    def _with_copy(self, path: str, version: Version) -> Version:
        copied = capture(path, self._store, MAX_FILE_BYTES)
        if copied is None or not copied.is_file:
            return version
        return copied._replace(ignored=version.ignored)


def _to_consider(snapshot: Snapshot) -> Snapshot:
    """Return the folders whose files may need a copy.

    Where there is surely room for everything, only the folders with a file that has no copy yet need a look.
    """
    total = sum(sum(map(_size, listing.versions.values())) for listing in snapshot.values())
    if total > min(MAX_BYTES, MAX_IGNORED_BYTES):
        return snapshot
    return {folder: one for folder, one in snapshot.items() if _NO_ROOM in map(_why_unsaved, one.versions.values())}


def _by_priority(files: list[_File], room: int) -> list[_File]:
    """Order the files for copying.

    Where not all fit, the kinds of file that take the least room come first. Source is light beside data.
    """
    if sum(file.version.size for file in files) <= room:
        return files
    in_project = Counter[str]()
    in_folder = Counter[tuple[str, str]]()
    for file in files:
        in_project[_kind(file)] += file.version.size
        in_folder[file.folder, _kind(file)] += file.version.size
    return sorted(files, key=lambda f: (in_project[_kind(f)], in_folder[f.folder, _kind(f)], f.version.size))


def _kind(file: _File) -> str:
    _, dot, suffix = file.name.rpartition(".")
    return suffix if dot and not suffix.isdigit() else ""


def blobs_of(snapshot: Snapshot) -> Iterator[str]:
    return (version.blob for listing in snapshot.values() for version in listing.versions.values())


def read_secret_files(snapshot: Snapshot) -> dict[str, bytes]:
    contents = {}
    for folder, listing in snapshot.items():
        for name, version in listing.versions.items():
            if version.unsaved == _SECRET and version.is_file and version.size <= MAX_SECRET_BYTES:
                with suppress(OSError):
                    contents[f"{folder}/{name}"] = Path(folder, name).read_bytes()
    return contents


def unwatched(snapshot: Snapshot) -> list[str]:
    """Return the folders of packages and build output, and those past the limits."""
    found = []
    for folder, listing in snapshot.items():
        found += [f"{folder}/{name}" for name in PRODUCTS if listing.versions.get(name) == SKIPPED]
        found += [f"{folder}/{name}" for name in listing.folders if f"{folder}/{name}" not in snapshot]
    return sorted(found)


def differences(old: Snapshot, new: Snapshot) -> Iterator[Change]:
    """Yield what changed. What only came into view or left it, as when an ignore file changes, did not."""
    for folder in sorted(folder for folder in old.keys() | new.keys() if old.get(folder) is not new.get(folder)):
        names = {name for snapshot in (old, new) if folder in snapshot for name in snapshot[folder].versions}
        for path in sorted(f"{folder}/{name}" for name in names):
            before, after = version_in(old, path), version_in(new, path)
            if not _differ(before, after):
                continue
            if before and before.is_folder and path not in old:
                before = Version(0, unsaved="too many files to save", ignored=before.ignored)
            yield Change(path, before, after, source="command")


def version_in(snapshot: Snapshot, path: str) -> Version | None:
    folder, _, name = path.rpartition("/")
    if folder in snapshot:
        return snapshot[folder].versions.get(name)
    holder = version_in(snapshot, folder) if folder else _UNKNOWN
    if holder and (holder.is_folder or not holder.mode):
        return _UNKNOWN
    return None


def _differ(before: Version | None, after: Version | None) -> bool:
    if _UNKNOWN in (before, after):
        return False
    if any(version and not version.mode for version in (before, after)):  # It is skipped, so only its loss shows.
        return after is None
    if before and after and before.is_folder and after.is_folder:
        return False
    return not same(before, after)


def _fresh(snapshot: Snapshot, last: Snapshot) -> Snapshot:
    return {folder: listing for folder, listing in snapshot.items() if listing is not last.get(folder)}


def _count_entries(folder: str, limit: int) -> int:
    try:
        with os.scandir(folder) as found:
            return sum(1 for _ in islice(found, limit))
    except OSError:
        return 0


def _stamps(folder: str, names: list[str]) -> list[Stamp]:
    try:
        descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
    except OSError:
        return []
    try:
        return [_stamp(os.lstat(name, dir_fd=descriptor)) for name in names]
    except OSError:
        return []
    finally:
        os.close(descriptor)


def _trusted(stamp: Stamp, now: int) -> Stamp | None:
    tick = CLOCK_TICK if stamp[0] % 10**9 else 2 * 10**9  # Some file systems count in one or two whole seconds.
    return stamp if stamp[0] < now - tick else None


def _saved(status: os.stat_result, blob: str) -> Version:
    return Version(status.st_mode, blob, status.st_ino, "", status.st_mtime_ns, status.st_size)


def _unsaved(status: os.stat_result, why: str) -> Version:
    return _without_copy(_saved(status, ""), why)


def _without_copy(version: Version, why: str = _NO_ROOM) -> Version:
    return version._replace(blob=f"{version.size}@{version.modified}", unsaved=why)


@lru_cache(maxsize=256)
def _fingerprint(rules: Rules, ignored: bool) -> int:
    return zlib.crc32(ascii((rules.sources, ignored)).encode())


def _listing(versions: Any, watched: list[str], stamps: Any, folders: list[str], rules: int) -> Listing:
    typed = {name: Version(*fields) for name, fields in versions.items()}
    return Listing(typed, watched, [stamp and tuple(stamp) for stamp in stamps], folders, rules)
