"""Running a program so that it can neither hang us, flood us nor outlive us."""

import asyncio
import os
import signal
import subprocess
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import cast

from coding_agent.core.errors import ToolError
from coding_agent.workspace.running.output import Output

_GRACE_SECONDS = 1.0
_DRAIN_SECONDS = 0.2

# A watcher in the program's group waits on a pipe from us, and kills the group when that closes: so even if we are
# killed. It also keeps the group's id from being reused. The program itself gets an empty input.
# Nothing starts before our first line: cancelled while it connects the pipes, asyncio kills the shell alone, leaves
# them open and waits for the shell's children to finish.
_LIFELINE = """read -r _ || exit
exec 3<&0 </dev/null
( (trap '' TERM; read -r _ <&3; kill -s KILL 0) >/dev/null 2>&1 & )
exec "$@" 3<&-"""


@dataclass(frozen=True)
class Finished:
    output: str
    exit_code: int | None  # None if it timed out.


class Process(asyncio.SubprocessProtocol):
    """A program in a session of its own, where it has no terminal to prompt on."""

    _transport: asyncio.SubprocessTransport

    def __init__(self, keep_bytes: int) -> None:
        self.output = Output(keep_bytes)
        self._exited = asyncio.Event()
        self._drained = asyncio.Event()

    @classmethod
    async def start(
        cls, argv: Sequence[str], cwd: Path, env: Mapping[str, str], keep_bytes: int, inherited: Sequence[int] = ()
    ) -> "Process":
        process = cls(keep_bytes)
        try:
            process._transport, _ = await asyncio.get_running_loop().subprocess_exec(
                lambda: process,
                *("/bin/sh", "-c", _LIFELINE, "sh", *argv),
                stderr=subprocess.STDOUT,
                cwd=cwd,
                env=env,
                pass_fds=inherited,
                start_new_session=True,
            )
        except (OSError, ValueError) as error:
            raise ToolError(f"The command could not be started: {error}") from error
        lifeline = cast(asyncio.WriteTransport, process._transport.get_pipe_transport(0))
        lifeline.write(b"\n")
        return process

    @property
    def pid(self) -> int:
        return self._transport.get_pid()

    @property
    def exit_code(self) -> int | None:
        code = self._transport.get_returncode()
        return code if code is None or code >= 0 else 128 - code

    async def wait(self, seconds: float | None) -> int | None:
        """Wait for the program itself, since its children may hold the output open for ever."""
        await _wait(self._exited, seconds)
        if self._exited.is_set():  # The exit may be noticed before the last output.
            await _wait(self._drained, _DRAIN_SECONDS)
        return self.exit_code

    async def stop(self) -> None:
        """End whatever is left of the process group, and collect the last output."""
        if self._transport.is_closing():
            return
        try:
            self._signal(signal.SIGTERM)
            await _wait(self._exited, _GRACE_SECONDS)
            await _wait(self._drained, _DRAIN_SECONDS)
            self._signal(signal.SIGKILL)
            await _wait(self._exited, _GRACE_SECONDS)
        finally:
            self._transport.close()

    def pipe_data_received(self, fd: int, data: bytes) -> None:
        self.output.add(data)

    def pipe_connection_lost(self, fd: int, exc: Exception | None) -> None:
        if fd == 1:
            self._drained.set()

    def process_exited(self) -> None:
        self._exited.set()

    def _signal(self, number: int) -> None:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self.pid, number)


async def run_process(
    argv: Sequence[str], cwd: Path, env: Mapping[str, str], timeout: float, keep_bytes: int
) -> Finished:
    process = await Process.start(argv, cwd, env, keep_bytes)
    try:
        exit_code = await process.wait(timeout)
    finally:
        await process.stop()
    return Finished(process.output.text(), exit_code)


async def _wait(event: asyncio.Event, seconds: float | None) -> None:
    with suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            await event.wait()
