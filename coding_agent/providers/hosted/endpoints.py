"""Where a hosted API is, and what its errors mean."""

import os
import re
from dataclasses import dataclass
from typing import Any, Self
from urllib.parse import urlsplit

from coding_agent.core.errors import ContextOverflow, ProviderError, UsageError
from coding_agent.providers.hosts import is_loopback, without_login
from coding_agent.providers.retries import Transient
from coding_agent.providers.server_errors import LASTING, recoverable, tidy

LOOKUP_SECONDS = 30.0


class Rejected(ProviderError):
    """The server found fault with the request itself. `reason` is what it said, with the field that it named."""

    def __init__(self, address: str, text: str, field: object = None) -> None:
        super().__init__(f"{address} refused the request: {text}. Check --model and --host.")
        self.reason = f"{text} {field or ''}"


class Disconnected(Transient):
    """Nothing answers, or the connection broke."""


@dataclass(frozen=True)
class Endpoint:
    provider: str
    url: str
    official: bool

    @classmethod
    def find(cls, provider: str, host: str | None, official_url: str) -> Self:
        url = (host or os.environ.get(f"{provider.upper()}_BASE_URL") or official_url).strip().rstrip("/")
        url = url if "://" in url else f"http://{url}"
        try:
            parts = urlsplit(url)
            valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and url.isprintable()
        except ValueError:
            valid = False
        if not valid:
            raise UsageError(f"The host {url!r} is not valid. Write it as HOST:PORT, or an http or https URL.")
        return cls(provider, url, parts.hostname == urlsplit(official_url).hostname)

    @property
    def address(self) -> str:
        return without_login(self.url)

    @property
    def local(self) -> bool:
        return is_loopback(self.url)

    @property
    def key_variable(self) -> str:
        return f"{self.provider.upper()}_API_KEY"

    def client_options(self, sdk: Any) -> dict[str, Any]:
        """The options that both SDKs take. We retry ourselves, so that the user sees why they wait."""
        try:
            http = sdk.DefaultAsyncHttpxClient(trust_env=not self.local)
        except (ImportError, ValueError) as error:
            raise UsageError(f"The proxy settings cannot be used: {error}") from error
        return {"max_retries": 0, "timeout": sdk.Timeout(LOOKUP_SECONDS, connect=10), "http_client": http}

    def stream_options(self, sdk: Any) -> dict[str, Any]:
        """How long a reply may take is for `StallLimit` to say."""
        return {"timeout": sdk.Timeout(None, connect=10)}

    def require_events(self, content_type: str) -> None:
        if "html" in content_type:
            raise ProviderError(f"{self.address} answered with a web page, not with a reply. Check --host.")

    def missing_key(self) -> UsageError:
        return UsageError(f"Set {self.key_variable}, or name a server of your own with --host.")

    def failure(self, error: Exception) -> ProviderError:
        """Our error for either SDK's. One that came inside a stream has no status, or 200."""
        body = getattr(error, "body", None)
        response = getattr(error, "response", None)
        if isinstance(error, ValueError):
            return Transient(f"{self.address} answered with something other than JSON", "Check --host.")
        if body is None and response is None:
            return Disconnected(f"The connection to {self.address} failed", "Check the server, and --host.")
        status = response.status_code if response is not None else 200
        pause = _seconds(response.headers.get("retry-after", "")) if response is not None else 0
        return self.explain(body, status, pause)

    def explain(self, body: object, status: int = 200, pause: float = 0) -> ProviderError:
        text = _message(body) or f"HTTP {status}"
        if known := recoverable(text):
            return known
        if status == 413:
            return ContextOverflow(f"The request is too large for {self.address}.")
        if status in (401, 403):
            return ProviderError(f"{self.address} refused access: {text}. Check {self.key_variable}.")
        if status == 402 or "insufficient_quota" in str(body):
            return ProviderError(f"{self.address} wants payment: {text}. Check the account's billing.")
        if status in (408, 409, 429) or status > 500 or (status in (200, 500) and not LASTING.search(text)):
            return Transient(f"{self.address} failed: {text}", "Try again later.", pause)
        return Rejected(self.address, text, body.get("param") if isinstance(body, dict) else None)


def _message(body: object) -> str:
    """The words of an error. Of a proxy's web page, only its title."""
    if isinstance(body, list) and body:
        return _message(body[0])
    if isinstance(body, dict):
        return _message(body.get("error") or body.get("message") or body.get("detail"))
    text = str(body or "").strip()
    if text.startswith("<"):
        title = re.search(r"<title>([^<]*)", text, re.IGNORECASE)
        text = " ".join(title[1].split()) if title else ""
    return tidy(text)


def _seconds(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        return 0
