"""Ollama's own code for the recommended models, run on the 135M weights. The replies are nonsense, the prompts real."""

import json
import os

import pytest

from coding_agent.core.events import Notice
from coding_agent.core.messages import Message, ToolCall
from coding_agent.core.settings import Settings
from coding_agent.providers import connect
from coding_agent.providers.ollama.client import Client
from tests.support.requests import CHOICE, READ, events_of, reply_of

BASE = "smollm2-135m"
HOST = os.environ.get("TEST_OLLAMA_HOST")
pytestmark = pytest.mark.skipif(not HOST, reason=f"TEST_OLLAMA_HOST names no Ollama with {BASE} (docs/providers.md)")
RENDERERS = ["qwen3-coder", "qwen3.5", "gemma4"]
PARSERS = [*RENDERERS, "harmony"]  # gpt-oss's prompt comes from a template that only the registry has.

CALL = ToolCall("read_file", {"path": "heron.py"})
STEP = (Message("assistant", thinking="Look first.", calls=(CALL,)), Message("tool", "x = 41", answers=CALL))
ANSWER = Message("assistant", "It sets x.", thinking="Enough.")
REMINDER = Message("user", "Run the tests.", reminder=True)


@pytest.fixture
async def provider(tmp_path, family):
    name, code = f"{BASE}-as-{family}", {"parser": family} | ({"renderer": family} if family in RENDERERS else {})
    async with Client(HOST) as client:
        await client.ask("create", {"model": name, "from": BASE, **code})
    provider = await connect(Settings(tmp_path, "ollama", HOST, name, context=4096))
    yield provider
    await provider.close()


async def prompt_of(provider, *later, **fields):
    """What the model is given for a request, after all that the provider does to it."""
    sent, stream = [], provider.runner.stream

    async def record(endpoint, body):
        if not body.get("_debug_render_only"):
            sent.append(body)
            yield {"done": True}
            return
        async for chunk in stream(endpoint, body):
            yield chunk

    provider.runner.stream = record
    await reply_of(provider, "What is in it?", *later, **fields)
    provider.runner.stream = stream
    return sent[0].get("prompt") or await provider.runner.render(sent[0])


@pytest.mark.parametrize("family", RENDERERS)
async def test_the_prompt_holds_the_tools_and_results_and_only_grows(provider):
    histories = [(), STEP, (*STEP, REMINDER), (*STEP, REMINDER, *STEP)]
    first, *later = [await prompt_of(provider, *history, tools=(READ,)) for history in histories]
    assert provider.model.native_tools and ("Look first." in later[0]) == provider.model.thinks
    assert all(part in later[1] for part in ("Be brief.", READ.description, "heron.py", "x = 41", REMINDER.content))
    up_to_the_result = later[0][: later[0].index("x = 41")]
    assert later[0].startswith(first) and later[1].startswith(up_to_the_result) and later[2].startswith(later[1])


@pytest.mark.parametrize(("family", "keeps_thinking"), [("qwen3.5", True), ("gemma4", False)])
async def test_a_reminder_after_an_answer_is_seen_and_keeps_the_thinking_where_it_can(provider, keeps_thinking):
    prompt = await prompt_of(provider, *STEP, ANSWER, REMINDER, tools=(READ,))
    assert REMINDER.content in prompt and ("Look first." in prompt) == keeps_thinking


@pytest.mark.parametrize("family", PARSERS)
async def test_a_prefill_follows_the_usual_prompt_exactly_and_is_continued(provider):
    prefilled = await prompt_of(provider, prefill="```py\n", brief=True)
    assert prefilled == await prompt_of(provider, brief=True) + "```py\n"
    reply = await reply_of(provider, "Count to nine.", prefill="1, 2, 3, 4,", stop=("7",), temperature=0, brief=True)
    assert reply.message.content.strip() == "5, 6,"


@pytest.mark.parametrize("family", PARSERS)
async def test_a_format_constrains_a_model_that_is_not_thinking(provider):
    events = await events_of(provider, "Left or right?", format=CHOICE, brief=True, temperature=0)
    assert json.loads(events[-1].message.content)["pick"] in ("left", "right")
    assert not any(isinstance(event, Notice) for event in events)


@pytest.mark.parametrize("family", ["qwen3.5"])
@pytest.mark.parametrize("think", ["minimal", "off"])
async def test_the_parser_takes_the_first_words_for_thinking_only_if_it_is_on(provider, think, monkeypatch):
    monkeypatch.setattr("coding_agent.providers.ollama.provider.THINKING_TOKENS", 0)
    provider.think = think
    message = (await reply_of(provider, "Tell a story.", max_tokens=8, temperature=0)).message
    assert (bool(message.thinking), bool(message.content)) == (think != "off", think == "off")


async def test_a_template_that_always_opens_a_thought_gives_no_thinking_as_the_answer(tmp_path, monkeypatch):
    """As qwen3:4b's."""
    monkeypatch.setattr("coding_agent.providers.ollama.provider.THINKING_TOKENS", 0)
    name = f"{BASE}-as-thinker"
    history = "{{ range .Messages }}{{ if .Thinking }}<think>{{ .Thinking }}</think>{{ end }}{{ .Content }}{{ end }}"
    async with Client(HOST) as client:
        await client.ask("create", {"model": name, "from": BASE, "template": f"{history}\n<think>\n"})
    provider = await connect(Settings(tmp_path, "ollama", HOST, name, context=4096))
    message = (await reply_of(provider, "Tell a story.", max_tokens=8, temperature=0, brief=True)).message
    await provider.close()
    assert message.thinking and not message.content
