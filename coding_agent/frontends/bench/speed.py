"""How fast a model reads and writes, and how large a window its GPU holds."""

import secrets
from contextlib import aclosing
from dataclasses import replace

from coding_agent.core.messages import Message, Reply, Request, Usage
from coding_agent.core.ports import Provider
from coding_agent.core.settings import Settings
from coding_agent.providers.ollama.errors import OutOfMemory
from coding_agent.providers.ollama.models import hardware_of
from coding_agent.providers.ollama.provider import OllamaProvider
from coding_agent.providers.ollama.window import MAX_DEFAULT_WINDOW, largest_gpu_window, smaller_window

WRITTEN_TOKENS = 40
QUICK_SECONDS = 3  # A sample that takes less is mostly overhead, so a larger one follows.
LARGER = 5


async def ping(provider: Provider) -> Usage:
    """Load the model, and wait out whatever it was doing. Raises if the server does not answer."""
    return await _ask(provider, "Hello.", 1)


async def tokens_a_second(provider: Provider, code: str) -> tuple[float | None, float | None]:
    """Reading and writing, or None where the server does not count."""
    cached = (await ping(provider)).prompt_tokens  # The template's opening, which the server need not read again.
    for copies in (1, LARGER):
        usage = await _ask(provider, f"{code * copies}\nExplain each line of this code.", WRITTEN_TOKENS * copies)
        if usage.prompt_seconds + usage.output_seconds > QUICK_SECONDS:
            break
    return _rate(usage.prompt_tokens - cached, usage.prompt_seconds), _rate(usage.output_tokens, usage.output_seconds)


async def gpu_window(provider: Provider, settings: Settings) -> int | None:
    """Load a running model at other windows, for the largest that is wholly on the GPU. None if nobody tells."""
    if not isinstance(provider, OllamaProvider):
        return None
    if not (share := await provider.gpu_share()):
        return None if share is None else 0
    estimate = largest_gpu_window(provider.runner.card, await hardware_of(provider.runner.client))
    fits = provider.model.window if share == 1 else 0
    window = (estimate or MAX_DEFAULT_WINDOW) if fits else smaller_window(provider.model.window)
    while window and window > fits:
        loaded = await OllamaProvider.open(replace(settings, context=window))
        try:
            await ping(loaded)
            if await loaded.gpu_share() == 1:
                return loaded.model.window
        except OutOfMemory:
            pass
        finally:
            await loaded.close()
        window = smaller_window(loaded.model.window)
    return fits


async def _ask(provider: Provider, text: str, max_tokens: int) -> Usage:
    system = Message("system", secrets.token_hex(2))  # So that no cache holds what follows.
    request = Request((system, Message("user", text)), max_tokens, brief=True)
    async with aclosing(provider.stream(request)) as stream:
        return [event.usage async for event in stream if isinstance(event, Reply)][-1]


def _rate(tokens: int, seconds: float) -> float | None:
    return round(tokens / seconds, 1) if tokens > 0 and seconds > 0 else None
