"""Where there is no Ollama, using a server that is running already: LM Studio, llama-server, or Ollama on Windows."""

import os
import platform
import shutil
import sys
from contextlib import suppress
from dataclasses import dataclass, replace
from importlib.util import find_spec
from ipaddress import IPv4Address
from pathlib import Path

import httpx

from coding_agent.core.errors import AgentError, missing_extra
from coding_agent.core.messages import Json
from coding_agent.core.settings import ProviderName, Settings
from coding_agent.providers.ollama.client import Client
from coding_agent.providers.ollama.embeddings import EMBEDDING_NAMES
from coding_agent.setup.server import answers, find_program
from coding_agent.setup.ui import SetupUI, consents
from coding_agent.storage.preferences import recall, remember

USUAL_ADDRESSES = ("http://127.0.0.1:1234", "http://127.0.0.1:8080")
NAMES_BY_OWNER = {"organization_owner": "LM Studio", "llamacpp": "llama-server"}  # As /v1/models gives the owner.
PROBE_SECONDS = 2.0
PIP_SECONDS = 600

ROUTES = Path("/proc/net/route")
WINDOWS_PORT = 11434
WINDOWS_ADVICE = (
    "Windows has an Ollama, which WSL cannot reach. To use it and its models, start it, set networkingMode=mirrored "
    "under [wsl2] in %UserProfile%\\.wslconfig, and run `wsl --shutdown`."
)


@dataclass(frozen=True)
class OtherServer:
    name: str
    provider: ProviderName
    url: str
    model: str | None = None

    @property
    def key(self) -> str:
        """What the user's consent is remembered under."""
        return f"{self.name} at {self.url}"

    def applied_to(self, settings: Settings) -> Settings:
        settings = replace(settings, provider=self.provider, host=self.url)
        return settings if settings.model else replace(settings, model=self.model, remember_model=False)


async def offer_other_server(settings: Settings, ui: SetupUI) -> Settings:
    """The settings for a server that the user takes, now or in an earlier run, or else as they were."""
    if not await _lacks_ollama(settings):
        return settings
    found = await _running_servers(settings.model)
    if chosen := _taken_before(found) or await _ask(found, settings, ui):
        return chosen.applied_to(settings)
    if _windows_has_ollama() and not any(server.provider == "ollama" for server in found):
        ui.say(WINDOWS_ADVICE)
    return settings


async def server_in_use(settings: Settings) -> Settings:
    """The settings that a run would go on with unasked."""
    if await _lacks_ollama(settings) and (chosen := _taken_before(await _running_servers(settings.model))):
        return chosen.applied_to(settings)
    return settings


async def _lacks_ollama(settings: Settings) -> bool:
    """A user who names a host means that one, so no other is looked for."""
    if settings.provider != "ollama" or settings.host or find_program():
        return False
    async with Client(None) as client:
        return not await answers(client)


def _taken_before(found: list[OtherServer]) -> OtherServer | None:
    return next((server for server in found if recall("server", server.key) and _has_sdk(server)), None)


async def _ask(found: list[OtherServer], settings: Settings, ui: SetupUI) -> OtherServer | None:
    for server in found:
        offer = f"Use {server.name}, which is running at {server.url}"
        if server.model:
            offer += f" with {server.model}"
        if not _has_sdk(server):
            offer += ", and install the openai package for it with pip"
        if await consents(settings, ui, offer):
            if not _has_sdk(server):
                await _install_sdk()
            remember("server", server.key, True)
            return server
    return None


def _has_sdk(server: OtherServer) -> bool:
    return server.provider == "ollama" or find_spec("openai") is not None


async def _install_sdk() -> None:
    from importlib import invalidate_caches, metadata

    from coding_agent.workspace.running.processes import run_process

    needs = [line.partition(";")[0] for line in metadata.requires("coding-agent") or () if line.startswith("openai")]
    command = [sys.executable, "-I", "-m", "pip", "install", "--quiet", *(needs[:1] or ["openai"])]
    finished = await run_process(command, Path.home(), os.environ, PIP_SECONDS, keep_bytes=600)
    if finished.exit_code != 0:
        advice = missing_extra("openai")
        raise AgentError(f"pip could not install the openai package:\n{finished.output.strip()}\n{advice}")
    invalidate_caches()


async def _running_servers(model: str | None) -> list[OtherServer]:
    async with httpx.AsyncClient(timeout=PROBE_SECONDS, trust_env=False) as http:
        found = [await _ollama_on_windows(http), *[await _openai_server(http, url, model) for url in USUAL_ADDRESSES]]
    return [server for server in found if server]


async def _openai_server(http: httpx.AsyncClient, url: str, wanted: str | None) -> OtherServer | None:
    """Return the LM Studio or llama-server at an address.

    These ports are popular, so whatever does not show itself to be one of the two is passed over.
    """
    entries = _objects(await _page(http, f"{url}/v1/models"), "data")
    if not entries or not (name := NAMES_BY_OWNER.get(str(entries[0].get("owned_by")))):
        return None
    models = [str(entry["id"]) for entry in entries if entry.get("id") and not EMBEDDING_NAMES.search(str(entry["id"]))]
    if wanted:
        return OtherServer(name, "openai", url, wanted) if wanted in models else None
    loaded = await _loaded_in_lm_studio(http, url) if name == "LM Studio" else []
    model = next((model for model in (recall("last_model", url), *loaded, *models) if model in models), None)
    return OtherServer(name, "openai", url, model) if model else None


async def _loaded_in_lm_studio(http: httpx.AsyncClient, url: str) -> list[str]:
    entries = _objects(await _page(http, f"{url}/api/v1/models"), "models")
    return [str(instance.get("id")) for entry in entries for instance in _objects(entry, "loaded_instances")]


def _windows_has_ollama() -> bool:
    """WSL adds the PATH of Windows to its own."""
    return "microsoft" in platform.release().lower() and shutil.which("ollama.exe") is not None


async def _ollama_on_windows(http: httpx.AsyncClient) -> OtherServer | None:
    """Return the Ollama of the Windows that runs this WSL.

    By default WSL2 has a localhost of its own, and Windows is its gateway.
    """
    if not _windows_has_ollama() or not (gateway := _gateway()):
        return None
    url = f"http://{gateway}:{WINDOWS_PORT}"
    if "version" not in await _page(http, f"{url}/api/version"):
        return None
    return OtherServer("Ollama on Windows", "ollama", url)


def _gateway() -> IPv4Address | None:
    with suppress(OSError):
        for line in ROUTES.read_text().splitlines()[1:]:
            _, destination, gateway, *_ = line.split()
            if destination == "00000000":
                return IPv4Address(int(gateway, 16).to_bytes(4, sys.byteorder))
    return None


async def _page(http: httpx.AsyncClient, url: str) -> Json:
    try:
        page = (await http.get(url)).raise_for_status().json()
    except (httpx.HTTPError, ValueError):
        return {}
    return page if isinstance(page, dict) else {}


def _objects(page: Json, key: str) -> list[Json]:
    items = page.get(key)
    return [item for item in items if isinstance(item, dict)] if isinstance(items, list) else []
