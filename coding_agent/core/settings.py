"""The settings of one run, once every source has been read."""

from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Literal

from coding_agent.core.messages import Json

Mode = Literal["plan", "ask", "edit", "auto"]
ProtocolName = Literal["native", "guided"]
ProviderName = Literal["ollama", "openai", "anthropic"]
SandboxSetting = Literal["on", "network", "off"]
HookEvent = Literal["PreToolUse", "PostToolUse", "Stop"]


@dataclass(frozen=True)
class Hook:
    event: HookEvent
    command: str
    matcher: str = ""  # A regular expression for the tool's whole name. Empty for every tool.
    timeout: int = 60


@dataclass(frozen=True)
class Settings:
    project: Path  # Absolute, with links resolved.
    provider: ProviderName = "ollama"
    host: str | None = None
    model: str | None = None
    remember_model: bool = True  # As the default elsewhere. Not so for the one that a project's files name.
    context: int | None = None
    think: str | None = None
    sampling: dict[str, dict[str, float]] = field(default_factory=dict)  # Options by a model's name, or a glob.
    tool_calls: Literal["auto"] | ProtocolName = "auto"
    mode: Mode = "ask"
    max_steps: int = 100
    allow: tuple[str, ...] = ()
    deny: tuple[str, ...] = ()
    formatters: dict[str, str] = field(default_factory=dict)  # Commands by glob. The first that matches is used.
    hooks: tuple[Hook, ...] = ()
    other_agents: bool = True  # Whether their settings files are searched for deny rules and hooks.
    add_dirs: tuple[Path, ...] = ()
    check: str | None = None  # A command, or "off". None looks for the project's tests.
    sandbox: SandboxSetting = "on"
    embeddings: bool = True
    diagnostics: bool = True
    mcp_servers: dict[str, Json] = field(default_factory=dict)  # Only those that may be started.
    trusted: bool = False  # Whether the project's own programs and settings may run.
    yes: bool = False
    stall_seconds: int | None = None  # How long a model server may stay silent. None allows for the request's size.


def chosen_sampling(settings: Settings, model: str) -> Json:
    """Each option comes from the table with the model's own name, else from the first glob that matches it."""
    name = _plain_name(model)
    named: Json = {}
    matched: Json = {}
    for pattern, options in settings.sampling.items():
        if _plain_name(pattern) == name:
            named = options | named
        elif fnmatchcase(name, _plain_name(pattern)):
            matched = options | matched
    return matched | named


def _plain_name(name: str) -> str:
    return name.lower().removesuffix(":latest")
