"""What is indexed of a file: each unit with the words that describe it."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

from coding_agent.code.definitions import LINE_RANGE
from coding_agent.code.index.words import words
from coding_agent.code.outline import Unit, outline
from coding_agent.core.errors import ToolError
from coding_agent.guard.masks import Secrets
from coding_agent.workspace.text import TextFile

MAX_FILE_BYTES = 500_000
_MINIFIED_LINE = 300
_GIST_WORDS = 64
_COMMENT_STARTS = ("//", "/*", "*", "#")
_GENERATED = (".lock", "-lock.json", "-lock.yaml", ".sum", ".map", ".min.js", ".min.css", ".svg", ".snap")


@dataclass(frozen=True)
class Passage:
    unit: Unit
    name: str
    place: str  # The path and the owning class.
    body: str

    @property
    def gist(self) -> str:
        """What is embedded. It is short, since time goes with length and a unit says what it does early."""
        return f"{self.place} {self.name}: {' '.join(self.body.split(maxsplit=_GIST_WORDS)[:_GIST_WORDS])}"

    @property
    def key(self) -> bytes:
        """Identifies the gist, so that its vector outlives edits to the rest of the file."""
        return hashlib.blake2b(self.gist.encode(), digest_size=12).digest()


def read_passages(root: Path, path: str, secrets: Secrets) -> list[Passage]:
    """Return a file's passages: none for a link, or a file that is binary, generated or too large."""
    location = root / path
    try:
        if path.endswith(_GENERATED) or location.stat().st_size > MAX_FILE_BYTES or location.resolve() != location:
            return []
        file = TextFile.load(location)
    except (OSError, ToolError):
        return []
    if len(file.text) > _MINIFIED_LINE * (len(file.lines) + 10):
        return []
    file = TextFile(location, secrets.remove(file.text, path).encode())
    unclaimed = dict(enumerate(file.lines, 1))
    place = words(path.rpartition(".")[0] or path)
    passages = []
    for unit in reversed(outline(path, file.text)):  # Methods claim their lines before their class does.
        lines = [unclaimed.pop(line, "") for line in range(_comment_start(file.lines, unit.first), unit.last + 1)]
        owner, _, name = ("" if unit.kind == LINE_RANGE else unit.name).rpartition(".")
        passages.append(Passage(unit, words(name), f"{place} {words(owner)}", words("\n".join(lines))))
    return passages[::-1]


def _comment_start(lines: list[str], first: int) -> int:
    """Where the comment above a line begins."""
    while first > 1 and lines[first - 2].lstrip().startswith(_COMMENT_STARTS):
        first -= 1
    return first
