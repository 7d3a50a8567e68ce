"""search_code. Beyond its three advertised arguments, it takes those that other agents' grep tools have."""

import asyncio
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import Annotated, Literal

from pydantic import BaseModel, Field, NonNegativeInt

from coding_agent.code.index.roles import importance
from coding_agent.code.languages import LANGUAGES
from coding_agent.core.actions import Read, Verdict
from coding_agent.core.budget import Budget
from coding_agent.core.errors import ToolError
from coding_agent.core.history import ToolResult
from coding_agent.core.ports import Prepared
from coding_agent.guard.paths import PathPolicy
from coding_agent.tools.base import Unadvertised, named
from coding_agent.tools.files.finder import Finder
from coding_agent.tools.files.globs import matcher
from coding_agent.tools.pages import fitting, page_bytes, printable
from coding_agent.tools.symbols import Symbols
from coding_agent.workspace.running.redaction import scan_files
from coding_agent.workspace.text import TextFile
from coding_agent.workspace.tree import Hit, ProjectTree

_HITS = 100
_HITS_SIFTED = 20_000
_LINE_LENGTH = 200
_WORDS = re.compile(r"[\w'’,.-]+(?: +[\w'’,.-]+)+ ?[?？]?|[^\0-\x7f]{4,}")

Patterns = Annotated[list[str] | str, Unadvertised]
Count = Annotated[NonNegativeInt, Unadvertised]
Switch = Annotated[bool | None, Unadvertised]


class SearchCode(BaseModel):
    query: str
    path: str | None = None
    usages: bool | None = Field(default=None, description="of the symbol in query")
    include: Patterns = Field(default=[], validation_alias=named("include glob file_pattern include_pattern"))
    exclude: Patterns = Field(default=[], validation_alias=named("exclude exclude_pattern"))
    type: Annotated[str, Unadvertised] = ""
    context: Count = Field(default=0, validation_alias=named("context -C C context_lines"))
    before: Count = Field(default=0, validation_alias=named("before -B B before_context"))
    after: Count = Field(default=0, validation_alias=named("after -A A after_context"))
    limit: Count = Field(default=0, validation_alias=named("limit head_limit max_results"))
    ignore_case: Switch = Field(default=None, validation_alias=named("ignore_case -i ignoreCase case_insensitive"))
    case_sensitive: Switch = None
    literal: Switch = Field(default=None, validation_alias=named("literal fixed_strings"))
    numbered: Switch = Field(default=None, validation_alias=named("-n line_numbers"))  # Lines always are.
    output_mode: Annotated[Literal["content", "files_with_matches", "count"], Unadvertised] = "content"

    @property
    def patterns(self) -> list[str]:
        include, exclude = ([given] if isinstance(given, str) else given for given in (self.include, self.exclude))
        included = list(filter(None, include))
        if not included and self.type:
            included = [f"*{suffix}" for suffix in _suffixes_of(self.type)]
        return included + [f"!{pattern}" for pattern in exclude if pattern]

    @property
    def ignores_case(self) -> bool:
        """Unless told otherwise, a query in lower case matches any case."""
        if self.ignore_case is not None:
            return self.ignore_case
        return self.query.islower() if self.case_sensitive is None else not self.case_sensitive


class Searcher:
    def __init__(self, paths: PathPolicy, finder: Finder, tree: ProjectTree, budget: Budget, symbols: Symbols) -> None:
        self._paths = paths
        self._finder = finder
        self._tree = tree
        self._budget = budget
        self._symbols = symbols

    async def plan(self, arguments: SearchCode) -> Prepared:
        arguments.query = arguments.query.strip("\r\n")
        if not arguments.query.strip():
            raise ToolError("query is empty. Give the text to find.")
        if arguments.type and arguments.include:
            raise ToolError("Give type or include, not both.")
        scope = await self._finder.existing(arguments.path or ".")
        return Prepared(Read((scope,)), partial(self._usages if arguments.usages else self._search, arguments, scope))

    async def _usages(self, arguments: SearchCode, scope: Path, _: Verdict) -> ToolResult:
        narrowed = scope != self._paths.root or arguments.model_fields_set - {"query", "path", "usages"}
        note = "\n[Usages are from the whole project: path and other options do not apply.]" if narrowed else ""
        return ToolResult(await self._symbols.usages(arguments.query.strip()) + note, summary="usages")

    async def _search(self, arguments: SearchCode, scope: Path, _: Verdict) -> ToolResult:
        hits = await self._hits(arguments, scope)
        skipped = await asyncio.to_thread(self._finder.skipped, scope, ignored_too=not hits)
        note = [f"[Not searched unless given as path: {', '.join(skipped)}]"] if skipped else []
        if not hits and scope == self._paths.root and not arguments.patterns and _WORDS.fullmatch(arguments.query):
            found = await self._symbols.answer(arguments.query)
            return ToolResult("\n".join(["No line has this text. By meaning:", found, *note]), summary="by meaning")
        if not hits:
            return ToolResult("\n".join(["No matches.", *note]), summary="no matches")
        most = arguments.limit or _HITS
        if arguments.output_mode == "content":
            await asyncio.to_thread(scan_files, {hit.path for hit in hits[:most]}, self._paths)
            lines = list(self._lines(hits[:most], arguments))
            total = len(hits)
        else:
            counts = Counter(hit.path for hit in hits)
            lines = [f"{printable(path)}: {count}" for path, count in counts.items()][:most]
            total = len(counts)
        shown = fitting(lines, page_bytes(self._budget))
        if cut := len(shown) < len(lines) or total > most:
            note.insert(0, "[There are more. Give a path or a narrower query.]")
        count = f"over {_HITS}" if len(hits) > _HITS else len(hits)
        return ToolResult("\n".join([*shown, *note]), summary=f"{count} match{'es' * (len(hits) > 1)}", partial=cut)

    async def _hits(self, arguments: SearchCode, scope: Path) -> list[Hit]:
        """Those in source come before those in tests and docs."""
        if "\n" in arguments.query:
            raise ToolError("A query matches within one line. Search for one of its lines.")
        hits = await self._tree.search(
            arguments.query,
            literal=bool(arguments.literal),
            or_literal=True,
            ignore_case=arguments.ignores_case,
            under=scope,
            limit=_HITS_SIFTED,
        )
        names = {hit.path for hit in hits}
        wanted = filter(matcher(arguments.patterns, scope, self._paths), names) if arguments.patterns else names
        ranks = {name: importance(name) for name in wanted}
        return sorted((hit for hit in hits if hit.path in ranks), key=lambda hit: ranks[hit.path])

    def _lines(self, hits: list[Hit], arguments: SearchCode) -> Iterator[str]:
        """Each file's name once, above its lines."""
        before = arguments.before or arguments.context
        after = arguments.after or arguments.context
        for path, group in groupby(hits, key=lambda hit: hit.path):
            yield printable(path)
            found, lines = {hit.line: hit.text for hit in group}, []
            if before or after:
                with suppress(ToolError):
                    lines = TextFile.load(self._paths.readable(path)).lines
            if not lines:
                yield from (f"{n}: {_excerpt(text.strip(), arguments.query)}" for n, text in found.items())
                continue
            around = {n for line in found for n in range(max(line - before, 1), min(line + after, len(lines)) + 1)}
            yield from (f"{n}{'-:'[n in found]} {_excerpt(lines[n - 1], arguments.query)}" for n in sorted(around))


def _excerpt(text: str, query: str) -> str:
    if len(text) <= _LINE_LENGTH:
        return text
    start = max(0, text.lower().find(query.lower()) - _LINE_LENGTH // 3)
    opening = "..." if start else ""
    return f"{opening}{text[start : start + _LINE_LENGTH]}..."


def _suffixes_of(kind: str) -> list[str]:
    """Return the suffixes of a type of file, which is named by its language or its first suffix."""
    for language in LANGUAGES:
        suffixes = language.suffixes.split()
        if kind in (language.name, suffixes[0][1:]):
            return suffixes
    return f".{kind}".split()
