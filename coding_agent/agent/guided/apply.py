"""Showing a patch as one diff, and applying all of it or none."""

from coding_agent.agent.guided.turn import GuidedTurn, Objection
from coding_agent.code.edit.patch import Patch
from coding_agent.core.actions import Edit
from coding_agent.core.history import Step, ToolResult
from coding_agent.core.messages import ToolCall
from coding_agent.workspace.diffs import unified_diff


async def apply(turn: GuidedTurn, patch: Patch) -> ToolResult:
    (result,) = await turn.project.agent.run(Step(calls=(_call(patch),)), Edit(patch.changes()))
    if result.objection:
        raise Objection(result.objection)
    return result


def diff_of(patch: Patch) -> str:
    return "".join(unified_diff(change, patch.paths.display(change.path)) for change in patch.changes())


def _call(patch: Patch) -> ToolCall:
    """The native call that stands for the edit, so that any front end or protocol can show it."""
    first, path = patch.changed[0], ", ".join(patch.changed)
    if patch.is_new(first):
        return ToolCall("write_file", {"path": path, "content": patch.document(first).text})
    hunk = diff_of(patch).split("\n@@")[1:2]
    lines = "".join(hunk).split("\n")[1:]
    old, new = ("\n".join(line[1:] for line in lines if line[:1] in (" ", sign)) for sign in "-+")
    return ToolCall("str_replace", {"path": path, "old_str": old, "new_str": new})
