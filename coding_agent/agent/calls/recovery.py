"""What a reply comes to: calls to run, an answer, or a bad reply that the model must send again."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import Enum

from coding_agent.agent.calls.arguments import fit_arguments
from coding_agent.agent.calls.dialects import translated
from coding_agent.agent.calls.imitations import imitates_a_call
from coding_agent.agent.calls.shapes import call_in_name
from coding_agent.agent.calls.tool_names import resolve_tool
from coding_agent.agent.calls.written import read_calls
from coding_agent.core.messages import Message, Reply, ToolCall, ToolSchema


class BadReply(Enum):
    """What the user is told that the reply was, and what the model is told."""

    BLANK = "empty", "Your reply was empty. Call a tool ({tools}) or give your answer."
    CUT_OFF = "cut off", "Your reply was cut off, and nothing ran. Be shorter; extend a long file with str_replace."
    MALFORMED = (
        "unreadable",
        "Your tool call was unreadable, and not run. Send it again, in your tools' own form.",
    )
    REHEARSED = "only thinking", "A call in your thinking is not run. Send it as your reply, or give your answer."

    def __init__(self, label: str, note: str) -> None:
        self.label, self.note = label, note


@dataclass(frozen=True)
class ParsedReply:
    text: str
    calls: tuple[ToolCall, ...] = ()
    doubtful: bool = False  # The text holds a call that could change things, and may or may not be meant.


def interpret(reply: Reply, schemas: Sequence[ToolSchema]) -> ParsedReply | BadReply:
    """Read the calls or the answer in a reply. Nothing is run from a reply that was cut off, or from its thinking."""
    message = reply.message
    if reply.cut_off:
        return BadReply.CUT_OFF
    if message.calls:
        return _from_calls(message, schemas)
    if not message.content.strip():
        return BadReply.REHEARSED if read_calls(message.thinking).found else BadReply.BLANK
    return _from_text(message.content, schemas)


def _from_text(text: str, schemas: Sequence[ToolSchema]) -> ParsedReply | BadReply:
    written = read_calls(text)
    if not written.found:
        return BadReply.MALFORMED if imitates_a_call(text, schemas) else ParsedReply(text)
    known = all(resolve_tool(found.name, schemas) for found in written.found)
    if not written.meant or not (known or written.tagged):
        return ParsedReply(text)
    if any(found.arguments is None for found in written.found):
        return BadReply.MALFORMED
    calls = _corrected([found.call() for found in written.found], schemas)
    read_only = {schema.name for schema in schemas if schema.effect == "reads"}
    if written.certain or all(call.name in read_only for call in calls):
        return ParsedReply(written.prose, calls)
    return ParsedReply(text, doubtful=True)


def _from_calls(message: Message, schemas: Sequence[ToolSchema]) -> ParsedReply | BadReply:
    calls = []
    for call in message.calls:
        if (inner := call_in_name(call.name)) is None:
            calls.append(call)
        elif inner.arguments is None:
            return BadReply.MALFORMED
        else:
            calls.append(replace(call, name=inner.name, arguments=inner.arguments | call.arguments))
    return ParsedReply(message.content, _corrected(calls, schemas))


def _corrected(calls: Sequence[ToolCall], schemas: Sequence[ToolSchema]) -> tuple[ToolCall, ...]:
    return tuple(meant for call in calls for meant in _meant(call, schemas))


def _meant(call: ToolCall, schemas: Sequence[ToolSchema]) -> list[ToolCall]:
    if (schema := resolve_tool(call.name, schemas)) is None:
        return [call]
    parameters = {schema.name: schema.parameters for schema in schemas}
    parts = translated(replace(call, name=schema.name), parameters)
    first, *rest = (ToolCall(part.name, fit_arguments(part.arguments, parameters[part.name])) for part in parts)
    return [replace(first, id=call.id), *rest]
