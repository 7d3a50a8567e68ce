"""Looking things up in the project. Every file is read through the path policy, so no secret is."""

import re
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import PurePosixPath

from coding_agent.agent.guided.source import Source
from coding_agent.code.grammars import language_of
from coding_agent.code.index import Index
from coding_agent.code.index.roles import weight
from coding_agent.code.index.words import Query
from coding_agent.code.lsp import LanguageServers
from coding_agent.code.outline import Unit
from coding_agent.core.errors import ToolError
from coding_agent.guard.paths import PathPolicy
from coding_agent.workspace.text import TextFile
from coding_agent.workspace.tree import ProjectTree

_PATH = re.compile(r"(?<![\w@./-])(?:\.{0,2}/)*\.?\w[\w./-]*(?<![./])")
_FILE_ENDING = re.compile(
    r"\.(?:md|txt|rst|jsonc?|toml|ya?ml|ini|cfg|html|css|sh|sql|csv|xml|rb|php)$|^\.\w+$|^\w+file$"
)
_MOST_SMALL_FILES = 20

_source = lru_cache(maxsize=32)(Source)  # By content, so that a file is parsed once until it changes.


def is_own_code(path: str) -> bool:
    """Whether a file is source, and no test, example or vendored copy."""
    return language_of(path) is not None and weight(path) == 1


@dataclass(frozen=True)
class Project:
    paths: PathPolicy
    tree: ProjectTree
    index: Index
    servers: LanguageServers

    def source(self, path: str, folded: bool = True) -> Source:
        resolved = self.paths.readable(path)
        return _source(self.paths.display(resolved), TextFile.load(resolved), folded)

    async def whole(self, size: int) -> list[str]:
        """The project's own source files, if together they hold at most so many bytes."""
        files = await self.tree.files()
        own = [path for path in files if is_own_code(path)] or files
        if len(own) <= _MOST_SMALL_FILES:
            with suppress(ToolError):
                sources = [self.source(path) for path in own]
                if sum(len(source.view(source.whole)) for source in sources) <= size:
                    return [source.path for source in sources if source.file.text.strip()]
        return []

    async def named_files(self, text: str) -> list[str]:
        """The files that a text names by their path or its end. "README" stands for README.md."""
        files, named = await self.tree.files(), []
        for word in _PATH.findall(text):
            word = word.removeprefix("./").removeprefix(f"{self.paths.root}/")
            if word.lower() in ("readme", "changelog"):
                named += [
                    path for path in files if PurePosixPath(path).stem.lower() == word.lower() and "/" not in path
                ]
            elif _looks_like_a_file(word):
                found = [word] if word in files else [path for path in files if path.endswith(f"/{word}")]
                named += found[:3] or ([word] if self._is_ignored_file(word) else [])
        return list(dict.fromkeys(named))

    def _is_ignored_file(self, path: str) -> bool:
        with suppress(ToolError):
            return self.paths.readable(path).is_file()
        return False

    async def named_folder(self, text: str) -> str | None:
        files = await self.tree.files()
        words = re.findall(r"\b(?:in|under|inside|from|of) (?:the )?`?(?:\./)?([\w./-]*\w)", text)
        return next((word for word in words if any(path.startswith(f"{word}/") for path in files)), None)

    async def missing_path(self, text: str) -> str | None:
        """A file that the text names, and that does not exist."""
        for word in _PATH.findall(text):
            is_library = re.fullmatch(r"(?:node|next|vue|react|express|three|d3)\.js", word, re.IGNORECASE)
            if _looks_like_a_file(word) and not is_library and not await self.named_files(word):
                return str(word)
        return None

    async def named_units(self, text: str) -> list[Unit]:
        """What the text spells as code, and the classes that it names. Tests count only if nothing else does."""
        query, found = Query.parse(text), []
        for name in (*query.names, *(word for word in query.bare if word[0].isupper())):
            units = await self.index.named(name)
            if not units and "." in name and not _looks_like_a_file(name):
                units = await self.index.named(name.rpartition(".")[2])
            found += [unit for unit in units if is_own_code(unit.path)] or units
        return list(dict.fromkeys(found))


def _looks_like_a_file(word: str) -> bool:
    name = PurePosixPath(word).name
    return language_of(name) is not None or (bool(_FILE_ENDING.search(name)) and not re.fullmatch("[a-z]+", name))
