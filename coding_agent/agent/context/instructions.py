"""The project's own instructions to agents: AGENTS.md, else CLAUDE.md, with the files that it imports by @."""

import os
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from coding_agent.agent.calls.leaks import without_code
from coding_agent.core.budget import Budget
from coding_agent.core.errors import ToolError
from coding_agent.guard.paths import PathPolicy
from coding_agent.workspace.ignores import repository_of
from coding_agent.workspace.text import TextFile

_NAMES = ("AGENTS.md", "CLAUDE.md")
_IMPORT = re.compile(r"(?<!\S)@([\w./~-]{0,200}\w)")
MAX_FILES = 20

Warn = Callable[[str], None]  # Tells the user of instructions that the model does not get.


def project_instructions(paths: PathPolicy, budget: Budget, warn: Warn) -> str:
    """Those from the repository's root down to the project's, within their share of the window. Or ""."""
    top = _top(paths.root)
    folders = [folder for folder in (*reversed(paths.root.parents), paths.root) if folder.is_relative_to(top)]
    text = _instructions(folders, paths.root, Budget(budget.window).size(budget.instructions), warn)
    return text and f"Follow the project's instructions:\n{text}"


def folder_instructions(folder: Path, paths: PathPolicy, budget: Budget, warn: Warn) -> str:
    """Those of one subfolder, or ""."""
    return _instructions([folder], paths.root, Budget(budget.window).size(budget.instructions) // 2, warn)


def _top(root: Path) -> Path:
    """A repository that is the whole home folder is not the project's."""
    repository = repository_of(root)
    return root if repository is None or Path.home().resolve().is_relative_to(repository) else repository


def _instructions(folders: Sequence[Path], root: Path, room: int, warn: Warn) -> str:
    """`room` is in bytes by the uncorrected estimate, so that the cut is the same every time."""
    files = _Files(root, PathPolicy(_top(root)), warn)
    for folder in folders:
        for path in (folder / name for name in _NAMES):
            if os.path.lexists(path) and files.add(path):
                break
    named = {os.path.relpath(path, root): text for path, text in files.texts.items()}
    for done, name in enumerate(sorted(named, key=lambda name: len(named[name]))):  # Short ones leave more to the rest.
        share = max(room, 0) // (len(named) - done)
        if len(named[name].encode()) > share:
            warn(f"Only the first {share:,} bytes of {name} fit the model's window. Shorten it, or raise --context.")
            named[name] = _cut(named[name], name, share)
        room -= len(named[name].encode())
    return "\n\n".join(text if len(named) == 1 else f"From {name}:\n{text}" for name, text in named.items())


@dataclass
class _Files:
    root: Path
    policy: PathPolicy
    warn: Warn
    texts: dict[Path, str] = field(default_factory=dict)

    def add(self, path: Path) -> bool:
        """Read a file and those that it imports. Return whether it had any text."""
        try:
            text = self._read(path)
        except ToolError as error:
            self.warn(f"The instructions in {os.path.relpath(path, self.root)} are not followed. {error}")
            return False
        if not text:
            return False
        self.texts[path] = text
        for name, imported in _imports(path, text):
            if imported not in self.texts and not self.add(imported):
                self.texts[path] += f"\n[@{name} was not read.]"
        return True

    def _read(self, path: Path) -> str:
        if len(self.texts) >= MAX_FILES:
            raise ToolError(f"At most {MAX_FILES} such files are read.")
        return TextFile.load(self.policy.readable(path)).text.strip()  # It could be a link to a secret.


def _imports(path: Path, text: str) -> Iterator[tuple[str, Path]]:
    """Yield each @name in the text, with its file.

    Only what exists is an import: @property and @types/node are just words.
    """
    for name in dict.fromkeys(_IMPORT.findall(without_code(text))):
        imported = Path(os.path.normpath(Path.home() / name[2:] if name.startswith("~/") else path.parent / name))
        if os.path.isfile(imported):  # noqa: PTH113 (Path.is_file can raise.)
            yield name, imported


def _cut(text: str, name: str, size: int) -> str:
    content = text.encode()
    whole_lines = content.rfind(b"\n", size // 2, size)
    return f"{content[: max(whole_lines, 0) or size].decode(errors='ignore')}\n[Cut here. The rest is in {name}.]"
