"""What the providers on an SDK share: choosing the model and window, retrying, and finishing a reply."""

import json
import re
import time
from abc import ABC, abstractmethod
from collections.abc import AsyncGenerator, Iterator
from contextlib import aclosing
from dataclasses import replace
from typing import Any, ClassVar, Self

from coding_agent.core.errors import UsageError
from coding_agent.core.events import Notice, Waiting
from coding_agent.core.messages import IMAGE_NOT_SHOWN, Json, Message, ModelInfo, Request
from coding_agent.core.ports import Streamed
from coding_agent.core.settings import Settings, chosen_sampling
from coding_agent.providers.formats import FormatFallback
from coding_agent.providers.hosted.endpoints import Endpoint, Rejected
from coding_agent.providers.hosts import is_cloud_model
from coding_agent.providers.partial_reply import HostedReply
from coding_agent.providers.retries import Transient, with_retries
from coding_agent.providers.stalls import StallLimit
from coding_agent.providers.turns import TurnTaking
from coding_agent.storage.preferences import recall, remember

MAX_DEFAULT_WINDOW = 128_000
ASSUMED_WINDOW = 8192
MAX_OFFICIAL_SILENCE = 900.0
STALE_THINKING = re.compile(r"signature|encrypted.content", re.IGNORECASE)
NO_VISION = re.compile(r"multi-?modal|\bvision\b|(support|missing).*image|image.*support", re.IGNORECASE)


class HostedProvider(ABC):
    OFFICIAL_URL: ClassVar[str]
    OPTIONAL_FIELDS: ClassVar[tuple[str, ...]]  # Left out from then on, once a server rejects one by name.
    model: ModelInfo
    sampling: Json  # What the user has set for this model.
    _formats: FormatFallback

    def __init__(self, settings: Settings, endpoint: Endpoint) -> None:
        self.think = settings.think
        self.endpoint = endpoint
        self._stall_limit = StallLimit(endpoint.address, settings.stall_seconds)
        if endpoint.official:
            self._stall_limit.longest = MAX_OFFICIAL_SILENCE
        self._rejected: set[str] = set()
        self._stale: list[Json] = []
        self._notices: list[Notice] = []

    @classmethod
    async def open(cls, settings: Settings) -> Self:
        provider = cls(settings, Endpoint.find(settings.provider, settings.host, cls.OFFICIAL_URL))
        try:
            model = await provider.describe(settings.model or await provider._default_model())
            remote = not provider.endpoint.local or is_cloud_model(model.name)
            provider.model = replace(model, window=provider._window(model.window, settings.context), remote=remote)
            provider.sampling = chosen_sampling(settings, model.name)
            provider._formats = FormatFallback(TurnTaking(provider._send).stream, ignored=not model.constrains)
            if settings.model and settings.remember_model:
                remember("last_model", provider.endpoint.address, settings.model)
        except BaseException:
            await provider.close()
            raise
        return provider

    def stream(self, request: Request) -> AsyncGenerator[Streamed, None]:
        return self._formats.stream(request)

    async def warm_up(self, request: Request) -> None:  # noqa: B027
        """Do nothing, since a request here may cost money."""

    @abstractmethod
    async def describe(self, name: str) -> ModelInfo:
        """The model as the server knows it. Its window is 0 if the server does not tell."""

    @abstractmethod
    def encode(self, request: Request) -> Json: ...

    @abstractmethod
    def chunks(self, fields: Json) -> AsyncGenerator[Any, None]:
        """Send the fields, and give the SDK's events or raise a ProviderError."""

    @abstractmethod
    def read(self, chunk: Any, reply: HostedReply) -> Iterator[Streamed]:
        """Add one of those events to the reply."""

    @abstractmethod
    async def list_models(self) -> list[str]: ...

    @abstractmethod
    async def close(self) -> None: ...

    def adapt(self, reason: str, request: Request, fields: Json) -> bool:
        """Leave out, from now on, what the server refused. False if that would not change the request."""
        blocks = [block for message in request.messages for block in message.blocks]
        if blocks and STALE_THINKING.search(reason):
            # Signed thinking is bound to its model and to all that preceded it, which a compaction changes.
            self._stale += blocks
            return True
        if any(message.images for message in request.messages) and NO_VISION.search(reason):
            self.model = replace(self.model, vision=False)
            self._notices.append(Notice(f"{self.model.name} cannot see images, so they are left out.", warning=True))
            return True
        named = set(re.findall(r"\w+", reason)) & set(self.OPTIONAL_FIELDS) & fields.keys()
        self._rejected |= named
        return bool(named)

    async def _default_model(self) -> str:
        if last := recall("last_model", self.endpoint.address):
            return str(last)
        names = await self.list_models()
        if len(names) != 1:
            raise UsageError(f"Choose a model with --model. {self.endpoint.address} has: {', '.join(names[:40])}.")
        return names[0]

    def _window(self, limit: int, wanted: int | None) -> int:
        if limit or wanted or self.endpoint.official:
            window = wanted or MAX_DEFAULT_WINDOW
            return min(window, limit or window)
        text = f"The server does not tell its window, so {ASSUMED_WINDOW:,} tokens are assumed. Set it with --context."
        self._notices.append(Notice(text, warning=True))
        return ASSUMED_WINDOW

    def _send(self, request: Request) -> AsyncGenerator[Streamed, None]:
        return with_retries(lambda: self._negotiate(request))

    async def _negotiate(self, request: Request) -> AsyncGenerator[Streamed, None]:
        while True:
            while self._notices:
                yield self._notices.pop()
            request = replace(request, messages=tuple(map(self._acceptable, request.messages)))
            # The SDKs cannot send a lone surrogate, which a file name or a paste may hold.
            encoded = json.loads(json.dumps(self.encode(request), ensure_ascii=False).encode(errors="replace"))
            fields = {name: value for name, value in encoded.items() if name not in self._rejected}
            try:
                async with aclosing(self._attempt(fields, request.max_tokens)) as events:
                    async for event in events:
                        yield event
                return
            except Rejected as rejection:
                if not self.adapt(rejection.reason, request, fields):
                    raise

    def _acceptable(self, message: Message) -> Message:
        if message.images and not self.model.vision:
            message = replace(message, images=(), content=f"{message.content}\n{IMAGE_NOT_SHOWN}")
        return replace(message, blocks=tuple(block for block in message.blocks if block not in self._stale))

    async def _attempt(self, fields: Json, max_tokens: int) -> AsyncGenerator[Streamed, None]:
        yield Waiting("reading")
        reply = HostedReply(fields)
        started = time.monotonic()
        first_token = None
        # Hidden thinking is silent too, so only text shows that the reply is under way.
        watched = self._stall_limit.watch(self.chunks(fields), fields, max_tokens, begun=lambda: bool(reply.text))
        async with aclosing(watched) as chunks:
            async for chunk in chunks:
                for event in self.read(chunk, reply):
                    first_token = first_token or time.monotonic()
                    yield event
        if not reply.ended:
            raise Transient(f"{self.endpoint.address} stopped in the middle of a reply", "Try again later.")
        first_token = first_token or time.monotonic()
        finished = reply.finish(first_token - started, time.monotonic() - first_token)
        self._stall_limit.learn(replace(finished.usage, output_seconds=time.monotonic() - started))
        yield finished


def parameters_in(name: str) -> int | None:
    """The size that a name such as "Qwen3-Coder-30B-A3B" states."""
    size = re.search(r"(?<![a-z\d.])(\d+(?:\.\d+)?)b(?![a-z\d])", name, re.IGNORECASE)
    return int(float(size[1]) * 1e9) if size else None
