import asyncio
from types import SimpleNamespace

import pytest

from coding_agent.agent.history import History
from coding_agent.agent.loop import Agent
from coding_agent.agent.usage import UsageTracker
from coding_agent.core.budget import Budget
from coding_agent.core.history import Ending, Step, Task, ToolResult
from coding_agent.core.messages import Message, Request, ToolCall
from tests.support.provider import ScriptedProvider, says

REQUEST = Request((Message("user", "Hello"),), max_tokens=10)


class Tools:
    """Every call answers with its own name, but `hang`."""

    def __init__(self, go_on):
        self.go_on, self.hanging = list(go_on), asyncio.Event()

    async def run(self, calls, action, earlier):
        for call in calls:
            if call.name == "hang":
                self.hanging.set()
                await asyncio.Future()
            yield ToolResult(call.name)

    async def confirm(self, question):
        return self.go_on.pop(0)


def agent_for(*script, max_steps=100, go_on=(False,)):
    emit, tools = [].append, Tools(go_on)
    tracker = UsageTracker(max_steps, tools)
    return Agent(ScriptedProvider(*script), tools, History(emit), emit, tracker, Budget(8192))


def play(agent, work):
    return agent.play(SimpleNamespace(name="test", play=lambda task: work()), Task("Go."))


def step(*names, **fields):
    return Step(calls=tuple(ToolCall(name, {}) for name in names), **fields)


def statuses(agent):
    return [[result.status for result in step.results] for step in agent.history.steps]


async def test_a_protocol_that_takes_over_does_not_record_the_task_again():
    async def work():
        for _ in range(2):
            await agent.run(Step(task="Fix it.", prompt="Fix it."))
        return Ending("")

    agent = agent_for()
    await play(agent, work)
    assert [(step.task, step.prompt) for step in agent.history.steps] == [("Fix it.", "Fix it."), ("", "")]


async def test_exchanges_are_stored_with_the_calls_that_they_led_to():
    async def work():
        await agent.ask(REQUEST)
        await agent.ask(REQUEST)
        await agent.run(step("check", hidden=True))
        await agent.run(step("edit"))
        await agent.run(step("again"))
        return Ending("")

    agent = agent_for(says("one"), says("two"))
    await play(agent, work)
    replies = [[exchange.reply.content for exchange in step.exchanges] for step in agent.history.steps]
    assert replies == [[], ["one", "two"], []]
    assert agent.tracker.usage.prompt_tokens == 2 * agent.provider.count(REQUEST)


async def test_cancelling_leaves_a_result_for_every_call():
    async def work():
        await agent.run(step("a", "hang", "b"))

    agent = agent_for()
    turn = asyncio.create_task(play(agent, work))
    await agent.batches.hanging.wait()
    turn.cancel()
    with pytest.raises(asyncio.CancelledError):
        await turn
    assert statuses(agent) == [["ok", "cancelled", "cancelled"]]


@pytest.mark.parametrize(("go_on", "calls"), [([False], 3), ([True, False], 6)])
async def test_the_step_limit_counts_the_models_calls_and_asks_before_going_on(go_on, calls):
    async def work():
        while True:
            await agent.run(step("check", hidden=True))
            await agent.run(step("a", "b"))

    agent = agent_for(max_steps=3, go_on=go_on)
    assert (await play(agent, work)).stop_reason == "step_limit"
    shown = [result.status for step in agent.history.steps if not step.hidden for result in step.results]
    assert shown.count("ok") == calls and shown[-1] == "cancelled"
