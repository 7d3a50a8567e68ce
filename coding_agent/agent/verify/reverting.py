"""Taking back an attempt. Nobody asked for this, so it touches only what the agent's own edits wrote."""

from collections.abc import Sequence
from pathlib import Path

from coding_agent.agent.loop import Agent
from coding_agent.core.actions import Edit, FileChange
from coding_agent.core.history import Step
from coding_agent.core.messages import ToolCall

Files = dict[Path, bytes | None]


async def revert(agent: Agent, turn: Sequence[FileChange], edits: Sequence[FileChange], wanted: Files) -> bool:
    """Bring the edited files back to `wanted`, through the guard. Nothing is done if anyone else has changed one."""
    edited = {edit.path for edit in edits}
    modes = {edit.path: edit.mode for edit in edits if edit.deletes}
    changes = tuple(
        FileChange.whole(change.path, change.after, content, modes.get(change.path))
        for change in turn
        if change.path in edited and (content := wanted.get(change.path, change.before)) != change.after
    )
    if not all(_undoes_only(edits, change) for change in changes):
        return False
    if not changes:
        return True
    call = ToolCall("revert", {"path": ", ".join(change.path.name for change in changes)})
    (result,) = await agent.run(Step(calls=(call,), hidden=True), Edit(changes, restores=True))
    return result.status == "ok"


def _undoes_only(edits: Sequence[FileChange], reversal: FileChange) -> bool:
    content = reversal.before
    for edit in reversed([edit for edit in edits if edit.path == reversal.path]):
        if edit.after != content:
            return False
        if (content := edit.before) == reversal.after:
            return True
    return False
