"""A throwaway copy of the project, on which changes can be tested before they are made."""

import os
import shutil
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from coding_agent.core.actions import FileChange
from coding_agent.core.errors import ToolError
from coding_agent.workspace.ignores import Rules, entries

MOST_FILES = 50_000

_DEPENDENCIES = frozenset({"node_modules", "vendor", ".venv", "venv"})
_LARGE_BYTES = 8 * 2**20


@dataclass
class ProjectCopy:
    """Ignored folders are not copied but borrowed: by mounts where the sandbox has them, else by links."""

    root: Path
    folder: Path
    mounted: bool  # Whether a command will see `folder` in the place of `root`.
    borrowed: list[Path] = field(default_factory=list)  # What the sandbox must mount over the copy.

    def fill(self, changes: Sequence[FileChange], is_hidden: Callable[[Path], bool]) -> None:
        if stray := next((change.path for change in changes if not change.path.is_relative_to(self.root)), None):
            raise ToolError(f"{stray} is outside the project, so a change to it cannot be tested on a copy.")
        self._copy({str(path) for change in changes for path in (change.path, *change.path.parents)}, is_hidden)
        for change in changes:
            self._apply(change)

    def place_of(self, path: Path) -> Path:
        return self.folder / path.relative_to(self.root) if path.is_relative_to(self.root) else path

    def _copy(self, changing: set[str], is_hidden: Callable[[Path], bool]) -> None:
        queue, count = [(str(self.root), str(self.folder), Rules.above(self.root, self.root))], 0
        for source, target, inherited in queue:
            rules = inherited.entering(source)
            for entry in entries(source):
                if (count := count + 1) > MOST_FILES:
                    raise ToolError(f"The project has over {MOST_FILES:,} files, too many to test on a copy.")
                place = f"{target}/{entry.name}"
                if entry.is_symlink():
                    destination = Path(entry).readlink()
                    Path(place).symlink_to(destination if self.mounted else self.place_of(destination))
                elif entry.path not in changing and self._is_heavy(entry, rules):
                    self._borrow(Path(entry), Path(place))
                elif entry.is_dir():
                    Path(place).mkdir()
                    queue += [] if is_hidden(Path(entry)) else [(entry.path, place, rules)]
                elif is_hidden(Path(entry)):
                    Path(place).touch()
                elif entry.is_file():
                    with suppress(FileNotFoundError, PermissionError):
                        shutil.copy2(entry.path, place)

    def _is_heavy(self, entry: os.DirEntry[str], rules: Rules) -> bool:
        if not entry.is_dir():
            return entry.name == ".git" or (self.mounted and entry.stat().st_size > _LARGE_BYTES)
        holds_this_copy = entry.path == str(self.folder.parent)
        return holds_this_copy or rules.ignores(entry.path, is_folder=True) or _is_environment(Path(entry))

    def _borrow(self, path: Path, place: Path) -> None:
        """A write goes through a link, so only installed packages get one. Build output is made anew."""
        if not self.mounted:
            if path.name in _DEPENDENCIES or _is_environment(path):
                place.symlink_to(path)
        elif path.name != "__pycache__" and path != self.folder.parent:
            self.borrowed.append(path)

    def _apply(self, change: FileChange) -> None:
        place = self.place_of(change.path)
        if not Path(os.path.realpath(place)).is_relative_to(self.folder):
            raise ToolError(f"{change.path} is a link out of the project, so it cannot be tested on a copy.")
        if change.after is None:
            place.unlink(missing_ok=True)
        else:
            place.parent.mkdir(parents=True, exist_ok=True)
            place.write_bytes(change.after)
            if change.mode is not None:
                place.chmod(change.mode)


def _is_environment(folder: Path) -> bool:
    return os.access(folder / "pyvenv.cfg", os.F_OK)
