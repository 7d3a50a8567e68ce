"""Ranking the project's files and definitions by the evidence that a request is about them."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import PurePosixPath

from coding_agent.agent.guided.locate.suspects import suspects
from coding_agent.code.edit.document import Document
from coding_agent.code.edit.patch import Patch
from coding_agent.code.grammars import language_of
from coding_agent.code.index.roles import importance, is_own_code
from coding_agent.code.index.search import Index
from coding_agent.code.index.words import Query
from coding_agent.code.outline import Unit
from coding_agent.core.errors import ToolError

MAX_SEARCHED = 60
MAX_ARGUMENTS = 3  # Before a file, in a command that has no clear end.

_PATH = re.compile(r"(?<![\w@./-])(?:\.{0,2}/)*\.?\w[\w./-]*(?<![./])")
_FILE_NAME = re.compile(
    r"\.(?:md|txt|rst|jsonc?|toml|ya?ml|ini|cfg|conf|html|s?css|sh|sql|[ct]sv|xml|mod|example|service|kt|swift|lua|pl)$"
    r"|^\.[a-z]{3,}(?:rc|ignore|config|attributes)$|^[A-Z]\w+file$"
)
# A command's program and input are where a fault shows, and seldom where it is.
PROGRAM = r"\b(?:python3?|node|ruby|php) (?:-m [\w.]+|[\w./-]+\.[a-z]+)"
_STARTED = re.compile(rf"(?:`|\$ )(?:python3?|node|ruby|php) [^`\n]{{1,300}}|{PROGRAM}")
_LIBRARY = re.compile(r"(?:node|next|vue|react|express|three|d3)\.js", re.IGNORECASE)


@dataclass(frozen=True)
class Candidates:
    files: list[str]  # All of the project's, the likeliest first.
    units: list[Unit]  # Likewise, but only those with some evidence.
    named_files: list[str]  # What the request spells out.
    named_units: list[Unit]

    def units_in(self, path: str) -> list[Unit]:
        return [unit for unit in self.units if unit.path == path]


async def locate(patch: Patch, index: Index, text: str, output: str = "", recent: Sequence[str] = ()) -> Candidates:
    """`output` is a traceback or a failed run of the tests. `recent` are the files of the turn before."""
    everything = sorted(await patch.files(), key=importance)
    files = named_files(patch, everything, _STARTED.sub("", text))
    named = await named_units(index, text)
    searched = await index.search(text, MAX_SEARCHED)
    inside_named = [unit for unit in searched if any(owner.contains(unit) for owner in named)]
    named_best_first = [unit for unit in searched if unit in named or unit in inside_named]
    traced = await suspects(patch, index, f"{output}\n{text}")
    units = [*traced, *named_best_first, *named, *searched]

    certain = [*(unit.path for unit in traced[:1]), *files, *(unit.path for unit in named)]
    present = [path for path in recent if path in everything]
    ranked = [*certain, *present[:1], *(unit.path for unit in units), *present, *everything]
    return Candidates(list(dict.fromkeys(ranked)), list(dict.fromkeys(units)), files, named)


def paths_in(text: str) -> list[str]:
    """The words that look like a file's name, whether or not there is such a file."""
    found = []
    for word in _PATH.findall(text):
        name = PurePosixPath(word).name
        if (language_of(name) or _FILE_NAME.search(name)) and not _LIBRARY.fullmatch(word):
            found.append(word.removeprefix("./"))
    return list(dict.fromkeys(found))


def named_files(patch: Patch, files: Sequence[str], text: str) -> list[str]:
    """The files that a text names by their path or its end. Those in capitals, such as README.md, need no suffix."""
    named = []
    for word in _PATH.findall(text):
        word = word.removeprefix("./").removeprefix(f"{patch.paths.root}/")
        if word in files or ("." in word and _is_readable_file(patch, word)):
            named.append(word)
        elif "." in word or "/" in word:
            named += [path for path in files if f"/{path}".lower().endswith(f"/{word}".lower())][:3]
        else:
            named += [path for path in files if path.partition(".")[0] in (word.upper(), word.capitalize())][:1]
    return list(dict.fromkeys(named))


def is_an_argument(path: str, text: str) -> bool:
    """Whether a text gives a file to a program that it starts, in backticks or not."""
    arguments = rf"(?: [^\s`]*[^\s`,.]){{0,{MAX_ARGUMENTS}}}"
    return re.search(rf"{PROGRAM}{arguments} (?:\./)?{re.escape(path)}", text) is not None


def in_named_folders(files: Sequence[str], text: str) -> list[str]:
    folders = [word.removeprefix("./").strip("/") for word in re.findall(r"[\w./-]+", text)]
    return [path for path in files if any(f"/{folder}/" in f"/{path}" for folder in folders)]


def functions_named_in(sentence: str, file: Document) -> list[Unit]:
    """Those of a file's functions that a sentence of the model's quotes, in its order."""
    names = dict.fromkeys(re.findall(r"`(?:\w+\.)*(\w+)(?![\w./])", sentence))
    return [function for name in names for function in file.functions if function.short_name == name]


async def named_units(index: Index, text: str) -> list[Unit]:
    """What a text spells as code, and the classes that it names. Tests count only if nothing else does."""
    query, found = Query.parse(text), []
    capitalised = [word for word in query.bare if word[0].isupper()]
    for name in (*query.names, *capitalised):
        units = await index.named(name)
        if not units and "." in name and not paths_in(name):
            units = await index.named(name.rpartition(".")[2])
        found += [unit for unit in units if is_own_code(unit.path)] or units
    return list(dict.fromkeys(found))


def _is_readable_file(patch: Patch, path: str) -> bool:
    """A listing lacks the ignored files, which a user may still name."""
    with suppress(ToolError, OSError):
        return patch.paths.readable(path).is_file()
    return False
