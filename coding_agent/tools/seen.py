"""Which files the model has in its window, and so may overwrite."""

from collections import defaultdict
from pathlib import Path

from coding_agent.core.actions import digest


class SeenFiles:
    def __init__(self) -> None:
        self._whole: dict[Path, str | None] = {}
        self._pages: defaultdict[tuple[Path, str | None], set[int]] = defaultdict(set)

    def note(self, path: Path, content: bytes) -> None:
        """The model has all of this content."""
        self._whole[path] = digest(content)

    def note_lines(self, path: Path, content: bytes, numbers: set[int], total: int) -> None:
        """The model has these lines, of `total`. Pages add up to the whole."""
        known = self._pages[path, digest(content)]
        known |= numbers
        if len(known) == total:
            self.note(path, content)

    def has(self, path: Path, content: bytes) -> bool:
        return self._whole.get(path) == digest(content)

    def has_older(self, path: Path) -> bool:
        return path in self._whole

    def forget_all(self) -> None:
        self._whole.clear()
        self._pages.clear()
