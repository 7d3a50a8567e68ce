from contextlib import AsyncExitStack

import pytest

from coding_agent.providers import connect, retries
from coding_agent.providers.hardware import GB, Hardware
from coding_agent.providers.ollama import models


@pytest.fixture(autouse=True)
def no_pauses_and_one_machine(monkeypatch):
    monkeypatch.setattr(retries, "PAUSES", (0, 0, 0))
    monkeypatch.setattr(models, "this_machine", lambda: Hardware(32 * GB))


@pytest.fixture
async def open_provider(tmp_path):
    """Connects to a scripted server, and closes both after the test."""
    async with AsyncExitStack() as stack:

        async def open_provider(server, **settings):
            provider = await connect(stack.enter_context(server).settings(tmp_path, **settings))
            stack.push_async_callback(provider.close)
            return provider

        yield open_provider
