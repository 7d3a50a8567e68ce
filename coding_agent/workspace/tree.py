"""The project's files, listed and searched by ripgrep where it is installed."""

import asyncio
import os
import shutil
import sys
from collections.abc import AsyncGenerator, Iterator, Sequence
from contextlib import aclosing, suppress
from dataclasses import dataclass
from functools import cache
from itertools import groupby, islice
from operator import itemgetter
from pathlib import Path

from coding_agent.core.errors import ToolError
from coding_agent.guard.paths import PathPolicy
from coding_agent.workspace.ignores import ALWAYS_IGNORED, Rules, repository_of, walk
from coding_agent.workspace.query import MAX_COLUMNS, SearchPattern

MAX_FILES = 100_000
SEARCH_SECONDS = 20
_HITS_SORTED = 2000  # Hits arrive in any order. Up to this many, a search always gives the same first ones.
_FILES_PER_PROCESS = 1000
_START_GREP = "import sys; sys.path.append(sys.argv.pop(1)); import coding_agent.workspace.grep as grep; grep.main()"
_PYTHON_GREP = (sys.executable, "-I", "-S", "-W", "ignore", "-c", _START_GREP, str(Path(__file__).parents[2]))


@dataclass(frozen=True, order=True)
class Hit:
    path: str
    line: int
    text: str


class _PatternRejected(Exception):
    """The program could not compile the pattern."""


class ProjectTree:
    """Ignored files, secret files and links are left out."""

    def __init__(self, paths: PathPolicy) -> None:
        self._paths = paths
        self._rg = shutil.which("rg")
        self._is_secret = cache(lambda name: paths.is_secret(paths.root / name))  # Most of a listing's time otherwise.
        self.truncated = False  # Whether the last listing stopped at MAX_FILES.

    async def files(self) -> list[str]:
        """Relative paths, sorted."""
        if not self._rg:
            return await asyncio.to_thread(self._public, self._walk(self._paths.root))
        names: list[str] = []
        async with aclosing(
            self._records([self._rg, *self._rg_options(self._paths.root), "--files"], b"\0")
        ) as batches:
            async for batch in batches:
                names += map(os.fsdecode, batch)
                if len(names) > MAX_FILES:
                    break
        return await asyncio.to_thread(self._public, iter(names))

    async def search(
        self,
        pattern: str,
        *,
        literal: bool = False,
        or_literal: bool = False,
        ignore_case: bool = False,
        word: bool = False,
        under: str | Path | None = None,
        limit: int = 200,
    ) -> list[Hit]:
        """Matching lines, by path and number. A pattern that is no valid regex is searched as text.

        With `or_literal`, lines that hold the pattern as plain text match too, such as `total(a)` or `items[0]`.
        """
        query = SearchPattern.of(pattern, literal, or_literal, ignore_case, word)
        scope = self._paths.readable(under or ".")
        try:
            async with asyncio.timeout(SEARCH_SECONDS):
                hits = await self._search(query, scope, max(limit, _HITS_SORTED))
        except TimeoutError:
            raise ToolError(f"The search took over {SEARCH_SECONDS} s. Give a path or a simpler query.") from None
        return sorted(hits)[:limit]

    async def _search(self, query: SearchPattern, scope: Path, enough: int) -> list[Hit]:
        if self._rg:
            command = [self._rg, *self._rg_options(scope), *query.rg_arguments(), "--"]
            if scope == self._paths.root:
                names = ["."]
            elif scope.is_dir() and repository_of(self._paths.root):
                names = [str(scope)]  # Given a relative path, it misapplies the anchored rules of the folders above.
            else:  # Outside a repository, it reads either no ignore file above a folder or those above the project too.
                names = await self._names(scope)
            with suppress(_PatternRejected):  # It has no look-around and no back-references.
                return await self._hits(command, names, enough)
        return await self._hits([*_PYTHON_GREP, query.regex(), str(MAX_COLUMNS)], await self._names(scope), enough)

    async def _hits(self, command: list[str], names: list[str], enough: int) -> list[Hit]:
        hits: list[Hit] = []
        for start in range(0, len(names), _FILES_PER_PROCESS):
            async with aclosing(self._records(command + names[start : start + _FILES_PER_PROCESS], b"\n")) as batches:
                async for batch in batches:
                    hits += self._parse(batch)
                    if len(hits) >= enough:
                        return hits
        return hits

    def _parse(self, records: list[bytes]) -> Iterator[Hit]:
        for name, group in groupby((record.partition(b"\0") for record in records), key=itemgetter(0)):
            path = os.fsdecode(name)
            # Anything else is a remark about a binary file, or a piece of a name with a line break.
            if not path.startswith(("./", "/")) or self._is_secret(path):
                continue
            path = path.removeprefix("./").removeprefix(f"{self._paths.root}/")
            for number, _, text in (rest.partition(b":") for _, _, rest in group):
                if number.isdigit():
                    yield Hit(path, int(number), text.rstrip(b"\r").decode(errors="replace"))

    async def _names(self, scope: Path) -> list[str]:
        names = await asyncio.to_thread(lambda: list(islice(self._walk(scope), MAX_FILES)))
        return [name if name.startswith("/") else f"./{name}" for name in names]

    def _walk(self, scope: Path) -> Iterator[str]:
        found = [str(scope)] if scope.is_file() else walk(scope, self._paths.root)
        return (path.removeprefix(f"{self._paths.root}/") for path in found)

    def _public(self, found: Iterator[str]) -> list[str]:
        names = list(islice(found, MAX_FILES + 1))
        self.truncated = len(names) > MAX_FILES
        return sorted(name for name in names[:MAX_FILES] if not self._is_secret(name))

    def _rg_options(self, scope: Path) -> list[str]:
        options = ["--no-config", "--hidden", "--null", "--no-messages", "--no-ignore-messages", "--no-ignore-global"]
        if not Rules.above(scope, self._paths.root).sources:
            options += ["--no-require-git", "--no-ignore-parent"]
        return options + [f"--glob=!{name}" for name in ALWAYS_IGNORED]

    async def _records(self, command: Sequence[str], separator: bytes) -> AsyncGenerator[list[bytes], None]:
        """A program's output as it comes. Closing the generator ends the program."""
        pipe = asyncio.subprocess.PIPE
        nothing = asyncio.subprocess.DEVNULL
        process = await asyncio.create_subprocess_exec(
            *command, cwd=self._paths.root, stdin=nothing, stdout=pipe, stderr=pipe
        )
        assert process.stdout
        rest = b""
        try:
            while chunk := await process.stdout.read(2**16):
                *records, rest = (rest + chunk).split(separator)
                yield records
        except BaseException:
            with suppress(ProcessLookupError):
                process.kill()
            raise
        finally:
            _, complaint = await process.communicate()
        if complaint and process.returncode == 2:
            raise _PatternRejected(complaint)
