"""Working out a run's settings from flags, the environment, the project's files and the user's own."""

import logging
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from coding_agent.core.errors import UsageError
from coding_agent.core.settings import Settings
from coding_agent.settings.keys import KEYS
from coding_agent.settings.other_agents import adopt_deny_rules
from coding_agent.settings.sampling import add_sampling
from coding_agent.settings.sources import (
    SettingsSource,
    from_dotenv,
    from_environment,
    from_flags,
    from_mcp_json,
    from_toml,
)
from coding_agent.settings.trust import TrustGate
from coding_agent.storage.places import config_file

log = logging.getLogger(__name__)


def load_settings(
    overrides: Mapping[str, object],
    cwd: Path | None = None,
    *,
    trust: bool = False,
    ask_trust: Callable[[str], bool] | None = None,
    warn: Callable[[str], None] = log.warning,
) -> Settings:
    """Read every source, or raise a UsageError. `overrides` are named as the flags, and None leaves one unset."""
    cwd = _folder(cwd or Path(), "The current folder")
    gate = TrustGate(trust, ask_trust, warn)
    given = (from_flags(overrides, cwd), from_environment(cwd))
    sources = list(given)

    launch = from_dotenv(cwd / ".env")
    project = _project([*sources, launch], cwd)
    if project != cwd:  # Nothing in another folder is opened before the way there is trusted.
        sources += gate.admit([launch], above=sources)
        gate.accepted.clear()
    own = [from_toml(project / ".coding-agent.toml"), from_mcp_json(project / ".mcp.json")]
    sources += gate.admit([launch if project == cwd else from_dotenv(project / ".env"), *own], above=sources)
    remember_model = next((source in given for source in sources if source.find("model")), True)

    sources += [from_toml(config_file()), from_mcp_json(config_file().with_name("mcp.json"))]
    trusted = trust or bool(gate.accepted and not gate.refused)
    settings = Settings(**_merge(sources), project=project, trusted=trusted, remember_model=remember_model)
    if not settings.other_agents:
        return settings
    return replace(settings, deny=settings.deny + adopt_deny_rules(project, warn))


def _project(sources: Sequence[SettingsSource], cwd: Path) -> Path:
    for source in sources:
        if entry := source.find("project"):
            return _folder(source.folder / source.parse(entry), entry.spelling)
    return cwd


def _merge(sources: Sequence[SettingsSource]) -> dict[str, Any]:
    """The first source to set a value wins, except that lists and servers add up."""
    fields: dict[str, Any] = {}
    providers = (source.parse(entry) for source in sources if (entry := source.find("provider")))
    uses_ollama = next(providers, "ollama") == "ollama"
    for source in sources:
        for entry in source.entries:
            field = KEYS[entry.name].field
            match entry.name:
                case "project":
                    pass
                case "allow" | "deny" | "hooks":
                    fields[field] = fields.get(field, ()) + source.parse(entry)
                case "add_dir":
                    folders = [_folder(source.folder / path, entry.spelling) for path in source.parse(entry)]
                    fields[field] = (*fields.get(field, ()), *folders)
                case "format":
                    earlier = fields.get(field, {})
                    fields[field] = earlier | source.parse(entry) | earlier  # Earlier ones stay first, and win.
                case "sampling":
                    fields[field] = add_sampling(fields.get(field, {}), source.parse(entry))
                case "mcp_servers":
                    fields[field] = source.parse(entry) | fields.get(field, {})
                case _ if field not in fields and (uses_ollama or not entry.for_ollama_only):
                    fields[field] = source.parse(entry)
    return fields


def _folder(path: Path, origin: str) -> Path:
    try:
        if path.is_dir():
            return path.resolve(strict=True)
    except OSError as error:
        raise UsageError(f"{origin}: {path} cannot be opened: {error.strerror}.") from None
    raise UsageError(f"{origin}: there is no folder {path}.")
