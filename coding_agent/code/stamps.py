"""Telling cheaply which files have changed."""

import os
from collections.abc import Iterable
from pathlib import Path


def read_stamps(root: Path, files: Iterable[str]) -> dict[str, int]:
    """Return, for each file that exists, a number that changes whenever the file does."""
    stamps = {}
    folder = os.open(root, os.O_RDONLY)
    try:
        for path in files:
            try:
                status = os.lstat(path, dir_fd=folder)
            except OSError:
                continue
            # Unlike the modification time, the change time cannot be set back.
            stamps[path] = status.st_ctime_ns ^ status.st_size << 20 ^ status.st_ino & 0xFFFFF
    finally:
        os.close(folder)
    return stamps
