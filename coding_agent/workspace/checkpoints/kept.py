"""Plain copies of what an undo replaces or leaves, for the user to pick up without the agent."""

import shutil
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

MAX_BYTES = 256 * 2**20
MAX_DAYS = 30


@dataclass(frozen=True)
class KeptFiles:
    """One undo's copies, laid out as in the project."""

    folder: Path

    @classmethod
    def new(cls, shelf: Path) -> "KeptFiles":
        shelf.mkdir(mode=0o700, exist_ok=True)
        _remove_old(shelf)
        return cls(Path(tempfile.mkdtemp(prefix=time.strftime("%Y%m%d-%H%M%S-"), dir=shelf)))

    def copy(self, name: str, source: str) -> Path:
        return Path(shutil.copy2(source, self._place(name)))

    def write(self, name: str, content: bytes) -> Path:
        place = self._place(name)
        place.touch(0o600)
        place.write_bytes(content)
        return place

    def _place(self, name: str) -> Path:
        place = self.folder / name.lstrip("/")
        place.parent.mkdir(parents=True, exist_ok=True)
        return place


def _remove_old(shelf: Path) -> None:
    """Remove the kept files that are too old or take too much room.

    Nothing goes on its first day, so a run of undos cannot push out what the first of them kept.
    """
    room = MAX_BYTES
    for folder in sorted(shelf.iterdir(), reverse=True):
        room -= sum(file.lstat().st_size for file in folder.rglob("*"))
        days = (time.time() - folder.lstat().st_mtime) / (24 * 3600)
        if days > MAX_DAYS or (days > 1 and room < 0):
            shutil.rmtree(folder, ignore_errors=True)
