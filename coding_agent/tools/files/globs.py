"""File patterns such as `src/**/*.{ts,tsx}`, and the glob tool."""

import re
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path

from pydantic import AliasChoices, BaseModel, Field

from coding_agent.code.index.roles import importance
from coding_agent.core.actions import Read, Verdict
from coding_agent.core.budget import Budget
from coding_agent.core.errors import ToolError
from coding_agent.core.history import ToolResult
from coding_agent.core.ports import Prepared
from coding_agent.guard.paths import PathPolicy
from coding_agent.tools.files.finder import Finder
from coding_agent.tools.pages import fitting, page_bytes, printable

_BRACES = re.compile(r"\{([^{}]*)\}")
_MAX_PATTERNS = 256


class Glob(BaseModel):
    pattern: str = Field(validation_alias=AliasChoices("pattern", "glob", "glob_pattern"))
    path: str | None = Field(None, validation_alias=AliasChoices("path", "target_directory"))


class Globber:
    def __init__(self, paths: PathPolicy, finder: Finder, budget: Budget) -> None:
        self._paths = paths
        self._finder = finder
        self._budget = budget

    async def plan(self, arguments: Glob) -> Prepared:
        folder = await self._finder.existing(arguments.path or ".")
        return Prepared(Read((folder,)), partial(self._find, folder, matcher([arguments.pattern], folder, self._paths)))

    async def _find(self, folder: Path, matches: Callable[[str], bool], _: Verdict) -> ToolResult:
        names = sorted(filter(matches, await self._finder.files_in(folder)), key=lambda name: (importance(name), name))
        shown = fitting(map(printable, names), page_bytes(self._budget))
        more = [f"[{len(names) - len(shown)} more. Give a narrower pattern.]"] if len(shown) < len(names) else []
        text = "\n".join([*shown, *more]) or "No file matches, apart from any ignored ones."
        return ToolResult(text, summary=f"{len(names)} file{'s' * (len(names) != 1)}", partial=bool(more))


def matcher(patterns: Iterable[str], folder: Path, paths: PathPolicy) -> Callable[[str], bool]:
    """Tests a project's path. Patterns start at the folder or the root, match as in .gitignore, and ! excludes."""
    from pathspec import GitIgnoreSpec

    def compiled(lines: list[str]) -> Callable[[str], bool]:
        try:
            spec = GitIgnoreSpec.from_lines(line.removeprefix(f"{paths.root}/").removeprefix("./") for line in lines)
        except (ValueError, re.error) as error:
            raise ToolError(f"That is no valid file pattern: {error}") from error
        return lambda name: spec.match_file(name.removeprefix(prefix)) or spec.match_file(name)

    prefix = f"{paths.display(folder)}/"
    lines = _expanded(list(patterns))
    wanted = compiled([line for line in lines if not line.startswith("!")] or ["*"])
    unwanted = compiled([line[1:] for line in lines if line.startswith("!")])
    return lambda name: wanted(name) and not unwanted(name)


def _expanded(patterns: list[str]) -> list[str]:
    done: list[str] = []
    while patterns:
        if len(patterns) + len(done) > _MAX_PATTERNS:
            raise ToolError("The file pattern has too many alternatives.")
        pattern = patterns.pop(0)
        if braces := _BRACES.search(pattern):
            patterns[:0] = [pattern[: braces.start()] + part + pattern[braces.end() :] for part in braces[1].split(",")]
        else:
            done += [part.strip() for part in pattern.split(",")]
    return done
