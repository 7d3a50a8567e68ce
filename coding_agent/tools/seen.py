"""Which files the model has in its window, and so may overwrite."""

from collections import defaultdict
from pathlib import Path

from coding_agent.core.actions import digest
from coding_agent.core.errors import ToolError
from coding_agent.workspace.text import TextFile


class SeenFiles:
    def __init__(self) -> None:
        self._whole: dict[Path, str | None] = {}
        self._pages: defaultdict[tuple[Path, str | None], set[int]] = defaultdict(set)

    def note(self, path: Path, content: bytes) -> None:
        """Record that the model has all of this content."""
        self._whole[path] = digest(content)

    def note_lines(self, path: Path, content: bytes, numbers: set[int], total: int) -> None:
        """Record that the model has these lines, of `total`. Pages add up to the whole."""
        known = self._pages[path, digest(content)]
        known |= numbers
        if len(known) == total:
            self.note(path, content)

    def has(self, path: Path, content: bytes) -> bool:
        return self._whole.get(path) == digest(content)

    def require(self, path: Path, name: str) -> None:
        """Refuse to overwrite text on the disk that the model does not have."""
        file = TextFile.load(path) if path.exists() else None
        if file and file.lines and not self.has(path, file.content):
            why = "has changed since you read it" if path in self._whole else "has text that you have not read"
            raise ToolError(f"{name} {why}. Read all of it first, or use str_replace.")

    def forget_all(self) -> None:
        self._whole.clear()
        self._pages.clear()
