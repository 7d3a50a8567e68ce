"""What the providers on an SDK share: choosing the model and window, retrying, and finishing a reply."""

import json
import re
import time
from abc import ABC, abstractmethod
from collections.abc import AsyncGenerator
from contextlib import aclosing
from dataclasses import dataclass, replace
from typing import ClassVar, Self

from coding_agent.core.errors import UsageError
from coding_agent.core.events import Notice, Waiting
from coding_agent.core.messages import Json, Message, ModelInfo, Reply, Request, ToolCall, Usage
from coding_agent.core.ports import Streamed
from coding_agent.core.settings import Settings
from coding_agent.providers.drafts import Draft
from coding_agent.providers.functions import parse_arguments
from coding_agent.providers.hosted.endpoints import Endpoint, Rejected
from coding_agent.providers.hosts import is_cloud_model
from coding_agent.providers.retries import Transient, with_retries
from coding_agent.storage.preferences import recall, remember

LARGEST_DEFAULT_WINDOW = 128_000
ASSUMED_WINDOW = 8192


@dataclass
class PartialCall:
    id: str
    name: str
    arguments: str = ""

    def finish(self) -> ToolCall:
        call = ToolCall(self.name, parse_arguments(self.name, self.arguments))
        return replace(call, id=self.id or call.id)


class HostedDraft(Draft):
    """These APIs also send calls in fragments, and the counts apart."""

    def __init__(self) -> None:
        super().__init__()
        self.calls: list[PartialCall] = []
        self.blocks: list[Json] = []
        self.prompt_tokens = self.output_tokens = 0
        self.ended = self.cut_off = False

    def reply(self, prompt_seconds: float, output_seconds: float) -> Reply:
        calls = () if self.cut_off else tuple(call.finish() for call in self.calls)
        message = Message("assistant", self.text, self.thinking, calls, blocks=tuple(self.blocks))
        usage = Usage(self.prompt_tokens, self.output_tokens, prompt_seconds, output_seconds)
        return Reply(message, self.cut_off, usage)


class HostedProvider(ABC):
    OPTIONAL_FIELDS: ClassVar[tuple[str, ...]]  # Left out from then on, once a server rejects one by name.
    model: ModelInfo
    endpoint: Endpoint

    def __init__(self, settings: Settings) -> None:
        self.think = settings.think
        self._rejected: set[str] = set()
        self._notices: list[Notice] = []

    @classmethod
    async def open(cls, settings: Settings) -> Self:
        provider = cls(settings)
        try:
            model = await provider.describe(settings.model or await provider._default_model())
            remote = not provider.endpoint.local or is_cloud_model(model.name)
            provider.model = replace(model, window=provider._window(model.window, settings.context), remote=remote)
            if settings.model and settings.remember_model:
                remember("last_model", provider.endpoint.address, settings.model)
        except BaseException:
            await provider.close()
            raise
        return provider

    def stream(self, request: Request) -> AsyncGenerator[Streamed, None]:
        return with_retries(lambda: self._attempt(request))

    async def warm_up(self, request: Request) -> None:  # noqa: B027
        """Nothing to do: a request here may cost money."""

    @abstractmethod
    async def describe(self, name: str) -> ModelInfo:
        """The model as the server knows it. Its window is 0 if the server does not tell."""

    @abstractmethod
    def encode(self, request: Request) -> Json: ...

    @abstractmethod
    def receive(self, fields: Json, draft: HostedDraft) -> AsyncGenerator[Streamed, None]:
        """Send the fields and fill the draft, or raise a ProviderError."""

    @abstractmethod
    async def list_models(self) -> list[str]: ...

    @abstractmethod
    async def close(self) -> None: ...

    async def _default_model(self) -> str:
        if last := recall("last_model", self.endpoint.address):
            return str(last)
        names = await self.list_models()
        if len(names) != 1:
            raise UsageError(f"Choose a model with --model. {self.endpoint.address} has: {', '.join(names[:40])}.")
        return names[0]

    def _window(self, limit: int, wanted: int | None) -> int:
        if limit or wanted or self.endpoint.official:
            window = wanted or LARGEST_DEFAULT_WINDOW
            return min(window, limit or window)
        text = f"The server does not tell its window, so {ASSUMED_WINDOW:,} tokens are assumed. Set it with --context."
        self._notices.append(Notice(text, warning=True))
        return ASSUMED_WINDOW

    async def _attempt(self, request: Request) -> AsyncGenerator[Streamed, None]:
        while self._notices:
            yield self._notices.pop()
        yield Waiting("reading")
        draft, started, first_token = HostedDraft(), time.monotonic(), None
        async with aclosing(self._negotiate(request, draft)) as events:
            async for event in events:
                first_token = first_token or time.monotonic()
                yield event
        if not draft.ended:
            raise Transient(f"{self.endpoint.address} stopped in the middle of a reply", "Try again later.")
        first_token = first_token or time.monotonic()
        yield draft.reply(first_token - started, time.monotonic() - first_token)

    async def _negotiate(self, request: Request, draft: HostedDraft) -> AsyncGenerator[Streamed, None]:
        # The SDKs cannot send a lone surrogate, which a file name or a paste may hold.
        encoded = json.loads(json.dumps(self.encode(request), ensure_ascii=False).encode(errors="replace"))
        while True:
            fields = {name: value for name, value in encoded.items() if name not in self._rejected}
            try:
                async with aclosing(self.receive(fields, draft)) as events:
                    async for event in events:
                        yield event
                return
            except Rejected as rejection:
                named = set(re.findall(r"\w+", str(rejection))) & set(self.OPTIONAL_FIELDS) & fields.keys()
                if not named:
                    raise
                self._rejected |= named


def parameters_in(name: str) -> int | None:
    """The size that a name such as "Qwen3-Coder-30B-A3B" states."""
    size = re.search(r"(?<![a-z\d.])(\d+(?:\.\d+)?)b(?![a-z\d])", name, re.IGNORECASE)
    return int(float(size[1]) * 1e9) if size else None
