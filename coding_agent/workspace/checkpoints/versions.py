"""What a path held at one moment, and how that changed."""

import stat
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple, get_args

# What ties a change to the agent, the surest first: an action named the file as its target, or the file only
# changed while a command ran, or while a background job did.
Source = Literal["named", "command", "job"]


class Version(NamedTuple):
    """A file, link or folder. Where there is nothing, there is no version."""

    mode: int
    blob: str = ""  # The digest of a file's bytes or a link's target.
    inode: int = 0
    unsaved: str = ""  # Why there is no copy. Then `blob` only tells one state from another.
    modified: int = 0  # In nanoseconds.
    size: int = 0
    ignored: bool = False

    @property
    def is_folder(self) -> bool:
        return stat.S_ISDIR(self.mode)

    @property
    def is_file(self) -> bool:
        return stat.S_ISREG(self.mode)


def same_content(one: Version | None, other: Version | None) -> bool:
    if one is None or other is None:
        return one is other
    if stat.S_IFMT(one.mode) != stat.S_IFMT(other.mode):
        return False
    if bool(one.unsaved) != bool(other.unsaved):  # Only one has a digest.
        return (one.modified, one.size) == (other.modified, other.size)
    return one.blob == other.blob


def same(one: Version | None, other: Version | None) -> bool:
    if one is None or other is None:
        return one is other
    return one.mode == other.mode and same_content(one, other)


@dataclass(frozen=True)
class Change:
    path: str  # Absolute.
    before: Version | None
    after: Version | None
    doubt: str = ""  # Why taking it back might discard something of the user's.
    source: Source = "named"

    @property
    def versions(self) -> list[Version]:
        return [version for version in (self.before, self.after) if version]

    @property
    def unsaved(self) -> str:
        return next((version.unsaved for version in self.versions if version.unsaved), "")

    @property
    def is_possible(self) -> bool:
        """Whether it can be made. What we have no copy of is never deleted, and cannot be put back."""
        decisive = self.after or self.before
        return not (decisive and decisive.unsaved)

    @property
    def of_folder(self) -> bool:
        return all(version.is_folder for version in self.versions)

    @property
    def of_ignored(self) -> bool:
        return all(version.ignored for version in self.versions)

    @property
    def is_incidental(self) -> bool:
        """Whether it is to an ignored file that no action named, such as a cache or a test's database."""
        return self.of_ignored and self.source != "named"

    @property
    def of_content(self) -> bool:
        """Whether it is to the bytes of a regular file, with a copy of each side."""
        if self.unsaved or same_content(self.before, self.after):
            return False
        return all(version.is_file for version in self.versions)

    @property
    def size(self) -> int:
        return max(version.size for version in self.versions)

    def reversed(self) -> "Change":
        return replace(self, before=self.after, after=self.before)

    def as_json(self) -> list[Any]:
        return [self.path, self.before, self.after, self.doubt, self.source]

    @classmethod
    def from_json(cls, fields: list[Any]) -> "Change":
        path, before, after, *rest = fields
        return cls(path, version_from_json(before), version_from_json(after), *rest)


def version_from_json(fields: list[Any] | None) -> Version | None:
    return Version(*fields) if fields else None


def net(changes: Iterable[Change]) -> list[Change]:
    """Return one change for each path, from its first state to its last."""
    merged: dict[str, Change] = {}
    for change in changes:
        earlier = merged.get(change.path)
        merged[change.path] = _joined(earlier, change) if earlier else change
    return [change for change in merged.values() if not same(change.before, change.after)]


def _joined(first: Change, second: Change) -> Change:
    doubt = first.doubt or second.doubt
    if not doubt and not same_content(first.after, second.before):
        doubt = "also changed by someone else during the turn"
    source = max(first.source, second.source, key=get_args(Source).index)
    return Change(first.path, first.before, second.after, doubt, source)
