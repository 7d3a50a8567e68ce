"""Seeing to a server and a model, as each run does and as `setup` does."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import replace

from coding_agent.core.errors import UsageError
from coding_agent.core.settings import Settings
from coding_agent.providers import connect
from coding_agent.providers.ollama.models import NoModel, choose_model
from coding_agent.providers.ollama.versions import LLAMA_SERVER_FROM, predates, version_text
from coding_agent.setup.other_servers import offer_other_server
from coding_agent.setup.server import Server, running_server
from coding_agent.setup.ui import SetupUI


@asynccontextmanager
async def ready_model(settings: Settings, ui: SetupUI, upgrade: bool = False) -> AsyncIterator[Settings]:
    """Keep a server running and see that it has a model. When all is well, this costs a few requests."""
    settings = await offer_other_server(settings, ui)
    if settings.provider != "ollama":
        yield settings
        return
    async with running_server(settings, ui) as server:
        if upgrade:
            await _upgrade_if_slow(server, ui)
        try:
            await choose_model(server.client, settings.model)
        except NoModel as missing:
            from coding_agent.setup.pulling import ensure_model

            settings = replace(settings, model=await ensure_model(server, settings, ui, missing))
        yield settings


async def run_setup(settings: Settings, ui: SetupUI, source: str | None) -> None:
    """Do what a first run would, or make a model from `source`: a Hugging Face repository, folder or GGUF file."""
    if source is None:
        async with ready_model(settings, ui, upgrade=True) as ready:
            await _announce(ready, ui)
        return
    if settings.provider != "ollama":
        raise UsageError("`setup --from` makes a model for Ollama. Add --provider ollama.")
    from coding_agent.setup.importing.importer import import_model
    from coding_agent.setup.importing.weights import find_weights

    found = await find_weights(source)
    async with running_server(settings, ui) as server:
        name = await import_model(server.client, found, settings.model or found.name, settings, ui)
        await _announce(replace(settings, model=name), ui)


async def _upgrade_if_slow(server: Server, ui: SetupUI) -> None:
    if not server.upgradable:
        return
    version = await server.client.version()
    if predates(version, LLAMA_SERVER_FROM):
        ui.say(f"Ollama {version_text(version)} is old: newer ones are faster, and run newer models.")
        await server.upgrade()


async def _announce(settings: Settings, ui: SetupUI) -> None:
    provider = await connect(settings)
    await provider.close()
    model = provider.model
    ui.say(f"Ready: {model.name}, with a window of {model.window:,} tokens. Run `coding-agent` in a project.")
