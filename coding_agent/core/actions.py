"""What a tool is about to do: the guard judges it, the user sees it, and exactly it runs."""

import hashlib
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Literal

from coding_agent.core.messages import Json


def digest(content: bytes | None) -> str | None:
    """Identify a file's content. A missing file has no digest."""
    return None if content is None else hashlib.sha256(content).hexdigest()


@dataclass(frozen=True)
class Read:
    """Looking at files, or at the agent's own state when there are no paths."""

    paths: tuple[Path, ...] = ()


@dataclass(frozen=True)
class Replacement:
    start: int
    end: int
    data: bytes


@dataclass(frozen=True)
class FileChange:
    """Byte ranges to replace, valid only while the file still holds `before`."""

    path: Path  # With links resolved.
    before: bytes | None  # None for a file that does not exist yet.
    replacements: tuple[Replacement, ...]  # In order, and not overlapping.
    deletes: bool = False
    mode: int | None = None  # The permissions that a new file takes along from its old place, or a deleted one had.

    @cached_property
    def after(self) -> bytes | None:
        if self.deletes:
            return None
        before = self.before or b""
        parts = []
        position = 0
        for replacement in self.replacements:
            parts += [before[position : replacement.start], replacement.data]
            position = replacement.end
        return b"".join([*parts, before[position:]])

    @classmethod
    def whole(cls, path: Path, before: bytes | None, after: bytes | None, mode: int | None = None) -> "FileChange":
        return cls(path, before, (Replacement(0, len(before or b""), after or b""),), after is None, mode)


@dataclass(frozen=True)
class Edit:
    changes: tuple[FileChange, ...]
    restores: bool = False  # It takes our own edits back, byte for byte, so no formatter or hook has a say.


@dataclass(frozen=True)
class Command:
    text: str
    timeout: float
    background: bool = False
    outside: bool = False  # The sandbox seems to be in its way.
    source: Literal["model", "user", "discovered"] = "model"  # "user" is --check; "discovered" a project's tests.
    trial: tuple[FileChange, ...] | None = None  # Run it on a throwaway copy of the project with these changes made.
    folder: Path | None = None  # Where it runs, if not in the project's root.
    in_place: bool = False  # Run discovered tests on the project itself, where a copy will not do. That asks.


@dataclass(frozen=True)
class ExternalCall:
    """A call to a tool of an MCP server, whose effects we cannot know."""

    server: str
    tool: str
    arguments: Json


@dataclass(frozen=True)
class Fetch:
    """One request for a web page."""

    url: str
    host: str  # With its port, unless that is the usual one.


Action = Read | Edit | Command | ExternalCall | Fetch


@dataclass(frozen=True)
class Verdict:
    decision: Literal["allow", "ask", "deny"]
    reason: str = ""  # Why it asks or denies, in words for both the model and the user.
    outside: bool = False  # The command runs without the sandbox.
    read_only: bool = False  # It cannot change the project, so it needs no checkpoint.
    masked: bool = True  # The sandbox puts stand-ins in place of the project's secret files.
    project_programs: bool = True  # The project's virtual environment and node_modules/.bin lead the PATH.
    rules: tuple[str, ...] = ()  # What "always" would remember. Empty if it must ask each time.
    remedy: str = ""  # The flag that would allow it where nobody can be asked.


@dataclass(frozen=True)
class Question:
    action: Action
    verdict: Verdict
    diff: str = ""


@dataclass(frozen=True)
class Approval:
    answer: Literal["once", "always", "no"]
    reason: str = ""
    declined: tuple[Path, ...] = ()  # The files of an edit that a "once" does not cover. The reason is about them.
