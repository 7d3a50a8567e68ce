"""Our messages in the shapes of the Responses API, and back. Nothing is stored on the server."""

import json
from collections.abc import Iterator

from openai.types.responses import Response, ResponseOutputItem, ResponseStreamEvent

from coding_agent.core.messages import Json, Message, Request
from coding_agent.core.ports import Streamed
from coding_agent.providers.functions import encode_tool
from coding_agent.providers.hosted.endpoints import Endpoint
from coding_agent.providers.partial_reply import HostedReply, PartialCall, declined

OPTIONAL_FIELDS = ("reasoning", "include")
MIN_TOKENS = 16  # OpenAI refuses a lower limit.


def encode(request: Request, effort: str) -> Json:
    fields: Json = {
        "input": [item for message in request.messages for item in _encode_items(message)],
        "max_output_tokens": max(request.max_tokens, MIN_TOKENS),
        "store": False,
        "include": ["reasoning.encrypted_content"],
    }
    if request.tools:  # Left unsaid, `strict` would make every optional argument a required one.
        fields["tools"] = [
            encode_tool(tool)["function"] | {"type": "function", "strict": False} for tool in request.tools
        ]
    if request.format is not None:
        fields["text"] = {"format": {"type": "json_schema", "name": "reply", "schema": request.format, "strict": False}}
    return fields | ({"reasoning": {"effort": effort}} if effort else {})


def _encode_items(message: Message) -> Iterator[Json]:
    content: str | list[Json] = message.content
    if message.images:
        images = [{"type": "input_image", "image_url": image.url, "detail": "auto"} for image in message.images]
        content = [{"type": "input_text", "text": message.content}, *images]
    if content or message.calls:  # Reasoning is refused without the item that followed it.
        yield from (block for block in message.blocks if block["type"] == "reasoning")
    if message.answers:
        yield {"type": "function_call_output", "call_id": message.answers.id, "output": content}
    elif content or message.role == "user":
        phase = next(({"phase": block["phase"]} for block in message.blocks if block["type"] == "phase"), {})
        yield {"type": "message", "role": message.role, "content": content} | phase
    for call in message.calls:
        arguments = json.dumps(call.arguments, ensure_ascii=False)
        yield {"type": "function_call", "call_id": call.id, "name": call.name, "arguments": arguments}


def read(event: ResponseStreamEvent, reply: HostedReply, endpoint: Endpoint) -> Iterator[Streamed]:
    if event.type == "response.output_text.delta" or event.type == "response.refusal.delta":
        yield from reply.add(event.delta)
    elif event.type == "response.reasoning_summary_text.delta" or event.type == "response.reasoning_text.delta":
        yield from reply.add(thinking=event.delta)
    elif event.type == "response.output_item.added":
        yield from reply.enter("thinking" if event.item.type == "reasoning" else "writing")
    elif event.type == "response.output_item.done":
        _keep(event.item, reply)
    elif event.type == "response.completed" or event.type == "response.incomplete":
        _finish(event.response, reply)
    elif event.type == "response.failed":
        raise endpoint.explain(event.response.error and event.response.error.to_dict())
    elif event.type == "error":
        raise endpoint.explain(event.to_dict())


def _keep(item: ResponseOutputItem, reply: HostedReply) -> None:
    if item.type == "function_call":
        reply.calls.append(PartialCall(item.call_id, item.name, item.arguments))
    elif item.type == "reasoning" and (item.encrypted_content or item.content):  # An id alone refers to nothing.
        reply.blocks.append({"summary": []} | item.model_dump(exclude_none=True, exclude={"status"}))
    elif item.type == "message" and item.phase:
        reply.blocks.append({"type": "phase", "phase": item.phase})


def _finish(response: Response, reply: HostedReply) -> None:
    if response.incomplete_details and response.incomplete_details.reason == "content_filter":
        raise declined()
    if response.usage:
        reply.prompt_tokens = response.usage.input_tokens or 0
        reply.output_tokens = response.usage.output_tokens or 0
    # Ollama and llama-server call every reply complete.
    at_limit = reply.output_tokens >= reply.request["max_output_tokens"]
    reply.ended = True
    reply.cut_off = response.status == "incomplete" or at_limit
