import pytest

from coding_agent.core.errors import MalformedCall, ProviderError
from coding_agent.core.events import Notice, Waiting
from coding_agent.core.messages import Usage
from coding_agent.providers.hardware import GB, Hardware
from coding_agent.providers.ollama import models
from tests.support.layouts import QWEN35_9B
from tests.support.ollama import Model, ScriptedOllama, drop, fail, hang, say
from tests.support.requests import CHOICE, events_of, reply_of, request

THINKER = ("completion", "tools", "thinking")
LEVELS = {"values": [False, "low", "medium", "xhigh"], "default": "xhigh"}


def serving(*script, **traits):
    return ScriptedOllama(*script, models=[Model(**traits)])


async def test_every_request_forbids_cutting_and_keeps_the_load_options(open_provider):
    server = serving()
    provider = await open_provider(server)
    await provider.warm_up(request())
    await reply_of(provider, prefill="```", temperature=0.3)
    assert len(server.chats) == 5
    for body in server.chats:
        assert (body["truncate"], body["shift"], body["options"]["num_ctx"]) == (False, False, provider.model.window)
        assert body["options"]["num_predict"] > 0 and body["keep_alive"]


async def test_loading_is_told_apart_from_reading(open_provider):
    provider = await open_provider(serving(parameters=3 * 10**9))
    assert [(await events_of(provider))[0] for _ in range(2)] == [Waiting("loading"), Waiting("reading")]


@pytest.mark.parametrize(("other", "phase"), [(Model("base:30b"), "reading"), (Model("base:9b", 9 * 10**9), "loading")])
async def test_the_same_weights_count_as_loaded_under_another_name(open_provider, other, phase):
    server = ScriptedOllama(models=[Model(), other])
    server.loaded[other.name] = 8192
    assert (await events_of(await open_provider(server, context=8192, tool_calls="guided")))[0] == Waiting(phase)


async def test_the_modelfiles_system_text_and_window_are_kept(open_provider):
    model = (await open_provider(serving(system="Use tabs.", num_ctx=12_000))).model
    assert (model.system, model.window) == ("Use tabs.", 12_000)


async def test_a_window_beyond_the_training_is_cut_back_and_said_once(open_provider):
    provider = await open_provider(serving(trained_window=8192), context=50_000)
    (notice,) = [event for event in await events_of(provider) + await events_of(provider) if isinstance(event, Notice)]
    assert provider.model.window == 8192 and "50,000" in notice.text and "trained" in notice.text


@pytest.mark.parametrize("tool_calls", ["native", "guided"])
async def test_the_window_steps_down_until_the_model_loads(open_provider, tool_calls):
    provider = await open_provider(serving(say("Loaded."), largest_window=8192), tool_calls=tool_calls)
    *events, reply = await events_of(provider)
    assert (provider.model.window, reply.message.content) == (8192, "Loaded.")
    assert any(isinstance(event, Notice) and "memory" in event.text for event in events)


@pytest.mark.parametrize(("largest", "context"), [(8192, 16_384), (1, None)])
async def test_no_memory_is_explained_and_a_chosen_window_never_shrinks(open_provider, largest, context):
    with pytest.raises(ProviderError, match=r"not enough memory.*21\.3 GiB.*--context"):
        await open_provider(serving(largest_window=largest), context=context)


async def test_a_template_that_loses_the_tools_is_found_out_once(open_provider):
    first, second = serving(loses_tools=True), serving(loses_tools=True)
    assert not (await open_provider(first)).model.native_tools
    assert not (await open_provider(second)).model.native_tools
    assert (len(first.chats), len(second.chats)) == (1, 0)
    assert (await open_provider(serving())).model.native_tools


@pytest.mark.parametrize(
    ("traits", "tool_calls"),
    [({"parameters": 3 * 10**9}, "auto"), ({}, "guided"), ({"capabilities": ("completion",)}, "native")],
)
async def test_nothing_is_loaded_where_a_probe_would_change_nothing(open_provider, traits, tool_calls):
    server = serving(**traits)
    await open_provider(server, tool_calls=tool_calls)
    assert not server.loaded


async def test_a_prefill_is_a_final_assistant_message_and_keeps_the_models_stops(open_provider):
    server = serving(options='stop                           "<|end|>\\n"')
    await reply_of(await open_provider(server), prefill="```py\n", stop=("```",))
    (body,) = server.requests
    assert body["messages"][-1] == {"role": "assistant", "content": "```py\n"}
    assert body["options"]["stop"] == ["```", "<|end|>\n"]


@pytest.mark.parametrize("traits", [{"closes_replies": True}, {"capabilities": THINKER}])
async def test_no_prefill_where_it_would_not_be_continued(open_provider, traits):
    server = serving(**traits)
    await reply_of(await open_provider(server), prefill="```", stop=("```",))
    assert server.requests[0]["messages"][-1]["role"] == "user" and "stop" not in server.requests[0]["options"]


@pytest.mark.parametrize(
    ("traits", "setting", "brief", "sent"),
    [
        ({}, "high", False, False),
        ({"capabilities": THINKER}, None, False, True),
        ({"capabilities": THINKER}, None, True, False),
        ({"capabilities": THINKER}, "on", True, True),
        ({"capabilities": THINKER}, "off", False, False),
        ({"capabilities": THINKER, "family": "gptoss"}, "off", False, "low"),
        ({"capabilities": THINKER, "family": "gptoss"}, "high", True, "high"),
        ({"capabilities": THINKER, "family": "gptoss"}, "minimal", False, "low"),
        ({"capabilities": THINKER, "family": "gptoss"}, "max", False, "high"),
        ({"capabilities": THINKER}, "minimal", False, True),
        ({"capabilities": THINKER, "thinking": LEVELS}, "minimal", False, "low"),
        ({"capabilities": THINKER, "thinking": LEVELS}, "max", False, "xhigh"),
        ({"capabilities": THINKER, "thinking": LEVELS}, None, False, "xhigh"),
        ({"capabilities": THINKER, "thinking": LEVELS}, None, True, False),
    ],
)
async def test_thinking_is_always_set_and_has_its_own_allowance(open_provider, traits, setting, brief, sent):
    server = serving(**traits)
    await reply_of(await open_provider(server, think=setting), brief=brief, max_tokens=20)
    assert server.requests[0]["think"] == sent and (server.requests[0]["options"]["num_predict"] > 20) == bool(sent)


async def test_a_format_holds_on_a_thinking_model_that_is_not_thinking(open_provider):
    server = serving(say('{"pick": "left"}'), capabilities=THINKER, parser="qwen3.5")
    reply = await reply_of(await open_provider(server), "Which way?", format=CHOICE, brief=True)
    (body,) = server.requests
    assert body["raw"] and body["format"] == CHOICE and "Which way?" in body["prompt"]
    assert reply.message.content == '{"pick": "left"}'


@pytest.mark.parametrize(("options", "sent"), [("", 1.0), ("repeat_penalty 1.05", None)])
async def test_copying_is_not_punished_unless_the_model_asks(open_provider, options, sent):
    server = serving(options=options)
    await reply_of(await open_provider(server))
    assert server.requests[0]["options"].get("repeat_penalty") == sent


@pytest.mark.parametrize("family", ["qwen35moe", "qwen3_5"])
@pytest.mark.parametrize(("own", "asked", "sent"), [(1, None, 0.6), (1, 0, 0), (0.3, None, None)])
async def test_qwens_preset_for_chat_gives_way_to_the_one_for_code(open_provider, family, own, asked, sent):
    server = serving(family=family, options=f"presence_penalty 1.5\ntemperature {own}")
    await reply_of(await open_provider(server), temperature=asked)
    options = server.requests[0]["options"]
    assert (options["presence_penalty"], options.get("temperature")) == (0, sent)


async def test_the_users_sampling_beats_our_defaults_but_not_a_requests_own_temperature(open_provider):
    server = serving()
    provider = await open_provider(server, sampling={"*": {"presence_penalty": 1.5, "temperature": 0.9}})
    await reply_of(provider, temperature=0)
    assert (server.requests[0]["options"]["presence_penalty"], server.requests[0]["options"]["temperature"]) == (1.5, 0)


async def test_a_stop_holds_where_the_runner_writes_on(open_provider):
    server = serving(hang("x = 1\n```\nThis sets x, and"))
    reply = await reply_of(await open_provider(server), prefill="```py\n", stop=("\n```",))
    assert (reply.message.content, reply.cut_off) == ("x = 1", False)


async def test_the_mlx_runner_is_told_the_format_from_the_start(open_provider):
    server = serving(say('Sure: {"pick": "left"}'), format="safetensors")
    reply = await reply_of(await open_provider(server), format=CHOICE)
    assert reply.message.content == '{"pick": "left"}' and '"right"' in server.sent and len(server.requests) == 1


async def test_a_newer_mlx_runner_is_trusted_with_the_format(open_provider):
    server = serving(say('{"pick": "left"}'), format="safetensors")
    server.version = "0.40.19"
    await reply_of(await open_provider(server), format=CHOICE)
    assert '"right"' not in server.sent and server.requests[0]["format"] == CHOICE


@pytest.mark.parametrize(
    ("error", "advice"),
    [
        ("model requires 17.2 GiB but only 10.1 GiB are available (after 512.0 MiB overhead)", "not enough memory"),
        ("error loading model architecture: unknown model architecture: 'gemma9'", "too old.*coding-agent setup"),
    ],
)
async def test_a_model_that_cannot_load_is_explained_and_not_tried_again(open_provider, error, advice):
    server = serving(fail(error))
    with pytest.raises(ProviderError, match=advice):
        await reply_of(await open_provider(server, context=8192))
    assert len(server.requests) == 1


@pytest.mark.parametrize("traits", [{"finetune": "Thinking"}, {"reply_opening": "<think>\n"}])
@pytest.mark.parametrize(("fields", "thinks"), [({}, True), ({"prefill": "```"}, False), ({"format": CHOICE}, False)])
async def test_thinking_that_cannot_be_turned_off_is_kept_apart(open_provider, traits, fields, thinks):
    server = serving(say('{"pick": "left"}'), capabilities=THINKER, **traits)
    await reply_of(await open_provider(server), brief=True, **fields)
    assert server.requests[0]["think"] == thinks


@pytest.mark.parametrize(
    ("version", "gpu_memory", "traits", "batch"),
    [
        ("0.33.0", 0, {"layout": QWEN35_9B}, 128),
        ("0.33.0", 12 * GB, {"layout": QWEN35_9B}, None),
        ("0.33.0", 0, {"layout": QWEN35_9B, "options": "num_batch 512"}, None),
        ("0.33.0", 0, {}, None),
        ("0.24.0", 0, {"layout": QWEN35_9B}, None),
    ],
)
async def test_a_recurrent_model_on_a_cpu_gets_a_checkpoint_near_the_end_of_each_prompt(
    open_provider, monkeypatch, version, gpu_memory, traits, batch
):
    monkeypatch.setattr(models, "this_machine", lambda: Hardware(32 * GB, gpu_memory))
    server = serving(**traits)
    server.version = version
    await reply_of(await open_provider(server), prefill="```")
    assert {body["options"].get("num_batch") for body in server.chats} == {batch}


async def test_a_template_that_adds_thinking_only_to_a_prefill_is_bypassed(open_provider):
    server = serving(say("x = 1"), prefill_opening="<think></think>")
    await reply_of(await open_provider(server), prefill="```py\n")
    assert server.requests[0]["prompt"].endswith("```py\n") and "<think>" not in server.requests[0]["prompt"]


async def test_counts_that_are_null_lose_no_answer(open_provider):
    server = serving()
    provider = await open_provider(server)
    counts = dict.fromkeys(("prompt_eval_count", "eval_count", "prompt_eval_duration", "eval_duration"))
    server.play = lambda exchange, _: exchange.json({"message": {"content": "Here."}, "done": True, **counts})
    reply = await reply_of(provider)
    assert (reply.message.content, reply.usage) == ("Here.", Usage())


@pytest.mark.parametrize("capabilities", [("completion",), ("completion", "vision")])
async def test_the_model_has_its_digest_and_says_whether_it_sees(open_provider, capabilities):
    server = serving(capabilities=capabilities)
    model = (await open_provider(server)).model
    assert (model.digest, model.vision) == (server.models[model.name].listing()["digest"], "vision" in capabilities)


@pytest.mark.parametrize(
    "stutter",
    [drop("rows=" + "0, 0," * 31), fail("prediction aborted, token repeat limit reached", 200, text="rows=0, 0,")],
)
async def test_a_reply_that_stuttered_is_cut_off_and_not_asked_for_again(open_provider, stutter):
    server = serving(stutter)
    reply = await reply_of(await open_provider(server))
    assert reply.cut_off and reply.message.content.startswith("rows=0") and len(server.requests) == 1


async def test_an_error_with_its_message_for_a_key_is_understood(open_provider):
    server = serving()
    provider = await open_provider(server)
    server.play = lambda exchange, _: exchange.json({"error parsing tool call": "invalid character 'l'"}, 500)
    with pytest.raises(MalformedCall):
        await reply_of(provider)


async def test_a_crashed_runner_is_tried_again(open_provider):
    crash = fail("model runner has unexpectedly stopped, this may be due to resource limitations or an internal error")
    provider = await open_provider(serving(crash, say("Back.")), context=8192)
    assert (await reply_of(provider)).message.content == "Back."


async def test_a_gateway_that_hides_the_running_models_still_serves(open_provider):
    server = serving(say("Here."))
    server.on_ps = lambda exchange: exchange.json({"error": "forbidden"}, 403)
    assert (await reply_of(await open_provider(server))).message.content == "Here."


async def test_a_key_is_never_sent_unencrypted(open_provider, monkeypatch):
    monkeypatch.setenv("OLLAMA_API_KEY", "secret")
    server = serving()
    await open_provider(server)
    assert not any("Authorization" in headers for _, headers in server.contacts)


async def test_another_kind_of_server_is_recognised(open_provider):
    server = serving()
    server.route = lambda exchange: exchange.write(b"<html>Welcome</html>")
    with pytest.raises(ProviderError, match="does not seem to be Ollama"):
        await open_provider(server)
