"""Making an Ollama model from weights: fetch, convert, quantize, hand over, add a template."""

import re
import shutil
from pathlib import Path

from coding_agent.core.errors import AgentError, UsageError
from coding_agent.core.settings import Settings
from coding_agent.providers.hardware import GB, gigabytes
from coding_agent.providers.ollama import models
from coding_agent.providers.ollama.client import Client
from coding_agent.providers.ollama.versions import GGUF_ONLY_FROM, Version
from coding_agent.setup import store
from coding_agent.setup.disk import models_folder, require_space
from coding_agent.setup.importing import chatml, conversion
from coding_agent.setup.importing.quantizing import EIGHT_BIT_SHARE, eight_bits_are_faster, quantize
from coding_agent.setup.importing.weights import Weights
from coding_agent.setup.ui import SetupUI, consents

QUANTIZE_FROM_BYTES = 2 * GB
MODEL_NAME = re.compile(r"(\w[\w.-]*/){0,2}\w[\w.-]{0,79}(:\w[\w.-]{0,79})?", re.ASCII)


async def import_model(client: Client, source: Weights, name: str, settings: Settings, ui: SetupUI) -> str:
    """Return the model's name. One that is installed already is never replaced."""
    if not MODEL_NAME.fullmatch(name):
        raise UsageError(f"Ollama does not allow the name {name!r}. Choose one with --model.")
    name = models.short_name(name)
    if name.lower() in map(str.lower, await models.installed(client)):
        ui.say(f"{name} is installed already, and stays as it is. To make another, name it with --model.")
        return name
    version = await client.version()
    hardware = await models.hardware_of(client)
    if source.in_eight_bits and eight_bits_are_faster(version, hardware, source.in_eight_bits.size):
        source = source.in_eight_bits
    _check_space(client, source)
    offer = f"Download {source.origin} from Hugging Face ({gigabytes(source.missing_bytes)})"
    if source.missing_bytes and not await consents(settings, ui, offer):
        raise AgentError(f"{source.origin} was not downloaded. --yes consents without asking.")
    files, traits = await _fetch_and_convert(source, version, ui)
    quantization = None
    if not source.is_gguf and source.size >= QUANTIZE_FROM_BYTES:
        if version >= GGUF_ONLY_FROM:
            files = [await quantize(files[0], ui)]
        elif eight_bits_are_faster(version, hardware, source.size * EIGHT_BIT_SHARE):
            quantization = "q8_0"
        else:
            quantization = "q4_K_M"
    await _create(client, name, files, traits, quantization, ui)
    shutil.rmtree(source.workshop, ignore_errors=True)
    return name


async def _fetch_and_convert(source: Weights, version: Version, ui: SetupUI) -> tuple[list[Path], chatml.Traits | None]:
    convertible = not source.is_gguf and conversion.recognises(await source.fetch(ui, only_settings=True))
    if version >= GGUF_ONLY_FROM and not (source.is_gguf or convertible):
        advice = "Give a GGUF build of it, or make one with llama.cpp's convert_hf_to_gguf.py."
        raise AgentError(f"This Ollama no longer converts safetensors, and we cannot convert {source.origin}. {advice}")
    files = await source.fetch(ui)
    traits = chatml.read_traits(files)
    if convertible:
        files = [await conversion.convert(files, source.workshop / "converted.gguf", ui)]
    return files, traits


def _check_space(client: Client, source: Weights) -> None:
    """Safetensors are copied once by the conversion. The server keeps what it is given, and what it makes of it."""
    converted = 0 if source.is_gguf else source.size
    needs = {source.workshop: source.missing_bytes + converted}
    require_space(needs | ({models_folder(): source.size + converted} if client.local else {}))


async def _create(
    client: Client, name: str, files: list[Path], traits: chatml.Traits | None, quantization: str | None, ui: SetupUI
) -> None:
    fields = {"files": {path.name: await store.upload(client, path, ui) for path in files}}
    chat = {"template": chatml.template(traits), "parameters": chatml.parameters(traits)} if traits else {}
    ui.say(f"Making {name} as {quantization}. This takes minutes." if quantization else f"Making {name}.")
    try:
        await store.create(client, name, ui, quantize=quantization, **fields, **chat)
    except store.Refused as refusal:
        if not (quantization and "quantiz" in str(refusal)):
            raise AgentError(f"{refusal} A GGUF build of the model is the surest to work.") from refusal
        ui.say(f"{refusal} It stays at 16 bits, which is larger and slower.")
        await store.create(client, name, ui, **fields, **chat)
