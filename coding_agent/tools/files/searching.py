"""search_code."""

import re
from collections.abc import Iterator
from functools import partial
from itertools import groupby
from pathlib import Path

from pydantic import BaseModel, Field

from coding_agent.core.actions import Read, Verdict
from coding_agent.core.budget import Budget
from coding_agent.core.errors import ToolError
from coding_agent.core.history import ToolResult
from coding_agent.core.ports import Prepared
from coding_agent.guard.paths import PathPolicy
from coding_agent.tools.files.finder import Finder
from coding_agent.tools.pages import fitting, page_bytes, printable
from coding_agent.tools.symbols import Symbols
from coding_agent.workspace.tree import Hit, ProjectTree

_HITS = 100
_LINE_LENGTH = 200
_WORDS = re.compile(r"[\w'’,.-]+(?: +[\w'’,.-]+)+ ?[?？]?|[^\0-\x7f]{4,}")


class SearchCode(BaseModel):
    query: str
    path: str | None = None
    usages: bool | None = Field(default=None, description="of the symbol in query")


class Searcher:
    def __init__(self, paths: PathPolicy, finder: Finder, tree: ProjectTree, budget: Budget, symbols: Symbols) -> None:
        self._paths, self._finder, self._tree, self._budget, self._symbols = paths, finder, tree, budget, symbols

    async def plan(self, arguments: SearchCode) -> Prepared:
        query = arguments.query.strip("\r\n")
        if not query.strip():
            raise ToolError("query is empty. Give the text to find.")
        scope = await self._finder.existing(arguments.path or ".")
        search = partial(self._usages, query.strip()) if arguments.usages else partial(self._search, query, scope)
        return Prepared(Read((scope,)), search)

    async def _usages(self, symbol: str, _: Verdict) -> ToolResult:
        return ToolResult(await self._symbols.usages(symbol), summary="usages")

    async def _search(self, query: str, scope: Path, _: Verdict) -> ToolResult:
        if "\n" in query:
            raise ToolError("A query matches within one line. Search for one of its lines.")
        # A query in lower case matches any case.
        hits = await self._tree.search(
            query, ignore_case=query.islower(), or_literal=True, under=scope, limit=_HITS + 1
        )
        if not hits and scope == self._paths.root and _WORDS.fullmatch(query.strip()):
            return ToolResult(
                f"No line has this text. By meaning:\n{await self._symbols.answer(query)}", summary="by meaning"
            )
        if not hits:
            return ToolResult("No matches.", summary="no matches")
        lines = list(_lines(hits[:_HITS], query))
        shown = fitting(lines, page_bytes(self._budget))
        if len(shown) < len(lines) or len(hits) > _HITS:
            shown.append("[There are more. Give a path or a narrower query.]")
        count = f"over {_HITS}" if len(hits) > _HITS else len(hits)
        return ToolResult("\n".join(shown), summary=f"{count} match{'es' * (len(hits) > 1)}")


def _lines(hits: list[Hit], query: str) -> Iterator[str]:
    """Each file's name once, above its lines."""
    for path, group in groupby(hits, key=lambda hit: hit.path):
        yield printable(path)
        yield from (f"{hit.line}: {_excerpt(hit.text.strip(), query)}" for hit in group)


def _excerpt(text: str, query: str) -> str:
    if len(text) <= _LINE_LENGTH:
        return text
    start = max(0, text.lower().find(query.lower()) - _LINE_LENGTH // 3)
    return f"{'...' * bool(start)}{text[start : start + _LINE_LENGTH]}..."
