"""The variables that a command gets: no secrets, nothing that waits for a person, and the project's own programs."""

import os
import re
from pathlib import Path

from coding_agent.guard.credentials import URL_PASSWORD, is_secret_setting

# These would make the shell or a reader do something other than what the guard judged.
_SURPRISES = re.compile(
    r"BASH_ENV|ENV|BASH_FUNC_.*|BASHOPTS|SHELLOPTS|CDPATH|GLOBIGNORE|POSIXLY_CORRECT|PWD|OLDPWD|RIPGREP_CONFIG_PATH"
    r"|GREP_OPTIONS|GIT_(DIR|WORK_TREE|INDEX_FILE|EXTERNAL_DIFF|CONFIG_(COUNT|KEY_.*|VALUE_.*))"
)
_HOST_SERVICES = re.compile(
    r"SSH_AUTH_SOCK|SSH_AGENT_PID|GPG_AGENT_INFO|DBUS_.*|DOCKER_HOST|(WAYLAND_)?DISPLAY|XAUTHORITY|XDG_RUNTIME_DIR|TMUX"
)
_PACKAGE_SOURCES = re.compile(r".*(_PROXY|INDEX(_URL)?|_REGISTRY)|GOPROXY", re.IGNORECASE)

_UNATTENDED = {
    "PAGER": "cat",
    "GIT_PAGER": "cat",
    "MANPAGER": "cat",
    "EDITOR": "false",
    "VISUAL": "false",
    "GIT_EDITOR": "true",  # Accepts the message that git proposes, as for a merge. An empty one still stops a commit.
    "GIT_SEQUENCE_EDITOR": "false",
    "GIT_MERGE_AUTOEDIT": "no",
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_ASKPASS": "",
    "GIT_OPTIONAL_LOCKS": "0",
    "GCM_INTERACTIVE": "never",
    "SSH_ASKPASS_REQUIRE": "never",
    "DEBIAN_FRONTEND": "noninteractive",
    "PIP_NO_INPUT": "1",
    "CI": "true",  # Test runners leave their watch mode, and dev servers outlive an empty input.
    "TERM": "dumb",
    "NO_COLOR": "1",
    "NO_UPDATE_NOTIFIER": "1",
    "npm_config_update_notifier": "false",
    "PYTHONUNBUFFERED": "1",
    "PYTHONDONTWRITEBYTECODE": "1",  # After an edit of the same size in the same second, Python would run stale code.
}

_ENVIRONMENT_NAMES = (".venv", "venv", "env", ".env")
PROJECT_BINS = (".venv/bin", "venv/bin", "node_modules/.bin")

READ_ONLY_VARIABLES = {
    # Git obeys the settings of any folder that looks like a bare repository, and the file tools can write one.
    "GIT_CONFIG_COUNT": "1",
    "GIT_CONFIG_KEY_0": "safe.bareRepository",
    "GIT_CONFIG_VALUE_0": "explicit",
    "PYTEST_ADDOPTS": "-p no:cacheprovider",
}


def project_variables(root: Path, folder: Path) -> dict[str, str]:
    """What activating the nearest virtual environment and `npm run` would set, for a command in `folder`."""
    bins = project_bins(root, folder)
    path = os.pathsep.join([*map(str, bins), *os.get_exec_path()])
    return {"PATH": path} | ({"VIRTUAL_ENV": str(bins[0].parent)} if bins and bins[0].name == "bin" else {})


def project_bins(root: Path, folder: Path) -> list[Path]:
    """The programs of the nearest virtual environment, then those of each node_modules up to the root."""
    places = [place for place in (folder, *folder.parents) if place.is_relative_to(root)] or [root]
    environments = [found / "bin" for place in places for found in virtual_environments(place)]
    return [found for found in (*environments[:1], *(p / "node_modules/.bin" for p in places)) if found.is_dir()]


def virtual_environments(folder: Path) -> list[Path]:
    return [folder / name for name in _ENVIRONMENT_NAMES if os.access(folder / name / "bin/python", os.X_OK)]


def command_environment(sandboxed: bool) -> dict[str, str]:
    def is_passed(name: str, value: str) -> bool:
        if _HOST_SERVICES.fullmatch(name):
            return not sandboxed
        return not _is_withheld(name, value, sandboxed) and not _SURPRISES.fullmatch(name)

    return {name: value for name, value in os.environ.items() if is_passed(name, value)} | _UNATTENDED


def withheld_variables(sandboxed: bool) -> list[str]:
    """The names of those that a command does not get because they hold secrets."""
    return sorted(name for name, value in os.environ.items() if _is_withheld(name, value, sandboxed))


def _is_withheld(name: str, value: str, sandboxed: bool) -> bool:
    if URL_PASSWORD.search(value):
        return sandboxed or not _PACKAGE_SOURCES.fullmatch(name)
    return is_secret_setting(name, value) and not _HOST_SERVICES.fullmatch(name)
