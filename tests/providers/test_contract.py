"""What the agent may expect of every provider."""

import asyncio
import json
import socket

import pytest

from coding_agent.core.errors import ContextOverflow, MalformedCall, ProviderError, ToolsUnsupported
from coding_agent.core.events import Notice, TextStreamed, Waiting
from coding_agent.core.messages import Message, Reply, ToolCall
from coding_agent.core.settings import Settings
from coding_agent.providers import connect, stalls
from tests.support.hosted import ScriptedAnthropic, ScriptedOpenAI, ScriptedResponses
from tests.support.ollama import ScriptedOllama, call, drop, fail, hang, say, together
from tests.support.requests import CHOICE, PICTURE, READ, events_of, reply_of, request

pytestmark = pytest.mark.parametrize("serve", [ScriptedOllama, ScriptedOpenAI, ScriptedResponses, ScriptedAnthropic])


async def test_text_and_thinking_stream_apart_and_end_in_one_reply(serve, open_provider):
    text = "Xin chào 🚀\u2028\x85 there."
    first, *events, reply = await events_of(await open_provider(serve(say(text, thinking="A greeting."))))
    chunks = [event for event in events if isinstance(event, TextStreamed)]
    assert isinstance(first, Waiting) and not any(isinstance(event, Reply) for event in events)
    assert len(chunks) > 2 and "".join(chunk.text for chunk in chunks if not chunk.thinking) == text
    assert (reply.message.content, reply.message.thinking, reply.cut_off) == (text, "A greeting.", False)
    assert reply.usage.prompt_tokens > 0 and reply.usage.output_tokens > 0


async def test_calls_arrive_in_order_and_go_back_with_their_results_and_thinking(serve, open_provider):
    calls = (("read_file", {"path": 'a "b".py'}), ("list_dir", {}))
    server = serve(say("", thinking="Look first.", calls=calls))
    provider = await open_provider(server)
    message = (await reply_of(provider, tools=(READ,))).message
    assert tuple((made.name, made.arguments) for made in message.calls) == calls
    results = [Message("tool", f"result of {made.name}", answers=made) for made in message.calls]
    await reply_of(provider, "Hello.", message, *results, tools=(READ,))
    sent = json.dumps(server.requests[-1])
    assert [sent.count(f'"{made.id}"') for made in message.calls] == [2, 2]
    assert sent.index("Look first.") < sent.index("result of read_file") < sent.index("result of list_dir")
    assert READ.description in sent and "Be brief." in sent


async def test_a_reply_at_its_limit_is_marked(serve, open_provider):
    assert (await reply_of(await open_provider(serve(say("def half(", cut_off=True))))).cut_off


async def test_a_format_reaches_the_server(serve, open_provider):
    server = serve(say('{"pick": "left"}'))
    provider = await open_provider(server)
    await reply_of(provider, format=CHOICE)
    assert provider.model.constrains and '["left", "right"]' in json.dumps(server.requests[0])


async def test_a_format_that_the_server_ignores_is_described_from_then_on(serve, open_provider):
    server = serve(say("I would go left."), say('```json\n{"pick": "left"}\n```'), say('{} or {"pick": "right"}!'))
    provider = await open_provider(server)
    picks = [json.loads((await reply_of(provider, format=CHOICE)).message.content)["pick"] for _ in range(2)]
    assert picks == ["left", "right"]
    assert [json.dumps(CHOICE) in str(body) for body in server.requests] == [False, True, True]


async def test_an_object_that_was_cut_off_does_not_count_against_the_server(serve, open_provider):
    server = serve(say('{"all": [{"pick": "left"}, ', cut_off=True))
    reply = await reply_of(await open_provider(server), format=CHOICE)
    assert reply.message.content.startswith('{"all"') and len(server.requests) == 1


async def test_images_go_with_a_question_and_with_a_result(serve, open_provider):
    server, made = serve(), ToolCall("read_file", {})
    asked, result = Message("user", "This.", images=(PICTURE,)), Message("tool", "a", answers=made, images=(PICTURE,))
    await reply_of(await open_provider(server), "Look.", asked, Message("assistant", calls=(made,)), result)
    assert json.dumps(server.requests[0]).count(PICTURE.data) == 2


@pytest.mark.parametrize("silence", [hang(), hang("Once upon")])
async def test_a_silent_server_is_given_up_on_and_not_asked_again(serve, open_provider, monkeypatch, silence):
    server = serve(silence)
    provider = await open_provider(server, tool_calls="guided", stall_seconds=None if silence.text else 1)
    monkeypatch.setattr(stalls, "WITHIN_A_REPLY", 0.2)
    with pytest.raises(stalls.Stalled, match=r"sent nothing for \d s.*STALL_SECONDS"):
        await reply_of(provider)
    assert await asyncio.to_thread(server.abandoned.wait, 10) and len(server.requests) == 1


async def test_a_stop_is_sent_only_with_its_prefill(serve, open_provider):
    server = serve()
    await reply_of(await open_provider(server), prefill="OPENING", stop=("CLOSING",))
    sent = json.dumps(server.requests[0])
    assert ("OPENING" in sent) == ("CLOSING" in sent)


async def test_a_lone_surrogate_can_be_sent(serve, open_provider):
    assert (await reply_of(await open_provider(serve(say("Fine."))), "caf\udce9")).message.content == "Fine."


@pytest.mark.parametrize(
    "failure", [fail("busy", 503), fail("slow down", 429), fail("crash", 200, text="A"), drop("A")]
)
async def test_a_passing_failure_is_retried_and_leaves_nothing_in_the_reply(serve, open_provider, failure):
    events = await events_of(await open_provider(serve(failure, say("Here."))))
    assert events[-1].message.content == "Here."
    assert sum(isinstance(event, Notice) for event in events) == 1


async def test_retries_are_bounded_and_end_in_the_cause(serve, open_provider):
    server = serve(*[fail("the runner is on fire")] * 9)
    with pytest.raises(ProviderError, match="on fire"):
        await reply_of(await open_provider(server))
    assert len(server.requests) == 4


@pytest.mark.parametrize(
    ("failure", "kind"),
    [
        (fail("the input length exceeds the context length", 400), ContextOverflow),
        (fail("error parsing tool call: raw='{', err=unexpected end", 200, text="I will"), MalformedCall),
        (fail("The model produced output that does not match the expected peg-native format"), MalformedCall),
        (fail("Reached context length of 4096 tokens with model (arch: gpt-oss)", 200), ContextOverflow),
        (fail("Jinja Exception: System message must be at the beginning."), ProviderError),
        (fail("x does not support tools", 400), ToolsUnsupported),
        (fail("wrong key", 401), ProviderError),
    ],
)
async def test_a_lasting_failure_has_its_own_kind_and_is_not_retried(serve, open_provider, failure, kind):
    server = serve(failure)
    with pytest.raises(kind):
        await reply_of(await open_provider(server))
    assert len(server.requests) == 1


async def test_broken_arguments_are_never_closed_up(serve, open_provider):
    with pytest.raises(MalformedCall, match="write_file"):
        await reply_of(await open_provider(serve(say("", calls=(("write_file", '{"content": "half'),)))))


async def test_closing_the_stream_hangs_up(serve, open_provider):
    server = serve(hang("Once upon a time"))
    stream = (await open_provider(server)).stream(request())
    while not isinstance(await anext(stream), TextStreamed):
        pass
    await stream.aclose()
    assert await asyncio.to_thread(server.abandoned.wait, 10)


async def test_cancelling_before_any_answer_hangs_up(serve, open_provider):
    server = serve(hang())
    asking = asyncio.create_task(reply_of(await open_provider(server)))
    await asyncio.to_thread(server.hanging.wait, 10)
    asking.cancel()
    assert await asyncio.to_thread(server.abandoned.wait, 10)


async def test_a_loopback_server_is_local_and_never_proxied(serve, open_provider, monkeypatch):
    monkeypatch.setenv("ALL_PROXY", "socks5h://127.0.0.1:1")
    provider = await open_provider(serve(together(say("Direct."), call("list_dir"))), context=16_384)
    assert (await reply_of(provider)).message.content == "Direct."
    assert (provider.model.window, provider.model.remote) == (16_384, False)
    assert await provider.list_models() == [provider.model.name]


async def test_a_server_that_is_down_is_named(serve, tmp_path):
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        host = f"127.0.0.1:{silent.getsockname()[1]}"
        with pytest.raises(ProviderError, match=host):
            await connect(Settings(tmp_path, getattr(serve, "provider", "ollama"), host, "any"))


async def test_the_sampling_that_was_set_for_the_model_is_sent(serve, open_provider):
    server = serve()
    sampling = {"another": {"top_p": 0.1}, "*": {"temperature": 0.3, "top_k": 20}}
    await reply_of(await open_provider(server, sampling=sampling))
    sent = server.requests[0].get("options", server.requests[0])
    assert (sent["temperature"], sent["top_k"], sent.get("top_p")) == (0.3, 20, None)
