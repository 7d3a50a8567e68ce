import re
from dataclasses import replace

import pytest

from coding_agent.agent.context.window import ContextWindow
from coding_agent.agent.history import History
from coding_agent.agent.loop import Agent
from coding_agent.agent.native.transcript import Transcript
from coding_agent.agent.usage import UsageTracker
from coding_agent.core.budget import Budget
from coding_agent.core.errors import AgentError, ContextOverflow, ProviderError
from coding_agent.core.events import Compacted
from coding_agent.core.history import Step, Task, ToolResult
from coding_agent.core.messages import Message, Request, ToolCall, Usage
from tests.support.provider import ScriptedProvider, calls, says, text_of

TASK = "Find the marker KITE-3,\n  and   say where it is."


class Conversation:
    """A window around a protocol that only shows its history."""

    name = "native"

    def __init__(self, summary=None, window=4096, bytes_per_token=4):
        self.events, self.forgotten, self.summaries = [], [], []
        self.summary = summary or says("Notes so far.")
        self.provider = ScriptedProvider(*[self.reply] * 999, window=window, bytes_per_token=bytes_per_token)
        self.history, self.budget = History(self.events.append), Budget(window)
        agent = Agent(self.provider, None, self.history, self.events.append, UsageTracker(1, None), self.budget)
        self.window = ContextWindow(agent, self.budget, lambda: self.forgotten.append(1))
        self.transcript = Transcript("Rules. " * 300, self.provider.model, calls_as_text=False)

    def reply(self, request):
        if request.shown:
            return says("Going on.")
        self.summaries.append(request)
        return self.summary

    def request(self):
        return Request(self.transcript.messages(self.history.steps), self.budget.window // 2)

    def begin(self, task, attached=""):
        self.history.record(Step(task=task, prompt=attached + task))

    def work(self, size, count=1, said="", changed=()):
        call = ToolCall("read_file", {"path": f"f{len(self.events)}"})
        result = ToolResult("word " * (size // 5) + "END", changed=changed)
        self.history.record(Step(text=said, calls=(call,) * count, results=(result,) * count))

    async def ask(self, tail=()):
        await self.window.ask(self, tail)
        return text_of(self.provider.requests[-1])

    @property
    def compactions(self):
        return sum(isinstance(event, Compacted) for event in self.events)


async def test_old_results_are_masked_first_and_without_the_model():
    talk = Conversation(window=8192)
    talk.begin(TASK)
    for _ in range(15):
        talk.work(2000)
        sent = await talk.ask()
    assert (talk.compactions, len(talk.forgotten), talk.summaries) == (1, 1, [])
    assert sent.count("END") < sum(len(step.results) for step in talk.history.steps) == 15
    assert sent.endswith("END")


@pytest.mark.parametrize("summary", [None, says(""), calls("list_dir"), ProviderError("down")])
@pytest.mark.parametrize("window", [4096, 16384])
async def test_what_matters_survives_many_compactions(summary, window):
    talk = Conversation(summary, window)
    talk.begin("Hello. Never touch the vendor folder.")
    for number in range(150):
        talk.begin(f"Use a more telling name for the helper number {number}.")
        talk.history.record(Step(text="Renamed."))
    talk.begin(TASK)
    talk.work(50, changed=("src/first.py",))
    talk.history.record(Step(state={"todo": ["b"]}, hidden=True))
    for _ in range(40):
        talk.work(window // 8, said="Thinking aloud. " * (window // 100))
        sent = await talk.ask()
    assert 2 <= talk.compactions <= 15
    assert talk.provider.overflows == 0
    assert all(kept in sent for kept in (TASK, "Never touch the vendor folder.", "src/first.py"))
    assert ("Notes so far." in sent) == (summary is None)
    assert [step.state for step in talk.history.steps if step.state][-1] == {"todo": ["b"]}


async def compacted_in_a_new_turn(talk):
    talk.begin("Go on.")
    for _ in range(2):
        talk.work(2000)
        talk.work(2000)
        await talk.window.compact(talk)
    assert talk.compactions == 2
    return await talk.ask()


async def test_an_interrupted_task_survives_as_unfinished():
    talk = Conversation()
    talk.begin(TASK)
    talk.work(2000)
    assert re.search(rf"unfinished.*{re.escape(TASK)}", await compacted_in_a_new_turn(talk))


async def test_the_last_answer_and_a_reason_for_refusing_survive():
    talk = Conversation(says(""))
    talk.begin(TASK)
    refusal = ToolResult("The user said no: it is generated.", "refused", objection="it is generated.")
    talk.history.record(Step(calls=(ToolCall("write_file", {"content": "x", "path": "api.ts"}),), results=(refusal,)))
    talk.history.record(Step(text="I would split b.py."))
    sent = await compacted_in_a_new_turn(talk)
    assert "write_file api.ts: it is generated." in sent
    assert "I would split b.py." in sent
    assert "unfinished" not in sent


async def test_what_was_read_for_the_task_is_not_removed_without_notes():
    talk = Conversation(window=8192)
    talk.begin(TASK)
    while not talk.compactions:
        page = ToolResult(f"page {len(talk.events)} " * 700, read_only=True)
        talk.history.record(Step(calls=(ToolCall("read_file", {"path": "a"}),), results=(page,)))
        sent = await talk.ask()
    assert "Notes so far." in sent and page.text in sent
    assert page.text not in text_of(talk.summaries[0]), "the newest result would be read twice"
    assert "read_file a\n" in talk.summaries[0].messages[-1].content, "the notes would list that call as still to do"


async def test_the_digest_says_which_parts_of_a_file_were_read():
    talk = Conversation()
    talk.begin(TASK)
    for part in ({"symbol": "Cart.total"}, {"start_line": 40, "end_line": 90}, *[{"start_line": 91}] * 3, {}):
        talk.history.record(
            Step(calls=(ToolCall("read_file", {"path": "a", **part}),), results=(ToolResult("x " * 900),))
        )
    await talk.window.compact(talk)
    assert "read_file a Cart.total; read_file a 40-90; read_file a 91-end\n" in await talk.ask()


async def test_the_summary_request_extends_the_one_before():
    talk = Conversation()
    talk.begin(TASK)
    while not talk.summaries:
        before = talk.provider.requests[-1:]
        talk.work(100, said="Thinking aloud. " * 60)
        await talk.ask()
    assert talk.summaries[0].messages[: len(before[0].messages)] == before[0].messages


@pytest.mark.parametrize("bytes_per_token", [1.5, 2.5, 4.5])
async def test_the_servers_counts_correct_the_estimate(bytes_per_token):
    talk = Conversation(bytes_per_token=bytes_per_token)
    talk.begin(TASK)
    for _ in range(25):
        talk.work(800)
        await talk.ask()
    assert talk.provider.overflows == 0
    assert talk.budget.bytes_per_token == pytest.approx(bytes_per_token, rel=0.15)
    assert sum(talk.window.usage(talk).values()) == pytest.approx(talk.provider.count(talk.request()), abs=5)


@pytest.mark.parametrize("overflow", [ContextOverflow("full"), replace(says("Go", cut_off=True), usage=Usage(0, 9))])
async def test_an_overflow_that_we_did_not_foresee_is_recovered_from(overflow):
    talk = Conversation()
    talk.begin(TASK)
    talk.work(4000)
    talk.provider.script.appendleft(overflow)
    sent = await talk.ask()
    assert TASK in sent
    assert len(sent) < len(text_of(talk.provider.requests[0])) - 1500


async def test_endless_overflow_ends_with_advice():
    talk = Conversation()
    talk.begin(TASK)
    talk.provider.script.extendleft([ContextOverflow("full")] * 9)
    with pytest.raises(ContextOverflow, match="--context"):
        await talk.ask()


async def test_many_large_results_in_one_step_are_cut_to_fit():
    talk = Conversation()
    talk.begin(TASK, attached="Attached. ")
    talk.work(3500, count=12)
    sent = await talk.ask()
    assert (sent.count("END"), talk.provider.overflows) == (12, 0)
    assert f"Attached. {TASK}" in sent


async def test_room_is_made_for_a_large_tail_but_not_for_an_impossible_one():
    talk = Conversation()
    talk.begin(TASK)
    for _ in range(4):
        talk.work(1500)
    with pytest.raises(ContextOverflow):
        await talk.ask((Message("user", "code " * 9000),))
    assert (talk.compactions, talk.provider.requests) == (0, [])
    sent = await talk.ask((Message("user", "code " * 1700),))
    assert TASK in sent
    assert sent.count("code ") == 1700


async def test_compacting_on_request():
    talk = Conversation()
    await talk.window.compact(talk)
    assert (talk.compactions, talk.provider.requests) == (0, [])
    talk.begin(TASK)
    talk.work(2000)
    talk.history.record(Step(text="In b.py."))
    await talk.window.compact(talk)
    assert [message.content for message in talk.request().messages[-2:]] == [TASK, "In b.py."]
    assert "word" not in text_of(talk.request())


def test_a_message_that_can_never_fit_is_refused():
    talk = Conversation()
    talk.window.admit(talk, Task("word " * 1500))
    with pytest.raises(AgentError, match="too large"):
        talk.window.admit(talk, Task("Explain.", ("word " * 2000,)))
