"""Ollama's error texts, sorted by what can be done about them."""

import re

from coding_agent.core.errors import ProviderError
from coding_agent.providers.retries import Transient
from coding_agent.providers.server_errors import LASTING, recoverable, tidy

NO_MEMORY = re.compile(
    r"more system memory|out of memory|(unable|failed) to allocate|cudaMalloc failed|insufficient memory"
    r"|memory layout cannot be allocated|model is too large|process has terminated: signal: killed"
    r"|failed to load.*resource limitations|model requires .+ but only .+ available",
    re.IGNORECASE,
)
TOO_OLD = re.compile(r"newer version of Ollama|your version of Ollama|unknown model architecture", re.IGNORECASE)
UPGRADE = "`coding-agent setup` upgrades an Ollama that it installed. For your own, see https://ollama.com/download."
CHECK_THE_LOG = "If it keeps happening, look at the server's log, or run `coding-agent doctor`."


class Unreachable(Transient):
    """Nothing answers at the address."""


class NotFound(ProviderError):
    """The server has no such model."""


class Stuttered(ProviderError):
    """The server gave up on a model that wrote one token over and over."""


class OutOfMemory(ProviderError):
    """The model and its window do not fit."""


def failure(text: str, status: int) -> ProviderError:
    """The error for a server's message. One that came inside a stream has status 200."""
    text = tidy(text)
    if known := recoverable(text):
        return known
    if "token repeat limit" in text:
        return Stuttered(f"Ollama stopped the reply: {text}.")
    if NO_MEMORY.search(text):
        advice = "Close other programs, or choose a smaller --context or --model."
        return OutOfMemory(f"There is not enough memory for the model: {text}. {advice}")
    if TOO_OLD.search(text):
        return ProviderError(f"This Ollama is too old for the model: {text}. {UPGRADE}")
    if status == 404:
        return NotFound(f"Ollama answered: {text}. See `ollama list`.")
    if status in (401, 403):
        return ProviderError(f"Ollama refused the request: {text}. Run `ollama signin`, or set OLLAMA_API_KEY.")
    if status in (408, 429) or status > 500 or (status in (200, 500) and not LASTING.search(text)):
        return Transient(f"Ollama failed: {text}", CHECK_THE_LOG)
    return ProviderError(f"Ollama refused the request: {text}. {CHECK_THE_LOG}")
