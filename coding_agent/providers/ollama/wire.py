"""Our messages in the shapes of /api/chat, and back."""

from collections.abc import Container, Iterable
from dataclasses import replace

from coding_agent.core.messages import Json, Message, ToolCall, Usage
from coding_agent.providers.functions import parse_arguments


def encode_message(message: Message) -> Json:
    fields: Json = {"role": message.role, "content": message.content}
    if message.thinking:
        fields["thinking"] = message.thinking
    if message.images:
        fields["images"] = [image.data for image in message.images]
    if message.calls:
        fields["tool_calls"] = [
            {"id": call.id, "function": {"name": call.name, "arguments": call.arguments}} for call in message.calls
        ]
    if message.answers:
        fields |= {"tool_name": message.answers.name, "tool_call_id": message.answers.id}
    return fields


def encode_messages(messages: Iterable[Message], result_after: Container[str]) -> list[Json]:
    """A reminder that follows one of those roles goes as a result."""
    encoded: list[Json] = []
    for message in messages:
        disguised = message.reminder and encoded[-1]["role"] in result_after
        encoded.append(encode_message(as_result(message) if disguised else message))
    return encoded


def as_result(reminder: Message) -> Message:
    return replace(reminder, role="tool", answers=ToolCall("reminder", {}, "reminder"))


def decode_call(fields: Json) -> ToolCall:
    function = fields.get("function") or {}
    name = function.get("name") or ""
    arguments = function.get("arguments")
    call = ToolCall(name, arguments if isinstance(arguments, dict) else parse_arguments(name, str(arguments or "")))
    return replace(call, id=fields.get("id") or call.id)


def decode_usage(fields: Json) -> Usage:
    names = ("prompt_eval_count", "eval_count", "prompt_eval_duration", "eval_duration")
    read, written, reading, writing = (fields.get(name) or 0 for name in names)
    return Usage(read, written, reading / 1e9, writing / 1e9)
