"""A model on the server, always asked for with the same load options, since any change would reload it."""

from collections.abc import AsyncGenerator
from contextlib import aclosing

from coding_agent.core.errors import ProviderError
from coding_agent.core.messages import Json
from coding_agent.providers.hardware import Hardware
from coding_agent.providers.ollama.cards import Card
from coding_agent.providers.ollama.client import Client
from coding_agent.providers.ollama.errors import OutOfMemory
from coding_agent.providers.ollama.versions import LLAMA_SERVER_FROM
from coding_agent.providers.ollama.window import smaller_window
from coding_agent.providers.retries import Transient
from coding_agent.providers.stalls import StallLimit

KEEP_ALIVE = "30m"
RECURRENT_BATCH = 128


async def load_options(client: Client, card: Card, hardware: Hardware | None) -> Json:
    """llama-server can rewind a recurrent model only to a checkpoint, which it makes one batch before a prompt's end.

    Templates reword the start of a reply once it is history, so each request reads that batch again. Ollama's own
    is 1,024 tokens or more: no time on a GPU, but most of a minute on a CPU.
    """
    if not card.recurrent or card.option("num_batch") or hardware is None or hardware.gpu_memory:
        return {}
    return {"num_batch": RECURRENT_BATCH} if await client.version() >= LLAMA_SERVER_FROM else {}


class Runner:
    def __init__(self, client: Client, card: Card, window: int, may_shrink: bool, stall_seconds: int | None) -> None:
        self.client = client
        self.card = card
        self.first_window = self.window = window
        self.load_options: Json = {}
        self._may_shrink = may_shrink
        self.stall_limit = StallLimit(f"Ollama at {client.address}", stall_seconds)

    async def stream(self, endpoint: str, fields: Json) -> AsyncGenerator[Json, None]:
        """The answer's chunks. The window steps down until the model loads."""
        while True:
            try:
                async with aclosing(self._watched(endpoint, fields)) as chunks:
                    async for chunk in chunks:
                        self._may_shrink = False
                        yield chunk
                return
            except OutOfMemory:
                if not (self._may_shrink and (smaller := smaller_window(self.window))):
                    raise
                self.window = smaller

    async def read(self, fields: Json) -> Json:
        """Have the model read a chat request, and return the last chunk."""
        chunks = [chunk async for chunk in self.stream("chat", fields | {"options": {"num_predict": 1}})]
        return chunks[-1] if chunks else {}

    async def render(self, fields: Json) -> str | None:
        """The prompt that the model would see, if the server tells. This loads the model, but leaves its cache."""
        answer = await self.read(fields | {"_debug_render_only": True})
        prompt: str | None = (answer.get("_debug_info") or {}).get("rendered_template")
        return prompt

    async def placement(self) -> Json | None:
        """The model's entry in /api/ps, if it is in memory with our window."""
        try:
            running = (await self.client.ask("ps")).get("models") or []
        except Transient:
            raise
        except ProviderError:  # A gateway may let only chat requests through.
            return None
        ours = (entry for entry in running if self.card.runs_as(entry))
        return next((entry for entry in ours if entry.get("context_length", self.window) == self.window), None)

    def _watched(self, endpoint: str, fields: Json) -> AsyncGenerator[Json, None]:
        chunks = self.client.stream(endpoint, self._body(fields), timeout=None)
        return self.stall_limit.watch(chunks, fields, fields["options"]["num_predict"], begun=lambda: True)

    def _body(self, fields: Json) -> Json:
        # Left to itself, the server drops old messages and the start of the prompt without a word.
        fixed = {"model": self.card.name, "truncate": False, "shift": False, "keep_alive": KEEP_ALIVE}
        return fields | fixed | {"options": fields["options"] | self.load_options | {"num_ctx": self.window}}
