"""Where our state lives. Nothing is ever kept in the project."""

import hashlib
import os
from pathlib import Path

import platformdirs

from coding_agent.storage.moves import IDENTITY_FILE, adopt_state, read_identity, write_identity


def data_dir() -> Path:
    """The folder of all state, private to the user."""
    path = platformdirs.user_data_path("coding-agent")
    path.mkdir(mode=0o700, parents=True, exist_ok=True)
    return path


def project_dir(project: Path) -> Path:
    """The folder of one project's state. It follows a project that is moved."""
    key = hashlib.sha256(os.fsencode(project)).hexdigest()[:16]
    path = data_dir() / "projects" / key
    if (path / IDENTITY_FILE).exists():
        return path
    if not path.exists():
        adopt_state(path, project)
    path.mkdir(mode=0o700, parents=True, exist_ok=True)
    write_identity(path, project)
    return path


def note_project(project: Path) -> None:
    """Note how the project's folder looks now, so that it is known again after a move."""
    if project.is_dir():
        write_identity(project_dir(project), project)


def first_path(project: Path) -> Path:
    """Where the project was before any move."""
    identity = read_identity(project_dir(project))
    return Path(identity.first_path) if identity else project


def config_file() -> Path:
    """The user's settings, under ~/.config on macOS too."""
    return Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config") / "coding-agent" / "config.toml"
