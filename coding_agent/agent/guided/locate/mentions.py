"""The files and definitions that a text names."""

import re
from contextlib import suppress
from fnmatch import fnmatch
from pathlib import PurePosixPath

from coding_agent.agent.guided.turn import GuidedTurn
from coding_agent.code.grammars import language_of
from coding_agent.code.index.roles import is_own_code
from coding_agent.code.index.words import Query
from coding_agent.code.outline import Unit
from coding_agent.core.errors import ToolError

_PATH = re.compile(r"(?<![\w@./-])(?:\.{0,2}/)*\.?\w[\w./-]*(?<![./])")
_FILE_NAME = re.compile(
    r"\.(?:md|txt|rst|jsonc?|toml|ya?ml|ini|cfg|conf|html|s?css|sh|sql|[ct]sv|xml|mod|example|service|kt|swift|lua|pl)$"
    r"|^\.[a-z]{3,}(?:rc|ignore|config|attributes)$|^[A-Z]\w+file$"
)
_LIBRARY = re.compile(r"(?:node|next|vue|react|express|three|d3)\.js", re.IGNORECASE)
_BY_ROLE = {name: f"{name}*" for name in ("readme", "changelog", "dockerfile", "makefile", "requirements", "pyproject")}
_BY_ROLE |= {"stylesheet": "*.css", "css": "*.css", "html": "*.html", "gitignore": ".gitignore", "npm": "package.json"}
_BY_ROLE |= dict.fromkeys(("ci", "workflow", "actions"), ".github/workflows/*")


def paths_in(text: str) -> list[str]:
    """The words that look like a file's name, whether or not there is such a file."""
    found = (word.removeprefix("./") for word in _PATH.findall(text))
    names = ((word, PurePosixPath(word).name) for word in found if not _LIBRARY.fullmatch(word))
    return list(dict.fromkeys(word for word, name in names if language_of(name) or _FILE_NAME.search(name)))


async def named_files(turn: GuidedTurn, text: str) -> list[str]:
    """By their path or its end. "readme" stands for README.md."""
    files, named = await turn.project.tree.files(), []
    for word in (word.removeprefix("./").removeprefix(f"{turn.project.paths.root}/") for word in _PATH.findall(text)):
        if pattern := _BY_ROLE.get(word.lower()):
            found = [path for path in files if fnmatch(path.lower(), pattern)]
            named += found if len(found) == 1 else []
        elif "." in word or "/" in word:
            found = (
                [word] if word in files else [path for path in files if f"/{path}".lower().endswith(f"/{word}".lower())]
            )
            named += found[:3] or ([word] if _is_ignored_file(turn, word) else [])
    return list(dict.fromkeys(named))


async def missing_files(turn: GuidedTurn, text: str) -> list[str]:
    return [word for word in paths_in(text) if not await named_files(turn, word) and is_writable(turn, word)]


async def named_units(turn: GuidedTurn, text: str) -> list[Unit]:
    """What the text spells as code, and the classes that it names. Tests count only if nothing else does."""
    query, index, found = Query.parse(text), turn.project.index, []
    for name in (*query.names, *(word for word in query.bare if word[0].isupper())):
        units = await index.named(name)
        if not units and "." in name and not paths_in(name):
            units = await index.named(name.rpartition(".")[2])
        found += [unit for unit in units if is_own_code(unit.path)] or units
    return list(dict.fromkeys(found))


def is_writable(turn: GuidedTurn, path: str) -> bool:
    with suppress(ToolError):
        return not turn.project.paths.writable(path).is_dir()
    return False


def _is_ignored_file(turn: GuidedTurn, path: str) -> bool:
    with suppress(ToolError):
        return turn.project.paths.readable(path).is_file()
    return False
