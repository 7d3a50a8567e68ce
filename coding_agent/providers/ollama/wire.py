"""Our messages in the shapes of /api/chat, and back."""

from dataclasses import replace

from coding_agent.core.messages import Json, Message, ToolCall, Usage
from coding_agent.providers.functions import parse_arguments


def encode_message(message: Message) -> Json:
    fields: Json = {"role": message.role, "content": message.content}
    if message.thinking:
        fields["thinking"] = message.thinking
    if message.calls:
        fields["tool_calls"] = [
            {"id": call.id, "function": {"name": call.name, "arguments": call.arguments}} for call in message.calls
        ]
    if message.answers:
        fields |= {"tool_name": message.answers.name, "tool_call_id": message.answers.id}
    return fields


def decode_call(fields: Json) -> ToolCall:
    function = fields.get("function") or {}
    name, arguments = function.get("name") or "", function.get("arguments")
    call = ToolCall(name, arguments if isinstance(arguments, dict) else parse_arguments(name, str(arguments or "")))
    return replace(call, id=fields.get("id") or call.id)


def decode_usage(fields: Json) -> Usage:
    return Usage(
        fields.get("prompt_eval_count", 0),
        fields.get("eval_count", 0),
        fields.get("prompt_eval_duration", 0) / 1e9,
        fields.get("eval_duration", 0) / 1e9,
    )
