"""Edits that are prepared but not yet written, so that the next one can build on them."""

import os
from pathlib import Path

from coding_agent.core.actions import Edit, FileChange
from coding_agent.workspace.text import TextFile
from coding_agent.workspace.writes import mode_of


class PendingEdits:
    def __init__(self, under: "PendingEdits | None" = None) -> None:
        self._under = under
        self._changes: dict[Path, FileChange] = {}

    def load(self, path: Path) -> TextFile | None:
        """The file as it will be, or None if there will be none."""
        if change := self._changes.get(path):
            return None if change.after is None else TextFile(path, change.after)
        if self._under:
            return self._under.load(path)
        return TextFile.load(path) if os.path.lexists(path) else None

    def mode(self, path: Path) -> int | None:
        """The file's permissions as they will be."""
        if (change := self._changes.get(path)) and change.mode:
            return change.mode
        return self._under.mode(path) if self._under else mode_of(path)

    def follows(self, edit: Edit) -> bool:
        """False for an edit that was worked out from the disk, where a pending one changes the same file."""
        return all(self._changes[c.path].after == c.before for c in edit.changes if c.path in self._changes)

    def add(self, *changes: FileChange) -> None:
        for change in changes:
            if earlier := self._changes.get(change.path):
                change = FileChange.whole(change.path, earlier.before, change.after, change.mode or earlier.mode)
            self._changes[change.path] = change

    def take(self) -> Edit:
        """All of them as one edit. None is pending afterwards."""
        changes, self._changes = self._changes, {}
        return Edit(tuple(changes.values()))
