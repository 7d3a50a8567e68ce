"""The edits of one reply that are prepared but not yet written, so that the next one can build on them."""

from dataclasses import dataclass, replace

from coding_agent.code.edit.patch import Patch
from coding_agent.core.actions import Edit


@dataclass
class PendingEdits:
    patch: Patch

    def add(self, edit: Edit) -> None:
        self.patch = self.patch.including(*edit.changes)

    def take(self) -> Edit:
        """All of them as one edit. None is pending afterwards."""
        edit = Edit(self.patch.changes())
        self.patch = replace(self.patch, edits={})
        return edit
