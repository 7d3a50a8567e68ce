"""The shapes in which model families write a call, for when the server has not parsed it."""

import json
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any

from coding_agent.agent.calls.arguments import ARGUMENT_KEYS
from coding_agent.agent.calls.literals import closing, decode
from coding_agent.core.messages import ToolCall


@dataclass(frozen=True)
class Found:
    start: int
    end: int
    name: str
    arguments: dict[str, Any] | None  # None if they are unfinished or unreadable.

    def call(self) -> ToolCall:
        return ToolCall(self.name, self.arguments or {})


_NAME = r"(?P<name>[\w.-]{1,80})"
_PARAMETER = re.compile(r"\s*<parameter=([\w-]+)>\n?(.*?)\n?</parameter>(?=\s*(?:<parameter=|</function>))", re.DOTALL)
_END_OF_FUNCTION = re.compile(r"\s*</function>")
_KEY_AND_VALUE = re.compile(
    r"\s*<arg_key>([\w-]+)</arg_key>\s*<arg_value>(.*?)</arg_value>(?=\s*(?:<arg_key>|</tool_call>))", re.DOTALL
)
_END_OF_CALL = re.compile(r"\s*</tool_call>")
_DSML = "(?:｜DSML｜)?"
_NAMED_PARAMETER = re.compile(
    rf'\s*<{_DSML}parameter name="([\w-]+)"(?: string="\w+")?>(.*?)</{_DSML}parameter>'
    rf"(?=\s*(?:<{_DSML}parameter |</{_DSML}invoke>))",
    re.DOTALL,
)
_END_OF_INVOCATION = re.compile(rf"\s*</{_DSML}invoke>")
_NAME_FIELD = re.compile(rf"""["'](?:name|tool)["']\s*:\s*["']{_NAME}["']\s*,\s*["'](?:arg|param|input)""")
_NAME_AND_REST = re.compile(rf"{_NAME}\s*(?P<rest>\(?\{{.*|(?:[ \n]\w+)?</?arg_.*)", re.DOTALL)
_STRAY_TAGS = re.compile(r"(?:</arg_\w+>\s*)+")
_END_OF_BRACKETS = re.compile(r"\)?\s*\]")
_GEMMA_PIECE = re.compile(r'<\|"\|>(.*?)<\|"\|>|(\w+)(?=:)', re.DOTALL)
_GEMMA_BODY = re.compile(r'\{(?:<\|"\|>.*?<\|"\|>|[^{}<])*+\}', re.DOTALL)


def find_calls(text: str) -> Iterator[Found]:
    """Every call in the text, in order. What lies inside one call is never taken for another."""
    upcoming = {shape: shape.search(text) for shape in _SHAPES}
    while openings := [opening for opening in upcoming.values() if opening]:
        opening = min(openings, key=lambda match: match.start())
        found = _SHAPES[opening.re](opening)
        if found.name:
            yield found
        for passed in openings:
            if passed.start() < found.end:
                upcoming[passed.re] = passed.re.search(text, found.end)


def call_in_name(name: str) -> Found | None:
    """Return the call that a tool's name holds, if any.

    What a server has taken for a name may be a whole call, with its arguments in GLM's tags or as JSON.
    """
    text = name.strip().removeprefix("<tool_call>").removesuffix("</tool_call>").strip()
    if not (parts := _NAME_AND_REST.fullmatch(text)):
        return None
    rest = parts["rest"]
    arguments: object
    if _STRAY_TAGS.fullmatch(rest):
        arguments = {}
    elif rest.startswith(("{", "(")):
        arguments = decode(rest.removeprefix("(").removesuffix(")"))
    else:
        tagged = next(find_calls(f"<tool_call>{parts['name']}{rest}</tool_call>"), None)
        arguments = tagged.arguments if tagged else None
    return Found(0, len(name), parts["name"], arguments if isinstance(arguments, dict) else None)


def _bracketed(opening: re.Match[str]) -> Found:
    """`[Calling tool: name({...})]`, which models pick up from servers that write their history so."""
    found = _named_object(opening)
    ending = _END_OF_BRACKETS.match(opening.string, found.end)
    return replace(found, end=ending.end()) if ending else found


def _json_object(opening: re.Match[str]) -> Found:
    """`{"name": ..., "arguments": {...}}`. Other JSON is passed over, as a find without a name."""
    text, start = opening.string, opening.start()
    end = closing(text, start)
    value = decode(text[start:end]) if end else None
    if not isinstance(value, dict):
        named = _NAME_FIELD.search(text, start, start + 160)
        return Found(start, end or len(text), named["name"] if named else "", None)
    if isinstance(value.get("function"), dict):
        value = value["function"]
    name = value.get("name") or value.get("tool") or value.get("function")
    arguments = next((value[key] for key in ARGUMENT_KEYS if key in value), None)
    if isinstance(arguments, str):
        arguments = decode(arguments)
    is_call = isinstance(name, str) and isinstance(arguments, dict) and "description" not in value
    return Found(start, end or len(text), str(name) if is_call else "", arguments)


def _named_object(opening: re.Match[str]) -> Found:
    """A marker that holds the name, and then the arguments as JSON."""
    text = opening.string
    end = closing(text, opening.end())
    value = decode(text[opening.end() : end]) if end else None
    return Found(opening.start(), end or len(text), opening["name"], value if isinstance(value, dict) else None)


def _function_block(opening: re.Match[str]) -> Found:
    """`<function=name>` with a `<parameter=key>` for each argument."""
    return _tagged_arguments(opening, _PARAMETER, _END_OF_FUNCTION)


def _keys_and_values(opening: re.Match[str]) -> Found:
    """GLM's `<tool_call>name` with an `<arg_key>` and an `<arg_value>` for each argument."""
    return _tagged_arguments(opening, _KEY_AND_VALUE, _END_OF_CALL)


def _invocation(opening: re.Match[str]) -> Found:
    """`<invoke name="name">` with a `<parameter name="key">` for each argument, as MiniMax and DeepSeek write."""
    return _tagged_arguments(opening, _NAMED_PARAMETER, _END_OF_INVOCATION)


def _tagged_arguments(opening: re.Match[str], argument: re.Pattern[str], ending: re.Pattern[str]) -> Found:
    text = opening.string
    position = opening.end()
    arguments = {}
    while found := argument.match(text, position):
        arguments[found[1]], position = found[2], found.end()
    end = ending.match(text, position)
    return Found(opening.start(), end.end() if end else len(text), opening["name"], arguments if end else None)


def _gemma_call(opening: re.Match[str]) -> Found:
    """`call:name{key:<|"|>text<|"|>}`."""
    body = _GEMMA_BODY.match(opening.string, opening.end())
    if not body:
        return Found(opening.start(), len(opening.string), opening["name"], None)
    value = decode(_GEMMA_PIECE.sub(lambda piece: json.dumps(piece[2] or piece[1]), body[0]))
    return Found(opening.start(), body.end(), opening["name"], value if isinstance(value, dict) else None)


_SHAPES: dict[re.Pattern[str], Callable[[re.Match[str]], Found]] = {
    re.compile(r"""\{\s*["'](?:name|tool|function|type|id|arguments|parameters)["']\s*:"""): _json_object,
    re.compile(rf"(?:\[TOOL_CALLS\]\s*|\b){_NAME}\[ARGS\]\s*(?=\{{)"): _named_object,
    re.compile(rf"<\|channel\|>\w+ to=(?:functions\.)?{_NAME}[^{{\n]{{0,60}}<\|message\|>\s*(?=\{{)"): _named_object,
    re.compile(rf"<function={_NAME}>\s*(?=\{{)"): _named_object,
    re.compile(rf"<function={_NAME}>(?!\s*\{{)"): _function_block,
    re.compile(rf"\bcall:{_NAME}(?=\{{)"): _gemma_call,
    re.compile(rf"<tool_call>\s*{_NAME}(?=\s*(?:<arg_key>|</tool_call>))"): _keys_and_values,
    re.compile(rf'<{_DSML}invoke name="{_NAME}">'): _invocation,
    re.compile(rf"\[(?i:calling tool|tool[ _]call): *{_NAME}\]?\s*\(?(?=\{{)"): _bracketed,
}
