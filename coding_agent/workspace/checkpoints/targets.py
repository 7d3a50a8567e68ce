"""The files that a command names. They are saved before it runs, wherever in the project they lie."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from coding_agent.core.actions import Command
from coding_agent.guard.operands import Operands
from coding_agent.guard.paths import PathPolicy, Refusal
from coding_agent.guard.programs.launchers import launched
from coding_agent.guard.programs.options import split
from coding_agent.guard.programs.wrappers import parts_of
from coding_agent.guard.shell.parts import Invocation, Redirect

MAX_NAMED_BYTES = 64 * 2**20  # For all the files that one command names.
MAX_MENTIONS = 500

_FILE_NAME = re.compile(r"[\w./+@-]+")
_DESTROY_OPERANDS = ("rm", "unlink", "shred", "truncate", "tee")
_DESTROY_DESTINATION = ("mv", "cp", "ln", "install", "rsync")
_EDIT_IN_PLACE = ("sed", "perl")
_CHANGE_OPERANDS = ("touch", "chmod")


@dataclass
class Targets:
    """Each list holds the one before it."""

    destroyed: list[str] = field(default_factory=list)  # What the command deletes or overwrites.
    changed: list[str] = field(default_factory=list)  # What it says that it changes.
    named: list[str] = field(default_factory=list)

    @classmethod
    def of(cls, command: Command, paths: PathPolicy) -> "Targets":
        found, operands = cls(), Operands(paths)
        for part in parts_of(command.text, frozenset({command.folder or paths.root})):
            if not isinstance(part, Invocation | Redirect):
                continue
            words = launched(part).words if isinstance(part, Invocation) else (part.target,)
            for folder in filter(None, part.folders):
                texts = [text for word in words for text in operands.expand([word], folder) or [word.text]]
                names = _of_program(texts, folder) if isinstance(part, Invocation) else _of_redirect(part, texts)
                found.destroyed += _inside(names.destroyed, folder, paths)
                found.changed += _inside(names.changed, folder, paths)
                found.named += _inside(names.named, folder, paths)
        mentions = list(dict.fromkeys(_FILE_NAME.findall(command.text)))[:MAX_MENTIONS]  # As in `python -c` code.
        found.named += _inside(mentions, command.folder or paths.root, paths)
        return found

    def by_room(self) -> tuple[list[str], list[str]]:
        """Return the named files that there is room to save, and those that are destroyed without a copy."""
        room, saved, lost = MAX_NAMED_BYTES, [], []
        for path in dict.fromkeys([*self.destroyed, *self.named]):
            size = _file_size(path)
            if size is None:
                continue
            if size <= room:
                saved.append(path)
                room -= size
            elif path in self.destroyed:
                lost.append(path)
        return saved, lost


def _of_redirect(redirect: Redirect, texts: list[str]) -> Targets:
    return Targets(texts, texts, texts) if redirect.writes else Targets()


def _of_program(texts: list[str], folder: Path) -> Targets:
    if not texts:
        return Targets()
    program = texts[0].rpartition("/")[2]
    arguments = split(texts[1:], valued="-t --target-directory" if program in _DESTROY_DESTINATION else "")
    destroyed = []
    if program in _DESTROY_OPERANDS or (program in _EDIT_IN_PLACE and arguments.has("-i --in-place")):
        destroyed = arguments.operands
    elif program in _DESTROY_DESTINATION:
        destroyed = _destinations([*arguments.operands, *(value for _, value in arguments.values)], folder)
    elif program == "dd":
        destroyed = [text.removeprefix("of=") for text in texts if text.startswith("of=")]
    changed = [*destroyed, *arguments.operands] if program in _CHANGE_OPERANDS else destroyed
    if program == "mv":  # The folder that takes the files is not itself a target.
        changed = [*destroyed, *arguments.operands[:-1]]
    return Targets(destroyed, changed, [*changed, *arguments.operands, *arguments.attached])


def _destinations(operands: list[str], folder: Path) -> list[str]:
    if len(operands) < 2:
        return []
    *sources, destination = operands
    if not os.path.isdir(folder / destination):  # noqa: PTH112 (Path.is_dir can raise.)
        return [destination]
    return [f"{destination}/{Path(source).name}" for source in sources if Path(source).name]


def _inside(names: list[str], folder: Path, paths: PathPolicy) -> Iterator[str]:
    for name in filter(None, names):
        with suppress(Refusal):
            path = paths.resolve(folder / name)
            if paths.contains(path) and ".git" not in path.parts and not paths.is_secret(path):
                yield str(path)


def _file_size(path: str) -> int | None:
    with suppress(OSError):
        if Path(path).is_file():
            return Path(path).stat().st_size
    return None
