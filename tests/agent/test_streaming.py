import pytest

from coding_agent.agent.streaming import receive
from coding_agent.core.events import ReplyFinished, TextStreamed, Waiting
from coding_agent.core.messages import Message, Request
from tests.support.provider import ScriptedProvider, says

CALL = '{"name": "list_dir", "arguments": {"path": "."}}'


async def received(provider, prompt="hi", **fields):
    events = []
    reply = await receive(provider, Request((Message("user", prompt),), 100, **fields), events.append)
    assert isinstance(events[-1], ReplyFinished)
    chunks = [event for event in events if isinstance(event, TextStreamed)]
    return reply, *("".join(c.text for c in chunks if c.thinking is thinking) for thinking in (False, True))


@pytest.mark.parametrize("chunk", [1, 3, 500])
@pytest.mark.parametrize(
    "text", ["a < b [1] {x} `y`", "<thin ice", "<", '```json\n{"name": "x", "size": 1}\n```', f"For example {CALL}."]
)
async def test_an_answer_is_shown_exactly(text, chunk):
    reply, shown, _ = await received(ScriptedProvider(says(text), chunk=chunk))
    assert shown == reply.message.content == text


@pytest.mark.parametrize("chunk", [1, 3, 500])
@pytest.mark.parametrize(
    "call", [CALL, f"```json\n{CALL}\n```", f"<tool_call>{CALL}", "<function=list_dir></function>"]
)
async def test_a_call_stays_off_the_screen(call, chunk):
    _, shown, _ = await received(ScriptedProvider(says(f"Listing.\n{call}"), chunk=chunk))
    assert shown == "Listing.\n"


@pytest.mark.parametrize("chunk", [1, 4, 500])
async def test_inline_thinking_is_set_apart(chunk):
    reply, shown, thought = await received(ScriptedProvider(says("\n<think>Is a<b?</think>\n\nYes."), chunk=chunk))
    assert (reply.message.content, reply.message.thinking) == (shown, thought) == ("Yes.", "Is a<b?")


@pytest.mark.parametrize(
    ("text", "content"),
    [
        ("<think>Never closed", ""),
        ("Hm.</think>Yes.", "Yes."),
        ("Hm.\n</think>\n\nYes.", "Yes."),
        ("```\n</think>\n```", "```\n</think>\n```"),
    ],
)
async def test_a_lone_thinking_tag(text, content):
    reply, _, _ = await received(ScriptedProvider(says(text)))
    assert reply.message.content == content


@pytest.mark.parametrize("chunk", [1, 5, 500])
@pytest.mark.parametrize(
    "text",
    [
        "<|channel>thought\nHm.<channel|>Yes.",
        "[THINK]Hm.[/THINK]Yes.",
        "Yes.<|user|>And then?",
        "<think>Hm.</think>Yes.<|im_end|>\n<|im_start|>user",
    ],
)
async def test_leaked_thinking_and_turns_are_neither_shown_nor_kept(text, chunk):
    reply, shown, _ = await received(ScriptedProvider(says(text), chunk=chunk))
    assert reply.message.content == shown == "Yes."


@pytest.mark.parametrize("text", ["Turns end with `<|im_end|>` here.", "Strip </think> and <|user|> first."])
async def test_a_marker_that_is_talked_about_stays(text):
    reply, shown, _ = await received(ScriptedProvider(says(text)))
    assert reply.message.content == shown == text


async def test_a_marker_inside_a_written_call_stays():
    text = "<function=write_file><parameter=content>a</think>b<|im_end|></parameter></function>"
    assert (await received(ScriptedProvider(says(text))))[0].message.content == text


async def test_code_after_a_prefill_is_left_alone_and_unshown():
    reply, shown, _ = await received(ScriptedProvider(says("<think>x</think>")), prefill="```xml\n", shown=False)
    assert (reply.message.content, shown) == ("<think>x</think>", "")


@pytest.mark.parametrize("passage", ["ha", "I will check it again. ", " ".join(map(str, range(150)))])
@pytest.mark.parametrize("thinking", [False, True])
async def test_runaway_repetition_is_cut(passage, thinking):
    endless = "Well. " + passage * 2000
    provider = ScriptedProvider(says("", endless) if thinking else says(endless))
    reply, shown, thought = await received(provider)
    assert reply.cut_off
    assert provider.abandoned
    assert len(shown + thought) < 3500


@pytest.mark.parametrize(("different", "cut"), [(9, True), (60, False)])
async def test_a_numbered_list_is_cut_when_its_items_come_round_again(different, cut):
    text = "".join(f"{n + 1}. Changed the function called step_{n % different} in a.py.\n" for n in range(60))
    reply, shown, _ = await received(ScriptedProvider(says(text)))
    assert (reply.cut_off, len(shown) < len(text) / 2) == (cut, cut)


async def test_a_long_table_is_no_runaway():
    table = "".join(f"assert price(cart, {row}) == 0\n" for row in range(400)) + "-" * 300
    reply, shown, _ = await received(ScriptedProvider(says(table)))
    assert (reply.cut_off, shown) == (False, table)


async def test_copying_repetitive_code_is_no_runaway():
    grid = "GRID = [\n" + "    [0, 0, 0, 0],\n" * 200 + "]\n"
    reply, _, _ = await received(ScriptedProvider(says(grid)), prompt=f"Rewrite this:\n{grid}")
    assert (reply.cut_off, reply.message.content) == (False, grid)


async def test_a_restarted_stream_forgets_what_was_held():
    class Restarting:
        async def stream(self, request):
            for item in (TextStreamed('{"name": "li'), Waiting("reading"), TextStreamed("Hello."), says("Hello.")):
                yield item

    assert (await received(Restarting()))[1] == "Hello."
