"""Running a command, a commit or one of the user's own tools, and saying what came of it."""

import asyncio
import re

from coding_agent.agent.context.trimming import clip
from coding_agent.agent.guided.locate.ranking import named_files
from coding_agent.agent.guided.locate.views import is_program, listing
from coding_agent.agent.guided.model import CodeForm, fenced
from coding_agent.agent.guided.report import Outcome
from coding_agent.agent.guided.turn import Turn
from coding_agent.code.edit.patch import Patch
from coding_agent.code.languages import run_command
from coding_agent.core.history import ToolResult
from coding_agent.core.messages import ToolCall
from coding_agent.workspace.commit import command_to_commit_all, obstacle_to_committing_all

MAX_COMMAND_TOKENS = 60
MAX_SUMMARY_TOKENS = 200

_OWN_CODE = "the project"
_STATUS = "git status --short --untracked-files=all ."


async def run_request(turn: Turn, patch: Patch) -> Outcome:
    """Run what the request asks for, once `patch` is applied. The output is the answer."""
    return await run(turn, await _command(turn, patch))


async def run(turn: Turn, command: str) -> Outcome:
    result = await turn.call(ToolCall("run_command", {"cmd": command}))
    if result.ran is None:
        return Outcome(f"I did not run `{command}`. {result.text}", failed=result.status == "failed")
    return Outcome(f"I ran `{command}`:\n\n{_quoted(turn, result)}")


async def commit(turn: Turn) -> Outcome:
    """Commit all changes. Left to itself, a small model forgets to stage them, so it writes only the message."""
    status = await turn.call(ToolCall("run_command", {"cmd": _STATUS}))
    if status.status != "ok":
        return Outcome(f"I made no commit.\n\n{_quoted(turn, status)}", failed=True)
    if status.silent:
        return Outcome("There is nothing to commit.")
    if obstacle := await asyncio.to_thread(obstacle_to_committing_all, turn.untouched.paths.root):
        return Outcome(f"I made no commit: {obstacle}", failed=True)
    tasks = "\n".join(filter(None, [turn.recent.text, turn.intent.text]))
    question = f"{_quoted(turn, status)}\n\n{tasks}\n\nWrite a commit message of one short line, for all the changes."
    message = str((await turn.model.fill(question, {"message": {"type": "string"}})).get("message", ""))
    result = await turn.call(ToolCall("run_command", {"cmd": command_to_commit_all(message)}))
    if result.status == "ok":
        return Outcome(f"Committed: {message}")
    return Outcome(f"I made no commit.\n\n{_quoted(turn, result)}", failed=result.ran is not None)


async def consult_tools(turn: Turn) -> Outcome | None:
    """The answer that one of the user's tools gives, unless the model finds that none fits."""
    tools, task = {tool.name: tool for tool in turn.project.tools}, turn.intent.text
    if not tools:
        return None
    menu = "\n".join(f"- {name}: {tool.description[:120]}" for name, tool in tools.items())
    question = f"{task}\n\nWhat does that request need?\n- {_OWN_CODE}: its code and shell\n{menu}"
    tool = tools.get(await turn.model.choose(question, "needs", [_OWN_CODE, *tools]))
    if tool is None:
        return None
    properties = tool.parameters.get("properties", {})
    fields = {name: properties[name] for name in tool.parameters.get("required", ()) if name in properties}
    arguments = await turn.model.fill(f"{task}\n\nGive {tool.name} its {', '.join(fields)}.", fields) if fields else {}
    result = await turn.call(ToolCall(tool.name, arguments))
    if result.status in ("refused", "blocked"):
        return Outcome(f"I wanted to use {tool.name}. {result.text}")
    question = f"{task}\n\n{_quoted(turn, result)}\n\nTell me the outcome briefly. Say only what the result shows."
    return Outcome(await turn.model.say(question, MAX_SUMMARY_TOKENS) or result.text)


async def _command(turn: Turn, patch: Patch) -> str:
    """The one that the user spelled out, else the model's."""
    intent = turn.intent
    asked = intent.wanted if intent.kind == "run" else intent.run
    for spelled in re.findall(r"`([^`\n]+)`", intent.wanted):
        if spelled in asked:
            return str(spelled)
    files = await patch.files()
    programs = [path for path in patch.changed if patch.is_new(path) or is_program(patch.document(path))]
    ways = [run_command(path) for path in [*named_files(patch, files, asked), *programs]]
    facts = [listing(files), *(f"`{way}` runs the program." for way in ways[:1] if way)]
    if check := await turn.project.checks.command():
        facts.append(f"`{check.text}` runs the tests.")
    question = "\n".join([*facts, "", f"Task: {intent.text}", f'Write the one shell command for "{asked}".'])
    stop = ("\n", " |") if programs else ("\n",)  # It would try to do the program's work again, in a pipe.
    written = await turn.model.write(question, CodeForm("sh", MAX_COMMAND_TOKENS, stop=stop))
    return written.code.strip().partition("\n")[0]


def _quoted(turn: Turn, result: ToolResult) -> str:
    return fenced(clip(result.text.strip("\n"), turn.budget.size(turn.budget.retrieved)))
