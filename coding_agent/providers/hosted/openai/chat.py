"""Our messages in the shapes of Chat Completions, and back."""

import json
from collections.abc import Iterator

from openai.types.chat.chat_completion_chunk import ChatCompletionChunk, ChoiceDelta, ChoiceDeltaToolCall

from coding_agent.core.messages import Json, Message, Request, ToolCall
from coding_agent.core.ports import Streamed
from coding_agent.providers.functions import encode_tool
from coding_agent.providers.partial_reply import HostedReply, PartialCall, declined
from coding_agent.providers.turns import images_after_results, joined

OPTIONAL_FIELDS = ("reasoning_effort", "chat_template_kwargs", "stream_options", "response_format", "cache_control")
THINKING_FIELDS = ("reasoning_content", "reasoning")
# What Gemini takes in place of its signature, on a call that it did not make.
NOT_SIGNED = {"google": {"thought_signature": "skip_thought_signature_validator"}}


def encode(request: Request, effort: str, official: bool, signs_calls: bool) -> Json:
    messages = joined(images_after_results(request.messages))
    fields: Json = {"messages": [_encode_message(message, signs_calls) for message in messages]}
    # Other servers ignore the newer name.
    fields["max_completion_tokens" if official else "max_tokens"] = request.max_tokens
    if request.tools:
        fields["tools"] = list(map(encode_tool, request.tools))
    if request.format is not None:
        fields["response_format"] = {"type": "json_schema", "json_schema": {"name": "reply", "schema": request.format}}
    if effort:
        fields["reasoning_effort"] = effort
    if effort and not official:
        fields["chat_template_kwargs"] = {"enable_thinking": effort != "none"}
    return fields | {"stream_options": {"include_usage": True}}


def _encode_message(message: Message, signs_calls: bool) -> Json:
    fields: Json = {"role": message.role, "content": message.content}
    if message.images:
        images = [{"type": "image_url", "image_url": {"url": image.url}} for image in message.images]
        fields["content"] = [{"type": "text", "text": message.content}, *images]
    fields |= {block["field"]: message.thinking for block in message.blocks if block["type"] == "thinking_field"}
    if details := [block["detail"] for block in message.blocks if block["type"] == "reasoning_detail"]:
        fields["reasoning_details"] = details
    if message.calls:
        extras = {block["call"]: block["content"] for block in message.blocks if block["type"] == "extra_content"}
        unsigned = NOT_SIGNED if signs_calls and not extras else None
        fields["tool_calls"] = [_encode_call(call, extras.get(n, unsigned)) for n, call in enumerate(message.calls)]
    if message.answers:
        fields["tool_call_id"] = message.answers.id
    return fields


def _encode_call(call: ToolCall, extra: Json | None) -> Json:
    function = {"name": call.name, "arguments": json.dumps(call.arguments, ensure_ascii=False)}
    return {"id": call.id, "type": "function", "function": function} | ({"extra_content": extra} if extra else {})


def read(chunk: ChatCompletionChunk, reply: HostedReply) -> Iterator[Streamed]:
    if chunk.usage:
        reply.prompt_tokens = chunk.usage.prompt_tokens or 0
        reply.output_tokens = chunk.usage.completion_tokens or 0
    for choice in chunk.choices or []:
        if choice.delta:
            yield from _read_delta(choice.delta, reply)
        if choice.finish_reason == "content_filter":
            raise declined()
        if choice.finish_reason:
            reply.ended = True
            reply.cut_off = choice.finish_reason == "length"


def _read_delta(delta: ChoiceDelta, reply: HostedReply) -> Iterator[Streamed]:
    if field := next((field for field in THINKING_FIELDS if getattr(delta, field, None)), None):
        if not reply.thinking:
            reply.blocks.append({"type": "thinking_field", "field": field})  # It goes back under the same name.
        yield from reply.add(thinking=getattr(delta, field))
    for detail in getattr(delta, "reasoning_details", None) or []:
        _read_detail(detail, reply)
    yield from reply.add(delta.content or delta.refusal)
    for part in delta.tool_calls or []:
        yield from reply.enter("writing")
        _read_call(part, reply)


def _read_detail(piece: Json, reply: HostedReply) -> None:
    """OpenRouter streams a text or a summary in pieces, with its signature last, and wants it back whole."""
    last = next((block["detail"] for block in reversed(reply.blocks) if block["type"] == "reasoning_detail"), None)
    if last is None or "data" in piece or any(last.get(key) != piece.get(key) for key in ("type", "index")):
        reply.blocks.append({"type": "reasoning_detail", "detail": dict(piece)})
        return
    for key, value in piece.items():
        if value:
            last[key] = (last.get(key) or "") + value if key in ("text", "summary") else value


def _read_call(part: ChoiceDeltaToolCall, reply: HostedReply) -> None:
    call = next((call for call in reversed(reply.calls) if call.index == part.index), None)
    name = part.function.name if part.function else None
    if call is None or (name and part.id and part.id != call.id):  # Some servers number every call 0.
        call = PartialCall(part.id or "", "", index=part.index)
        reply.calls.append(call)
    call.name = name or call.name
    call.arguments += (part.function.arguments if part.function else None) or ""
    if extra := getattr(part, "extra_content", None):  # Gemini's signature.
        reply.blocks.append({"type": "extra_content", "call": reply.calls.index(call), "content": extra})
