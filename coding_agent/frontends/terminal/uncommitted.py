"""What /commit has yet to commit."""

from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path

from coding_agent.workspace.checkpoints.recorder import Checkpoints, TurnChanges


@dataclass
class Uncommitted:
    message: str = ""  # Of a commit that failed, to be offered again.
    _committed: set[tuple[int, Path]] = field(default_factory=set)

    async def turns(self, checkpoints: Checkpoints) -> list[TurnChanges]:
        """Return this run's turns one by one, since one diff across turns would hold the user's edits between them."""
        found = []
        for turn in await checkpoints.changes_by_turn():
            changes = [change for change in turn.changes if (turn.number, change.path) not in self._committed]
            if changes:
                found.append(turn._replace(changes=changes))
        return found

    def forget(self, turns: list[TurnChanges], paths: Collection[Path]) -> None:
        self._committed.update((turn.number, path) for turn in turns for path in paths)
        self.message = ""
