"""Getting a model for a server that lacks one."""

from dataclasses import dataclass
from math import inf

from coding_agent.core.errors import AgentError
from coding_agent.core.settings import Settings
from coding_agent.providers.hardware import GB, Hardware, gigabytes
from coding_agent.providers.ollama.client import Client
from coding_agent.providers.ollama.errors import UPGRADE
from coding_agent.providers.ollama.models import NoModel, hardware_of
from coding_agent.setup import store
from coding_agent.setup.disk import models_folder, partial_pulls, require_space
from coding_agent.setup.downloads import Unavailable
from coding_agent.setup.importing.importer import import_model
from coding_agent.setup.importing.weights import from_hub
from coding_agent.setup.server import Server
from coding_agent.setup.ui import SetupUI, consents

FALLBACK = "smollm3"
FALLBACK_GGUF = "ggml-org/SmolLM3-3B-GGUF"
FALLBACK_WEIGHTS = "HuggingFaceTB/SmolLM3-3B"


@dataclass(frozen=True)
class Offer:
    name: str
    size: float
    gpu_memory: float = inf  # With which it runs wholly on the GPU, a useful window included.
    memory: float = inf  # With which it suits a CPU.


# The best first. A model that chooses its own tools and fits the GPU whole comes before a larger one on the CPU.
CATALOG = (
    Offer("qwen3.8:27b", 18 * GB, gpu_memory=23 * GB),
    Offer("gpt-oss:20b", 14 * GB, gpu_memory=16 * GB),
    Offer("gemma4:12b", 7.6 * GB, gpu_memory=12 * GB),
    Offer("qwen3.5:9b", 6.6 * GB, gpu_memory=10 * GB),
    Offer("qwen3-coder:30b", 19 * GB, memory=32 * GB),  # Only 3B of its parameters work on each token.
    Offer("qwen3:4b-instruct", 2.5 * GB, gpu_memory=5 * GB, memory=7 * GB),
    Offer("qwen2.5-coder:1.5b", 1 * GB, memory=0),
)


def recommendations(hardware: Hardware | None) -> list[Offer]:
    """The models that suit the machine, the strongest first. Of another machine we assume little."""
    has = hardware or Hardware(8 * GB)
    return [offer for offer in CATALOG if has.gpu_memory >= offer.gpu_memory or has.memory >= offer.memory]


async def ensure_model(server: Server, settings: Settings, ui: SetupUI, missing: NoModel) -> str:
    """Get the model that was named, or else one that suits the machine, and return its name."""
    if not settings.model:
        return await _pull_recommended(server, settings, ui, missing)
    if settings.model == FALLBACK:
        return await _fall_back(server.client, settings, ui)
    try:
        if not await _pull(server, settings.model, settings, ui):
            raise missing
    except store.TooOld as refusal:
        raise AgentError(f"{refusal} {UPGRADE}") from refusal
    except store.Refused as refusal:
        raise AgentError(f"{refusal} {missing}") from refusal
    return settings.model


async def _pull_recommended(server: Server, settings: Settings, ui: SetupUI, missing: NoModel) -> str:
    hardware = await hardware_of(server.client)
    offers = recommendations(hardware)
    ui.say(f"Ollama has no model yet. For {_machine(hardware)}, we recommend {offers[0].name}.")
    for offer in offers:
        try:
            if not await _pull(server, offer.name, settings, ui):
                raise missing
            return offer.name
        except store.TooOld as refusal:
            ui.say(f"{refusal} {UPGRADE} Until then, an older model will do.")
        except store.Refused as refusal:
            if "manifest" not in str(refusal):
                raise AgentError(f"{refusal} Run this again to resume.") from refusal
            ui.say(f"{refusal}\nWithout Ollama's registry, SmolLM3-3B from Hugging Face will do.")
            break
    return await _fall_back(server.client, settings, ui)


async def _pull(server: Server, name: str, settings: Settings, ui: SetupUI) -> bool:
    """False if the user declines. A model that needs a newer Ollama leads to an upgrade of ours."""
    offer = f"Pull {name} from Ollama's registry"
    if size := next((int(row.size) for row in CATALOG if row.name == name), None):
        offer += f" (about {gigabytes(size)})"
        if server.client.local:
            require_space({models_folder(): size - partial_pulls()})
    if not await consents(settings, ui, offer):
        return False
    try:
        await store.pull(server.client, name, ui)
    except store.TooOld as refusal:
        if not server.upgradable:
            raise
        ui.say(str(refusal))
        if not await server.upgrade():
            raise
        await store.pull(server.client, name, ui)
    return True


async def _fall_back(client: Client, settings: Settings, ui: SetupUI) -> str:
    if not await consents(settings, ui, "Look for SmolLM3-3B on Hugging Face"):
        raise AgentError("There is no model to work with. `coding-agent setup --from` takes a GGUF file or a folder.")
    try:
        source = await from_hub(FALLBACK_GGUF)
    except Unavailable:
        ui.say(f"{FALLBACK_GGUF} cannot be had, so the model will be made from its original weights.")
        source = await from_hub(FALLBACK_WEIGHTS)
    return await import_model(client, source, FALLBACK, settings, ui)


def _machine(hardware: Hardware | None) -> str:
    if hardware is None:
        return "a server whose memory is unknown"
    gpu = f"{gigabytes(hardware.gpu_memory)} for the GPU" if hardware.gpu_memory else "no GPU"
    return f"{gigabytes(hardware.memory)} of memory and {gpu}"
