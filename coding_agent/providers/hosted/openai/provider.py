"""The provider for OpenAI, vLLM, LM Studio, llama.cpp, OpenRouter, Gemini and others."""

import json
import os
from collections.abc import AsyncGenerator, Iterator
from dataclasses import replace
from typing import Any
from urllib.parse import urlsplit

import openai

from coding_agent.core.errors import ProviderError
from coding_agent.core.messages import Json, ModelInfo, Request
from coding_agent.core.ports import Streamed
from coding_agent.core.settings import Settings
from coding_agent.providers.hosted.base import HostedProvider
from coding_agent.providers.hosted.endpoints import Disconnected, Endpoint
from coding_agent.providers.hosted.openai import chat, responses
from coding_agent.providers.hosted.openai.models import describe_model
from coding_agent.providers.partial_reply import THINKING_TOKENS, HostedReply

EFFORTS = {"off": "none", "on": "medium"}
PENALTIES = ("presence_penalty", "frequency_penalty", "repeat_penalty", "repetition_penalty")
SAMPLING_FIELDS = ("temperature", "top_p", "top_k", "min_p", *PENALTIES)


class OpenAIProvider(HostedProvider):
    """Speaks Responses to OpenAI, to an address that ends in /responses, and to a server that asks for it."""

    OFFICIAL_URL = "https://api.openai.com/v1"
    OPTIONAL_FIELDS = (*SAMPLING_FIELDS, *chat.OPTIONAL_FIELDS, *responses.OPTIONAL_FIELDS)

    def __init__(self, settings: Settings, endpoint: Endpoint) -> None:
        super().__init__(settings, endpoint)
        key = os.environ.get(endpoint.key_variable)
        if not key and endpoint.official:
            raise endpoint.missing_key()
        url = endpoint.url.removesuffix("/responses").removesuffix("/chat/completions")
        self._responses = endpoint.url.endswith("/responses") or (endpoint.official and url == endpoint.url)
        self._signs_calls = False
        url += "" if urlsplit(url).path else "/v1"
        self._sdk = openai.AsyncOpenAI(api_key=key or "none", base_url=url, **endpoint.client_options(openai))

    async def describe(self, name: str) -> ModelInfo:
        try:
            entries = await self._entries()
        except Disconnected:
            raise
        except ProviderError:  # A gateway or a restricted key may let only requests for replies through.
            entries = {}
        only = next(iter(entries.values())) if len(entries) == 1 else {}  # Such a server answers to any name.
        return await describe_model(self._sdk, name, entries.get(name) or entries.get(f"{name}:latest") or only)

    async def list_models(self) -> list[str]:
        return sorted(await self._entries())

    async def close(self) -> None:
        await self._sdk.close()

    def encode(self, request: Request) -> Json:
        wanted = self.think or ("off" if request.brief else "")
        effort = EFFORTS.get(wanted, wanted)
        if self.endpoint.official or (self._responses and effort != "none"):
            request = replace(request, max_tokens=request.max_tokens + THINKING_TOKENS)
        if self._responses:
            fields = responses.encode(request, effort)
        else:
            fields = chat.encode(request, effort, self.endpoint.official, self._signs_calls)
        fields |= self.sampling
        if "repeat_penalty" in fields:  # That is llama.cpp's name for it, and this is vLLM's.
            fields["repetition_penalty"] = fields["repeat_penalty"]
        if self.model.name.startswith("anthropic/"):  # OpenRouter has Anthropic cache the prompt only when told to.
            fields["cache_control"] = {"type": "ephemeral"}
        return fields | ({} if request.temperature is None else {"temperature": request.temperature})

    async def chunks(self, fields: Json) -> AsyncGenerator[Any, None]:
        options: Json = {"model": self.model.name, "extra_body": fields, **self.endpoint.stream_options(openai)}
        stream: openai.AsyncStream[Any]
        try:
            if self._responses:
                stream = await self._sdk.responses.create(stream=True, **options)
            else:
                stream = await self._sdk.chat.completions.create(messages=fields["messages"], stream=True, **options)
            async with stream:
                self.endpoint.require_events(stream.response.headers.get("content-type", ""))
                async for chunk in stream:
                    yield chunk
        except (openai.APIError, json.JSONDecodeError) as error:
            raise self.endpoint.failure(error) from error

    def read(self, chunk: Any, reply: HostedReply) -> Iterator[Streamed]:
        return responses.read(chunk, reply, self.endpoint) if self._responses else chat.read(chunk, reply)

    def adapt(self, reason: str, request: Request, fields: Json) -> bool:
        if not self._responses and "/responses" in reason:
            self._responses = True
        elif not self._signs_calls and "thought_signature" in reason:
            self._signs_calls = True
        else:
            return super().adapt(reason, request, fields)
        return True

    async def _entries(self) -> dict[str, Json]:
        try:
            listing = await self._sdk.get("/models", cast_to=object)
        except openai.APIError as error:
            raise self.endpoint.failure(error) from error
        except ValueError:
            listing = None
        if not isinstance(listing, dict):
            raise ProviderError(f"{self.endpoint.address} does not list its models. Check --host, or give --model.")
        return {entry["id"]: entry for entry in listing.get("data") or []}
