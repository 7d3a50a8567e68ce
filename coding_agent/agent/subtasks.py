"""The explore tool: a question goes to a read-only agent with a fresh window, and only its answer comes back."""

from collections.abc import Callable
from functools import partial
from typing import Annotated

from pydantic import BaseModel, Field

from coding_agent.agent.context.trimming import clip
from coding_agent.agent.loop import Agent
from coding_agent.agent.usage import StepLimitReached
from coding_agent.core.actions import Read, Verdict
from coding_agent.core.budget import Budget
from coding_agent.core.errors import ContextOverflow, ToolError
from coding_agent.core.events import CallFinished, CallStarted, Event, Listener, Notice, Waiting
from coding_agent.core.history import Status, Task, ToolResult
from coding_agent.core.ports import Prepared, Tool, TurnProtocol
from coding_agent.tools.base import TypedTool, Unadvertised, named

# In a smaller window the sub-task would itself need compacting before it had read enough to save anything.
MIN_WINDOW = 32_768

_ROLE = (
    "Another agent asks this, and will see only your final answer. You can read and search, and nothing else. "
    "Answer briefly, with paths and line numbers."
)


class Explore(BaseModel):
    question: str = Field(min_length=1, validation_alias=named("question prompt task query"))
    kind: Annotated[str, Unadvertised] = Field("", validation_alias=named("subagent_type agent_type"))


def subtask_tools(start: Callable[[], tuple[Agent, TurnProtocol]], budget: Budget) -> list[Tool]:
    """`start` makes the agent and the protocol of a new sub-task."""

    async def plan(arguments: Explore) -> Prepared:
        return Prepared(Read(), partial(_answer, start, arguments, budget))

    description = "Have a read-only helper answer a question that takes much reading."
    tool = TypedTool("explore", description, Explore, plan, aliases="task agent subagent subtask")
    return [tool] if budget.window >= MIN_WINDOW else []


def progress_only(listener: Listener) -> Listener:
    """Wrap a listener so that it hears only of progress. A sub-task's text and steps are neither shown nor saved."""

    def emit(event: Event) -> None:
        if isinstance(event, CallStarted | CallFinished | Waiting | Notice):
            listener(event)

    return emit


async def _answer(
    start: Callable[[], tuple[Agent, TurnProtocol]], arguments: Explore, budget: Budget, _: Verdict
) -> ToolResult:
    agent, protocol = start()
    try:
        ending = await agent.play(protocol, Task(arguments.question, (_ROLE,)))
    except ContextOverflow as error:
        raise ToolError("The question did not fit the helper's window. Ask a shorter one.") from error
    if ending.stop_reason == "step_limit":
        raise StepLimitReached
    calls = sum(len(step.calls) for step in agent.steps)
    note = f"\n[There is no {arguments.kind} helper. This one could only read.]" if arguments.kind else ""
    status: Status = "ok" if ending.stop_reason == "answered" else "failed"
    text = clip(ending.answer, budget.size(budget.result)) + note
    return ToolResult(text, status, "1 call" if calls == 1 else f"{calls} calls")
