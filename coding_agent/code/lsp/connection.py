"""A language server's process, and JSON-RPC with it. pygls is slow to import, so this module is imported late."""

import asyncio
import logging
import os
import signal
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from lsprotocol.converters import get_converter
from pygls.client import JsonRPCClient
from pygls.exceptions import JsonRpcException
from pygls.io_ import run_async

from coding_agent.core.messages import Json

logging.getLogger("pygls").setLevel(logging.CRITICAL)  # It logs each message, and warns of each that we ignore.


class Connection:
    def __init__(self, process: asyncio.subprocess.Process, handlers: dict[str, Callable[[Json], Any]]) -> None:
        assert process.stdin and process.stdout
        self._process = process
        # This converter leaves parameters and results as plain JSON.
        client = JsonRPCClient(converter_factory=get_converter)
        for method, handler in handlers.items():
            client.feature(method)(lambda parameters, handler=handler: handler(parameters))
        self._protocol = client.protocol
        self._protocol.set_writer(process.stdin)
        self._reader = asyncio.create_task(self._read(process.stdout))

    @classmethod
    async def open(
        cls, argv: Sequence[str], cwd: Path, environment: dict[str, str], handlers: dict[str, Callable[[Json], Any]]
    ) -> "Connection":
        pipe = asyncio.subprocess.PIPE
        nowhere = asyncio.subprocess.DEVNULL
        process = await asyncio.create_subprocess_exec(
            *argv, cwd=cwd, env=environment, stdin=pipe, stdout=pipe, stderr=nowhere, start_new_session=True
        )
        return cls(process, handlers)

    def notify(self, method: str, parameters: Json) -> None:
        if not self._reader.done():
            self._protocol.notify(method, parameters)

    async def request(self, method: str, parameters: Json) -> Any:
        """The result, or None if the server declines. Raises ConnectionError if it has ended."""
        if not self._reader.done():
            reply = asyncio.wrap_future(self._protocol.send_request(method, parameters))
            try:
                await asyncio.wait([reply, self._reader], return_when=asyncio.FIRST_COMPLETED)
                if reply.done():
                    return reply.result()
            except JsonRpcException:
                return None
            finally:
                reply.cancel()
        raise ConnectionError("the language server has ended")

    async def close(self) -> None:
        """Kill the server. It holds nothing of ours to save, so it is not asked to shut down."""
        if self._process.returncode is None:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self._process.pid, signal.SIGKILL)
        with suppress(TimeoutError):
            await asyncio.wait_for(asyncio.gather(self._reader, self._process.wait()), 2)

    async def _read(self, output: asyncio.StreamReader) -> None:
        with suppress(EOFError, ValueError):  # It ended within a message, or wrote something else.
            await run_async(threading.Event(), output, self._protocol)
