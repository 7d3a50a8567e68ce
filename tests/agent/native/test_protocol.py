from itertools import pairwise

import pytest

from coding_agent.core.errors import MalformedCall, ToolsUnsupported
from coding_agent.core.events import TextStreamed
from coding_agent.core.messages import Message, Reply, ToolCall
from tests.support.agent import play, scripted_session
from tests.support.provider import ScriptedProvider, calls, says, text_of

READ = '{"name":"read_file","arguments":{"path":"rate.txt"}}'


@pytest.fixture
def project(tmp_path):
    (tmp_path / "rate.txt").write_text("rate 19\n")
    return tmp_path


def edit(old, new):
    return calls("str_replace", path="rate.txt", old_str=old, new_str=new)


async def test_each_request_extends_the_last_and_keeps_the_thinking(project):
    thought = Message("assistant", "Looking.", "Hm.", (ToolCall("list_dir", {"path": "."}),), blocks=({"sign": 1},))
    provider = ScriptedProvider(Reply(thought), edit("19", "21"), says(""), says(" It is 21. \n"), system="Be terse.")
    report = await play(project, provider)
    assert (report.answer, report.stop_reason) == (" It is 21. \n", "answered")
    assert provider.requests[1].messages[2] == thought
    assert provider.requests[0].messages[0].content.startswith("Be terse.")
    for earlier, later in pairwise(provider.requests):
        assert later.messages[: len(earlier.messages)] == earlier.messages
        assert later.tools == earlier.tools


async def test_a_written_call_is_stored_as_a_real_one_and_never_shown(project):
    provider, events = ScriptedProvider(says(f"Opening it.\n{READ}"), says("19.")), []
    await play(project, provider, events=events)
    asked, answered = provider.requests[1].messages[-2:]
    assert (asked.content, asked.calls[0].name, answered.role) == ("Opening it.", "read_file", "tool")
    assert "".join(event.text for event in events if isinstance(event, TextStreamed)) == "Opening it.\n19."


@pytest.mark.parametrize("refusal", [False, True])
async def test_without_server_support_tools_go_as_text(project, refusal):
    script = [ToolsUnsupported("no")] * refusal + [says(f"{READ}\n<tool_response>rate 5</tool_response>")]
    provider = ScriptedProvider(*script, native_tools=refusal)
    await play(project, provider)
    last = provider.requests[-1]
    assert not last.tools
    assert "str_replace(path" in last.messages[0].content
    assert [message.role for message in last.messages] == ["system", "user", "assistant", "user"]
    assert last.messages[2].content == READ
    assert "rate 19" in last.messages[3].content


async def test_calls_that_the_server_keeps_losing_move_to_text(project):
    provider = ScriptedProvider(*[MalformedCall("bad")] * 3, says(READ), says("19."))
    assert (await play(project, provider)).answer == "19."
    assert [bool(request.tools) for request in provider.requests] == [True] * 3 + [False] * 2
    assert len({len(request.messages) for request in provider.requests}) == 5


@pytest.mark.parametrize(
    "reply",
    [says(""), says("and so", cut_off=True), calls("fly"), calls("read_file"), calls("read_file", path="rate.txt")],
)
async def test_a_model_that_gets_nowhere_is_stopped(project, reply):
    provider = ScriptedProvider(*[reply] * 30)
    assert (await play(project, provider, tool_calls="native")).stop_reason == "stuck"
    assert len(provider.requests) <= 5


async def test_an_announced_step_gets_two_nudges_at_most(project):
    provider = ScriptedProvider(*[says("Next I'll read it:")] * 5)
    assert (await play(project, provider)).stop_reason == "answered"
    assert len(provider.requests) == 3


async def test_no_nudge_follows_a_refusal(project):
    provider = ScriptedProvider(edit("19", "21"), says("I'll change the rate."))
    await play(project, provider, mode="plan")
    assert len(provider.requests) == 2


async def test_a_false_claim_is_challenged_once_and_then_corrected(project):
    provider = ScriptedProvider(*[says("I have updated the rate.")] * 3)
    report = await play(project, provider)
    assert len(provider.requests) == 2
    assert report.answer.endswith("(No file was changed in this turn.)")


async def test_true_claims_stand_in_this_turn_and_when_asked_later(project):
    claim = says("I have updated the rate.")
    provider = ScriptedProvider(edit("19", "21"), claim, claim)
    async with scripted_session(project, provider) as session:
        answers = [(await session.run(task)).answer for task in ("Make it 21.", "What did you do?")]
    assert answers == [claim.message.content] * 2


async def test_an_order_put_as_a_question_is_no_excuse_for_a_false_claim(project):
    looks = calls("run_command", cmd="cat rate.txt")
    provider = ScriptedProvider(says("Hello."), looks, *[says("I have updated the rate.")] * 2)
    async with scripted_session(project, provider) as session:
        await session.run("Hi.")
        assert "No file was changed" in (await session.run("Can you make it 21?")).answer


async def test_a_failing_check_goes_back_to_the_model(project):
    provider = ScriptedProvider(edit("19", "20"), says("Fixed."), edit("20", "21"), says("Fixed."))
    report = await play(project, provider, check="grep 21 rate.txt")
    assert (report.answer, report.check.outcome) == ("Fixed.", "passed")
    assert "grep 21 rate.txt" in provider.requests[2].messages[-1].content


async def test_a_check_that_keeps_failing_is_never_called_fixed(project):
    provider = ScriptedProvider(edit("19", "20"), *[says("Fixed.")] * 9)
    report = await play(project, provider, check="grep 21 rate.txt")
    assert (report.stop_reason, len(provider.requests)) == ("checks_failed", 3)
    assert report.answer.startswith("Fixed.\n\n`grep 21 rate.txt` still fails.")


async def test_an_answer_that_was_sent_back_is_kept_if_nothing_changed_since(project):
    provider = ScriptedProvider(edit("19", "20"), says("The law says 20."), says("The check is out of date."))
    report = await play(project, provider, check="grep 21 rate.txt")
    assert report.answer.startswith("The law says 20.\n\nThe check is out of date.")


@pytest.mark.parametrize(
    ("task", "path", "stop_reason"),
    [
        ("Write a failing test for the rate.", "test_rate.py", "answered"),
        ("Add a test that reproduces the bug.", "test_rate.py", "answered"),
        ("Write a failing test for the rate.", "rate.py", "checks_failed"),
        ("Make the failing test pass.", "test_rate.py", "checks_failed"),
    ],
)
async def test_a_failing_test_is_the_answer_if_it_was_asked_for(project, monkeypatch, task, path, stop_reason):
    monkeypatch.setattr("coding_agent.agent.verify.checks.find_test_command", lambda *_: "sh check.sh")
    (project / "check.sh").write_text(f"test ! -e {path}")
    provider = ScriptedProvider(calls("write_file", path=path, content="assert False\n"), says("It fails."))
    report = await play(project, provider, task, check=None, allow=("sh check.sh",))
    assert (report.stop_reason, report.check.outcome) == (stop_reason, "failed")
    assert report.answer.startswith("It fails.")


async def test_a_conversation_goes_on_with_another_kind_of_model(project):
    report = await play(
        project, ScriptedProvider(calls("read_file", path="rate.txt"), says("19.", thinking="Private."))
    )
    other = ScriptedProvider(provider="openai", native_tools=False)
    await play(project, other, resume=report.session)
    assert '"read_file"' in text_of(other.requests[0])
    assert "rate 19" in text_of(other.requests[0])
    assert not any(message.thinking or message.calls for message in other.requests[0].messages)
