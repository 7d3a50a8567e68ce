"""A commit of all changes. Left to itself, a small model forgets to stage them, so it writes only the message."""

import asyncio

from coding_agent.agent.guided.commands import call, quoted_output
from coding_agent.agent.guided.report import Outcome
from coding_agent.agent.guided.turn import GuidedTurn
from coding_agent.core.messages import ToolCall
from coding_agent.workspace.commit import command_to_commit_all, obstacle_to_committing_all

_STATUS = "git status --short --untracked-files=all ."


async def commit(turn: GuidedTurn) -> Outcome:
    status = await call(turn, ToolCall("run_command", {"cmd": _STATUS}))
    if status.status != "ok":
        return Outcome(f"I made no commit.\n\n{quoted_output(turn, status)}", failed=True)
    if status.silent:
        return Outcome("There is nothing to commit.")
    if obstacle := (await asyncio.to_thread(obstacle_to_committing_all, turn.project.paths.root)):
        return Outcome(f"I made no commit: {obstacle}", failed=True)
    question = f"{quoted_output(turn, status)}\n\nWrite a commit message of one short line, for all the changes."
    message = str((await turn.model.fill(question, {"message": {"type": "string"}})).get("message", ""))
    result = await call(turn, ToolCall("run_command", {"cmd": command_to_commit_all(message)}))
    if result.status == "ok":
        return Outcome(f"Committed: {message}")
    return Outcome(f"I made no commit.\n\n{quoted_output(turn, result)}", failed=result.ran is not None)
