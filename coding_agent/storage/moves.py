"""Finding a project's state again after its folder has been moved or renamed.

A folder is known by its landmarks: the exact times at which it and its entries were last changed. A move keeps them,
and a fresh clone or an unrelated folder that got the same inode has others.
"""

import os
import shutil
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from coding_agent.core.errors import AgentError
from coding_agent.storage.versioned import VersionedFile

IDENTITY_FILE = "project.json"
MAX_LANDMARKS = 40
_STEADY = (".git/hooks", ".git/info", ".git/description")
_PERMISSIONS = ("trust.json", "approvals.json")


class Identity(NamedTuple):
    path: str
    first_path: str  # Where the project was when its state was first identified.
    inode: int
    landmarks: dict[str, int]


def read_identity(state: Path) -> Identity | None:
    with suppress(AgentError, OSError, KeyError, TypeError, ValueError):
        fields = _document(state).load()
        return Identity(str(fields["path"]), str(fields["first_path"]), fields["inode"], dict(fields["landmarks"]))
    return None


def write_identity(state: Path, project: Path) -> None:
    """Note how the folder looks now. Without that note the state is still found at this path, so it may fail."""
    known = read_identity(state)
    first_path = known.first_path if known else str(project)
    with suppress(OSError):
        identity = Identity(str(project), first_path, project.stat().st_ino, _landmarks(project))
        if identity != known:
            _document(state).save(identity._asdict())


def adopt_state(state: Path, project: Path) -> None:
    """Bring here the state of a project that is gone from its place, if this is that project.

    Only the very same folder keeps its trust and allow rules. One that came from another disk may be a copy, so the
    old state stays where it is, for the day that the original is mounted again.
    """
    with suppress(OSError, AgentError):
        inode = project.stat().st_ino
        landmarks = _landmarks(project).items()
        for old_state in sorted(state.parent.iterdir(), key=os.path.getmtime, reverse=True):
            old = read_identity(old_state)
            if old is None or not is_gone(Path(old.path)):
                continue
            shared = sum(old.landmarks.get(name) == time for name, time in landmarks)
            if shared and old.inode == inode:
                _doubt_permissions(old_state)
                old_state.rename(state)
                return
            if shared * 2 > len(old.landmarks):
                shutil.copytree(old_state, state, ignore=shutil.ignore_patterns(*_PERMISSIONS))
                return


def is_gone(project: Path) -> bool:
    """Return whether no folder has this real path any more. A link may have been left in its place."""
    return not os.path.isdir(project) or os.path.realpath(project) != str(project)  # noqa: PTH112 (Never raises.)


def _doubt_permissions(state: Path) -> None:
    """A path that leads out of the project, such as ../shared, now names something that the user never saw."""
    trust, approvals = (VersionedFile(state / name, version=1) for name in _PERMISSIONS)
    if trusted := trust.load():
        trust.save(trusted | {"moved": [name for name in trusted if name != "moved"]})
    if rules := approvals.load().get("rules"):
        approvals.save({"rules": [rule for rule in rules if not leads_out(str(rule))]})


def leads_out(text: str) -> bool:
    """Return whether the text may hold a path with a `..` in it. Go's `./...` is none."""
    return ".." in text.replace("...", "")


def _landmarks(project: Path) -> dict[str, int]:
    with os.scandir(project) as entries:
        names = [entry.name for entry in islice(entries, 1000)]
    landmarks = {}
    for name in (".", *_STEADY, *sorted(names)[:MAX_LANDMARKS]):
        with suppress(OSError):
            time = (project / name).lstat().st_mtime_ns
            if time % 10**9:  # Whole seconds come from an archive, and are the same wherever it is unpacked.
                landmarks[name] = time
    return landmarks


def _document(state: Path) -> VersionedFile:
    return VersionedFile(state / IDENTITY_FILE, version=1)
