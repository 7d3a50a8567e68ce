"""Embeddings for the index, from a model that is installed already."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass

from coding_agent.core.errors import ProviderError
from coding_agent.core.settings import Settings
from coding_agent.providers.ollama import models
from coding_agent.providers.ollama.client import Client
from coding_agent.providers.ollama.runner import KEEP_ALIVE
from coding_agent.providers.ollama.window import WORKING_MEMORY, choose_window

EMBEDDING_NAMES = re.compile(r"embed|minilm|bert|bge", re.IGNORECASE)
BATCH_SECONDS = 120.0


@dataclass(frozen=True)
class OllamaEmbedder:
    host: str | None
    name: str

    async def embed(self, texts: Sequence[str]) -> list[list[float]]:
        """Return one vector a text, in order. The server keeps the start of a text that is too long."""
        async with Client(self.host) as client:
            body = {"model": self.name, "input": list(texts), "keep_alive": KEEP_ALIVE}
            vectors: list[list[float]] = (await client.ask("embed", body, BATCH_SECONDS)).get("embeddings") or []
        if len(vectors) != len(texts):
            raise ProviderError(f"{self.name} gave {len(vectors)} embeddings for {len(texts)} texts.")
        return vectors


async def find_embedder(settings: Settings) -> OllamaEmbedder | None:
    """The smallest embedding model, unless loading it would push the chat model and its cache out of memory."""
    if settings.provider != "ollama" or not settings.embeddings or os.environ.get("OLLAMA_MAX_LOADED_MODELS") == "1":
        return None
    try:
        async with Client(settings.host) as client:
            name = await _with_room(client, settings)
    except ProviderError:
        return None
    return OllamaEmbedder(settings.host, name) if name else None


async def _with_room(client: Client, settings: Settings) -> str | None:
    listing = await models.installed(client)
    likely = [name for name, entry in listing.items() if EMBEDDING_NAMES.search(f"{name} {entry.get('details')}")]
    cards = [await models.describe(client, name, listing) for name in likely]
    cards = [card for card in cards if card.can("embedding") and not card.cloud]
    if not cards or not (hardware := await models.hardware_of(client)):
        return None
    embedder = min(cards, key=lambda card: card.size)
    chat = await models.choose_model(client, settings.model)
    taken = chat.size + chat.cache.size(choose_window(chat, settings.context, hardware)) + WORKING_MEMORY
    return embedder.name if taken + embedder.size <= (hardware.gpu_room or hardware.room) else None
