"""Spotting, in a reply that is still streaming, where a call or a leaked turn marker may be starting."""

import re

from coding_agent.agent.calls.leaks import TURN_MARKERS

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
