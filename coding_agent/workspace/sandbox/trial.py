"""A throwaway version of the project, on which changes can be tested before they are made."""

import os
import re
import shutil
import stat
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from coding_agent.core.actions import FileChange
from coding_agent.core.errors import ToolError
from coding_agent.workspace.sandbox.scratch import remove_tree

# An overlay cannot rename a folder of the project, nor write to a file of another owner.
_OVERLAY_ERROR = re.compile(r"cross-device link|\bEXDEV\b|Value too large for defined data type|\bEOVERFLOW\b")
_READ_ONLY_ERROR = re.compile(r"read-?only (file system|database)|\bEROFS\b|Operation not permitted|\bEPERM\b", re.I)
_MISSING_NEIGHBOUR = re.compile(r"\.\./\S*: No such file|No such file or directory: .\.\./")


class UnusableCopy(ToolError):
    """A run on a copy would say nothing about the real project."""

    def __init__(self, reason: str) -> None:
        super().__init__(f"Not run on a copy of the project: {reason}.")


@dataclass(frozen=True)
class ProjectCopy:
    """What a command gets in place of the project.

    - An `overlay` is a layer over the project, which holds the changes and takes the writes.
    - A `mounted` copy is shown at the project's own path.
    - A `relocated` copy has a path of its own, since nothing can be mounted.
    """

    kind: Literal["overlay", "mounted", "relocated"]
    root: Path
    folder: Path
    changed: Sequence[Path] = ()  # By their paths in the project.
    borrowed: Mapping[Path, Path] = field(default_factory=dict)  # Where to mount what was not copied, read-only.

    def check_failure(self, output: str) -> None:
        """Raise if a command seems to have failed because it ran on this copy."""
        if output.startswith(("bwrap: ", "sandbox-exec: ")):
            raise UnusableCopy(output.splitlines()[0])
        if self.kind == "relocated" and self._was_left(output):
            raise UnusableCopy("the command needs files outside the copy")
        symptom = _OVERLAY_ERROR if self.kind == "overlay" else _READ_ONLY_ERROR
        if found := symptom.search(output):
            raise UnusableCopy(f"the command could not write there ({found[0]})")

    def _was_left(self, output: str) -> bool:
        """Whether the output names the real version of a changed file, or a neighbour that only the project has."""
        neighbour = rf"{re.escape(str(self.folder.parent))}/(?!{re.escape(self.folder.name)}(?![\w.-]))"
        is_real = any(str(path) in output.replace(str(self.folder), "") for path in self.changed)
        return is_real or bool(re.search(neighbour, output) or _MISSING_NEIGHBOUR.search(output))

    def release(self) -> None:
        """Remove an overlay's copy. The other kinds are kept, so that the next trial copies only what has changed."""
        if self.kind == "overlay":
            remove_tree(self.folder.parent)


def make_overlay(root: Path, scratch: Path, changes: Sequence[FileChange]) -> ProjectCopy:
    """Raise OSError where the scratch folder's file system cannot hold such a layer."""
    layers = Path(tempfile.mkdtemp(prefix="trial-", dir=scratch))
    upper = layers / "upper"
    try:
        (layers / "work").mkdir()
        upper.mkdir()
        os.setxattr(layers, "user.probe", b"")  # The kernel keeps its notes on the layer in such attributes.
        for change in changes:
            place = upper / change.path.relative_to(root)
            place.parent.mkdir(parents=True, exist_ok=True)
            if change.after is None:
                os.mknod(place, stat.S_IFCHR, os.makedev(0, 0))  # An overlay's mark for a deleted file.
            else:
                write_changed(place, change, change.after)
    except BaseException:
        remove_tree(layers)
        raise
    return ProjectCopy("overlay", root, upper, [change.path for change in changes])


def write_changed(place: Path, change: FileChange, content: bytes) -> None:
    """Write a file's new version, with its permissions and a time that tells it from the old one."""
    place.write_bytes(content)
    if change.path.is_file():
        shutil.copymode(change.path, place)
        # Python trusts its bytecode while the source has the same size and the same whole second.
        second = int(change.path.stat().st_mtime)
        if int(place.stat().st_mtime) <= second:
            os.utime(place, (second + 1, second + 1))
    if change.mode is not None:
        place.chmod(change.mode)
