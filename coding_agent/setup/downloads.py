"""Downloads that resume, and that count only once their checksum is right."""

import asyncio
import hashlib
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Literal
from urllib.parse import urlsplit

import httpx

from coding_agent.core.errors import AgentError
from coding_agent.providers.hosts import is_loopback
from coding_agent.setup.ui import SetupUI

TIMEOUT = httpx.Timeout(300, connect=15)
SHOWN_FROM_BYTES = 10**7


class Unavailable(AgentError):
    """A site cannot be reached, or does not give what was asked for."""


@dataclass(frozen=True)
class RemoteFile:
    url: str
    name: str
    size: int
    checksum: str
    algorithm: Literal["sha256", "git"] = "sha256"

    def missing_bytes(self, folder: Path) -> int:
        kept = (path for path in (folder / self.name, self.partial(folder)) if path.exists())
        return max(self.size - sum(path.stat().st_size for path in kept), 0)

    def partial(self, folder: Path) -> Path:
        """Named by its checksum, so that parts of two versions are never joined."""
        return folder / f"{self.name}.{self.checksum[:12]}.part"


@asynccontextmanager
async def web(site: str, headers: dict[str, str] | None = None) -> AsyncIterator[httpx.AsyncClient]:
    """A client whose failures leave as Unavailable."""
    host = urlsplit(site).hostname
    try:
        client = httpx.AsyncClient(
            headers=headers, timeout=TIMEOUT, follow_redirects=True, trust_env=not is_loopback(site)
        )
    except (ImportError, ValueError) as error:
        raise Unavailable(f"The proxy settings cannot be used: {error}") from error
    try:
        async with client:
            yield client
    except httpx.HTTPStatusError as error:
        status = f"{error.response.status_code} {error.response.reason_phrase}"
        raise Unavailable(f"{host} answered {status} for {error.request.url.path}.") from error
    except httpx.RequestError as error:
        cause = str(error) or type(error).__name__
        raise Unavailable(f"The connection to {host} failed ({cause}). Run this again to resume.") from error


async def download(client: httpx.AsyncClient, file: RemoteFile, folder: Path, ui: SetupUI) -> Path:
    path, partial = folder / file.name, file.partial(folder)
    folder.mkdir(parents=True, exist_ok=True)
    if path.exists():
        path.replace(partial)  # It is checked again, since the site's copy may have changed.
    partial.touch()
    if partial.stat().st_size < file.size:
        await _fetch_rest(client, file, partial, ui)
    algorithm, opening = ("sha1", b"blob %d\0" % file.size) if file.algorithm == "git" else ("sha256", b"")
    if await checksum(partial, algorithm, opening) != file.checksum:
        partial.unlink()
        raise AgentError(f"{file.name} does not match its published checksum, and was deleted. Try again.")
    return partial.replace(path)


async def read_chunks(path: Path) -> AsyncIterator[bytes]:
    with path.open("rb") as file:
        while chunk := await asyncio.to_thread(file.read, 4 << 20):
            yield chunk


async def checksum(path: Path, algorithm: str = "sha256", opening: bytes = b"") -> str:
    digest = hashlib.new(algorithm, opening)
    async for chunk in read_chunks(path):
        digest.update(chunk)
    return digest.hexdigest()


async def _fetch_rest(client: httpx.AsyncClient, file: RemoteFile, partial: Path, ui: SetupUI) -> None:
    done = partial.stat().st_size
    headers = {"Accept-Encoding": "identity"} | ({"Range": f"bytes={done}-"} if done else {})
    async with client.stream("GET", file.url, headers=headers) as response:
        resumed = response.raise_for_status().status_code == httpx.codes.PARTIAL_CONTENT
        with partial.open("ab" if resumed else "wb") as target:
            async for chunk in response.aiter_bytes():
                target.write(chunk)
                if target.tell() > file.size:
                    break
                if file.size >= SHOWN_FROM_BYTES:
                    ui.progress(file.name, target.tell(), file.size)
