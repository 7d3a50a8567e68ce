import asyncio
import os
import select
import shutil
from contextlib import asynccontextmanager

import pytest

from coding_agent.core.budget import Budget
from coding_agent.core.ports import Retry
from coding_agent.guard.paths import PathPolicy
from coding_agent.guard.policy import Guard
from coding_agent.tools.commands.runner import CommandRunner
from coding_agent.workspace.running.jobs import Jobs
from coding_agent.workspace.running.redaction import stored_secrets
from coding_agent.workspace.sandbox import Sandbox


class Shell:
    """run_command under the guard in auto mode, with a user who says yes to a first run."""

    def __init__(self, paths, sandbox):
        self.root, self.sandbox, self.jobs = paths.root, sandbox, Jobs()
        paths.secrets.stored = lambda: stored_secrets(sandbox.secret_files())
        self.guard = Guard(paths, "auto", list, sandbox.state)
        self.runner = CommandRunner(paths, sandbox, self.jobs, Budget(8192))
        self.second_run = None  # What the last command offered.

    async def __call__(self, cmd, **arguments):
        return await self.run(await self.runner.tool.prepare({"cmd": cmd, **arguments}))

    async def run(self, prepared):
        verdict = self.guard.judge(prepared.action)
        assert verdict.decision != "deny", verdict.reason
        outcome = await prepared.run(verdict)
        self.second_run = outcome.again if isinstance(outcome, Retry) else None
        return outcome.result if self.second_run else outcome

    def put(self, name, text):
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        return path


@asynccontextmanager
async def open_shell(root, setting="on", add_dirs=()):
    root.mkdir(parents=True, exist_ok=True)
    paths = PathPolicy(root, add_dirs)
    shell = Shell(paths, Sandbox(paths, setting))
    try:
        if shell.sandbox.problem:
            pytest.skip(f"There is no sandbox: {shell.sandbox.problem}")
        yield shell
    finally:
        await shell.jobs.close()
        shell.sandbox.close()


def use_older_bubblewrap(folder, monkeypatch):
    """Put one on the PATH that has no overlays, as on Ubuntu 24.04 and Debian 12."""
    if (real := shutil.which("bwrap")) is None:
        pytest.skip("bwrap is not installed.")
    folder.mkdir()
    (folder / "bwrap").write_text(f'#!/bin/sh\ncase "$*" in *--overlay-src*) exit 1;; esac\nexec {real} "$@"\n')
    (folder / "bwrap").chmod(0o755)
    monkeypatch.setenv("PATH", str(folder), prepend=":")


class Witness:
    """A named pipe that a command holds open, which shows whether any of it lives, in a sandbox too."""

    HOLD = "exec 7>witness; echo >&7; "

    def __init__(self, folder):
        os.mkfifo(folder / "witness")
        self._pipe = os.open(folder / "witness", os.O_RDONLY | os.O_NONBLOCK)

    async def started(self):
        assert await self._next() == b"\n"

    async def ended(self):
        while await self._next():
            pass
        os.close(self._pipe)

    async def _next(self):
        ready, _, _ = await asyncio.to_thread(select.select, [self._pipe], [], [], 30)
        assert ready, "the command's processes neither wrote nor ended"
        return os.read(self._pipe, 1)
