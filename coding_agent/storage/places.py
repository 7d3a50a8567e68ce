"""Where our state lives. Nothing is ever kept in the project."""

import hashlib
import os
from pathlib import Path

import platformdirs


def data_dir() -> Path:
    """The folder of all state, private to the user."""
    path = platformdirs.user_data_path("coding-agent")
    path.mkdir(mode=0o700, parents=True, exist_ok=True)
    return path


def project_dir(project: Path) -> Path:
    """The folder of one project's state."""
    key = hashlib.sha256(os.fsencode(project)).hexdigest()[:16]
    path = data_dir() / "projects" / key
    path.mkdir(mode=0o700, parents=True, exist_ok=True)
    return path


def config_file() -> Path:
    """The user's settings, under ~/.config on macOS too."""
    return Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config") / "coding-agent" / "config.toml"
