"""Running commands: at once, or as jobs that go on until they are stopped or the agent ends."""

import asyncio
from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path

from coding_agent.core.errors import ToolError
from coding_agent.workspace.running.networks import HostNetwork, Network, PrivateNetwork
from coding_agent.workspace.running.output import Output
from coding_agent.workspace.running.ports import Switchboard
from coding_agent.workspace.running.processes import Finished, Process

MAX_RUNNING = 8
_JOB_BYTES = 200_000
_COMMAND_BYTES = 256_000  # More than is shown, so that secrets are taken out before a cut can split one.


@dataclass(frozen=True)
class Startup:
    """All that it takes to start a command."""

    argv: Sequence[str]
    folder: Path
    env: Mapping[str, str]
    confinement: Sequence[str] = ()  # The words that put it in the sandbox.
    private_network: bool = False


@dataclass(frozen=True)
class Job:
    id: int
    command: str
    exit_code: int | None
    sandboxed: bool = False

    @property
    def running(self) -> bool:
        return self.exit_code is None


@dataclass(frozen=True)
class _Started:
    command: str
    sandboxed: bool
    process: Process
    network: Network
    ending: asyncio.Task[None]


class Jobs:
    """Methods that take an id raise a ToolError if there is no such job."""

    def __init__(self) -> None:
        self.ports = Switchboard()
        self.latest: Output | None = None  # Of the command or job that was started last, for the user to watch.
        self._jobs: dict[int, _Started] = {}

    async def run(self, startup: Startup, timeout: float) -> Finished:
        """Run a command to its end. It can reach the servers of the jobs."""
        jobs_run = any(job.running for job in self.list())
        network = PrivateNetwork() if startup.private_network and jobs_run else None
        process = await self._spawn(startup, network, _COMMAND_BYTES)
        try:
            async with self.ports.connecting(network, is_job=False) if network else nullcontext():
                exit_code = await process.wait(timeout)
        finally:
            await process.stop()
        return Finished(process.output.text(), exit_code)

    async def start(self, command: str, startup: Startup) -> int:
        if sum(job.running for job in self.list()) >= MAX_RUNNING:
            raise ToolError(f"{MAX_RUNNING} jobs are running already. Run `jobs`, and stop one with `kill %ID`.")
        network = PrivateNetwork() if startup.private_network else None
        process = await self._spawn(startup, network, _JOB_BYTES)
        source = network or HostNetwork(session=process.pid)
        serving = asyncio.create_task(self._serve(process, source))
        job_id = len(self._jobs) + 1
        self._jobs[job_id] = _Started(command, bool(startup.confinement), process, source, serving)
        return job_id

    def list(self) -> list[Job]:
        return [Job(key, job.command, job.process.exit_code, job.sandboxed) for key, job in self._jobs.items()]

    def output(self, job_id: int) -> str:
        return self._job(job_id).process.output.text()

    def is_listening(self, job_id: int) -> bool:
        return self.ports.offers_a_port_of(self._job(job_id).network)

    async def wait(self, job_id: int, seconds: float) -> int | None:
        """The exit code, or None if the job is still running after that long."""
        exit_code = await self._job(job_id).process.wait(seconds)
        await self.ports.refresh()
        return exit_code

    async def stop(self, job_id: int) -> None:
        job = self._job(job_id)
        await job.process.stop()
        await asyncio.wait([job.ending])

    async def close(self) -> None:
        await asyncio.gather(*map(self.stop, self._jobs))
        await self.ports.close()

    async def _spawn(self, startup: Startup, network: PrivateNetwork | None, keep_bytes: int) -> Process:
        argv = [*startup.confinement, *(network.with_helper(startup.argv) if network else startup.argv)]
        inherited = [network.far_end.fileno()] if network else []
        try:
            process = await Process.start(argv, startup.folder, startup.env, keep_bytes, inherited)
        finally:
            if network:
                network.far_end.close()
        self.latest = process.output
        return process

    async def _serve(self, process: Process, network: Network) -> None:
        async with self.ports.connecting(network, is_job=True):
            await process.wait(None)

    def _job(self, job_id: int) -> _Started:
        if job_id not in self._jobs:
            raise ToolError(f"There is no job {job_id}. Jobs: {', '.join(map(str, self._jobs)) or 'none'}.")
        return self._jobs[job_id]
