"""Which of a project's own settings the user has seen and accepted."""

import hashlib
import json
from collections.abc import Mapping
from pathlib import Path

from coding_agent.storage.moves import leads_out
from coding_agent.storage.places import project_dir
from coding_agent.storage.versioned import VersionedFile


def is_trusted(file: Path, shown: Mapping[str, object]) -> bool:
    """Trust holds only while the file asks for exactly what was shown, and that still means the same."""
    trusted = _store(file).load()
    if file.name in trusted.get("moved", ()) and leads_out(_as_text(shown)):
        return False
    return trusted.get(file.name) == _fingerprint(shown)


def remember_trust(file: Path, shown: Mapping[str, object]) -> None:
    store = _store(file)
    trusted = store.load()
    trusted[file.name] = _fingerprint(shown)
    if "moved" in trusted:
        trusted["moved"] = [name for name in trusted["moved"] if name != file.name]
    store.save(trusted)


def _store(file: Path) -> VersionedFile:
    return VersionedFile(project_dir(file.parent) / "trust.json", version=1)


def _fingerprint(shown: Mapping[str, object]) -> str:
    # Only a hash is kept, since a server's settings may hold a token.
    return hashlib.sha256(_as_text(shown).encode()).hexdigest()


def _as_text(shown: Mapping[str, object]) -> str:
    return json.dumps(shown, sort_keys=True, default=str)
