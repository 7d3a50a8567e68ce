"""An edit of which the user refused some files."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path

from coding_agent.core.actions import Edit
from coding_agent.core.history import ToolResult


def without_files(edit: Edit, declined: Collection[Path]) -> Edit:
    """Return the rest of the edit. If a new file is declined, nothing is deleted, since that may be half of a move."""
    declines_new_file = any(change.before is None and change.path in declined for change in edit.changes)
    rest = [change for change in edit.changes if change.path not in declined]
    if declines_new_file:
        rest = [change for change in rest if not change.deletes]
    return Edit(tuple(rest))


def tell_of_declined(result: ToolResult, names: Sequence[str], reason: str) -> ToolResult:
    """Add to the result of the rest of the edit what was left out, and why."""
    files = ", ".join(names)
    objection = f"Not {files}: {reason}" if reason else f"Leave {files} unchanged."
    text = f"{result.text}\nThe user refused part of the edit. {objection}"
    return replace(result, text=text, objection=objection, summary=f"{result.summary}; not {files}")
