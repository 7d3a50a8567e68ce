"""Telling an action that is still running from one whose process was killed."""

import fcntl
from pathlib import Path


class Presence:
    """A lock that every running action shares. The system releases it when a process ends, however that happens."""

    def __init__(self, file: Path) -> None:
        self._file = file.open("ab")

    def enter(self) -> None:
        fcntl.flock(self._file, fcntl.LOCK_SH)

    def leave(self) -> None:
        fcntl.flock(self._file, fcntl.LOCK_UN)

    def is_alone(self) -> bool:
        try:
            fcntl.flock(self._file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return False
        self.leave()
        return True

    def close(self) -> None:
        self._file.close()
