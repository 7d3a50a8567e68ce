"""A temporary folder that does not stay behind for good when its agent is killed."""

import fcntl
import os
import shutil
import stat
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

_PREFIX = "coding-agent-scratch-"
_LOCK = "lock"


class Scratch:
    """Its owner holds a lock in it, which the system releases however the owner ends."""

    def __init__(self, parent: Path) -> None:
        _remove_abandoned(parent)
        self.path = Path(tempfile.mkdtemp(prefix=_PREFIX, dir=parent)).resolve()
        self._lock, name = tempfile.mkstemp(dir=self.path)
        fcntl.flock(self._lock, fcntl.LOCK_EX)
        Path(name).rename(self.path / _LOCK)  # Only now, so that no other agent finds it unlocked.

    def close(self) -> None:
        remove_tree(self.path)
        os.close(self._lock)


def temporary_folder() -> Path:
    """That of macOS has so long a name that the path of a socket in it would pass the limit of 104 bytes."""
    return Path("/tmp" if sys.platform == "darwin" else tempfile.gettempdir())


def remove_tree(folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    for parent, children, _ in os.walk(folder):  # Go's module cache, for one, makes its folders read-only.
        for child in (Path(parent, name) for name in children):
            with suppress(OSError):
                if not child.is_symlink():
                    child.chmod(stat.S_IRWXU)
    shutil.rmtree(folder, ignore_errors=True)


def _remove_abandoned(parent: Path) -> None:
    for folder in parent.glob(f"{_PREFIX}*"):
        with suppress(OSError):
            if not folder.is_symlink() and folder.stat().st_uid == os.getuid():
                with (folder / _LOCK).open("rb") as lock:
                    fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                    remove_tree(folder)
