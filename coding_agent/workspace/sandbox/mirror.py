"""A copy of the project for trials where there is no overlay. It is made once, and then brought up to date."""

import os
import shutil
import threading
import time
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from coding_agent.core.actions import FileChange
from coding_agent.guard.scan import CLOCK_TICK_NS
from coding_agent.workspace.ignores import entries
from coding_agent.workspace.sandbox.relocation import Relocation
from coding_agent.workspace.sandbox.scratch import remove_tree
from coding_agent.workspace.sandbox.trial import ProjectCopy, UnusableCopy, write_changed

MAX_FILES = 50_000
MAX_BYTES = 500_000_000
_MAX_MOUNTS = 200
_MAX_TEXT_BYTES = 20_000_000  # A larger file is not searched for the project's path.

_PACKAGE_FOLDERS = ("node_modules", "site-packages")
_PACKAGE_CACHES = (".cache", ".tmp", ".vite", ".vite-temp", ".vitest")
# Inside the copy's own node_modules, so that installed packages find both each other and the project's packages.
_PACKAGE_MOUNT = ".installed/node_modules"


@dataclass(frozen=True)
class _Folder:
    pass


@dataclass(frozen=True)
class _File:
    size: int
    changed: int


@dataclass(frozen=True)
class _Link:
    target: str


@dataclass(frozen=True)
class _Written:
    content: bytes


@dataclass(frozen=True)
class _Mount:
    source: Path


_Item = _Folder | _File | _Link | _Written | _Mount
_Plan = dict[str, _Item]  # What the copy is to hold, by path in the project. A folder comes before its contents.


class Mirror:
    def __init__(self, root: Path, scratch: Path, mounted: bool, confined: bool) -> None:
        self._root = root
        self._scratch = scratch
        self._folder = scratch / "copy" / root.name
        self.relocation = None if mounted else Relocation(root, self._folder, confined)
        self._made: dict[str, tuple[_Item, tuple[int, ...]]] = {}  # With the stamp that each then had.
        self._lock = threading.Lock()  # A cancelled trial's thread may still be copying.

    def update(self, changes: Sequence[FileChange], hidden: Collection[Path]) -> ProjectCopy:
        """Make the copy equal the project with these changes, whatever the last trial did to it."""
        changed = [change.path for change in changes]
        left_out = {str(path) for path in (*changed, *hidden, self._scratch)}
        plan = _Planner(self._root, self.relocation, left_out).plan(changed)
        with self._lock:
            self._folder.mkdir(parents=True, exist_ok=True)
            kept = set(self._prune(str(self._root), plan))
            for path, item in plan.items():
                if path not in kept:
                    self._make(path, item)
            for change in changes:
                self._apply(change)
        borrowed = {Path(path): item.source for path, item in plan.items() if isinstance(item, _Mount)}
        return ProjectCopy("relocated" if self.relocation else "mounted", self._root, self._folder, changed, borrowed)

    def _place(self, path: str) -> str:
        return f"{self._folder}{path.removeprefix(str(self._root))}"

    def _prune(self, folder: str, plan: _Plan) -> Iterator[str]:
        """Remove what is out of date or was touched, and yield the rest."""
        for entry in entries(self._place(folder)):
            path = f"{folder}/{entry.name}"
            is_folder = entry.is_dir(follow_symlinks=False)
            if self._made.get(path) == (plan.get(path), _stamp(entry.path, is_folder)):
                yield path
                if is_folder:
                    yield from self._prune(path, plan)
            elif is_folder:
                remove_tree(Path(entry))
            else:
                Path(entry).unlink()

    def _make(self, path: str, item: _Item) -> None:
        place = Path(self._place(path))
        self._made.pop(path, None)
        match item:
            case _Folder():
                place.mkdir()
            case _Link(target):
                place.symlink_to(target)
            case _Written(content):
                place.write_bytes(content)
            case _Mount():
                return  # The sandbox makes the mount point.
            case _File(size, changed):
                with suppress(FileNotFoundError, PermissionError):
                    self._copy(Path(path), place, size)
                # A second change within the same tick of the file system's clock would go unnoticed.
                if time.time_ns() - changed < CLOCK_TICK_NS or not place.exists():
                    return
        self._made[path] = (item, _stamp(str(place), isinstance(item, _Folder)))

    def _copy(self, source: Path, place: Path, size: int) -> None:
        if self.relocation and size <= _MAX_TEXT_BYTES:
            place.write_bytes(self.relocation.content(source.read_bytes()))
        else:
            shutil.copyfile(source, place)
        status = source.stat()
        place.chmod(status.st_mode)
        os.utime(place, ns=(status.st_atime_ns, status.st_mtime_ns))  # Build tools go by it.

    def _apply(self, change: FileChange) -> None:
        if change.after is None:
            return
        place = Path(self._place(str(change.path)))
        if not Path(os.path.realpath(place)).is_relative_to(self._folder):
            raise UnusableCopy(f"{change.path} lies behind a link")
        place.parent.mkdir(parents=True, exist_ok=True)
        write_changed(place, change, self.relocation.content(change.after) if self.relocation else change.after)


@dataclass(frozen=True)
class _Planner:
    """Lists what a copy holds, without copying. Installed packages and git's objects are only referred to."""

    root: Path
    relocation: Relocation | None
    left_out: Collection[str]

    def plan(self, changed: Sequence[Path]) -> _Plan:
        """Past the limits, the heaviest parts are mounted read-only. Where nothing can be mounted, raise."""
        leading = {parent for path in changed for parent in path.parents if parent.is_relative_to(self.root)}
        if installed := next(filter(_holds_packages, leading), None):
            raise UnusableCopy(f"the change is to a package that is installed in {installed}")
        plan: _Plan = {str(folder): _Folder() for folder in sorted(leading - {self.root})}
        tops = [entry for folder in {self.root, *leading} for entry in entries(str(folder)) if entry.path not in plan]
        parts = {top.path: dict(islice(self._items(top), MAX_FILES + 1)) for top in tops}
        files = size = mounts = 0
        for path, part in sorted(parts.items(), key=lambda pair: _share_of_limits(pair[1])):
            if files + len(part) <= MAX_FILES and size + _size(part) <= MAX_BYTES:
                plan |= part
                files += len(part)
                size += _size(part)
            elif self.relocation or mounts == _MAX_MOUNTS:
                raise UnusableCopy(f"it has over {MAX_FILES:,} files or {MAX_BYTES // 10**6} MB")
            else:
                plan[path] = _Mount(Path(path))
                mounts += 1
        return plan

    def _items(self, entry: os.DirEntry[str]) -> Iterator[tuple[str, _Item]]:
        if entry.path in self.left_out or entry.name == "__pycache__":
            return
        if entry.is_symlink():
            link = Path(entry)
            yield entry.path, _Link(str(self.relocation.link_target(link) if self.relocation else link.readlink()))
        elif entry.is_dir():
            yield from self._folder_items(Path(entry))
        elif entry.is_file():
            with suppress(FileNotFoundError):
                yield entry.path, _File(entry.stat().st_size, entry.stat().st_ctime_ns)

    def _folder_items(self, folder: Path) -> Iterator[tuple[str, _Item]]:
        if not self.relocation and (folder.name in (".git", "site-packages") or _is_environment(folder)):
            yield str(folder), _Mount(folder)
            return
        yield str(folder), _Folder()
        if folder.name in _PACKAGE_FOLDERS:
            yield from self._package_items(folder)
        elif folder.name == "objects" and ".git" in folder.parts:
            yield f"{folder}/info", _Folder()
            yield f"{folder}/info/alternates", _Written(os.fsencode(f"{folder}\n"))
        else:
            for entry in entries(str(folder)):
                yield from self._items(entry)

    def _package_items(self, folder: Path) -> Iterator[tuple[str, _Item]]:
        """A folder of its own with a link to each package, so that tools can keep their caches there."""
        if self.relocation:
            packages = (*folder.glob("[!.@]*"), *folder.glob("@*/*"))
            self.relocation.check_packages(folder, [package for package in packages if package.is_symlink()])
            yield from self._package_links(folder, folder)
        else:
            mount = folder / _PACKAGE_MOUNT
            yield str(mount.parent), _Folder()
            yield str(mount), _Mount(folder)
            yield from self._package_links(folder, mount)

    def _package_links(self, folder: Path, source: Path) -> Iterator[tuple[str, _Item]]:
        for entry in entries(str(folder)):
            if entry.name in (*_PACKAGE_CACHES, "__pycache__"):
                continue
            if not entry.is_dir(follow_symlinks=False):
                yield from self._items(entry)  # Workspace links and editable installs must lead into the copy.
            elif entry.name == ".bin" or entry.name.startswith("@"):
                yield entry.path, _Folder()
                yield from self._package_links(Path(entry), source / entry.name)
            else:
                yield entry.path, _Link(str(source / entry.name))


def _is_environment(folder: Path) -> bool:
    return os.access(folder / "pyvenv.cfg", os.F_OK)


def _holds_packages(folder: Path) -> bool:
    return folder.name in _PACKAGE_FOLDERS or _is_environment(folder)


def _size(part: _Plan) -> int:
    return sum(item.size for item in part.values() if isinstance(item, _File))


def _share_of_limits(part: _Plan) -> float:
    return max(len(part) / MAX_FILES, _size(part) / MAX_BYTES)


def _stamp(path: str, is_folder: bool) -> tuple[int, ...]:
    """What changes when a command touches it. A folder's contents are judged one by one."""
    status = os.lstat(path)
    return (status.st_mode,) if is_folder else (status.st_mode, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
