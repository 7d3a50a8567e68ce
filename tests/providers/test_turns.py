import pytest

from coding_agent.core.errors import ProviderError
from coding_agent.core.messages import Message, ToolCall
from tests.support.hosted import ScriptedOpenAI
from tests.support.ollama import Model, ScriptedOllama, fail, say
from tests.support.requests import PICTURE, READ, reply_of

REFUSAL = "After the optional system message, conversation roles must alternate user and assistant roles"
CALL = ToolCall("read_file", {"path": "a.py"})
STEP = (Message("assistant", calls=(CALL,)), Message("tool", "x = 41", answers=CALL))
GO_ON = Message("user", "Now the tests.")


def strict(body):
    """As Devstral's template."""
    spoken = [message for message in body["messages"] if not message.get("tool_calls")]
    sides = [message["role"] for message in spoken if message["role"] in ("user", "assistant")]
    in_turn = all(side == ("user", "assistant")[number % 2] for number, side in enumerate(sides))
    return say("In turn.") if in_turn else fail(REFUSAL)


def ollama(*script):
    return ScriptedOllama(*script, models=[Model(capabilities=("completion", "tools", "thinking", "vision"))])


@pytest.mark.parametrize("serve", [ollama, ScriptedOpenAI])
@pytest.mark.parametrize(
    "later",
    [
        (*STEP, GO_ON),
        (*STEP, GO_ON, GO_ON, *STEP, Message("user", "Now the tests.", reminder=True)),
        (STEP[0], Message("tool", "x = 41", answers=CALL, images=(PICTURE,)), GO_ON),
        (Message("assistant", "First."), *STEP, Message("assistant", "Second."), GO_ON),
    ],
)
async def test_a_template_that_demands_turns_gets_them_and_loses_nothing(serve, later, open_provider):
    server = serve(*[strict] * 3)
    provider = await open_provider(server)
    for _ in range(2):
        assert (await reply_of(provider, "Read it.", *later, tools=(READ,))).message.content == "In turn."
    assert len(server.requests) <= 3  # It is refused once at most.
    assert all(message.content in str(server.requests[-1]) for message in later)


@pytest.mark.parametrize("serve", [ollama, ScriptedOpenAI])
async def test_other_templates_get_no_filler(serve, open_provider):
    server = serve()
    await reply_of(await open_provider(server), "Read it.", *STEP, GO_ON)
    assert [message["role"] for message in server.requests[0]["messages"]][-2:] == ["tool", "user"]


async def test_a_template_that_is_never_content_ends_the_request(open_provider):
    server = ScriptedOpenAI(*[fail(REFUSAL)] * 9)
    with pytest.raises(ProviderError, match="template refuses"):
        await reply_of(await open_provider(server))
    assert len(server.requests) == 2
