"""Choosing what to hide when a project has more secret files than a sandbox can take."""

from collections import Counter
from collections.abc import Collection
from pathlib import Path

from coding_agent.core.errors import ToolError
from coding_agent.workspace.running.redaction import secrets_in

# Each mask is a mount, and bubblewrap reads the table of mounts anew for each.
_MAX_UNEXAMINED = 300
_MAX_MASKS = 2000


def affordable(secrets: list[Path], open_folders: Collection[Path]) -> list[Path]:
    """The places to hide. Where they are many, a file must hold a secret, and the fullest folders go as a whole."""
    if len(secrets) <= _MAX_UNEXAMINED:
        return secrets
    places = {path for path in secrets if path.is_dir() or secrets_in(path)}
    while len(places) > _MAX_MASKS:
        folder = _folder_to_hide(places, open_folders)
        places = {path for path in places if folder not in path.parents} | {folder}
    return sorted(places)


def _folder_to_hide(places: Collection[Path], open_folders: Collection[Path]) -> Path:
    """The deepest one that is enough, or else the fullest."""
    counts = Counter(parent for path in places for parent in path.parents)
    inner = [folder for folder in counts if set(folder.parents) & set(open_folders) and folder not in open_folders]
    if enough := [folder for folder in inner if len(places) - counts[folder] < _MAX_MASKS]:
        return max(enough, key=lambda folder: len(folder.parts))
    fullest = max(inner, key=counts.__getitem__, default=None)
    if fullest is None or counts[fullest] < 2:
        raise ToolError(f"The sandbox cannot hide over {_MAX_MASKS:,} secret files. Start the agent in a subfolder.")
    return fullest
