"""Opening the provider that the settings name. Each is imported only when it is asked for."""

from importlib.util import find_spec

from coding_agent.core.errors import AgentError, missing_extra
from coding_agent.core.ports import Provider
from coding_agent.core.settings import Settings


async def connect(settings: Settings) -> Provider:
    """Reach the server and settle the model and its window, or raise an AgentError that says what to do."""
    match settings.provider:
        case "ollama":
            from coding_agent.providers.ollama.provider import OllamaProvider

            return await OllamaProvider.open(settings)
        case "openai":
            _require_extra("openai")
            from coding_agent.providers.hosted.openai.provider import OpenAIProvider

            return await OpenAIProvider.open(settings)
        case "anthropic":
            _require_extra("anthropic")
            from coding_agent.providers.hosted.anthropic import AnthropicProvider

            return await AnthropicProvider.open(settings)


def _require_extra(name: str) -> None:
    """Raise unless a provider's extra is installed. The extra is named after the module of its SDK."""
    if find_spec(name) is None:
        raise AgentError(missing_extra(name))
