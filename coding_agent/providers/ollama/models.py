"""Choosing among the installed models."""

import asyncio
import re

from coding_agent.core.errors import ProviderError
from coding_agent.core.messages import Json
from coding_agent.providers.hardware import Hardware, this_machine
from coding_agent.providers.ollama.cache import withheld_arrays
from coding_agent.providers.ollama.cards import Card
from coding_agent.providers.ollama.client import Client
from coding_agent.providers.ollama.errors import NotFound
from coding_agent.providers.ollama.window import largest_gpu_window
from coding_agent.storage.preferences import recall, remember

MADE_FOR_CODE = re.compile(r"coder|devstral|gpt-?oss|qwen3\.?[5-9]|glm-?4|gemma4", re.IGNORECASE)


class NoModel(ProviderError):
    """The model that was named is not installed, or none is."""


def short_name(name: str) -> str:
    return name.removesuffix(":latest")


async def installed(client: Client) -> dict[str, Json]:
    return {short_name(entry["name"]): entry for entry in (await client.ask("tags")).get("models") or []}


async def describe(client: Client, name: str, listing: dict[str, Json]) -> Card:
    listed = next((entry for known, entry in listing.items() if known.lower() == name.lower()), {})
    card = Card(name, listed, await client.ask("show", {"model": name}))
    facts = card.shown.get("model_info") or {}
    if keys := withheld_arrays(facts):
        facts |= await _arrays(client, card, keys)
    return card


async def _arrays(client: Client, card: Card, keys: list[str]) -> Json:
    """A verbose description also holds the whole vocabulary, megabytes of it, so each model is asked once."""
    if card.digest and (known := recall("cache_layout", card.digest)):
        return dict(known)
    try:
        facts = (await client.ask("show", {"model": card.name, "verbose": True})).get("model_info") or {}
    except ProviderError:  # The window is then estimated without them.
        return {}
    arrays = {key: facts[key] for key in keys if facts.get(key)}
    if card.digest:
        remember("cache_layout", card.digest, arrays)
    return arrays


async def chat_models(client: Client, listing: dict[str, Json]) -> list[Card]:
    """Return the models that can chat. One damaged model does not hide the others."""
    cards = await asyncio.gather(*(describe(client, name, listing) for name in listing), return_exceptions=True)
    return [card for card in cards if isinstance(card, Card) and card.can("completion")]


async def hardware_of(client: Client) -> Hardware | None:
    """Another machine's memory cannot be known."""
    return await asyncio.to_thread(this_machine) if client.local else None


async def choose_model(client: Client, wanted: str | None) -> Card:
    """The model that was named, else the last one chosen, else the best one that keeps the code on the server."""
    listing = await installed(client)
    if wanted:
        return await _named(client, short_name(wanted), listing)
    if (last := recall("last_model", client.address)) in listing:
        return await describe(client, last, listing)
    cards = [card for card in await chat_models(client, listing) if not card.cloud]
    if not cards:
        raise NoModel(f"Ollama at {client.address} has no chat model of its own. Run `coding-agent setup` to get one.")
    hardware = await hardware_of(client)
    return max(cards, key=lambda card: _merit(card, hardware))


async def _named(client: Client, name: str, listing: dict[str, Json]) -> Card:
    try:
        card = await describe(client, name, listing)
    except NotFound as error:
        others = f", or choose one with --model: {', '.join(listing)}" if listing else ""
        problem = f"The model {name} is not installed at {client.address}"
        raise NoModel(f"{problem}. Get it with `ollama pull {name}`{others}.") from error
    if not card.can("completion"):
        raise ProviderError(f"{name} cannot chat. Choose another with --model: {', '.join(listing)}.")
    return card


def _merit(card: Card, hardware: Hardware | None) -> tuple[bool, bool, float]:
    """Fitting the memory comes first, then a capable model that fits the GPU. Tools and code each count as size."""
    if hardware and card.size > hardware.room:
        return False, False, -card.size
    on_gpu = largest_gpu_window(card, hardware) > 0
    capable = card.can("tools") and not card.small
    made_for_code = bool(MADE_FOR_CODE.search(f"{card.name} {card.family}"))
    bonuses = sum([card.can("tools"), made_for_code, on_gpu])
    return True, on_gpu and capable, (card.parameters or card.size) * 2.0**bonuses
