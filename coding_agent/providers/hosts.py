"""Server addresses."""

import ipaddress
from urllib.parse import urlsplit

from coding_agent.core.errors import UsageError

OLLAMA_PORT = 11434
WILDCARDS = {"": "127.0.0.1", "0.0.0.0": "127.0.0.1", "::": "::1"}


def ollama_url(host: str | None) -> str:
    """The URL for any form of OLLAMA_HOST. As in Ollama, a scheme without a port means port 80 or 443."""
    text = (host or "").strip().strip("\"'").strip()
    scheme, has_scheme, rest = ("https://ollama.com" if text == "ollama.com" else text).rpartition("://")
    authority, _, path = rest.partition("/")
    if _address(authority) and ":" in authority:
        authority = f"[{authority}]"
    try:
        parts = urlsplit(f"{scheme or 'http'}://{authority}")
        port = parts.port if has_scheme or parts.port is not None else OLLAMA_PORT
    except ValueError as error:
        raise UsageError(f"The host {text!r} is not valid ({error}). Write it as HOST:PORT or a URL.") from error
    if parts.scheme not in ("http", "https") or not text.isprintable() or " " in authority:
        raise UsageError(f"The host {text!r} is not valid. Write it as HOST:PORT, or an http or https URL.")
    name = WILDCARDS.get(parts.hostname or "", parts.hostname or "")
    login, at, _ = authority.rpartition("@")
    place = (f"[{name}]" if ":" in name else name) + ("" if port is None else f":{port}")
    return f"{parts.scheme}://{login}{at}{place}" + f"/{path}".rstrip("/").removesuffix("/v1")


def is_loopback(url: str) -> bool:
    name = urlsplit(url).hostname or ""
    address = _address(name)
    return address.is_loopback or address.is_unspecified if address else name.rpartition(".")[2] == "localhost"


def is_cloud_model(name: str) -> bool:
    """Return whether a model runs in Ollama's cloud.

    Ollama passes such a model's prompts on to its makers' servers, whichever of its APIs they came by.
    """
    return name.strip().lower().endswith((":cloud", "-cloud"))


def without_login(url: str) -> str:
    """The URL as it may be shown or stored."""
    parts = urlsplit(url)
    return parts._replace(netloc=parts.netloc.rpartition("@")[2]).geturl()


def _address(text: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(text)
    except ValueError:
        return None
