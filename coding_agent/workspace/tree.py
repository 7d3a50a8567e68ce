"""The project's files, listed and searched by ripgrep where it is installed."""

import asyncio
import os
import re
import shutil
import sys
import warnings
from collections.abc import AsyncGenerator, Iterator, Sequence
from contextlib import aclosing, suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from coding_agent.core.errors import ToolError
from coding_agent.guard.paths import PathPolicy
from coding_agent.workspace.encoding import masked
from coding_agent.workspace.ignores import ALWAYS_IGNORED, Rules, repository_of, walk

MAX_FILES = 100_000
MAX_COLUMNS = 2000
SEARCH_SECONDS = 20
_HITS_SORTED = 2000  # Hits arrive in any order. Up to this many, a search always gives the same first ones.
_FILES_PER_PROCESS = 1000
_SPECIAL = re.compile(r"[\\.+*?()|\[\]{}^$]")
_PYTHON_GREP = (sys.executable, "-I", "-S", "-W", "ignore", str(Path(__file__).with_name("grep.py")))


@dataclass(frozen=True, order=True)
class Hit:
    path: str
    line: int
    text: str


class _PatternRejected(Exception):
    """The program could not compile the pattern."""


def is_regex(pattern: str) -> bool:
    try:
        with warnings.catch_warnings(action="ignore"):
            re.compile(pattern)
    except (re.error, OverflowError, RecursionError):
        return False
    return True


class ProjectTree:
    """Ignored files, secret files and links are left out."""

    def __init__(self, paths: PathPolicy) -> None:
        self._paths = paths
        self._rg = shutil.which("rg")
        self.truncated = False  # Whether the last listing stopped at MAX_FILES.

    async def files(self) -> list[str]:
        """Relative paths, sorted."""
        if not self._rg:
            return await asyncio.to_thread(self._public, self._walk(self._paths.root))
        names: list[str] = []
        async with aclosing(self._records([self._rg, *self._rg_options(self._paths.root), "--files"], b"\0")) as batches:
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
        if "\0" in pattern or len(pattern) > MAX_COLUMNS:
            raise ToolError(f"A query must be text of at most {MAX_COLUMNS} characters.")
        pattern = masked(pattern)
        literal = literal or not is_regex(pattern)
        if or_literal and not literal and (escaped := _SPECIAL.sub(r"\\\g<0>", pattern)) != pattern:
            pattern = f"{pattern}|{escaped}"
        query = _Query(pattern, literal, ignore_case, word)
        scope = self._paths.readable(under or ".")
        try:
            async with asyncio.timeout(SEARCH_SECONDS):
                hits = await self._search(query, scope, max(limit, _HITS_SORTED))
        except TimeoutError:
            raise ToolError(f"The search took over {SEARCH_SECONDS} s. Give a path or a simpler query.") from None
        return sorted(hits)[:limit]

    async def _search(self, query: "_Query", scope: Path, enough: int) -> list[Hit]:
        if self._rg:
            command = [self._rg, *self._rg_options(scope), *query.rg_arguments(), "--"]
            # Outside a repository, ripgrep reads either no ignore file above a folder, or those above the project too.
            by_itself = scope == self._paths.root or (scope.is_dir() and repository_of(self._paths.root))
            names = [self._argument(str(scope))] if by_itself else await self._names(scope)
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
        for record in records:
            name, _, rest = record.partition(b"\0")
            number, _, text = rest.partition(b":")
            path = os.fsdecode(name)
            # A record without a number is a remark about a binary file, or the start of a name with a line break.
            if number.isdigit() and path.startswith(("./", "/")) and not self._is_secret(path):
                yield Hit(path.removeprefix("./"), int(number), text.rstrip(b"\r").decode(errors="replace"))

    async def _names(self, scope: Path) -> list[str]:
        return await asyncio.to_thread(lambda: [self._argument(name) for name in islice(self._walk(scope), MAX_FILES)])

    def _argument(self, path: str) -> str:
        name = self._paths.display(Path(path))
        return name if name.startswith(("/", "./")) or name == "." else f"./{name}"

    def _walk(self, scope: Path) -> Iterator[str]:
        found = [str(scope)] if scope.is_file() else walk(scope, self._paths.root)
        return (path.removeprefix(f"{self._paths.root}/") for path in found)

    def _public(self, found: Iterator[str]) -> list[str]:
        names = list(islice(found, MAX_FILES + 1))
        self.truncated = len(names) > MAX_FILES
        return sorted(name for name in names[:MAX_FILES] if not self._is_secret(name))

    def _is_secret(self, name: str) -> bool:
        return self._paths.is_secret(self._paths.root / name)

    def _rg_options(self, scope: Path) -> list[str]:
        options = ["--no-config", "--hidden", "--null", "--no-messages", "--no-ignore-messages", "--no-ignore-global"]
        if not Rules.above(scope, self._paths.root).sources:
            options += ["--no-require-git", "--no-ignore-parent"]
        return options + [f"--glob=!{name}" for name in ALWAYS_IGNORED]

    async def _records(self, command: Sequence[str], separator: bytes) -> AsyncGenerator[list[bytes], None]:
        """A program's output as it comes. Closing the generator ends the program."""
        pipe, nothing = asyncio.subprocess.PIPE, asyncio.subprocess.DEVNULL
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


@dataclass(frozen=True)
class _Query:
    pattern: str
    literal: bool
    ignore_case: bool
    word: bool

    def rg_arguments(self) -> list[str]:
        switches = {"--fixed-strings": self.literal, "--ignore-case": self.ignore_case, "--word-regexp": self.word}
        layout = ["--line-number", "--with-filename", f"--max-columns={MAX_COLUMNS}", "--max-columns-preview"]
        return [*(name for name, on in switches.items() if on), *layout, "--crlf", "--regexp", self.pattern]

    def regex(self) -> str:
        pattern = re.escape(self.pattern) if self.literal else self.pattern
        pattern = rf"(?<!\w)(?:{pattern})(?!\w)" if self.word else pattern
        return f"(?i){pattern}" if self.ignore_case else pattern
