"""Language servers, started at first need. One that is missing, slow or dead answers None, and the turn goes on."""

import asyncio
import logging
import os
import time
from collections import Counter
from collections.abc import Awaitable, Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeVar

from coding_agent.code.grammars import family_of
from coding_agent.code.lsp.catalog import KNOWN, find_launch, search_path
from coding_agent.code.lsp.positions import Spot, to_path, to_position, to_spot
from coding_agent.code.lsp.server import Diagnostic, Server
from coding_agent.code.stamps import read_stamps
from coding_agent.core.messages import Json
from coding_agent.guard.paths import PathPolicy
from coding_agent.workspace.sandbox import Sandbox
from coding_agent.workspace.text import TextFile
from coding_agent.workspace.tree import ProjectTree

WAIT = 10.0  # Seconds for an answer, the server's start included.
SHORT_WAIT = 2.0  # For a server whose last answer took longer than that.
_LIFE_LIMIT = 60.0  # Unanswered work goes on this long, since a server that is loading will be quick next time.
_MAX_STARTS = 2

T = TypeVar("T")


class LanguageServers:
    def __init__(self, paths: PathPolicy, sandbox: Sandbox, trusted: bool) -> None:
        self._root = paths.root
        self._tree = ProjectTree(paths)
        self._sandbox = sandbox
        self._trusted = trusted
        self._servers: dict[str, Server] = {}
        self._starts: Counter[str] = Counter()
        self._work: dict[str, asyncio.Task[Any]] = {}
        self._slow: set[str] = set()

    async def close(self) -> None:
        for task in self._work.values():
            task.cancel()
        await asyncio.gather(*self._work.values(), return_exceptions=True)
        while self._servers:
            await self._servers.popitem()[1].close()

    async def new_problems(
        self, path: Path, before: str, after: str, others: Mapping[Path, str] | None = None
    ) -> list[Diagnostic] | None:
        """The errors that a file has with one text and did not have with the other, beside those `others`."""

        async def compare(server: Server) -> list[Diagnostic] | None:
            with server.showing({**(others or {}), path: after}):
                now = await server.problems(path)
                if not now or not before.strip():
                    return now
                server.change(path, before)
                old = await server.problems(path)
            return None if old is None else _brought(old, now, before, after)

        return await self._consult(path, compare)

    async def definitions(self, spots: Sequence[Spot], files: Sequence[TextFile]) -> dict[Spot, list[Path]] | None:
        """The files where each name is defined. None are known for an attribute of a value with no known type."""
        lines = {file.path: file.lines for file in files}

        async def look_up(server: Server, spot: Spot) -> list[Path]:
            found = await server.ask("definition", spot.path, position=to_position(spot, lines[spot.path])) or []
            places = found if isinstance(found, list) else [found]
            return [to_path(place["uri"]) for place in places]

        async def look_up_all(server: Server) -> dict[Spot, list[Path]]:
            with server.showing({file.path: file.text for file in files}):
                return {spot: await look_up(server, spot) for spot in spots}

        return await self._consult(spots[0].path, look_up_all) if spots else {}

    async def references(self, spot: Spot, files: Sequence[TextFile]) -> set[Spot] | None:
        """Return where in these files the name is used or defined."""

        def read(found: list[Json]) -> list[tuple[str, Json]]:
            return [(place["uri"], place) for place in found]

        return await self._places("references", spot, files, read, context={"includeDeclaration": True})

    async def renamed(self, spot: Spot, files: Sequence[TextFile], new: str) -> set[Spot] | None:
        """Return where in these files the server would write the new name."""

        def read(edit: Json) -> list[tuple[str, Json]]:
            changes = edit.get("changes") or {}
            for change in edit.get("documentChanges") or ():
                changes[change["textDocument"]["uri"]] = change["edits"]
            return [(uri, change) for uri in changes for change in changes[uri]]

        return await self._places("rename", spot, files, read, newName=new)

    async def _places(
        self,
        method: str,
        spot: Spot,
        files: Sequence[TextFile],
        read: Callable[[Any], list[tuple[str, Json]]],
        **fields: Any,
    ) -> set[Spot] | None:
        lines = {file.path: file.lines for file in files}

        async def look_up(server: Server) -> set[Spot] | None:
            # A server may know only open files, in a project with no configuration or while it is still loading.
            with server.showing({file.path: file.text for file in files}):
                reply = await server.ask(method, spot.path, position=to_position(spot, lines[spot.path]), **fields)
            if not reply:
                return None
            places = [(to_path(uri), place["range"]["start"]) for uri, place in read(reply)]
            return {to_spot(path, start, lines[path]) for path, start in places if path in lines} or None

        return await self._consult(spot.path, look_up)

    async def _consult(self, path: Path, work: Callable[[Server], Awaitable[T]]) -> T | None:
        family = family_of(path.name)
        if family is None or (family in self._work and not self._work[family].done()):
            return None
        task = self._work[family] = asyncio.create_task(self._attempt(family, work))
        await asyncio.wait([task], timeout=SHORT_WAIT if family in self._slow else WAIT)
        return task.result() if task.done() else None

    async def _attempt(self, family: str, work: Callable[[Server], Awaitable[T]]) -> T | None:
        started = time.monotonic()
        try:
            async with asyncio.timeout(_LIFE_LIMIT):
                server = self._servers.get(family) or await self._start(family)
                if server is None:
                    return None
                files = (path for path in await self._tree.files() if family_of(path) == family)
                await server.note_files(await asyncio.to_thread(read_stamps, self._root, files))
                return await work(server)
        except (OSError, LookupError, TypeError, AttributeError, ValueError) as error:  # Dead, stuck or off protocol.
            logging.getLogger(__name__).info("The %s language server failed: %r", family, error)
            if failed := self._servers.pop(family, None):
                await failed.close()
            return None
        finally:
            (self._slow.add if time.monotonic() - started > WAIT else self._slow.discard)(family)

    async def _start(self, family: str) -> Server | None:
        launch = find_launch(family, self._root, self._trusted)
        if launch is None or self._starts[family] >= _MAX_STARTS:
            return None
        self._starts[family] += 1
        server = self._servers[family] = Server(launch, self._root)
        environment = self._sandbox.environment() | {"PATH": os.pathsep.join(search_path(self._root, self._trusted))}
        argv = await asyncio.to_thread(self._sandbox.wrap, launch.argv, read_only=not KNOWN[family].builds_project)
        await server.start(argv, environment)
        return server


def _brought(old: list[Diagnostic], now: list[Diagnostic], before: str, after: str) -> list[Diagnostic]:
    """Lines move, so problems are matched by message. Of several alike, those on new lines are the new ones."""
    surplus = Counter(problem.message for problem in now) - Counter(problem.message for problem in old)
    kept, lines = set(before.split("\n")), after.split("\n")
    brought = []
    for problem in sorted(now, key=lambda problem: kept.issuperset(lines[problem.line - 1 : problem.line])):
        if surplus[problem.message] > 0:
            surplus[problem.message] -= 1
            brought.append(problem)
    return sorted(brought)
