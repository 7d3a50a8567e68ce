"""Reading each place that settings come from."""

import difflib
import io
import json
import os
import tomllib
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from coding_agent.code.syntax import plain_json
from coding_agent.core.errors import UsageError
from coding_agent.settings.keys import KEYS, VARIABLES

MAX_FILE_BYTES = 1_000_000
_OTHER_SPELLINGS = {"mcpServers": "mcp_servers", "add_dirs": "add_dir"}
_ADDING_UP = ("allow", "deny", "format", "hooks", "add_dir", "mcp_servers", "sampling")
_NOT_IN_FILES = {"project": "Use -C or PROJECT_DIR.", "yes": "Use --yes."}


@dataclass(frozen=True)
class Setting:
    name: str  # In `KEYS`.
    spelling: str  # As the user wrote it.
    value: object

    @property
    def for_ollama_only(self) -> bool:
        """OLLAMA_HOST is often set for good, and must not get another provider's key and prompts."""
        return self.spelling == "OLLAMA_HOST"

    def overrides(self, other: "Setting") -> bool:
        rivals = self.name == other.name and self.name not in _ADDING_UP
        return rivals and (other.for_ollama_only or not self.for_ollama_only)


@dataclass(frozen=True)
class SettingsSource:
    entries: tuple[Setting, ...]
    folder: Path  # What its relative paths start from.
    file: Path | None = None

    def find(self, name: str) -> Setting | None:
        return next((entry for entry in self.entries if entry.name == name), None)

    def parse(self, entry: Setting) -> Any:
        try:
            return KEYS[entry.name].parse(entry.value)
        except ValueError as expected:
            where = f" in {self.file}" if self.file else ""
            raise UsageError(f"{entry.spelling}{where} must be {expected}, not {entry.value!r:.80}.") from None


def from_flags(flags: Mapping[str, object], cwd: Path) -> SettingsSource:
    given = [(_name(key, "the options"), value) for key, value in flags.items() if value is not None]
    return SettingsSource(tuple(Setting(name, _flag(name), value) for name, value in given), cwd)


def from_environment(cwd: Path) -> SettingsSource:
    return SettingsSource(_variables(os.environ), cwd)


def from_dotenv(file: Path) -> SettingsSource:
    """Read the settings in a .env file.

    Only our variables are read. None is expanded, so the file cannot copy a secret into a host.
    """
    values: dict[str, str] = {}
    # The rest of the file belongs to the project, and may be in any encoding.
    if content := _read(file, errors="replace"):
        from dotenv.parser import parse_stream

        if "\0" in content:
            raise UsageError(f"{file} is not UTF-8 text. Save it as UTF-8.")
        for line in parse_stream(io.StringIO(content)):
            written = line.original.string.strip().removeprefix("export ")
            if line.error and written.startswith(tuple(VARIABLES)):
                raise UsageError(f"Line {line.original.line} of {file} is not of the form NAME=value.")
            if line.key and line.key.startswith("CODING_AGENT_") and line.key not in VARIABLES:
                raise _unknown(line.key, str(file), list(VARIABLES))
            if line.key:
                values[line.key] = line.value or ""
    return SettingsSource(_variables(values), file.parent, file)


def from_toml(file: Path) -> SettingsSource:
    entries = [Setting(_name(key, str(file)), key, value) for key, value in load_table(file, tomllib.loads).items()]
    for entry in entries:
        if entry.name in _NOT_IN_FILES:
            raise UsageError(f"{entry.spelling} cannot be set in {file}. {_NOT_IN_FILES[entry.name]}")
    return SettingsSource(tuple(entries), file.parent, file)


def from_mcp_json(file: Path) -> SettingsSource:
    """Other programs read this file too, so other keys are not ours to judge."""
    servers = load_json(file).get("mcpServers")
    return SettingsSource((Setting("mcp_servers", "mcpServers", servers),) if servers else (), file.parent, file)


def _variables(values: Mapping[str, str]) -> tuple[Setting, ...]:
    given = [variable for variable in VARIABLES if values.get(variable, "").strip()]
    return tuple(Setting(VARIABLES[variable], variable, values[variable]) for variable in given)


def _flag(name: str) -> str:
    return "-C" if name == "project" else "--" + name.replace("_", "-")


def _name(key: str, where: str) -> str:
    name = key.replace("-", "_")
    name = _OTHER_SPELLINGS.get(name, name)
    if name not in KEYS:
        raise _unknown(key, where, list(KEYS))
    return name


def _unknown(key: str, where: str, known: list[str]) -> UsageError:
    nearest = difflib.get_close_matches(key, known, n=2)
    hint = f"Did you mean {' or '.join(nearest)}?" if nearest else f"The settings are: {', '.join(known)}."
    return UsageError(f"Unknown setting {key!r} in {where}. {hint}")


def load_json(file: Path) -> dict[str, object]:
    """Comments and trailing commas are allowed, as in editors' settings."""
    return load_table(file, lambda text: json.loads(plain_json(text).strip() or "{}"))


def load_table(file: Path, loads: Callable[[str], object]) -> dict[str, object]:
    """Return what the file holds, or raise a UsageError. A missing file holds nothing."""
    try:
        content = _read(file)
        table = loads(content) if content.strip() else {}
    except UnicodeDecodeError:
        raise UsageError(f"{file} is not UTF-8 text. Save it as UTF-8.") from None
    except (ValueError, RecursionError) as error:
        raise UsageError(f"{file} cannot be parsed: {error}.") from None
    if not isinstance(table, dict):
        raise UsageError(f"{file} must hold one object.")
    return table


def _read(file: Path, errors: str = "strict") -> str:
    try:
        if not file.is_file():  # A folder named .env is a virtual environment, and a FIFO would block.
            return ""
        if file.stat().st_size > MAX_FILE_BYTES:
            raise UsageError(f"{file} is larger than {MAX_FILE_BYTES:,} bytes, the limit for a settings file.")
        return file.read_text(encoding="utf-8-sig", errors=errors)
    except OSError as error:
        raise UsageError(f"{file} cannot be read: {error.strerror}.") from None
