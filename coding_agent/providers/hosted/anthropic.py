"""The Messages API: Anthropic, and the servers that speak it."""

import json
import os
from collections.abc import AsyncGenerator, Iterator
from itertools import groupby

import anthropic
from anthropic.types import RawMessageStreamEvent
from anthropic.types.raw_content_block_delta import RawContentBlockDelta
from anthropic.types.raw_content_block_start_event import ContentBlock

from coding_agent.core.messages import Image, Json, Message, ModelInfo, Request
from coding_agent.core.ports import Streamed
from coding_agent.core.settings import Settings
from coding_agent.providers.functions import plain_object
from coding_agent.providers.hosted.base import HostedProvider, parameters_in
from coding_agent.providers.hosted.endpoints import Disconnected, Endpoint
from coding_agent.providers.partial_reply import THINKING_TOKENS, HostedReply, PartialCall, declined

CACHED = {"cache_control": {"type": "ephemeral"}}
SAMPLING_FIELDS = ("temperature", "top_p", "top_k")
FINISHED = ("end_turn", "tool_use", "stop_sequence")
EFFORTS = {"minimal": "low", "low": "low", "medium": "medium", "high": "high", "max": "max"}


class AnthropicProvider(HostedProvider):
    OFFICIAL_URL = "https://api.anthropic.com"
    OPTIONAL_FIELDS = ("thinking", "output_config", *SAMPLING_FIELDS)

    def __init__(self, settings: Settings, endpoint: Endpoint) -> None:
        super().__init__(settings, endpoint)
        # Without a key of ours, the SDK would send a stored profile's token to whichever server was named.
        keyless = not (self.endpoint.official or any(map(os.getenv, ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"))))
        url = self.endpoint.url.removesuffix("/v1")
        options = self.endpoint.client_options(anthropic)
        self._sdk = anthropic.AsyncAnthropic(api_key="none" if keyless else None, base_url=url, **options)
        if not (self._sdk.api_key or self._sdk.auth_token or self._sdk.credentials):
            raise self.endpoint.missing_key()
        self._facts: Json = {}

    async def describe(self, name: str) -> ModelInfo:
        try:
            self._facts = (await self._sdk.with_raw_response.models.retrieve(name)).http_response.json()
        except (anthropic.AnthropicError, ValueError) as error:
            failure = self.endpoint.failure(error)
            if self.endpoint.official or isinstance(failure, Disconnected):  # Other servers need not describe models.
                raise failure from error
        return ModelInfo(
            name=name,
            provider="anthropic",
            window=self._facts.get("max_input_tokens") or 0,
            parameters=parameters_in(name),
            constrains=self._supports("structured_outputs"),
            thinks=self._supports("thinking"),
            vision=self._supports("image_input") or not self._facts.get("capabilities"),
        )

    async def list_models(self) -> list[str]:
        try:
            return [model.id for model in (await self._sdk.models.list(limit=100)).data or []]
        except anthropic.AnthropicError as error:
            raise self.endpoint.failure(error) from error

    async def close(self) -> None:
        await self._sdk.close()

    def encode(self, request: Request) -> Json:
        """Return a request's fields.

        One cache mark covers the tools and the system text, and one the conversation so far.
        """
        turns = _encode_turns(request.messages)
        turns[-1]["content"][-1] |= CACHED
        allowance = request.max_tokens + (THINKING_TOKENS if self.model.thinks else 0)
        fields: Json = {"messages": turns, "max_tokens": min(allowance, self._facts.get("max_tokens") or allowance)}
        if system := "\n\n".join(message.content for message in request.messages if message.role == "system"):
            fields["system"] = [{"type": "text", "text": system, **CACHED}]
        if request.tools:
            fields["tools"] = [
                {"name": tool.name, "description": tool.description, "input_schema": plain_object(tool.parameters)}
                for tool in request.tools
            ]
        fields |= {name: value for name, value in self.sampling.items() if name in SAMPLING_FIELDS}
        effort = EFFORTS.get(self.think or "")
        output: Json = {"effort": effort} if effort and self._supports("effort") else {}
        if request.format is not None and self.model.constrains:
            output["format"] = {"type": "json_schema", "schema": anthropic.transform_schema(request.format)}
        return fields | self._thinking(request) | ({"output_config": output} if output else {})

    async def chunks(self, fields: Json) -> AsyncGenerator[RawMessageStreamEvent, None]:
        required = {"model": self.model.name, "messages": fields["messages"], "max_tokens": fields["max_tokens"]}
        options = self.endpoint.stream_options(anthropic)
        try:
            async with await self._sdk.messages.create(**required, **options, stream=True, extra_body=fields) as stream:
                self.endpoint.require_events(stream.response.headers.get("content-type", ""))
                async for event in stream:
                    yield event
        except (anthropic.AnthropicError, json.JSONDecodeError) as error:
            raise self.endpoint.failure(error) from error

    def read(self, chunk: RawMessageStreamEvent, reply: HostedReply) -> Iterator[Streamed]:
        return _read_event(chunk, reply)

    def _thinking(self, request: Request) -> Json:
        wanted = self.think or ("off" if request.brief else None)
        if wanted is None:
            return {}
        if wanted == "off":
            return {"thinking": {"type": "disabled"}}
        if self._supports("thinking", "types", "adaptive"):
            return {"thinking": {"type": "adaptive"}}
        return {"thinking": {"type": "enabled", "budget_tokens": THINKING_TOKENS}}

    def _supports(self, *path: str) -> bool:
        capability = self._facts.get("capabilities") or {}
        for key in path:
            capability = capability.get(key) or {}
        return bool(capability.get("supported"))


def _encode_turns(messages: tuple[Message, ...]) -> list[Json]:
    """Roles must alternate, results are the user's, and nothing may be blank."""
    blocks = [
        ("assistant" if message.role == "assistant" else "user", block)
        for message in messages
        if message.role != "system"
        for block in _encode_blocks(message)
    ]
    runs = groupby(blocks, key=lambda pair: pair[0])
    return [{"role": role, "content": [block for _, block in run]} for role, run in runs]


def _encode_blocks(message: Message) -> Iterator[Json]:
    yield from (dict(block) for block in message.blocks if block.get("signature") or block.get("data"))
    text = {"type": "text", "text": message.content if message.content.strip() else "(empty)"}
    content = [*map(_encode_image, message.images), text]
    if message.answers:
        result = content if message.images else message.content
        yield {"type": "tool_result", "tool_use_id": message.answers.id, "content": result}
    elif message.content.strip() or message.role == "user":
        yield from content
    for call in message.calls:
        yield {"type": "tool_use", "id": call.id, "name": call.name, "input": call.arguments}


def _encode_image(image: Image) -> Json:
    return {"type": "image", "source": {"type": "base64", "media_type": image.media_type, "data": image.data}}


def _read_event(event: RawMessageStreamEvent, reply: HostedReply) -> Iterator[Streamed]:
    if event.type == "content_block_start":
        yield from _open_block(event.content_block, reply)
    elif event.type == "content_block_delta":
        yield from _extend_block(event.delta, reply)
    elif event.type == "message_stop":
        reply.ended = True
    elif event.type == "message_delta" and event.delta.stop_reason == "refusal":
        raise declined(event.delta.stop_details.explanation if event.delta.stop_details else None)
    elif event.type == "message_start" or event.type == "message_delta":
        usage = event.message.usage if event.type == "message_start" else event.usage
        counts = (usage.input_tokens, usage.cache_read_input_tokens, usage.cache_creation_input_tokens)
        reply.prompt_tokens = sum(filter(None, counts)) or reply.prompt_tokens
        reply.output_tokens = usage.output_tokens or 0
        reply.cut_off = event.type == "message_delta" and event.delta.stop_reason not in FINISHED


def _open_block(block: ContentBlock, reply: HostedReply) -> Iterator[Streamed]:
    if block.type == "tool_use":
        reply.calls.append(PartialCall(block.id, block.name))
        yield from reply.enter("writing")
    elif block.type == "thinking":
        reply.blocks.append({"type": "thinking", "thinking": "", "signature": ""})
        yield from reply.enter("thinking")
    elif block.type == "redacted_thinking":
        reply.blocks.append({"type": "redacted_thinking", "data": block.data})


def _extend_block(delta: RawContentBlockDelta, reply: HostedReply) -> Iterator[Streamed]:
    if delta.type == "text_delta":
        yield from reply.add(delta.text)
    elif delta.type == "thinking_delta":
        reply.blocks[-1]["thinking"] += delta.thinking
        yield from reply.add(thinking=delta.thinking)
    elif delta.type == "signature_delta":
        reply.blocks[-1]["signature"] += delta.signature
    elif delta.type == "input_json_delta":
        reply.calls[-1].arguments += delta.partial_json
