"""What is special to the OpenAI and Anthropic APIs."""

import json
import sys

import pytest

from coding_agent.core.errors import AgentError, ProviderError
from coding_agent.core.events import Notice
from coding_agent.core.messages import Message
from coding_agent.core.settings import Settings
from coding_agent.providers import connect
from coding_agent.providers.hosted.base import parameters_in
from tests.support.hosted import MODEL, PROMPT_TOKENS, ScriptedAnthropic, ScriptedOpenAI
from tests.support.requests import events_of, reply_of
from tests.support.server import call, fail, say, together

both = pytest.mark.parametrize("serve", [ScriptedOpenAI, ScriptedAnthropic])


@both
async def test_a_missing_extra_or_key_gets_one_line(serve, tmp_path, monkeypatch):
    settings = Settings(tmp_path, serve.provider)
    with pytest.raises(AgentError, match=rf"\ASet {serve.provider.upper()}_API_KEY.*\Z"):
        await connect(settings)
    monkeypatch.setitem(sys.modules, serve.provider, None)
    with pytest.raises(AgentError, match=rf"\A.*pip install '\.\[{serve.provider}\]'\Z"):
        await connect(settings)


@both
async def test_the_sdks_variables_are_honoured_and_an_only_model_needs_no_name(serve, open_provider, monkeypatch):
    server = serve()
    monkeypatch.setenv(f"{serve.provider.upper()}_BASE_URL", server.url + "/v1")
    monkeypatch.setenv(f"{serve.provider.upper()}_API_KEY", "key-123")
    provider = await open_provider(server, host=None, model=None)
    reply = await reply_of(provider)
    assert (provider.model.name, provider.model.window, reply.usage.prompt_tokens) == (MODEL, 32_768, PROMPT_TOKENS)
    assert "key-123" in str(server.contacts[-1][1])


@both
async def test_an_unknown_window_is_assumed_aloud(serve, open_provider):
    provider = await open_provider(serve(facts={}))
    notice, *_ = await events_of(provider)
    assert provider.model.window == 8192 and "--context" in notice.text


@both
async def test_a_rate_limit_is_waited_out_unless_it_is_long(serve, open_provider):
    short, long = (fail("limit", 429, headers=[("Retry-After", seconds)]) for seconds in ("0.01", "3600"))
    provider = await open_provider(serve(short, say("Now."), long))
    assert any(isinstance(event, Notice) and "0.01 s" in event.text for event in await events_of(provider))
    with pytest.raises(ProviderError, match="limit"):
        await reply_of(provider)


@both
async def test_a_call_that_was_cut_off_is_dropped(serve, open_provider):
    reply = await reply_of(await open_provider(serve(say("", calls=(("write_file", '{"a": "ha'),), cut_off=True))))
    assert reply.cut_off and not reply.message.calls


@both
async def test_a_connection_that_breaks_mid_reply_is_retried(serve, open_provider):
    server = serve(say("Whole."))
    provider = await open_provider(server)

    def break_once(exchange):
        del server.route
        exchange.write(b": ping\n\n", 200, [("Content-Type", "text/event-stream"), ("Content-Length", "999")])

    server.route = break_once
    assert (await reply_of(provider)).message.content == "Whole."


async def test_a_setting_that_the_server_rejects_is_left_out_from_then_on(open_provider):
    server = ScriptedOpenAI(fail("Unsupported value: 'temperature' does not support 0.2", 400))
    provider = await open_provider(server)
    for _ in range(2):
        await reply_of(provider, temperature=0.2)
    assert ["temperature" in body for body in server.requests] == [True, False, False]


@both
async def test_a_cloud_model_behind_a_local_server_is_remote(serve, open_provider):
    assert (await open_provider(serve(), model="large:120b-cloud")).model.remote


async def test_a_level_that_anthropic_lacks_becomes_its_lowest(open_provider):
    server = ScriptedAnthropic()
    await reply_of(await open_provider(server, think="minimal"))
    assert server.requests[0]["output_config"] == {"effort": "low"}


async def test_roles_alternate_for_templates_that_demand_it(open_provider):
    server = ScriptedOpenAI()
    await reply_of(await open_provider(server), "Earlier.", Message("user", "Now."))
    assert server.requests[0]["messages"][1:] == [{"role": "user", "content": "Earlier.\n\nNow."}]


async def test_llama_server_tells_its_window_and_size(open_provider):
    model = (await open_provider(ScriptedOpenAI(facts={"owned_by": "llamacpp", "meta": {"n_params": 135}}))).model
    assert (model.window, model.parameters) == (12_288, 135)


async def test_calls_that_share_an_index_stay_apart(open_provider):
    server = ScriptedOpenAI(together(call("first", a=1), call("second", b=2)))
    chunks = server.opening
    server.opening = lambda reply: json.loads(json.dumps(chunks(reply)).replace('"index": 1', '"index": 0'))
    calls = (await reply_of(await open_provider(server))).message.calls
    assert [(made.id, made.arguments) for made in calls] == [("id0", {"a": 1}), ("id1", {"b": 2})]


async def test_signed_thinking_goes_back_first_and_the_prompt_is_marked_for_caching(open_provider):
    server = ScriptedAnthropic(say("Yes.", thinking="Hmm."))
    provider = await open_provider(server, think="high")
    message = (await reply_of(provider)).message
    await reply_of(provider, "Hello.", message, Message("user", "And?"), Message("assistant"), Message("user", "So?"))
    body = server.requests[-1]
    _, answer, question = body["messages"]
    assert answer["content"][0] == {"type": "thinking", "thinking": "Hmm.", "signature": "signed"}
    assert ["cache_control" in block for block in body["system"] + question["content"]] == [True, False, True]
    assert (body["thinking"], body["output_config"]) == ({"type": "adaptive"}, {"effort": "high"})


def test_a_size_is_read_from_a_name():
    names = ("Qwen/Qwen3-Coder-30B-A3B", "qwen2.5-coder:1.5b", "mixtral-8x7b", "model-4bit", "gpt-5")
    assert [parameters_in(name) for name in names] == [30 * 10**9, 15 * 10**8, None, None, None]
