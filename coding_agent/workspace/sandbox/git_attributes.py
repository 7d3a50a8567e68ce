"""Keeping hidden files out of git's diffs. Git has its own copies of them, which no mount can cover."""

import os
import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from coding_agent.workspace.ignores import repository_of
from coding_agent.workspace.writes import write

_NAME = "coding-agent-gitattributes"


def hide_from_diffs(places: Sequence[Path], folder: Path, seen_as: Path) -> dict[str, str]:
    """Return the variables with which git takes these places for binary, and so shows none of their lines.

    That takes a file, which is written in `folder`. A command knows that folder as `seen_as`.
    """
    lines = [_line(place, repository) for place in places if (repository := repository_of(place.parent))]
    if not lines:
        return {}
    write(folder / _NAME, _users_attributes() + b"\n" + os.fsencode("".join(lines)), keep_links=False)
    path = str(seen_as / _NAME).replace("'", r"'\''")
    return {"GIT_CONFIG_PARAMETERS": f"'core.attributesFile={path}'"}


def _line(place: Path, repository: Path) -> str:
    pattern = re.sub(r"[*?\[\\]", r"\\\g<0>", str(place.relative_to(repository)))
    quoted = re.sub(r'["\\]', r"\\\g<0>", pattern).replace("\n", r"\n")
    return f'"/{quoted}" -diff\n"/{quoted}/**" -diff\n'


def _users_attributes() -> bytes:
    """Our file takes the place of this one."""
    with suppress(OSError):
        return Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config", "git/attributes").read_bytes()
    return b""
