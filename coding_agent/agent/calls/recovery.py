"""What a reply comes to: calls to run, an answer, or a slip that the model must mend."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import Enum

from coding_agent.agent.calls.arguments import fit_arguments, listed_edits
from coding_agent.agent.calls.names import resolve_tool
from coding_agent.agent.calls.written import read_calls
from coding_agent.core.messages import Reply, ToolCall, ToolSchema

READ_ONLY_TOOLS = frozenset({"read_file", "list_dir", "search_code"})
_LEADING_TAG = re.compile(r"^\s*<(\w+)>", re.MULTILINE)


class Slip(Enum):
    """What the user is told that the reply was, and what the model is told."""

    BLANK = "empty", "Your reply was empty. Call a tool ({tools}) or give your answer."
    CUT_OFF = "cut off", "Your reply was cut off, and nothing ran. Be shorter; extend a long file with str_replace."
    MALFORMED = "unreadable", "Your tool call was unreadable, and not run. Send it again: complete, valid and smaller."
    REHEARSED = "only thinking", "A call in your thinking is not run. Send it as your reply, or give your answer."

    def __init__(self, label: str, note: str) -> None:
        self.label, self.note = label, note


@dataclass(frozen=True)
class Reading:
    text: str
    calls: tuple[ToolCall, ...] = ()
    doubtful: bool = False  # The text holds a call that could change things, and may or may not be meant.


def interpret(reply: Reply, schemas: Sequence[ToolSchema]) -> Reading | Slip:
    """Nothing is run from a reply that was cut off, or from its thinking."""
    message = reply.message
    if reply.cut_off:
        return Slip.CUT_OFF
    if message.calls:
        return Reading(message.content, _mended(message.calls, schemas))
    if not message.content.strip():
        return Slip.REHEARSED if read_calls(message.thinking).found else Slip.BLANK
    return _from_text(message.content, schemas)


def _from_text(text: str, schemas: Sequence[ToolSchema]) -> Reading | Slip:
    written = read_calls(text)
    if not written.found:
        return Slip.MALFORMED if _imitates_a_call(text, schemas) else Reading(text)
    known = all(resolve_tool(found.name, schemas) for found in written.found)
    if not written.meant or not (known or written.tagged):
        return Reading(text)
    if any(found.arguments is None for found in written.found):
        return Slip.MALFORMED
    calls = _mended([found.call() for found in written.found], schemas)
    if written.certain or all(call.name in READ_ONLY_TOOLS for call in calls):
        return Reading(written.prose, calls)
    return Reading(text, doubtful=True)


def _imitates_a_call(text: str, schemas: Sequence[ToolSchema]) -> bool:
    """A tag such as <write_file> outside any code block, in a shape that no family uses."""
    tags = {"tool_call", *(schema.name for schema in schemas)}
    return any(tag in tags for prose in text.split("```")[::2] for tag in _LEADING_TAG.findall(prose))


def _mended(calls: Sequence[ToolCall], schemas: Sequence[ToolSchema]) -> tuple[ToolCall, ...]:
    return tuple(mended for call in calls for mended in _meant(call, resolve_tool(call.name, schemas)))


def _meant(call: ToolCall, schema: ToolSchema | None) -> list[ToolCall]:
    if schema is None:
        return [call]
    parts = listed_edits(call.arguments) if schema.name == "str_replace" else [call.arguments]
    first, *rest = (ToolCall(schema.name, fit_arguments(part, schema.parameters)) for part in parts)
    return [replace(first, id=call.id), *rest]
