"""HTTP to an Ollama server. The `ollama` package cannot send `truncate` or `shift`, and is slow to import."""

import json
import os
import ssl
from collections.abc import AsyncGenerator, AsyncIterator, Iterator
from contextlib import aclosing, contextmanager
from typing import Self

import httpx

from coding_agent.core.errors import ProviderError, UsageError
from coding_agent.core.messages import Json
from coding_agent.providers.hosts import is_loopback, ollama_url, without_login
from coding_agent.providers.ollama.errors import CHECK_THE_LOG, Unreachable, failure
from coding_agent.providers.ollama.versions import Version, parse_version
from coding_agent.providers.retries import Transient

CONNECT_SECONDS = 5.0
LOOKUP_SECONDS = 30.0


class Client:
    """Every failure leaves as a ProviderError."""

    def __init__(self, host: str | None) -> None:
        self.url = ollama_url(host)
        self.address = without_login(self.url)
        self.local = is_loopback(self.url)
        encrypted = self.url.startswith("https:")
        key = os.environ.get("OLLAMA_API_KEY") if encrypted else None
        try:
            self._http = httpx.AsyncClient(
                base_url=self.url,
                headers={"Content-Type": "application/json"} | ({"Authorization": f"Bearer {key}"} if key else {}),
                trust_env=not self.local,
                # Loading the certificates is slow, and plain HTTP has no use for them.
                verify=encrypted or not self.local or ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT),
            )
        except (ImportError, ValueError, httpx.InvalidURL) as error:
            advice = "Check the host, and the proxy variables (NO_PROXY exempts a host)."
            raise UsageError(f"Cannot use {self.address}: {error}. {advice}") from error

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def close(self) -> None:
        await self._http.aclose()

    async def ask(self, endpoint: str, body: Json | None = None, timeout: float | None = LOOKUP_SECONDS) -> Json:
        """The answer of an endpoint that sends one object, or the last of several."""
        answer: Json = {}
        async with aclosing(self.stream(endpoint, body, timeout)) as objects:
            async for fields in objects:
                answer = fields
        return answer

    async def stream(self, endpoint: str, body: Json | None, timeout: float | None) -> AsyncGenerator[Json, None]:
        """Each object of the answer. `timeout` is the longest silence in seconds, or None for any."""
        method, content = ("GET", None) if body is None else ("POST", json.dumps(body))
        limits = httpx.Timeout(timeout, connect=CONNECT_SECONDS)
        with self._reporting():
            async with self._http.stream(method, f"/api/{endpoint}", content=content, timeout=limits) as response:
                if not response.is_success:
                    raise self._refusal(await response.aread(), response)
                async with aclosing(_lines(response)) as lines:
                    async for line in lines:
                        yield self._decode(line)

    async def version(self) -> Version:
        """Empty if the server does not tell, as behind a gateway."""
        try:
            return parse_version(str((await self.ask("version")).get("version")))
        except Transient:
            raise
        except ProviderError:
            return ()

    async def put_blob(self, digest: str, size: int, content: AsyncIterator[bytes]) -> None:
        """Upload a file that the server lacks."""
        path = f"/api/blobs/{digest}"
        timeout = httpx.Timeout(None, connect=CONNECT_SECONDS)
        headers = {"Content-Type": "application/octet-stream", "Content-Length": str(size)}
        with self._reporting():
            if not (await self._http.head(path)).is_success:
                response = await self._http.post(path, content=content, headers=headers, timeout=timeout)
                if not response.is_success:
                    raise self._refusal(response.content, response)

    @contextmanager
    def _reporting(self) -> Iterator[None]:
        try:
            yield
        except (httpx.ConnectError, httpx.ConnectTimeout, httpx.ProxyError) as error:
            advice = "Start it with `ollama serve`, or name another with --host or OLLAMA_HOST."
            detail = "" if self.local else f" ({str(error) or 'timed out'})"
            raise Unreachable(f"No Ollama server answers at {self.address}{detail}", advice) from error
        except httpx.TimeoutException as error:
            raise ProviderError(f"Ollama at {self.address} has stopped answering. Restart it.") from error
        except httpx.RequestError as error:
            raise Transient(f"The connection to Ollama at {self.address} broke", CHECK_THE_LOG) from error

    def _decode(self, line: bytes) -> Json:
        if (fields := _object(line)) is None:
            raise self._stranger("something other than JSON")
        if error := _error_in(fields):
            raise failure(error, 200)
        return fields

    def _refusal(self, content: bytes, response: httpx.Response) -> ProviderError:
        status = f"HTTP {response.status_code} {response.reason_phrase}"
        error = _error_in(_object(content) or {})
        if not error and (response.status_code in (404, 405) or response.is_redirect):
            return self._stranger(status)
        return failure(error or status, response.status_code)

    def _stranger(self, answer: str) -> ProviderError:
        advice = "Check the host. For an OpenAI-compatible server, add --provider openai."
        return ProviderError(f"{self.address} does not seem to be Ollama: it answered with {answer}. {advice}")


def _object(content: bytes) -> Json | None:
    try:
        fields = json.loads(content)
    except ValueError:
        return None
    return fields if isinstance(fields, dict) else None


def _error_in(fields: Json) -> str:
    """Return the error in a response, or "".

    Some failures come with half their message as the key: {"error parsing tool call": "..."}.
    """
    key = next((key for key in fields if key.startswith("error") and fields[key]), None)
    return "" if key is None else f"{key}: {fields[key]}".removeprefix("error: ")


async def _lines(response: httpx.Response) -> AsyncGenerator[bytes, None]:
    """httpx's own splitter also breaks at U+0085, which Ollama leaves raw inside a string."""
    rest = b""
    async for chunk in response.aiter_bytes():
        *lines, rest = (rest + chunk).split(b"\n")
        for line in filter(bytes.strip, lines):
            yield line
    if rest.strip():
        yield rest
