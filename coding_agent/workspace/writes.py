"""Putting bytes on disk so that a crash or a full disk leaves the old file whole."""

import os
import platform
import secrets
import shutil
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from coding_agent.core.actions import FileChange

STAGED_PREFIX = ".coding-agent-draft-"
_COPYFILE_ACL, _COPYFILE_XATTR = 1 << 0, 1 << 2  # From macOS's copyfile.h.


class StagedFile:
    """New content for one path. Staging does all that needs room, so that committing hardly ever fails."""

    def __init__(self, path: Path, content: bytes | None, keep_links: bool = True) -> None:
        self._path = path
        self._content = content
        self._keep_links = keep_links
        self._file = path.with_name(STAGED_PREFIX + secrets.token_hex(4))
        self._new_folders = [folder for folder in path.parents if not folder.exists()]
        self._in_place = False

    def stage(self, mode: int | None = None) -> None:
        if self._content is None:
            return
        exists = self._path.is_file() and not self._path.is_symlink()
        self._in_place = exists and self._keep_links and self._path.stat().st_nlink > 1
        if self._in_place:
            return
        self._path.parent.mkdir(parents=True, exist_ok=True)
        try:
            self._write_staged(self._content, exists, mode)
        except PermissionError:
            if not exists:
                raise
            self._in_place = True  # The folder is closed to us, or a new file could not keep the owner or attributes.

    def commit(self) -> None:
        if self._content is None:
            self._path.unlink()
        elif self._in_place:
            _overwrite(self._path, self._content)
        else:
            self._file.replace(self._path)

    def clean_up(self) -> None:
        """Remove what staging left, unless the commit has put it to use."""
        with suppress(OSError):
            self._file.unlink()
        for folder in self._new_folders:
            with suppress(OSError):
                folder.rmdir()

    def _write_staged(self, content: bytes, exists: bool, mode: int | None) -> None:
        with self._file.open("xb") as staged:
            if exists:
                old = self._path.stat()
                os.fchown(staged.fileno(), old.st_uid, old.st_gid)
                _copy_metadata(self._path, self._file)
            if mode is not None:
                os.fchmod(staged.fileno(), mode)
            staged.write(content)
            staged.flush()
            os.utime(self._file)
            os.fsync(staged.fileno())


def apply_changes(changes: Sequence[FileChange]) -> None:
    """Write every change or, raising OSError, none."""
    files = [StagedFile(change.path, change.after) for change in changes]
    done: list[FileChange] = []
    modes = {change.path: mode_of(change.path) for change in changes if change.deletes}
    try:
        for change, staged in zip(changes, files, strict=True):
            staged.stage(change.mode)
        for change, staged in zip(changes, files, strict=True):
            staged.commit()
            done.append(change)
    except OSError:
        for change in done:
            write(change.path, change.before, modes.get(change.path))
        raise
    finally:
        for staged in reversed(files):
            staged.clean_up()


def write(path: Path, content: bytes | None, mode: int | None = None, keep_links: bool = True) -> None:
    staged = StagedFile(path, content, keep_links)
    try:
        staged.stage(mode)
        staged.commit()
    finally:
        staged.clean_up()


def mode_of(path: Path) -> int | None:
    """The permissions that a file takes along when it is moved, or gets back after it was deleted."""
    return path.stat().st_mode & 0o777 if path.exists() else None


def remove_staged_files(paths: Iterable[str]) -> None:
    """Clear away what a killed process left beside these paths."""
    for folder in {Path(path).parent for path in paths}:
        with suppress(OSError):
            for staged in folder.glob(STAGED_PREFIX + "*"):
                staged.unlink()


def _copy_metadata(source: Path, target: Path) -> None:
    """Copy permissions, flags, ACLs and extended attributes, such as Finder's tags."""
    shutil.copystat(source, target)
    if platform.system() != "Darwin":  # Elsewhere, Python has copied them all.
        return
    import ctypes

    flags = _COPYFILE_ACL | _COPYFILE_XATTR
    if ctypes.CDLL(None).copyfile(os.fsencode(source), os.fsencode(target), None, flags):
        raise PermissionError(f"{source.name} has attributes that a new file cannot take")


def _overwrite(path: Path, content: bytes) -> None:
    """Keep the inode. The file grows first, so that a full disk shows before any old byte is gone."""
    with path.open("r+b", buffering=0) as file:
        size = file.seek(0, os.SEEK_END)
        try:
            _write_at(file.fileno(), content[size:], size)
        except OSError:
            file.truncate(size)
            raise
        _write_at(file.fileno(), content[:size], 0)
        file.truncate(len(content))
        os.fsync(file.fileno())


def _write_at(descriptor: int, data: bytes, offset: int) -> None:
    written = 0
    while written < len(data):
        written += os.pwrite(descriptor, data[written:], offset + written)
