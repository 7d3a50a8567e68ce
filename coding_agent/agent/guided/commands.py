"""Running a command or one of the user's own tools, and saying what came of it."""

from coding_agent.agent.context import trimming
from coding_agent.agent.guided.locate.mentions import named_files
from coding_agent.agent.guided.locate.views import is_program, listing
from coding_agent.agent.guided.model import CodeForm, fence_for
from coding_agent.agent.guided.report import Outcome
from coding_agent.agent.guided.turn import GuidedTurn, Objection
from coding_agent.agent.guided.understand.intent import Part, stems
from coding_agent.code.edit.patch import Patch
from coding_agent.code.languages import run_command
from coding_agent.core.history import Step, ToolResult
from coding_agent.core.messages import ToolCall

_OWN_CODE = "the project"
_LONGEST_COMMAND = 60
_LONGEST_SUMMARY = 200


async def run_part(turn: GuidedTurn, part: Part, patch: Patch) -> Outcome:
    """The output is the answer, so the model need not read it."""
    if turn.project.tools and not patch.changed and (found := (await consult_tools(turn))):
        return Outcome(found)
    return await run(turn, (await _command(turn, part, patch)))


async def run(turn: GuidedTurn, command: str) -> Outcome:
    result = await call(turn, ToolCall("run_command", {"cmd": command}))
    if result.ran is None:
        return Outcome(f"I did not run `{command}`. {result.text}", failed=result.status == "failed")
    return Outcome(f"I ran `{command}`:\n\n{quoted_output(turn, result)}")


async def call(turn: GuidedTurn, wanted: ToolCall) -> ToolResult:
    (result,) = await turn.project.agent.run(Step(calls=(wanted,)))
    if result.objection:
        raise Objection(result.objection)
    return result


def quoted_output(turn: GuidedTurn, result: ToolResult) -> str:
    text = trimming.clip(result.text.strip("\n"), turn.budget.size(turn.budget.retrieved))
    return f"{fence_for(text)}\n{text}\n{fence_for(text)}"


async def consult_tools(turn: GuidedTurn) -> str:
    """The answer that one of the user's tools gives, or "" if the model finds that none fits."""
    tools = {tool.name: tool for tool in turn.project.tools}
    menu = "\n".join(f"- {name}: {tool.description[:120]}" for name, tool in tools.items())
    with turn.model.aside():
        question = f"What does that request need?\n- {_OWN_CODE}: its code and shell\n{menu}"
        tool = tools.get(await turn.model.choose(question, "needs", [_OWN_CODE, *tools]))
        if tool is None:
            return ""
        properties = tool.parameters.get("properties", {})
        fields = {name: properties[name] for name in tool.parameters.get("required", ()) if name in properties}
        arguments = (await turn.model.fill(f"Give its {', '.join(fields)}.", fields)) if fields else {}
        result = await call(turn, ToolCall(tool.name, arguments))
        if result.status in ("refused", "blocked"):
            return f"I wanted to use {tool.name}. {result.text}"
        order = "Tell me the outcome briefly. Say only what the result shows."
        return (await turn.model.say(f"{quoted_output(turn, result)}\n\n{order}", _LONGEST_SUMMARY)) or result.text


async def _command(turn: GuidedTurn, part: Part, patch: Patch) -> str:
    if given := next(
        (text for text in turn.intent.literals if f"`{text}`" in turn.intent.text and text in part.text), None
    ):
        return given
    if stems(part.text) - {"run", "suit"} == {"test"} and (check := (await turn.checks.command())):
        return check.text
    named = await named_files(turn, part.text)
    changed = [path for path in patch.changed if patch.is_new(path) or is_program(patch.document(path))]
    opening = next(filter(None, map(run_command, [*named, *changed])), "")
    files = listing(await patch.files())
    question = f'{files}\n\nTask: {turn.intent.text}\nWrite the one shell command for "{part.text}".'
    written = await turn.model.write(question, CodeForm("sh", _LONGEST_COMMAND, opening, ("\n",)))
    return written.code.strip().partition("\n")[0]
