"""What a path held at one moment, and how that changed."""

import stat
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple


class Version(NamedTuple):
    """A file, link or folder. Where there is nothing, there is no version."""

    mode: int
    blob: str = ""  # The digest of a file's bytes or a link's target.
    inode: int = 0
    unsaved: str = ""  # Why there is no copy. Then `blob` only tells one state from another.

    @property
    def is_folder(self) -> bool:
        return stat.S_ISDIR(self.mode)

    @property
    def is_file(self) -> bool:
        return stat.S_ISREG(self.mode)


def same_content(one: Version | None, other: Version | None) -> bool:
    if one is None or other is None:
        return one is other
    return (stat.S_IFMT(one.mode), one.blob) == (stat.S_IFMT(other.mode), other.blob)


def same(one: Version | None, other: Version | None) -> bool:
    return same_content(one, other) and (one and one.mode) == (other and other.mode)


@dataclass(frozen=True)
class Change:
    path: str  # Absolute.
    before: Version | None
    after: Version | None
    doubt: str = ""  # Why taking it back might discard something of the user's.

    @property
    def versions(self) -> list[Version]:
        return [version for version in (self.before, self.after) if version]

    @property
    def unsaved(self) -> str:
        return next((version.unsaved for version in self.versions if version.unsaved), "")

    @property
    def is_possible(self) -> bool:
        """What we have no copy of is never deleted, and cannot be put back."""
        decisive = self.after or self.before
        return not (decisive and decisive.unsaved)

    @property
    def of_folder(self) -> bool:
        return all(version.is_folder for version in self.versions)

    def reversed(self) -> "Change":
        return replace(self, before=self.after, after=self.before)

    def as_json(self) -> list[Any]:
        return [self.path, self.before, self.after, self.doubt]

    @classmethod
    def from_json(cls, fields: list[Any]) -> "Change":
        path, before, after, doubt = fields
        return cls(path, Version(*before) if before else None, Version(*after) if after else None, doubt)


def net(changes: Iterable[Change]) -> list[Change]:
    """One change for each path, from its first state to its last."""
    merged: dict[str, Change] = {}
    for change in changes:
        if earlier := merged.get(change.path):
            gap = "" if same_content(earlier.after, change.before) else "also changed by someone else during the turn"
            change = Change(change.path, earlier.before, change.after, earlier.doubt or change.doubt or gap)
        merged[change.path] = change
    return [change for change in merged.values() if not same(change.before, change.after)]
