"""Anything else: a short run of steps that the model picks, from only those that are possible now."""

import re
from dataclasses import dataclass, field

from coding_agent.agent.checks.discovery import find_test_command
from coding_agent.agent.context import trimming
from coding_agent.agent.guided import phrases, wording
from coding_agent.agent.guided.items import Outcome
from coding_agent.agent.guided.job import Job, Objection
from coding_agent.core.history import Step, ToolResult
from coding_agent.core.messages import ToolCall, ToolSchema
from coding_agent.core.moves import Moves, act, wait

STATUS = "git status --short --untracked-files=all ."
_MOST_STEPS = 5
_ANSWER = "answer"
_OWN_CODE = "the project's code"
_JUST_THE_TESTS = re.compile(
    r"\W*(?:please |can you )?run (?:all )?(?:the |my |our )?(?:unit )?tests?(?: suite)?\W*", re.I
)


def _tool(name: str, description: str, argument: str) -> ToolSchema:
    return ToolSchema(name, description, {"properties": {argument: {"type": "string"}}, "required": [argument]})


_TOOLS = (
    _tool("run_command", "run a shell command in the project", "cmd"),
    _tool("read_file", "read a file", "path"),
    _tool("list_dir", "list a folder", "path"),
    _tool("search_code", "search the code", "query"),
)


def run_errand(job: Job) -> Moves[Outcome]:
    errand = Errand(job)
    if command := (yield from wait(_given_command(job))):
        return (yield from errand.run_given(command))
    first = None if job.extra_tools else _TOOLS[0]
    return (yield from errand.play(first))


def consult_tools(job: Job) -> Moves[Outcome | None]:
    """Answer a question with one of the user's own tools, if the model finds that one fits it."""
    menu = "\n".join(f"- {tool.name}: {tool.description[:120]}" for tool in job.extra_tools)
    question = f"Task: {job.task}\nWhere is the answer?\n- {_OWN_CODE}\n{menu}"
    choice = yield from job.model.choose(question, "source", [_OWN_CODE, *(tool.name for tool in job.extra_tools)])
    tool = next((tool for tool in job.extra_tools if tool.name == choice), None)
    return (yield from Errand(job).play(tool)) if tool else None


@dataclass
class Errand:
    job: Job
    log: list[str] = field(default_factory=list)
    made: list[tuple[str, object]] = field(default_factory=list)

    def play(self, first: ToolSchema | None) -> Moves[Outcome]:
        failed = ""
        for _ in range(_MOST_STEPS):
            tool = first or (yield from self._next_tool(failed))
            if tool is None:
                break
            first, call = None, (yield from self._fill(tool))
            if (call.name, call.arguments) in self.made:
                break
            result = yield from self.run(call)
            if result.status in ("refused", "blocked"):
                return Outcome("refused", f"I wanted to use {_shown(call)}. {result.text}")
            failed = tool.name if result.status != "ok" and result.ran is None else ""
        question = self.ask("Tell me the outcome briefly. Say only what the results show.")
        return Outcome(
            "unchanged", (yield from self.job.model.say(question, 300, shown=self.job.alone)) or "\n".join(self.log)
        )

    def run_given(self, command: str) -> Moves[Outcome]:
        """The output is the answer, so the model need not read it."""
        result = yield from self.run(ToolCall("run_command", {"cmd": command}))
        return Outcome("unchanged" if result.ran else "refused", f"`{command}`:\n\n````\n{self.clip(result)}\n````")

    def run(self, call: ToolCall) -> Moves[ToolResult]:
        (result,) = yield from act(Step(calls=(call,)))
        if result.objection:
            raise Objection(result.objection)
        self.made.append((call.name, call.arguments))
        self.log.append(f"You used {_shown(call)}. Result:\n{self.clip(result)}")
        return result

    def clip(self, result: ToolResult) -> str:
        return trimming.clip(result.text.strip("\n"), self.job.budget.size(self.job.budget.retrieved))

    def _next_tool(self, failed: str) -> Moves[ToolSchema | None]:
        tools = {tool.name: tool for tool in (*_TOOLS, *self.job.extra_tools) if tool.name != failed}
        steps = {_ANSWER: "the task is done, or cannot be"} if self.log else {}
        steps |= {name: tool.description[:120] for name, tool in tools.items()}
        menu = "\n".join(f"- {name}: {description}" for name, description in steps.items())
        return tools.get((yield from self.job.model.choose(self.ask(f"What next?\n{menu}"), "step", list(steps))))

    def _fill(self, tool: ToolSchema) -> Moves[ToolCall]:
        properties = tool.parameters.get("properties", {})
        fields = {name: properties[name] for name in tool.parameters.get("required", ()) if name in properties}
        question = self.ask(f"Give the {', '.join(fields)} to {tool.description[:200]}.")
        return ToolCall(tool.name, (yield from self.job.model.fill(question, fields)) if fields else {})

    def ask(self, question: str) -> str:
        return "\n\n".join([*self.log, f"Task: {self.job.task}\n{question}"])


async def _given_command(job: Job) -> str | None:
    text = job.item.text
    if _JUST_THE_TESTS.fullmatch(text):
        return find_test_command(job.project.paths.root, await job.project.tree.files(), text)
    if phrases.asks_what_changed(text):
        return STATUS
    said = re.fullmatch(r"[^`]*\b(?:run|execute) `([^`]+)`\W*", text, re.IGNORECASE)
    return said[1] if said and wording.lead(text) == "run" else None


def _shown(call: ToolCall) -> str:
    return f"{call.name} `{' '.join(map(str, call.arguments.values()))}`"
