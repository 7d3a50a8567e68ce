"""Our places count characters, from line 1. The protocol's count UTF-16 code units, from line 0."""

from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote, urlsplit

from coding_agent.core.messages import Json


class Spot(NamedTuple):
    """Where a name starts."""

    path: Path
    line: int
    column: int


def to_position(spot: Spot, lines: list[str]) -> Json:
    return {"line": spot.line - 1, "character": len(lines[spot.line - 1][: spot.column].encode("utf-16-le")) // 2}


def to_spot(path: Path, position: Json, lines: list[str]) -> Spot:
    line = "".join(lines[position["line"] : position["line"] + 1])
    start = line.encode("utf-16-le")[: position["character"] * 2]
    return Spot(path, position["line"] + 1, len(start.decode("utf-16-le", errors="ignore")))


def to_path(uri: str) -> Path:
    return Path(unquote(urlsplit(uri).path, errors="surrogateescape"))
