"""Checking everything that a run depends on. Nothing is installed."""

import secrets
import shutil
from contextlib import AsyncExitStack, aclosing
from dataclasses import dataclass

from coding_agent.agent.choice import protocol_reason
from coding_agent.code.lsp.catalog import survey
from coding_agent.core.errors import AgentError
from coding_agent.core.messages import Message, ModelInfo, Reply, Request
from coding_agent.core.ports import Provider
from coding_agent.core.settings import Settings
from coding_agent.guard.paths import PathPolicy
from coding_agent.providers import connect
from coding_agent.providers.hardware import this_machine
from coding_agent.providers.ollama.client import Client
from coding_agent.providers.ollama.errors import UPGRADE, Unreachable
from coding_agent.providers.ollama.provider import OllamaProvider
from coding_agent.providers.ollama.versions import LLAMA_SERVER_FROM, parse_version, predates
from coding_agent.providers.ollama.window import MIN_DEFAULT_WINDOW
from coding_agent.setup.other_servers import server_in_use
from coding_agent.setup.server import Server, find_program
from coding_agent.setup.tuning import llama_server_settings, old_runner_settings
from coding_agent.setup.ui import SetupUI
from coding_agent.workspace.sandbox import Sandbox
from coding_agent.workspace.tree import ProjectTree

SLOWEST_WRITING = 4  # Tokens a second.
SMALLER = "Choose a smaller --model or --context, and close other busy programs."


@dataclass(frozen=True)
class Finding:
    name: str
    ok: bool
    detail: str
    remedy: str = ""


async def diagnose(settings: Settings, ui: SetupUI) -> list[Finding]:
    settings = await server_in_use(settings)
    async with AsyncExitStack() as stack:
        findings = await _server(settings, ui, stack) if settings.provider == "ollama" else []
        if all(finding.ok for finding in findings):
            findings += await _model(settings)
    return [*findings, _sandbox(settings), _ripgrep(), *await _language_servers(settings)]


def _failed(name: str, error: AgentError) -> Finding:
    cause, _, advice = str(error).partition(". ")
    return Finding(name, False, cause, advice)


async def _server(settings: Settings, ui: SetupUI, stack: AsyncExitStack) -> list[Finding]:
    """Check the server.

    An installed server is started, as a run would start it, and stays up until the stack closes.
    """
    client = await stack.enter_async_context(Client(settings.host))
    server = Server(client, settings, ui)
    stack.push_async_callback(server.leave)
    try:
        if server.startable and find_program():
            await server.join()
        version = str((await client.ask("version")).get("version"))
    except AgentError as error:
        if isinstance(error, Unreachable) and client.local:
            return [Finding("server", False, error.cause, "Run `coding-agent setup`.")]
        return [_failed("server", error)]
    old = predates(parse_version(version), LLAMA_SERVER_FROM)
    advice = f"This is too old for the newest models, and 0.30 or later is faster. {UPGRADE}" if old else ""
    return [Finding("server", True, f"Ollama {version} at {client.address}", advice), *_tuning(server, old)]


def _tuning(server: Server, old: bool) -> list[Finding]:
    """Suggest an environment for a server that we did not start.

    A server does not tell its environment, so this is a hint and never a fault.
    """
    if server.program or not server.client.local:
        return []
    best = old_runner_settings(this_machine()) if old else llama_server_settings(this_machine())
    if not best:
        return []
    lines = " ".join(f"{name}={value}" for name, value in best.items())
    return [Finding("tuning", True, "the server was running already, and is left as it is", f"Start it with: {lines}")]


async def _model(settings: Settings) -> list[Finding]:
    try:
        provider = await connect(settings)
    except AgentError as error:
        return [_failed("model", error)]
    try:
        measured = [await _speed(provider)]
        if isinstance(provider, OllamaProvider):
            measured += await _processor(provider)
    except AgentError as error:
        measured = [_failed("speed", error)]
    finally:
        await provider.close()
    protocol = Finding("protocol", True, ": ".join(protocol_reason(settings.tool_calls, provider.model)))
    return [_description(provider.model), _window(provider.model), *measured, protocol]


def _description(model: ModelInfo) -> Finding:
    size = f", {model.parameters / 1e9:.1f}B parameters" if model.parameters else ""
    return Finding("model", True, model.name + size + ("; your code leaves this machine" if model.remote else ""))


def _window(model: ModelInfo) -> Finding:
    enough = model.window >= MIN_DEFAULT_WINDOW
    remedy = f"Little code fits in it. Use --context {MIN_DEFAULT_WINDOW} or more, with a model that has room for it."
    return Finding("window", enough, f"{model.window:,} tokens", "" if enough else remedy)


async def _speed(provider: Provider) -> Finding:
    # The prompt starts at random, since a cached one would seem to be read at once.
    prompt = f"{secrets.token_hex(4)} {' '.join(map(str, range(40)))}\nCount on from there, up to 100."
    async with aclosing(provider.stream(Request((Message("user", prompt),), 32, brief=True))) as events:
        (usage,) = [event.usage async for event in events if isinstance(event, Reply)]
    if not (usage.prompt_seconds and usage.output_seconds):
        return Finding("speed", True, "the model answers, but its server gives no timings")
    reading = usage.prompt_tokens / usage.prompt_seconds
    writing = usage.output_tokens / usage.output_seconds
    enough = writing >= SLOWEST_WRITING
    detail = f"reads {reading:.0f} and writes {writing:.1f} tokens a second"
    return Finding("speed", enough, detail, "" if enough else SMALLER)


async def _processor(provider: OllamaProvider) -> list[Finding]:
    share = await provider.gpu_share()
    if share is None:
        return []
    if 0 < share < 1:
        return [Finding("processor", False, f"{share:.0%} on the GPU, the rest on the CPU", SMALLER)]
    return [Finding("processor", True, "GPU" if share else "CPU only")]


def _sandbox(settings: Settings) -> Finding:
    sandbox = Sandbox(PathPolicy(settings.project, settings.add_dirs), settings.sandbox)
    try:
        if sandbox.problem:
            return _failed("sandbox", AgentError(sandbox.problem))
        states = {"on": "on, without network", "network": "on, with network", "off": "turned off by --sandbox"}
        return Finding("sandbox", True, states[sandbox.state])
    finally:
        sandbox.close()


def _ripgrep() -> Finding:
    if program := shutil.which("rg"):
        return Finding("rg", True, program)
    return Finding("rg", False, "not found, so searching a large project is slower", "Install ripgrep.")


async def _language_servers(settings: Settings) -> list[Finding]:
    """List the project's language servers. A missing one is no fault, since the syntax tree stands in for it."""
    files = await ProjectTree(PathPolicy(settings.project)).files()
    return [
        Finding(status.language, True, status.command)
        if status.command
        else Finding(status.language, True, "no language server", f"For type errors after edits: {status.install_hint}")
        for status in survey(settings.project, files, settings.trusted)
    ]
