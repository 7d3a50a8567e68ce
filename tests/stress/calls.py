"""Calls written as text: whole ones are read exactly, cut ones never run, and damaged ones invent nothing."""

import asyncio
import json
from contextlib import contextmanager
from functools import partial

from coding_agent.agent.calls.leaks import call_opening
from coding_agent.agent.calls.recovery import BadReply, interpret
from tests.stress.mutation import comes_from, mutated, word
from tests.support.agent import play
from tests.support.provider import ScriptedProvider, says

ARGUMENTS = {
    "read_file": ("path",),
    "write_file": ("path", "content"),
    "str_replace": ("path", "old_str", "new_str"),
    "run_command": ("cmd",),
}
GLUE = (" ", "\n", '"', "'", "\\", "{", "}", "[", "]", ", ", "<b>", "```", " = ", "\t")
PROSE = ("", "", "I will do that now.\n", "Let me look.\n\n")
as_json = partial(json.dumps, ensure_ascii=False)


def each(form, arguments, between=""):
    return between.join(form.format(*pair) for pair in arguments.items())


def gemma(name, given):
    return f"<|tool_call>call:{name}{{" + each('{}:<|"|>{}<|"|>', given, ",") + "}<tool_call|>"


SHAPES = (
    lambda name, given: f"<tool_call>\n{as_json({'name': name, 'arguments': given})}\n</tool_call>",
    lambda name, given: f"<tool_call>{ {'name': name, 'arguments': given}!r}</tool_call>",
    lambda name, given: f"<|python_tag|>{as_json({'name': name, 'parameters': given})}",
    lambda name, given: f"[TOOL_CALLS] [{as_json({'name': name, 'arguments': as_json(given)})}]",
    lambda name, given: f"[TOOL_CALLS]{name}[ARGS]{as_json(given)}",
    lambda name, given: (
        f"<|channel|>commentary to=functions.{name} <|constrain|>json<|message|>{as_json(given)}<|call|>"
    ),
    lambda name, given: f"<function={name}>{as_json(given)}</function>",
    lambda name, given: f"<function={name}>\n" + each("<parameter={}>\n{}\n</parameter>\n", given) + "</function>",
    lambda name, given: (
        f"<tool_call>{name}" + each("<arg_key>{}</arg_key><arg_value>{}</arg_value>", given) + "</tool_call>"
    ),
    lambda name, given: f'<invoke name="{name}">' + each('<parameter name="{}">{}</parameter>', given) + "</invoke>",
    gemma,
)
TOKENS = (
    *("<tool_call>", "</tool_call>", "<tools>", "</function>", "</parameter>", "<parameter=path>", '<|"|>', "[ARGS]"),
    *("<think>", "</think>", "<|im_end|>", "<tool_response>", "```json\n", '{"name":', '"arguments":', "null", "1e999"),
)


def some_call(chance):
    def value():
        return word(chance) + "".join(chance.choice(GLUE) + word(chance) for _ in range(chance.randint(0, 3)))

    name = chance.choice(list(ARGUMENTS))
    return name, {key: word(chance) if key == "path" else value() for key in ARGUMENTS[name]}


def trial(schemas, chance):
    meant, shape = [some_call(chance) for _ in range(chance.choice([1, 1, 2]))], chance.choice(SHAPES)
    text = chance.choice(PROSE) + "\n".join(shape(*call) for call in meant)
    [kind] = chance.choices(["whole", "cut", "damaged"], [1, 2, 7])
    if kind != "whole":
        text = text[: chance.randrange(len(text))] if kind == "cut" else mutated(chance, text, TOKENS)
    call_opening(text)
    reading = interpret(says(text), schemas)
    read = [] if isinstance(reading, BadReply) else [(call.name, call.arguments) for call in reading.calls]
    if kind == "damaged":
        assert all(comes_from(str(value), text) for _, given in read for value in given.values()), (text, read)
        letters = "".join(filter(str.isalpha, text.lower()))
        spellings = {schema.name: (schema.name, *schema.aliases) for schema in schemas}
        for name in {name for name, _ in read} & spellings.keys():
            assert any(spelling.replace("_", "").lower() in letters for spelling in spellings[name]), (text, read)
    else:
        assert read == (meant if kind == "whole" else meant[: len(read)]), (text, read)
    return "read as calls" if read else "not run"


@contextmanager
def trials(project):
    provider = ScriptedProvider()
    asyncio.run(play(project, provider, tool_calls="native"))
    yield partial(trial, provider.requests[0].tools)
