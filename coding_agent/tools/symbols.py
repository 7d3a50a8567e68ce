"""Finding and renaming the project's symbols, by the words that a model has for them."""

import asyncio
import re

from coding_agent.code.index.search import Index
from coding_agent.code.lsp.positions import Spot
from coding_agent.code.lsp.servers import LanguageServers
from coding_agent.code.members import defining_class
from coding_agent.code.mentions import Mention, Source
from coding_agent.code.outline import Unit, outline
from coding_agent.code.rename import rename_symbol
from coding_agent.code.usages import find_sources, origin_of
from coding_agent.core.actions import Edit
from coding_agent.core.budget import Budget
from coding_agent.core.errors import ToolError
from coding_agent.guard.paths import PathPolicy
from coding_agent.tools.pages import fitted
from coding_agent.workspace.text import TextFile
from coding_agent.workspace.tree import ProjectTree

_ANSWERS = 8
_LINE_LENGTH = 160


class Symbols:
    def __init__(
        self, paths: PathPolicy, tree: ProjectTree, index: Index, servers: LanguageServers, budget: Budget
    ) -> None:
        self._paths = paths
        self._tree = tree
        self._index = index
        self._servers = servers
        self._budget = budget

    async def answer(self, query: str) -> str:
        """The units that a question is about."""
        units = await self._index.search(query, _ANSWERS)
        found = fitted([entry(unit) for unit in units], self._budget) or "Nothing found. Try other words."
        return f"{found}\n{self._index.notice}".rstrip()

    async def usages(self, symbol: str) -> str:
        """Say where a name is defined and used."""
        symbol = "".join(symbol.partition("(")[0].strip("` ").split()[-1:])  # As in "def total(items)".
        name = symbol.replace("::", ".").rpartition(".")[2]
        if not re.fullmatch(r"#?[\w$]+", name):
            raise ToolError("Give the name of one symbol, such as total or Cart.total.")
        units = await self._index.named(symbol)
        only = units[0] if len(units) == 1 else None
        sources = await find_sources(self._tree, self._paths, name, only.path if only else None)
        origin = origin_of(name, only, sources) if only else None
        namesakes = await self._namesakes(origin, sources) if origin else []
        uses = [
            _line_of(mention, source)
            for source in sources
            for mention in source.mentions
            if mention != origin and mention.spot not in namesakes
        ]
        if not units and not uses:
            return f"No code uses the name {name}."
        definitions = [f"Defined: {entry(unit)}" for unit in units[:_ANSWERS]]
        return fitted([*definitions, "Used:" if uses else "Not used.", *dict.fromkeys(uses)], self._budget)

    async def rename(self, path: str, old: str, new: str) -> Edit:
        """Rename what a file defines, imports or uses under that name."""
        file = TextFile.load(self._paths.readable(path))
        at = next(iter(only_named(outline(self._paths.display(file.path), file.text), old)), None)
        if at is None:
            at = await self._holder(file, old)
        return await rename_symbol(self._tree, self._paths, self._servers, old, new, at)

    async def _namesakes(self, origin: Mention, sources: list[Source]) -> list[Spot]:
        """Return the mentions that the server knows to mean something else. What it cannot resolve may be a use."""
        files = [source.file for source in sources]
        references = await self._servers.references(origin.spot, files)
        if not references:
            return []
        rest = [mention.spot for source in sources for mention in source.mentions if mention.spot not in references]
        defined = await self._servers.definitions(rest, files) or {}
        return [spot for spot in defined if defined[spot]]

    async def _holder(self, file: TextFile, old: str) -> Unit | None:
        """The unit that holds a variable or field, or None for a name that is defined elsewhere."""
        owner, _, name = old.rpartition(".")
        source = await asyncio.to_thread(Source.read, self._paths.display(file.path), file, name)
        if owners := only_named(source.units, owner):
            return owners[0]
        own = [m for m in source.mentions if m.role == "local" or defining_class(m, name, source)]
        is_borrowed = any(mention.imported_by or mention.role == "plain" for mention in set(source.mentions) - set(own))
        if (is_borrowed or not own) and await self._index.named(old):
            return None
        for mention in own or source.mentions:
            if around := source.around(mention):
                return around[-1]
        raise ToolError(f"No code in {source.path} uses the name {name}.")


def _line_of(mention: Mention, source: Source) -> str:
    number = mention.spot.line
    return f"{source.path}:{number}: {source.file.lines[number - 1].strip()[:_LINE_LENGTH]}"


def only_named(units: list[Unit], name: str) -> list[Unit]:
    found = [unit for unit in units if unit.name == name] or [unit for unit in units if unit.is_named(name)]
    if len({unit.name for unit in found}) > 1:
        raise ToolError(f"{name} may be {' or '.join(unit.name for unit in found[:_ANSWERS])}. Say which.")
    return found


def entry(unit: Unit) -> str:
    owner = f" (in {unit.name.rpartition('.')[0]})" if "." in unit.name else ""
    return f"{unit.path}:{unit.first}-{unit.last} {unit.signature}{owner}"
