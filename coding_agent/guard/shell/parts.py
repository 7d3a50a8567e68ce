"""The parts of a command line, each of which is judged by itself."""

from dataclasses import dataclass
from pathlib import Path

from coding_agent.guard.shell.words import Word

# Every folder in which a part might run. None is one that cannot be worked out.
Folders = frozenset[Path | None]

_SYSTEM_FOLDERS = ("", "/bin", "/usr/bin")


@dataclass(frozen=True)
class Invocation:
    words: tuple[Word, ...]
    folders: Folders
    variables: tuple[str, ...] = ()  # Those set for this program alone.

    @property
    def texts(self) -> list[str]:
        return [word.text for word in self.words]

    @property
    def program(self) -> str:
        return self.words[0].text.rpartition("/")[2]

    @property
    def is_installed(self) -> bool:
        """Whether the name can be believed: `./ls` may be anything."""
        return self.words[0].text.rpartition("/")[0] in _SYSTEM_FOLDERS


@dataclass(frozen=True)
class Redirect:
    target: Word
    writes: bool
    folders: Folders


@dataclass(frozen=True)
class Assignment:
    """A variable set for the rest of the command line."""

    name: str


@dataclass(frozen=True)
class Intricate:
    """Shell code, such as arithmetic or a function, that is understood but cannot be proved to only read."""

    text: str


@dataclass(frozen=True)
class Unclear:
    reason: str


@dataclass(frozen=True)
class ForkBomb:
    pass


Part = Invocation | Redirect | Assignment | Intricate | Unclear | ForkBomb
