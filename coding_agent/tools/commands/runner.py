"""The run_command tool."""

import asyncio
import re
import shutil
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from pydantic import AliasChoices, BaseModel, Field
from pydantic.json_schema import SkipJsonSchema

from coding_agent.core.actions import Command, Read, Verdict
from coding_agent.core.budget import Budget
from coding_agent.core.errors import ToolError
from coding_agent.core.history import CommandRun, ToolResult
from coding_agent.core.ports import Prepared, Retry, Tool
from coding_agent.guard.masks import MASK
from coding_agent.guard.paths import PathPolicy
from coding_agent.tools.base import TypedTool
from coding_agent.tools.commands.job_control import JobControl, split_job_control
from coding_agent.tools.commands.remarks import Remarks, on_missing_program, on_stand_ins
from coding_agent.workspace.running.environment import (
    READ_ONLY_VARIABLES,
    project_bins,
    project_variables,
    withheld_variables,
)
from coding_agent.workspace.running.jobs import Jobs, Startup
from coding_agent.workspace.running.output import shorten
from coding_agent.workspace.running.redaction import redact, scan_hits, scan_sources
from coding_agent.workspace.sandbox import Sandbox
from coding_agent.workspace.sandbox.symptoms import obstacle, wants_network
from coding_agent.workspace.sandbox.trial import ProjectCopy, UnusableCopy

DEFAULT_TIMEOUT = 120
MAX_TIMEOUT = 3600

_START_SECONDS = 2.0  # Long enough for most jobs to fail.
_SERVER_START_SECONDS = 15.0
_POLL_SECONDS = 0.25
_SERVER = re.compile(r"\b(dev|start|preview|\w*server?|vite|\w+corn|flask|streamlit)\b")
_ADDRESS = re.compile(r"://\S+:\d+|\bport:? \d+|listening", re.IGNORECASE)
_LEAVE = "If the job needs that, start it again with outside: true, which asks the user."
_ALIASES = (
    "bash shell sh run exec execute terminal run_shell_command execute_command execute_bash run_terminal_cmd "
    "exec_command shell_command"
)


class RunCommand(BaseModel):
    cmd: str
    timeout: float | None = Field(None, description="seconds", allow_inf_nan=False)
    background: bool | None = Field(None, description="for servers")
    # Not offered, but models send them.
    workdir: SkipJsonSchema[str | None] = Field(
        None, validation_alias=AliasChoices("workdir", "cwd", "directory", "dir", "dir_path", "working_directory")
    )
    timeout_ms: SkipJsonSchema[float | None] = Field(None, allow_inf_nan=False)
    outside: SkipJsonSchema[bool | None] = Field(
        None, validation_alias=AliasChoices("outside", "with_escalated_permissions", "dangerouslyDisableSandbox")
    )


class CommandRunner:
    def __init__(self, paths: PathPolicy, sandbox: Sandbox, jobs: Jobs, budget: Budget) -> None:
        self._paths = paths
        self._sandbox = sandbox
        self._jobs = jobs
        self._budget = budget
        self._remarks = Remarks()
        self._copy_lock = asyncio.Lock()  # There is one copy of the project.
        self.tool: Tool = TypedTool(
            "run_command", "Run a bash command in the project root.", RunCommand, self._plan, "runs", _ALIASES
        )

    def prepare(self, command: Command) -> Prepared:
        if command.trial is not None:
            return Prepared(command, partial(self._run_trial, command))
        if command.source == "discovered":
            return Prepared(command, partial(self._run_discovered, command))
        return Prepared(command, partial(self._run, command))

    async def _plan(self, arguments: RunCommand) -> Prepared:
        if not arguments.cmd.strip():
            raise ToolError("cmd is empty. Give a shell command.")
        before, text, after = split_job_control(arguments.cmd.strip())
        if not text:
            return Prepared(Read(), lambda _: self._control(before))
        command = self._command(text, arguments)
        return Prepared(command, partial(self._run_between, before, command, after))

    def _command(self, text: str, arguments: RunCommand) -> Command:
        seconds = arguments.timeout or (arguments.timeout_ms or 0) / 1000
        # Left to the shell, a command that ends in `&` would be stopped at once.
        text, ampersand = re.subn(r"(?<=[^&\\])&$", "", text)
        return Command(
            text.rstrip(),
            min(seconds, MAX_TIMEOUT) if seconds > 0 else DEFAULT_TIMEOUT,
            background=bool(arguments.background or ampersand),
            outside=bool(arguments.outside) and self._sandbox.state != "off",
            folder=self._workdir(arguments.workdir or "."),
        )

    def _workdir(self, name: str) -> Path | None:
        folder = self._paths.readable(name)
        if not folder.is_dir():
            raise ToolError(f"Not run: workdir {name} is not a folder.")
        return None if folder == self._paths.root else folder

    async def _run_between(
        self, before: list[JobControl], command: Command, after: list[JobControl], verdict: Verdict
    ) -> ToolResult | Retry:
        if (mask := MASK.search(command.text)) and not verdict.read_only:
            raise ToolError(f"Not run: {mask[0]} only stands for a hidden value. Edit the file with str_replace.")
        await asyncio.to_thread(scan_sources, command.text, command.folder or self._paths.root, self._paths)
        opening = await self._control(before)
        outcome = await self._run(command, verdict)
        result = outcome.result if isinstance(outcome, Retry) else outcome
        closing = await self._control([step for step in after if result.status == "ok" or not step.needs_success])
        text = _lines(opening.text, result.text, closing.text)
        result = replace(result, text=text, waiting=opening.waiting or closing.waiting)
        return replace(outcome, result=result) if isinstance(outcome, Retry) else result

    async def _run(self, command: Command, verdict: Verdict) -> ToolResult | Retry:
        await self._jobs.ports.refresh()
        startup = await asyncio.to_thread(self._startup, command, verdict, self._jobs.ports.job_ports())
        if command.background:
            job = await self._jobs.start(command.text, startup)
            exit_code = await self._wait_for_start(job, command)
            output = await self._shown(self._jobs.output(job))
            if exit_code is None:
                return self._started(command, job, output, startup)
        else:
            finished = await self._jobs.run(startup, command.timeout)
            output = await self._shown(finished.output)
            exit_code = finished.exit_code
        remarks = self._remarks_on(command, verdict, startup, output) if command.source == "model" else []
        if startup.confinement and not verdict.read_only:
            remarks += on_stand_ins(await asyncio.to_thread(self._sandbox.clean_up_stand_ins), self._paths)
        cause = ""
        if startup.confinement and exit_code:
            cause = await self._obstacle(command.text, output, startup.folder, verdict.read_only)
        result = _result(command, output, exit_code, [*remarks, cause])
        return Retry(result, self.prepare(replace(command, outside=True))) if cause else result

    def _remarks_on(self, command: Command, verdict: Verdict, startup: Startup, output: str) -> list[str]:
        withheld = withheld_variables(sandboxed=bool(startup.confinement))
        remarks = list(self._remarks.on(command.text, output, withheld, runs_programs=not verdict.read_only))
        if verdict.outside and not verdict.project_programs:
            remarks.append(on_missing_program(output, project_bins(self._paths.root, startup.folder)))
        return remarks

    async def _run_trial(self, command: Command, verdict: Verdict) -> ToolResult:
        output, exit_code = await self._run_on_copy(command, verdict)
        return _result(command, output, exit_code)

    async def _run_discovered(self, command: Command, verdict: Verdict) -> ToolResult | Retry:
        """Nobody asked for these tests, so they get a copy unless the verdict lets them write to the project."""
        if command.in_place or not verdict.read_only:
            return await self._run(command, verdict)
        try:
            output, exit_code = await self._run_on_copy(command, verdict)
        except UnusableCopy as error:
            not_run = ToolResult(f"{error} Give it as --check to run it on the project itself.", "failed")
            return Retry(not_run, self.prepare(replace(command, in_place=True)))
        cause = await self._obstacle(command.text, output, command.folder or self._paths.root) if exit_code else ""
        result = _result(command, output, exit_code, [cause])
        return Retry(result, self.prepare(replace(command, outside=True))) if cause else result

    async def _run_on_copy(self, command: Command, verdict: Verdict) -> tuple[str, int | None]:
        """The output and the exit code. Raise UnusableCopy if they would say nothing about the real project."""
        async with self._copy_lock:
            copy, startup = await asyncio.to_thread(self._startup_on_copy, command, replace(verdict, read_only=False))
            try:
                finished = await self._jobs.run(startup, command.timeout)
            finally:
                await asyncio.to_thread(copy.release)
        if finished.exit_code:
            copy.check_failure(finished.output)
            if command.source == "discovered" and self._sandbox.state == "network" and wants_network(finished.output):
                raise UnusableCopy("it needs the network, where it could change real data")
        return await self._shown(finished.output.replace(str(copy.folder), str(copy.root))), finished.exit_code

    def _startup_on_copy(self, command: Command, verdict: Verdict) -> tuple[ProjectCopy, Startup]:
        """Prepare a command to run on a copy of the project.

        It reaches no job, which works on the real project. Tests that nobody asked for reach no database either.
        """
        startup = self._unconfined(command, verdict)
        # Cargo would take what it built from the changed code for a build of the real one.
        startup = replace(startup, env={name: text for name, text in startup.env.items() if name != "CARGO_TARGET_DIR"})
        if relocation := self._sandbox.relocation:
            startup = relocation.startup(startup)
        copy = self._sandbox.copy_project(command.trial or ())
        confinement = self._sandbox.wrap([], masked=verdict.masked, copy=copy, offline=command.source == "discovered")
        return copy, replace(startup, confinement=confinement)

    def _startup(self, command: Command, verdict: Verdict, job_ports: set[int]) -> Startup:
        """What was judged read-only also gets a read-only project, in case the judgement was wrong."""
        startup = self._unconfined(command, verdict)
        if verdict.outside:
            return startup
        confinement = self._sandbox.wrap([], verdict.read_only, verdict.masked, job_ports=job_ports)
        return replace(startup, confinement=confinement, private_network=self._sandbox.has_private_network)

    def _unconfined(self, command: Command, verdict: Verdict) -> Startup:
        folder = command.folder or self._paths.root
        env = self._sandbox.environment(verdict.outside)
        if verdict.project_programs:
            env |= project_variables(self._paths.root, folder)
        if verdict.read_only:
            env |= READ_ONLY_VARIABLES
        return Startup([shutil.which("bash") or "/bin/sh", "-c", command.text], folder, env)

    async def _wait_for_start(self, job: int, command: Command) -> int | None:
        """The exit code if the job ends at once. A server gets longer, until it has opened a port or named one."""
        exit_code = await self._jobs.wait(job, min(_START_SECONDS, command.timeout))
        if not _SERVER.search(command.text):
            return exit_code
        seconds_left = min(_SERVER_START_SECONDS, command.timeout) - _START_SECONDS
        for _ in range(int(seconds_left / _POLL_SECONDS)):
            is_up = self._jobs.is_listening(job) or _ADDRESS.search(self._jobs.output(job).replace("--port", ""))
            exit_code = await self._jobs.wait(job, _POLL_SECONDS)
            if is_up or exit_code is not None:
                break
        return exit_code

    def _started(self, command: Command, job: int, output: str, startup: Startup) -> ToolResult:
        state = f"Running as job {job}. Run `jobs %{job}` for its output, `kill %{job}` to stop it."
        lacks_settings = startup.confinement and startup.folder / ".env" in self._sandbox.hidden_files()
        text = _lines(
            output, state, f"The sandbox hides .env. {_LEAVE}" if lacks_settings else "", *self._port_remarks()
        )
        return ToolResult(text, summary=f"started job {job}", ran=CommandRun(command.text, None))

    async def _control(self, steps: list[JobControl]) -> ToolResult:
        lines, states, waiting = [], [], False
        for step in steps:
            for job_id in step.ids:
                if step.stops:
                    await self._jobs.stop(job_id)
                    states.append(f"Stopped job {job_id}.")
                else:
                    lines.append(await self._log(job_id, step.last_lines))
            for job in self._jobs.list():
                if not step.stops and (job.id in step.ids or not step.ids):
                    states.append(
                        f"%{job.id} {'running' if job.running else f'exit code {job.exit_code}'}: {job.command[:80]}"
                    )
                    waiting |= job.running
        text = _lines(*lines, *states) or ("No jobs." if steps else "")
        return ToolResult(text, summary="; ".join(states), waiting=waiting)

    async def _log(self, job_id: int, last_lines: int) -> str:
        output = "\n".join((await self._shown(self._jobs.output(job_id))).split("\n")[-last_lines:])
        await self._jobs.ports.refresh()  # A port that the log names is open by the time that it is read.
        job = self._jobs.list()[job_id - 1]
        cause = await self._obstacle(job.command, output, self._paths.root) if job.sandboxed and output else ""
        advice = cause and f"{cause} {_LEAVE}"
        return _lines(output, advice, *self._port_remarks())

    def _port_remarks(self) -> list[str]:
        taken = self._jobs.ports.unpublished()
        return [
            f"Another program has port {port}, so the user's browser will not reach this job there." for port in taken
        ]

    async def _obstacle(self, command: str, output: str, folder: Path, read_only: bool = False) -> str:
        closed = await asyncio.to_thread(self._jobs.ports.foreign_ports)
        return await asyncio.to_thread(obstacle, self._sandbox, command, output, folder, closed, read_only)

    async def _shown(self, output: str) -> str:
        if not output.strip():
            return ""
        await asyncio.to_thread(scan_hits, output, self._paths)
        clean = await asyncio.to_thread(redact, output, self._paths.secrets)
        return shorten(clean.rstrip(), self._budget.size(self._budget.result) - 300)


def _result(command: Command, output: str, exit_code: int | None, remarks: Sequence[str] = ()) -> ToolResult:
    if exit_code is None:
        summary = f"timed out after {command.timeout:g} s"
        ending = f"Stopped: {summary}. Give a longer timeout, or set background for a server."
    else:
        summary = f"exit code {exit_code}"
        ending = f"[{summary}]"
    text = _lines(output, ending, *remarks)
    ran = CommandRun(command.text, exit_code)
    return ToolResult(text, "ok" if exit_code == 0 else "failed", summary, ran=ran, silent=not output)


def _lines(*parts: str) -> str:
    return "\n".join(filter(None, parts))
