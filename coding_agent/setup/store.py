"""Adding models to a server's store, through the `ollama` package."""

import os
from collections.abc import AsyncIterator, Awaitable, Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import httpx

from coding_agent.core.errors import AgentError
from coding_agent.providers.ollama.client import CONNECT_SECONDS, Client
from coding_agent.setup.downloads import SHOWN_FROM_BYTES, checksum, read_chunks
from coding_agent.setup.ui import SetupUI

if TYPE_CHECKING:
    from ollama import AsyncClient, ProgressResponse

    Work = Callable[[AsyncClient], Awaitable[AsyncIterator[ProgressResponse]]]


class Refused(AgentError):
    """The server would not pull or make the model."""


class TooOld(Refused):
    """The registry has the model, but only for a newer Ollama."""


async def pull(client: Client, name: str, ui: SetupUI) -> None:
    await _follow(client, f"pull {name}", lambda api: api.pull(name, stream=True), ui)


async def create(client: Client, name: str, ui: SetupUI, **fields: Any) -> None:
    await _follow(client, f"make {name}", lambda api: api.create(name, stream=True, **fields), ui)


async def upload(client: Client, path: Path, ui: SetupUI) -> str:
    """Give the server a file, and return its digest. The package's own upload blocks and shows no progress."""
    digest = f"sha256:{await checksum(path)}"
    size = path.stat().st_size

    async def content() -> AsyncIterator[bytes]:
        done = 0
        async for chunk in read_chunks(path):
            yield chunk
            done += len(chunk)
            if size >= SHOWN_FROM_BYTES:
                ui.progress("Copying to Ollama", done, size)

    await client.put_blob(digest, size, content())
    return digest


async def _follow(client: Client, goal: str, work: "Work", ui: SetupUI) -> None:
    _import_ollama()
    from ollama import AsyncClient, ResponseError

    status = None
    timeout = httpx.Timeout(None, connect=CONNECT_SECONDS)
    try:
        async with AsyncClient(timeout=timeout, host=client.url, trust_env=not client.local) as api:
            async for step in await work(api):
                status = step.status
                if step.total and step.total >= SHOWN_FROM_BYTES:
                    ui.progress(status or goal, step.completed or 0, step.total)
    except ResponseError as error:
        if "manifest: 412" in error.error:
            raise TooOld(f"This Ollama is too old to {goal}.") from error
        raise Refused(f"Ollama could not {goal}: {error.error.rstrip('.')}.") from error
    except httpx.RequestError:
        status = None
    if status != "success":
        raise AgentError(f"Ollama stopped before it could {goal}. Run this again to resume.")


def _import_ollama() -> None:
    """The import builds a client that we never use, and fails on host and proxy variables that we can do without."""
    names = [name for name in os.environ if name == "OLLAMA_HOST" or name.lower().endswith("_proxy")]
    hidden = {name: os.environ.pop(name) for name in names}
    try:
        import ollama  # noqa: F401
    finally:
        os.environ.update(hidden)
