"""The thread that owns the store, and replaces it when it is damaged."""

import asyncio
import sqlite3
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Concatenate, ParamSpec, TypeVar

from coding_agent.code.index.store import Store
from coding_agent.storage.places import project_dir

P = ParamSpec("P")
T = TypeVar("T")

_NOT_DAMAGE = ("SQLITE_BUSY", "SQLITE_FULL", "SQLITE_READONLY", "SQLITE_CANTOPEN", "SQLITE_IOERR", "SQLITE_PROTOCOL")


class StoreReplaced(Exception):
    """The store failed and an empty one took its place, so the work must start again."""


class StoreThread:
    def __init__(self, project: Path) -> None:
        self._project = project
        self._thread = ThreadPoolExecutor(1, "index")
        self._store: Store | None = None
        self._failures = 0

    async def run(self, work: Callable[Concatenate[Store, P], T], *args: P.args, **kwargs: P.kwargs) -> T:
        def guarded() -> T:
            try:
                self._store = self._store or Store(self._path() if self._failures < 2 else None)
                return work(self._store, *args, **kwargs)
            except (sqlite3.DatabaseError, OSError) as error:
                if self._failures >= 2:
                    raise
                self._discard(error)
                raise StoreReplaced from error

        return await asyncio.get_running_loop().run_in_executor(self._thread, guarded)

    async def close(self) -> None:
        await asyncio.get_running_loop().run_in_executor(self._thread, self._disconnect)

    def _path(self) -> Path:
        return project_dir(self._project) / "index.sqlite"

    def _discard(self, error: Exception) -> None:
        """Delete a damaged file, once. If the disk is the trouble, carry on in memory."""
        self._disconnect()
        if isinstance(error, OSError) or getattr(error, "sqlite_errorname", "").startswith(_NOT_DAMAGE):
            self._failures = 2
            return
        self._failures += 1
        for suffix in ("", "-wal", "-shm"):
            Path(f"{self._path()}{suffix}").unlink(missing_ok=True)

    def _disconnect(self) -> None:
        if self._store:
            self._store.db.close()
            self._store = None
