"""Finding the units that a question is about."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Protocol, TypeVar

from coding_agent.code.index import ranking, roles, updates, vectors
from coding_agent.code.index.store import Store
from coding_agent.code.index.store_thread import StoreReplaced, StoreThread
from coding_agent.code.index.words import Query
from coding_agent.code.outline import Unit
from coding_agent.core.errors import AgentError
from coding_agent.guard.paths import PathPolicy
from coding_agent.workspace.tree import ProjectTree

MAX_FILES = 20_000
BUILD_WAIT = 20.0  # Seconds that a search waits for the index, before it answers from what has been read.
UNASKED_WAIT = 5.0  # The same, for code that nobody asked for.
QUESTION_WAIT = 1.0  # For the question's embedding.
IDLE_DELAY = 1.0  # Before background work, which must not compete with the start or with the next turn.
_BATCH = 8  # Texts embedded at once: few, so that a new turn has the processor back soon.
_TOO_LARGE = "The index holds {:,} files at most, source first, and this folder has more. Start in a subfolder."

T = TypeVar("T")
Progress = Callable[[str, int, int], None]  # What is being done, how much of it is, and the total.


class Embedder(Protocol):
    @property
    def name(self) -> str: ...

    async def embed(self, texts: Sequence[str]) -> list[list[float]]: ...


class Index:
    def __init__(self, tree: ProjectTree, paths: PathPolicy, embedder: Embedder | None) -> None:
        self._secrets = paths.secrets
        self.embedder = embedder
        self.notice = ""  # Why the index is incomplete, if it is.
        self._tree = tree
        self._root = paths.root
        self._store_thread = StoreThread(paths.root)
        self._is_project = paths.root not in (Path.home().resolve(), Path("/"))
        self._started = False
        self._paused = False
        self._background: asyncio.Task[None] | None = None

    def start(self) -> None:
        """Build in the background whenever no turn is running. A home folder is read only for a search."""
        self._started = self._is_project
        self._schedule()

    def pause(self) -> None:
        self._paused = True
        self._schedule()

    def resume(self) -> None:
        self._paused = False
        self._schedule()

    async def close(self) -> None:
        self.pause()
        if self._background:
            await asyncio.wait([self._background])
        await self._store_thread.close()

    async def refresh(self, progress: Progress | None = None) -> None:
        """Read what has changed, then embed what is new."""
        await self._waiting_for(lambda: self._read(float("inf"), progress))
        if embedder := self.embedder:
            await self._waiting_for(lambda: self._embed(embedder, progress))

    async def search(self, question: str, limit: int) -> list[Unit]:
        """The best units first."""
        return (await self._waiting_for(lambda: self._search(question, BUILD_WAIT)))[:limit]

    async def suggest(self, task: str, limit: int) -> list[Unit]:
        """The best units, if the task is clearly about them. Small talk never touches the index."""
        query = Query.parse(task)

        async def convincing() -> list[Unit]:
            units = (await self._search(task, UNASKED_WAIT))[:limit]
            return [unit for unit in units if await self._store_thread.run(ranking.is_convincing, query, unit)]

        says_enough = query.names or len(query.terms) > 1
        if self._is_project and says_enough:
            return await self._waiting_for(convincing)
        return []

    async def named(self, name: str) -> list[Unit]:
        """The definitions of a name such as `total` or `Cart.total`, the project's own source first."""

        async def look_up() -> list[Unit]:
            await self._read(BUILD_WAIT)
            return await self._store_thread.run(Store.named, name)

        return sorted(await self._waiting_for(look_up), key=lambda unit: roles.importance(unit.path))

    async def _waiting_for(self, work: Callable[[], Awaitable[T]]) -> T:
        while True:  # The store is replaced twice at most.
            with suppress(StoreReplaced):
                return await work()

    async def _search(self, question: str, wait: float) -> list[Unit]:
        await self._read(wait)
        return await self._store_thread.run(ranking.rank, Query.parse(question), await self._similar(question))

    async def _read(self, wait: float, progress: Progress | None = None) -> None:
        deadline = time.monotonic() + wait
        files, stamps = await asyncio.gather(self._tree.files(), self._store_thread.run(updates.restamp, self._root))
        passed = len(files) > MAX_FILES or self._tree.truncated
        if len(files) > MAX_FILES:
            files = await asyncio.to_thread(_most_important, tuple(files), MAX_FILES)
        stale = await self._store_thread.run(updates.find_stale, self._root, files, stamps)
        total = len(stale)
        while stale and time.monotonic() < deadline:
            await self._store_thread.run(updates.read_some, self._root, stale, self._secrets)
            if progress:
                progress("Reading files", total - len(stale), total)
        if stale:
            self.notice = f"The index has yet to read {len(stale):,} files. `coding-agent index` finishes it."
        else:
            self.notice = _TOO_LARGE.format(MAX_FILES) if passed else ""

    async def _embed(self, embedder: Embedder, progress: Progress | None) -> None:
        await self._store_thread.run(vectors.prepare)
        total = await self._store_thread.run(vectors.count_missing, embedder.name)
        done = row = 0
        while batch := await self._store_thread.run(vectors.missing, embedder.name, row, _BATCH):
            passages = list(batch.values())
            embedded = await embedder.embed([passage.gist for passage in passages])
            await self._store_thread.run(vectors.save, embedder.name, passages, embedded)
            done, row = done + len(batch), max(batch)
            if progress:
                progress("Embedding", min(done, total), total)

    async def _similar(self, question: str) -> dict[Unit, float]:
        embedder = self.embedder
        if embedder is None or not await self._store_thread.run(vectors.is_ready, embedder.name):
            return {}
        try:
            async with asyncio.timeout(QUESTION_WAIT):
                (vector,) = await embedder.embed([question[:1000]])
        except (TimeoutError, AgentError):
            return {}
        return await self._store_thread.run(vectors.nearest, embedder.name, vector, ranking.CANDIDATES)

    def _schedule(self) -> None:
        if self._background:
            self._background.cancel()
        if self._started and not self._paused:
            self._background = asyncio.create_task(self._refresh_when_idle())

    async def _refresh_when_idle(self) -> None:
        await asyncio.sleep(IDLE_DELAY)
        try:
            await self.refresh()
        except AgentError as error:  # Words alone still find code, and the next idle spell tries again.
            logging.getLogger(__name__).info("The index was not refreshed: %s", error)


@lru_cache(maxsize=1)
def _most_important(files: tuple[str, ...], limit: int) -> list[str]:
    return sorted(files, key=roles.importance)[:limit]
