"""Checking for room before anything large is written."""

import os
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

from coding_agent.core.errors import AgentError
from coding_agent.providers.hardware import gigabytes

APP_DATABASE = "Library/Application Support/Ollama/db.sqlite"


class NoRoom(AgentError):
    """A disk is too full."""


def models_folder() -> Path:
    """Where an Ollama that this user started keeps its models."""
    return Path(os.environ.get("OLLAMA_MODELS") or _folder_chosen_in_app() or Path.home() / ".ollama" / "models")


def _folder_chosen_in_app() -> str | None:
    """The macOS app hands its setting to the server that it starts, unless that folder's disk is missing."""
    database = Path.home() / APP_DATABASE
    if not database.is_file():
        return None
    try:
        with closing(sqlite3.connect(f"{database.as_uri()}?mode=ro", uri=True)) as connection:
            row = connection.execute("SELECT models FROM settings").fetchone()
    except sqlite3.Error:
        return None
    return str(row[0]) if row and row[0] and Path(row[0]).is_dir() else None


def partial_pulls() -> int:
    """The bytes that interrupted pulls have fetched. The files are sparse, so their length says nothing."""
    return sum(path.stat().st_blocks * 512 for path in models_folder().glob("blobs/*-partial"))


def require_space(needs: dict[Path, int]) -> None:
    """Raise unless each folder has room for its bytes. Folders on one disk share its room."""
    totals: dict[int, int] = {}
    for folder, size in needs.items():
        existing = next(path for path in (folder, *folder.parents) if path.exists())
        disk = existing.stat().st_dev
        totals[disk] = totals.get(disk, 0) + size
        if (free := shutil.disk_usage(existing).free) < totals[disk]:
            raise NoRoom(
                f"This needs {gigabytes(totals[disk])} on the disk of {folder}, which has {gigabytes(free)} free. "
                "Make room, or point OLLAMA_MODELS and XDG_DATA_HOME at another disk."
            )
