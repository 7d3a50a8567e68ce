"""What a server leaves in a reply's text: thinking, turn markers, and the start of a call while it still streams."""

import re
from dataclasses import replace

from coding_agent.agent.calls.shapes import find_calls
from coding_agent.core.messages import Message

THOUGHT_TAGS = {
    "<think>": "</think>",
    "<thinking>": "</thinking>",
    "<seed:think>": "</seed:think>",
    "[THINK]": "[/THINK]",
    "◁think▷": "◁/think▷",
    "<|channel>thought": "<channel|>",
    "<|channel|>analysis<|message|>": "<|end|>",
}
TURN_MARKERS = (
    *(f"<|{name}|>" for name in ("user", "observation", "im_end", "im_start", "endoftext", "eot_id", "return")),
    *("<end_of_turn>", "<start_of_turn>", "<turn|>", "<|turn>", "<｜end▁of▁sentence｜>", "<｜User｜>"),
)
_CODE = re.compile(r"```.*?(?:```|\Z)|`[^`\n]*`", re.DOTALL)
_NOT_MENTIONED = r"""(?<![ "'(])"""  # A tag after a space or a quotation mark is being talked about.
_TURN_MARKER = re.compile(_NOT_MENTIONED + f"(?:{'|'.join(map(re.escape, TURN_MARKERS))})")
_LONE_CLOSING = re.compile(_NOT_MENTIONED + r"(?:</think>|</seed:think>|\[/THINK\]|<channel\|>)")
_FINAL_CHANNEL = re.compile(r"\A(?:<\|start\|>assistant)?<\|channel\|>final<\|message\|>")

_OPENINGS = (
    "<tool_call>",
    "<tools>",
    "<function=",
    "[TOOL_CALLS]",
    "[ARGS]",
    "[Callingtool:",
    "[Toolcall:",
    "[tool_call:",
    "<|channel|>",
    "<|start|>",
    "<|python_tag|>",
    "<|tool_call",
    "<｜tool▁call",
    "<｜DSML｜",
    "<function_calls>",
    "<minimax:tool_call>",
    "<invokename=",
    *(f'{bracket}{{"{key}' for bracket in ("", "[") for key in ('name"', 'tool"', 'function"', 'type":"function"')),
)
_FENCED_OPENINGS = tuple(fence + opening for fence in ("", "```", "```json", "```xml") for opening in _OPENINGS)
_MARKERS = (*_FENCED_OPENINGS, *TURN_MARKERS)
_FIRST_CHARACTER = re.compile(r"[<\[{`]")
_LOOKAHEAD = 80


def without_leaks(message: Message) -> Message:
    thought, text = _split_thought(message.content)
    text = before_turn_marker(_FINAL_CHANNEL.sub("", text))
    return replace(message, content=text, thinking=message.thinking + thought.strip())


def before_turn_marker(text: str) -> str:
    """Return the text up to a turn marker. What follows the marker is the model speaking for the user."""
    marker = _outside_code_and_calls(_TURN_MARKER, text)
    return text[: marker.start()].rstrip() if marker else text


def without_code(text: str) -> str:
    """Return the text with blanks in place of code blocks and spans, so that positions stay."""
    return _CODE.sub(lambda code: " " * len(code[0]), text)


def _split_thought(text: str) -> tuple[str, str]:
    if opening := next(filter(text.lstrip().startswith, THOUGHT_TAGS), None):
        thought, _, rest = text.lstrip().removeprefix(opening).partition(THOUGHT_TAGS[opening])
        return thought, rest.lstrip(" \t").lstrip("\n")
    closing = _outside_code_and_calls(_LONE_CLOSING, text)  # The template has opened the thought.
    if closing and not any(tag in text[: closing.start()] for tag in THOUGHT_TAGS):
        return text[: closing.start()], text[closing.end() :].lstrip(" \t").lstrip("\n")
    return "", text


def _outside_code_and_calls(pattern: re.Pattern[str], text: str) -> re.Match[str] | None:
    if not pattern.search(text):
        return None
    calls = list(find_calls(text))
    found = pattern.finditer(without_code(text))
    return next((tag for tag in found if not any(call.start < tag.start() < call.end for call in calls)), None)


def call_opening(text: str) -> tuple[int, bool]:
    """Return where a marker may start, else the text's length; and whether the whole marker is there."""
    for candidate in _FIRST_CHARACTER.finditer(text):
        start = candidate.start()
        ahead = "".join(text[start : start + _LOOKAHEAD].split())
        if ahead.startswith(_MARKERS):
            return start, True
        if len(text) - start < _LOOKAHEAD and any(marker.startswith(ahead) for marker in _MARKERS):
            return start, False
    return len(text), False
