"""list_dir. It goes as deep as a short result allows, which saves a slow model a call for each folder."""

import asyncio
import os
from collections.abc import Iterator
from fnmatch import fnmatchcase
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Annotated

from pydantic import BaseModel, Field, PositiveInt

from coding_agent.code.index.roles import weight
from coding_agent.core.actions import Read, Verdict
from coding_agent.core.budget import Budget
from coding_agent.core.errors import ToolError
from coding_agent.core.history import ToolResult
from coding_agent.core.ports import Prepared
from coding_agent.guard.paths import PathPolicy
from coding_agent.tools.base import Unadvertised, named
from coding_agent.tools.files.finder import Finder
from coding_agent.tools.pages import fitting, page_bytes, printable
from coding_agent.workspace.ignores import Rules, entries

_DEEP_UP_TO = 60  # Entries.
_ASKED_UP_TO = 2000
_ANY_DEPTH = 100


class ListDir(BaseModel):
    path: str = "."
    depth: Annotated[PositiveInt | None, Unadvertised] = Field(None, validation_alias=named("depth max_depth"))
    recursive: Annotated[bool | None, Unadvertised] = None


class Lister:
    def __init__(self, paths: PathPolicy, finder: Finder, budget: Budget) -> None:
        self._paths = paths
        self._finder = finder
        self._budget = budget

    async def plan(self, arguments: ListDir) -> Prepared:
        # A pattern in place of the last name picks from a folder that is too large for one result.
        head, _, pattern = arguments.path.rpartition("/")
        picks = "*" in pattern and not os.path.lexists(self._paths.resolve(arguments.path))
        folder = await self._finder.existing(head if picks else arguments.path)
        if not folder.is_dir():
            raise ToolError(f"{arguments.path} is not a folder. Use read_file.")
        depth = arguments.depth or {True: _ANY_DEPTH, False: 1, None: None}[arguments.recursive]
        return Prepared(Read((folder,)), partial(self._list, folder, pattern if picks else "*", depth))

    async def _list(self, folder: Path, pattern: str, depth: int | None, _: Verdict) -> ToolResult:
        if not os.access(folder, os.R_OK):
            raise ToolError(f"Cannot read {self._paths.display(folder)}: permission denied.")
        names = await asyncio.to_thread(self._names, folder, pattern, depth)
        shown = fitting(names, page_bytes(self._budget))
        if cut := len(shown) < len(names):
            example = self._paths.display(folder / f"{Path(names[len(shown)]).name[:2]}*")
            shown.append(f"[{len(names) - len(shown)} more. List some by a pattern, such as {example}]")
        summary = f"{len(names)} {'entry' if len(names) == 1 else 'entries'}"
        text = "\n".join(shown) or "[Nothing here, apart from any ignored files.]"
        return ToolResult(text, summary=summary, partial=cut)

    def _names(self, folder: Path, pattern: str, depth: int | None) -> list[str]:
        """List a folder.

        Each is a path that the other tools take. A folder whose files are listed needs no line of its own.
        """
        top = self._children(str(folder), Rules.above(folder, self._paths.root))
        found = {path: rules for path, rules in top if fnmatchcase(path.rpartition("/")[2], pattern)}
        most = _ASKED_UP_TO if depth else _DEEP_UP_TO
        queue = {path: rules for path, rules in found.items() if rules}
        while queue and len(found) <= most:
            path = min(queue, key=self._rank)
            rules = queue.pop(path)
            if len(Path(path).relative_to(folder).parts) < (depth or _ANY_DEPTH):
                children = dict(islice(self._children(path, rules), most + 2))
                if children and len(found) + len(children) - 1 <= most:
                    del found[path]
                    found |= children
                    queue |= {child: inherited for child, inherited in children.items() if inherited}
        return [self._name(path, is_folder=bool(found[path])) for path in sorted(found)]

    def _name(self, path: str, is_folder: bool) -> str:
        name = printable(self._paths.display(Path(path)))
        return f"{name}/" if is_folder else name

    def _rank(self, folder: str) -> tuple[bool, float, int]:
        """Source is opened before tests and docs, and hidden folders last."""
        name = self._paths.display(Path(folder))
        return "/." in f"/{name}", -weight(f"{name}/"), name.count("/")

    def _children(self, folder: str, inherited: Rules) -> Iterator[tuple[str, Rules | None]]:
        """Paths, and for each that is a folder, the rules that it inherits."""
        rules = inherited.entering(folder)
        for entry in entries(folder):
            is_folder = entry.is_dir(follow_symlinks=False)
            if not rules.ignores(entry.path, is_folder) and not self._paths.is_secret(Path(entry.path)):
                yield entry.path, rules if is_folder else None
