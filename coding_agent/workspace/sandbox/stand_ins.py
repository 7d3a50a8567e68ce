"""What a command reads in place of a secret file, and keeping copies of that from passing for the real thing."""

import bz2
import gzip
import lzma
import os
import shutil
import tarfile
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from enum import Enum
from io import BufferedIOBase
from itertools import islice
from pathlib import Path

from coding_agent.guard.secrets import is_secret_path
from coding_agent.workspace.ignores import entries

STAND_IN = b"# Hidden by the sandbox: this file may hold secrets.\n"

_MAX_ENTRIES = 50_000
_MAX_TEXT_BYTES = 1_000_000
_MAX_ARCHIVE_BYTES = 200_000_000

_Opener = Callable[..., BufferedIOBase]
_COMPRESSIONS: dict[bytes, _Opener] = {b"\x1f\x8b": gzip.GzipFile, b"BZh": bz2.BZ2File, b"\xfd7zXZ": lzma.LZMAFile}
_OTHER_ARCHIVES = (b"\x28\xb5\x2f\xfd", b"7z\xbc\xaf", b"Rar!", b"\x04\x22\x4d\x18")  # Zstandard, 7-Zip, RAR and LZ4.
_DAMAGE = (OSError, EOFError, RuntimeError, tarfile.TarError, zipfile.BadZipFile, zlib.error, lzma.LZMAError)


class Finding(Enum):
    """What became of a file that was made from a hidden one, in words for the model."""

    REMOVED = "Not copied, since it would hold only a placeholder"
    STRIPPED = "Made without the secret files"
    MIXED = "Holds a placeholder line instead of a secret file's content"
    UNCHECKED = "Any secret file in it is only a placeholder"


def clean_up(folders: Iterable[str], since: int) -> dict[Path, Finding]:
    """Take the stand-in out of the files that changed since that time, in nanoseconds, where that loses nothing."""
    findings = {}
    for entry in islice((entry for folder in folders for entry in entries(folder)), _MAX_ENTRIES):
        with suppress(*_DAMAGE):
            is_new = entry.is_file(follow_symlinks=False) and entry.stat().st_ctime_ns >= since
            if is_new and (finding := _clean_file(Path(entry))):
                findings[Path(entry)] = finding
    return findings


def _clean_file(path: Path) -> Finding | None:
    with path.open("rb") as file:
        head = file.read(tarfile.BLOCKSIZE)
    if head.startswith(_OTHER_ARCHIVES):
        return Finding.UNCHECKED
    if head.startswith(b"PK\x03\x04"):
        return _clean_zip(path)
    opener = next((opener for magic, opener in _COMPRESSIONS.items() if head.startswith(magic)), open)
    with opener(path, "rb") as file:
        head = file.read(tarfile.BLOCKSIZE)
        content = head if b"\0" in head else head + file.read(_MAX_TEXT_BYTES)
    if head[257:262] == b"ustar":
        return _clean_tar(path, opener)
    if content == STAND_IN or (content.startswith(STAND_IN) and is_secret_path(str(path))):
        path.unlink()
        return Finding.REMOVED
    return Finding.MIXED if STAND_IN in content else None


def _clean_tar(path: Path, opener: _Opener) -> Finding | None:
    if path.stat().st_size > _MAX_ARCHIVE_BYTES:
        return Finding.UNCHECKED
    with tarfile.open(path) as archive:
        stand_ins = {member.name for member in archive if _is_stand_in(archive, member)}
        if not stand_ins:
            return None
        with _replacing(path) as staged, opener(staged, "wb") as file, tarfile.open(fileobj=file, mode="w") as cleaned:
            for member in archive.getmembers():
                is_second_name = member.islnk() and member.linkname in stand_ins
                if member.name not in stand_ins and not is_second_name:
                    cleaned.addfile(member, archive.extractfile(member) if member.isfile() else None)
    return Finding.STRIPPED


def _is_stand_in(archive: tarfile.TarFile, member: tarfile.TarInfo) -> bool:
    file = archive.extractfile(member) if member.isfile() and member.size == len(STAND_IN) else None
    return file is not None and file.read() == STAND_IN


def _clean_zip(path: Path) -> Finding | None:
    fingerprint = (len(STAND_IN), zlib.crc32(STAND_IN))
    with zipfile.ZipFile(path) as archive:
        kept = [member for member in archive.infolist() if (member.file_size, member.CRC) != fingerprint]
        if len(kept) == len(archive.infolist()):
            return None
        is_encrypted = any(member.flag_bits & 1 for member in kept)
        if is_encrypted or sum(member.file_size for member in kept) > _MAX_ARCHIVE_BYTES:
            return Finding.UNCHECKED
        with _replacing(path) as staged, zipfile.ZipFile(staged, "w") as cleaned:
            cleaned.comment = archive.comment
            for member in kept:
                cleaned.writestr(member, archive.read(member))
    return Finding.STRIPPED


@contextmanager
def _replacing(path: Path) -> Iterator[Path]:
    """A file to write, which takes the place of `path` only once it is whole."""
    descriptor, name = tempfile.mkstemp(dir=path.parent, prefix=".cleaning-")
    os.close(descriptor)
    staged = Path(name)
    try:
        yield staged
        shutil.copymode(path, staged)
        staged.replace(path)
    finally:
        staged.unlink(missing_ok=True)
