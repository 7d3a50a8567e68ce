"""What one command changed, out of all that its turn has changed."""

from collections.abc import Callable, Sequence
from pathlib import Path

from coding_agent.core.actions import FileChange
from coding_agent.workspace.diffs import unified_diff

MAX_FILES = 20
MAX_FILE_BYTES = 500_000
MAX_DIFF_CHARACTERS = 20_000  # For each file. The diff is stored with the conversation.


def step_diff(earlier: Sequence[FileChange], now: Sequence[FileChange], display: Callable[[Path], str]) -> str:
    """Return the diff between two states of a turn's net changes, less the files that are too many or too large."""
    before = {change.path: change.before for change in now} | {change.path: change.after for change in earlier}
    after = {change.path: change.before for change in earlier} | {change.path: change.after for change in now}
    changed = sorted(path for path in before if before[path] != after[path])
    diffs = []
    for path in changed[:MAX_FILES]:
        if max(len(before[path] or b""), len(after[path] or b"")) <= MAX_FILE_BYTES:
            diffs.append(unified_diff(FileChange.whole(path, before[path], after[path]), display(path)))
    return "".join(diff for diff in diffs if len(diff) <= MAX_DIFF_CHARACTERS)
