"""Model servers behind one interface. Each is imported only when it is asked for."""

from coding_agent.core.ports import Provider
from coding_agent.core.settings import Settings


async def connect(settings: Settings) -> Provider:
    """Reach the server and settle the model and its window, or raise an AgentError that says what to do."""
    from coding_agent.providers.ollama.provider import OllamaProvider

    return await OllamaProvider.open(settings)
