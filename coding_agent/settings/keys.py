"""Every setting: its names, the values that it takes, and whether a project needs trust to set it."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, get_args

from coding_agent.core.messages import Json
from coding_agent.core.settings import ProviderName
from coding_agent.guard.deny import check_rule
from coding_agent.guard.globs import check_glob
from coding_agent.settings.hooks import parse_hooks
from coding_agent.settings.sampling import parse_sampling

MIN_WINDOW = 2048
PROVIDERS = get_args(ProviderName)
THINK_LEVELS = ("on", "off", "minimal", "low", "medium", "high", "max")

Parser = Callable[[object], Any]  # Raises a ValueError that says what was expected.


def text(value: object) -> str:
    if not isinstance(value, str) or not value.strip() or "\0" in value:
        raise ValueError("some text")
    return value.strip()


def one_of(*choices: str) -> Parser:
    def parse(value: object) -> str:
        word = _word(value)
        if word not in choices:
            raise ValueError(f"{', '.join(choices[:-1])} or {choices[-1]}")
        return word

    return parse


def at_least(smallest: int) -> Parser:
    def parse(value: object) -> int:
        digits = str(value).strip()
        if not digits.isdecimal() or len(digits) > 9 or int(digits) < smallest:
            raise ValueError(f"a whole number of at least {smallest}, in digits alone")
        return int(digits)

    return parse


def switch(value: object) -> bool:
    return bool(one_of("on", "off")(value) == "on")


def command_or_off(value: object) -> str:
    return "off" if value is False else text(value)


def path(value: object) -> Path:
    try:
        return (value if isinstance(value, Path) else Path(text(value))).expanduser()
    except RuntimeError:
        raise ValueError("a path whose ~ names a known user") from None


def list_of(parse: Parser) -> Parser:
    return lambda value: tuple(map(parse, value if isinstance(value, list | tuple) else [value]))


def servers(value: object) -> dict[str, Json]:
    if not isinstance(value, dict) or not all(isinstance(server, dict) for server in value.values()):
        raise ValueError("a table of servers by name")
    return value


def deny_rule(value: object) -> str:
    rule = text(value)
    try:
        check_rule(rule)
    except ValueError:
        forms = "a command's first words, edit:GLOB, read:GLOB, web:HOST or mcp:SERVER"
        raise ValueError(f"a list of rules, each of which is {forms} ({rule!r:.80} is none of these)") from None
    return rule


def formatters(value: object) -> dict[str, str]:
    expected = ValueError('a table of commands by glob, as in "*.py" = "ruff format"')
    if not isinstance(value, dict):
        raise expected
    try:
        for glob in value:
            check_glob(glob)
        return {glob: text(command) for glob, command in value.items()}
    except ValueError:
        raise expected from None


def _word(value: object) -> str:
    """A choice as it is compared, with true and false standing for on and off."""
    word = str(value).strip().lower()
    return {"true": "on", "false": "off"}.get(word, word)


@dataclass(frozen=True)
class Key:
    field: str  # Of `Settings`.
    parse: Parser
    variable: str | None = None
    needs_trust: bool = False


KEYS = {
    "project": Key("project", path, "PROJECT_DIR", needs_trust=True),
    "model": Key("model", text, "CODING_AGENT_MODEL"),
    "host": Key("host", text, "OLLAMA_HOST", needs_trust=True),
    "provider": Key("provider", one_of(*PROVIDERS), "CODING_AGENT_PROVIDER", needs_trust=True),
    "mode": Key("mode", one_of("plan", "ask", "edit", "auto"), "CODING_AGENT_MODE", needs_trust=True),
    "tool_calls": Key("tool_calls", one_of("auto", "native", "guided"), "CODING_AGENT_TOOL_CALLS"),
    "context": Key("context", at_least(MIN_WINDOW), "CODING_AGENT_CONTEXT"),
    "max_steps": Key("max_steps", at_least(1), "CODING_AGENT_MAX_STEPS"),
    "stall_seconds": Key("stall_seconds", at_least(1), "CODING_AGENT_STALL_SECONDS"),
    "think": Key("think", one_of(*THINK_LEVELS), "CODING_AGENT_THINK"),
    "sampling": Key("sampling", parse_sampling),
    "allow": Key("allow", list_of(text), needs_trust=True),
    "deny": Key("deny", list_of(deny_rule)),
    "format": Key("formatters", formatters, needs_trust=True),
    "hooks": Key("hooks", parse_hooks, needs_trust=True),
    "other_agents": Key("other_agents", switch, needs_trust=True),
    "add_dir": Key("add_dirs", list_of(path), needs_trust=True),
    "check": Key("check", command_or_off, "CODING_AGENT_CHECK", needs_trust=True),
    "sandbox": Key("sandbox", one_of("on", "network", "off"), "CODING_AGENT_SANDBOX", needs_trust=True),
    "embeddings": Key("embeddings", switch),
    "diagnostics": Key("diagnostics", switch),
    "mcp_servers": Key("mcp_servers", servers, needs_trust=True),
    "yes": Key("yes", switch),
}
VARIABLES = {key.variable: name for name, key in KEYS.items() if key.variable}
