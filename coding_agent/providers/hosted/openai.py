"""The Chat Completions API: OpenAI, vLLM, LM Studio, llama.cpp and others."""

import json
import os
from collections.abc import AsyncGenerator, Iterator
from contextlib import suppress
from dataclasses import replace
from urllib.parse import urlsplit

import openai
from openai.types.chat.chat_completion_chunk import ChatCompletionChunk, ChoiceDelta

from coding_agent.core.errors import ProviderError
from coding_agent.core.messages import Json, Message, ModelInfo, Request
from coding_agent.core.ports import Streamed
from coding_agent.core.settings import Settings
from coding_agent.providers.drafts import THINKING_TOKENS
from coding_agent.providers.functions import encode_tool
from coding_agent.providers.hosted.base import HostedDraft, HostedProvider, PartialCall, parameters_in
from coding_agent.providers.hosted.endpoints import Endpoint, Rejected

THINKING_FIELDS = ("reasoning_content", "reasoning")
WINDOW_FIELDS = ("max_model_len", "context_length", "context_window")


class OpenAIProvider(HostedProvider):
    OPTIONAL_FIELDS = ("temperature", "reasoning_effort", "chat_template_kwargs", "stream_options", "response_format")

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        self.endpoint = Endpoint.find("openai", settings.host, "https://api.openai.com/v1")
        key = os.environ.get(self.endpoint.key_variable)
        if not key and self.endpoint.official:
            raise self.endpoint.missing_key()
        url = self.endpoint.url + ("" if urlsplit(self.endpoint.url).path else "/v1")
        self._sdk = openai.AsyncOpenAI(api_key=key or "none", base_url=url, **self.endpoint.client_options(openai))

    async def describe(self, name: str) -> ModelInfo:
        entry: Json = {}
        with suppress(Rejected):  # Some servers list no models, and some answer to any name.
            entries = await self._entries()
            entry = entries.get(name) or (next(iter(entries.values())) if len(entries) == 1 else {})
        window = next((entry[field] for field in WINDOW_FIELDS if entry.get(field)), 0)
        return ModelInfo(
            name=name,
            provider="openai",
            window=window or (await self._llama_window() if entry.get("owned_by") == "llamacpp" else 0),
            parameters=(entry.get("meta") or {}).get("n_params") or parameters_in(name),
            thinks=True,  # No server tells, and a setting that one rejects is dropped.
        )

    async def list_models(self) -> list[str]:
        return sorted(await self._entries())

    async def close(self) -> None:
        await self._sdk.close()

    def encode(self, request: Request) -> Json:
        fields: Json = {"messages": list(map(_encode_message, _alternating(request.messages)))}
        if self.endpoint.official:
            fields["max_completion_tokens"] = request.max_tokens + THINKING_TOKENS
        else:
            fields["max_tokens"] = request.max_tokens  # Others ignore the newer name, or count it against the window.
        if request.tools:
            fields["tools"] = list(map(encode_tool, request.tools))
        if request.format is not None:
            schema = {"name": "reply", "schema": request.format}
            fields["response_format"] = {"type": "json_schema", "json_schema": schema}
        if request.temperature is not None:
            fields["temperature"] = request.temperature
        return fields | self._thinking(request) | {"stream_options": {"include_usage": True}}

    async def receive(self, fields: Json, draft: HostedDraft) -> AsyncGenerator[Streamed, None]:
        calls: dict[int, PartialCall] = {}
        create = self._sdk.chat.completions.create
        try:
            stream = await create(model=self.model.name, messages=fields["messages"], stream=True, extra_body=fields)
            async with stream:
                async for chunk in stream:
                    for event in _read_chunk(chunk, draft, calls):
                        yield event
        except (openai.APIError, json.JSONDecodeError) as error:
            raise self.endpoint.failure(error) from error

    def _thinking(self, request: Request) -> Json:
        wanted = self.think or ("off" if request.brief else None)
        if wanted is None:
            return {}
        effort = {"reasoning_effort": {"off": "none", "on": "medium"}.get(wanted, wanted)}
        switch = {"chat_template_kwargs": {"enable_thinking": wanted != "off"}}
        return effort if self.endpoint.official else effort | switch

    async def _entries(self) -> dict[str, Json]:
        try:
            listing = await self._sdk.get("/models", cast_to=object)
        except openai.APIError as error:
            raise self.endpoint.failure(error) from error
        if not isinstance(listing, dict):
            raise ProviderError(f"{self.endpoint.address} does not seem to speak OpenAI's API. Check --host.")
        return {entry["id"]: entry for entry in listing.get("data") or []}

    async def _llama_window(self) -> int:
        with suppress(openai.APIError):
            match await self._sdk.get(str(self._sdk.base_url.join("../props")), cast_to=object):
                case {"default_generation_settings": {"n_ctx": int(window)}}:
                    return window
        return 0


def _alternating(messages: tuple[Message, ...]) -> list[Message]:
    """Mistral's and Gemma's templates refuse two messages in a row from one side."""
    joined: list[Message] = []
    for message in messages:
        if joined and joined[-1].role == message.role != "tool":
            message = replace(message, content=f"{joined.pop().content}\n\n{message.content}")
        joined.append(message)
    return joined


def _encode_message(message: Message) -> Json:
    fields: Json = {"role": message.role, "content": message.content}
    fields |= {block["field"]: message.thinking for block in message.blocks if block["type"] == "thinking_field"}
    if message.calls:
        fields["tool_calls"] = [
            {
                "id": call.id,
                "type": "function",
                "function": {"name": call.name, "arguments": json.dumps(call.arguments, ensure_ascii=False)},
            }
            for call in message.calls
        ]
    if message.answers:
        fields["tool_call_id"] = message.answers.id
    return fields


def _read_chunk(chunk: ChatCompletionChunk, draft: HostedDraft, calls: dict[int, PartialCall]) -> Iterator[Streamed]:
    if chunk.usage:
        draft.prompt_tokens, draft.output_tokens = chunk.usage.prompt_tokens or 0, chunk.usage.completion_tokens or 0
    for choice in chunk.choices or []:
        if choice.delta:
            yield from _read_delta(choice.delta, draft, calls)
        if choice.finish_reason:
            draft.ended, draft.cut_off = True, choice.finish_reason in ("length", "content_filter")


def _read_delta(delta: ChoiceDelta, draft: HostedDraft, calls: dict[int, PartialCall]) -> Iterator[Streamed]:
    if field := next((field for field in THINKING_FIELDS if getattr(delta, field, None)), None):
        draft.blocks = [{"type": "thinking_field", "field": field}]  # It goes back under the name that it came by.
        yield from draft.add(thinking=getattr(delta, field))
    yield from draft.add(delta.content or delta.refusal)
    for part in delta.tool_calls or []:
        yield from draft.enter("writing")
        call = calls.get(part.index)
        name = part.function.name if part.function else None
        if call is None or (name and part.id and part.id != call.id):  # Some servers number every call 0.
            call = calls[part.index] = PartialCall(part.id or "", "")
            draft.calls.append(call)
        call.name = name or call.name
        call.arguments += (part.function.arguments if part.function else None) or ""
