import asyncio
from dataclasses import replace
from unittest.mock import AsyncMock, patch

import pytest

from coding_agent.app import open_session
from coding_agent.core.errors import ContextOverflow, ProviderError
from coding_agent.core.events import Notice, TurnEnded
from coding_agent.session import PLAN_MODE, PLAN_MODE_OVER
from coding_agent.storage.conversations import leave_note
from tests.support.agent import QUICK, play, scripted_session
from tests.support.ollama import Model, ScriptedOllama
from tests.support.provider import ScriptedProvider, calls, says, text_of

WRITE = calls("write_file", path="a.txt", content="new\n")


async def test_the_report_holds_what_happened_and_only_this_turn(tmp_path):
    script = WRITE, calls("run_command", cmd="touch b.txt"), calls("run_command", cmd="rm b.txt; exit 3"), says("Here.")
    async with scripted_session(tmp_path, ScriptedProvider(*script), allow=("rm",)) as session:
        first, second = await session.run("Write."), await session.run("Thanks.")
    assert (first.answer, first.stop_reason, first.files_changed) == ("Here.", "answered", ("a.txt",))
    assert [run.exit_code for run in first.commands] == [0, 3] and first.usage.prompt_tokens > 0
    assert (second.files_changed, second.commands, second.session) == ((), (), first.session)


async def test_a_call_that_nobody_could_approve_leaves_the_turn_blocked(tmp_path):
    assert (await play(tmp_path, ScriptedProvider(WRITE), mode="ask")).stop_reason == "blocked"


async def test_a_failed_server_ends_the_turn_and_not_the_conversation(tmp_path):
    async with scripted_session(tmp_path, ScriptedProvider(WRITE, ProviderError("It is down."))) as session:
        failed = await session.run("Write.")
        assert (failed.stop_reason, failed.error, failed.files_changed) == ("error", "It is down.", ("a.txt",))
        assert (await session.run("Again.")).stop_reason == "answered"


async def test_an_interrupted_command_has_its_changes_reported(tmp_path):
    events, provider = [], ScriptedProvider(calls("run_command", cmd="touch half.txt; sleep 60"))
    async with scripted_session(tmp_path, provider, events) as session, asyncio.timeout(30):
        turn = asyncio.create_task(session.run("Build."))
        while not (tmp_path / "half.txt").exists():
            await asyncio.sleep(0.01)
        turn.cancel()
        with pytest.raises(asyncio.CancelledError):
            await turn
        assert isinstance(events[-1], TurnEnded)
        assert (events[-1].report.stop_reason, events[-1].report.files_changed) == ("interrupted", ("half.txt",))
        await session.run("Go on.")
    assert "Cancelled" in text_of(provider.requests[-1])


async def test_a_task_too_large_for_the_window_is_not_kept_but_the_notes_are(tmp_path):
    provider = ScriptedProvider()
    async with scripted_session(tmp_path, provider) as session:
        session.tell("The user undid a.txt.")
        assert "too large" in (await session.run("word " * 20_000)).error
        await session.run("First.")
        await session.run("Second.")
    sent = text_of(provider.requests[-1])
    assert sent.count("The user undid a.txt.") == 1 and "word word" not in sent


async def test_an_incomplete_index_is_mentioned_once(tmp_path, monkeypatch):
    monkeypatch.setattr("coding_agent.code.index.search.MAX_FILES", 1)
    for name in ("total", "tax"):
        (tmp_path / f"{name}.py").write_text(f"def {name}(): ...\n")
    events = []
    async with scripted_session(tmp_path, ScriptedProvider(), events) as session:
        await session.run("Where is `total` used?")
        await session.run("Where is `tax` used?")
    assert [event.text for event in events if isinstance(event, Notice)] == [session.workbench.index.notice]


async def test_the_mode_goes_into_the_newest_message(tmp_path):
    provider = ScriptedProvider()
    async with scripted_session(tmp_path, provider) as session:
        for mode in ("plan", "edit", "edit"):
            session.workbench.guard.mode = mode
            await session.run("Go.")
    newest = [request.messages[-1].content for request in provider.requests]
    assert newest[0].endswith(f"{PLAN_MODE}\n\nGo.") and newest[1:] == [f"{PLAN_MODE_OVER}\n\nGo.", "Go."]
    assert len({request.messages[0].content for request in provider.requests}) == 1


async def test_the_end_of_plan_mode_is_told_after_resuming_but_not_for_quoted_words(tmp_path):
    provider = ScriptedProvider()
    async with scripted_session(tmp_path, provider) as session:
        for mode, text in (("plan", "Go."), ("edit", f"Explain: {PLAN_MODE}")):
            session.workbench.guard.mode = mode
            conversation = (await session.run(text)).session
            session.clear()
            session.resume(conversation)
            session.workbench.guard.mode = "edit"
            await session.run("Next.")
            assert (PLAN_MODE_OVER in provider.requests[-1].messages[-1].content) == (mode == "plan")


async def test_clearing_starts_a_conversation_and_leaves_the_old_one_to_resume(tmp_path):
    provider = ScriptedProvider()
    async with scripted_session(tmp_path, provider) as session:
        old = (await session.run("Remember pears.")).session
        session.clear()
        assert (await session.run("Hello.")).session != old
        assert "pears" not in text_of(provider.requests[-1])
        assert (await play(tmp_path, provider, resume=old)).session == old
        assert "pears" in text_of(provider.requests[-1])


async def test_another_model_inherits_the_conversation_and_brings_its_window(tmp_path):
    other = ScriptedProvider(name="other", window=32_768)
    async with scripted_session(tmp_path, ScriptedProvider()) as session:
        await session.run("Remember pears.")
        with patch("coding_agent.session.connect", AsyncMock(side_effect=[ProviderError("No such model."), other])):
            with pytest.raises(ProviderError):
                await session.switch_model("absent")
            assert (await session.run("Still here?")).stop_reason == "answered"
            await session.switch_model("other")
        await session.run("Which fruit?")
        assert "pears" in text_of(other.requests[0]) and session.workbench.budget.window == 32_768


@pytest.mark.parametrize("first", [lambda session: session.warm_up(), lambda session: session.run("Hello.")])
async def test_the_budget_follows_a_window_that_steps_down(tmp_path, first):
    model = Model(num_ctx=32_768, capabilities=("completion",))  # With tools, a probe would load it at once.
    with ScriptedOllama(models=[model]) as server:
        async with await open_session(server.settings(tmp_path, **QUICK), []) as session:
            assert session.workbench.budget.window == 32_768
            server.models[model.name] = replace(model, largest_window=8192)
            await first(session)
            assert session.workbench.budget.window == 8192


async def test_a_conversation_too_long_to_warm_up_is_left_for_the_first_turn(tmp_path):
    provider = ScriptedProvider()
    provider.warm_up = AsyncMock(side_effect=ContextOverflow("too long"))
    async with scripted_session(tmp_path, provider) as session:
        await session.warm_up()
    provider.warm_up.assert_awaited_once()


async def test_notes_never_crowd_out_the_task(tmp_path):
    provider = ScriptedProvider()
    async with scripted_session(tmp_path, provider) as session:
        for number in range(20):
            session.tell(f"note {number}: " + "output " * 400)
        assert (await session.run("Go.")).stop_reason == "answered"
    assert "note 19" in text_of(provider.requests[-1])


async def test_notes_reach_a_resumed_conversation(tmp_path):
    provider = ScriptedProvider()
    async with scripted_session(tmp_path, provider) as session:
        await session.run("Write.")
        session.tell("Told in the REPL.")
    leave_note(tmp_path.resolve(), "Write.", "Told from the shell.")
    leave_note(tmp_path.resolve(), "Another conversation's task.", "Not for this one.")
    await play(tmp_path, provider, resume=session.id)
    sent = text_of(provider.requests[-1])
    assert "Told in the REPL." in sent and "Told from the shell." in sent and "Not for this one." not in sent


async def test_a_file_attached_to_a_refused_message_counts_as_unseen(tmp_path):
    (tmp_path / "a.txt").write_text("old\n")
    async with scripted_session(tmp_path, ScriptedProvider(WRITE)) as session:
        await session.run("word " * 20_000, [await session.attach("a.txt")])
        await session.run("Write.")
    assert (tmp_path / "a.txt").read_text() == "old\n"
