"""A run on a throwaway copy against `cp -R`, on 3,000 modules and 300 MB of data."""

import asyncio
import shutil
import time
from functools import partial
from pathlib import Path

from benchmarks.common import compare, run, seconds, synthetic_project
from coding_agent.app import open_workbench
from coding_agent.core.actions import Command, Verdict
from coding_agent.core.settings import SandboxSetting, Settings
from coding_agent.guard.scan import CLOCK_TICK_NS
from coding_agent.tools.commands.runner import CommandRunner

FILES = 3_000
DATA_FILES = 30
DATA_BYTES = 10_000_000


def copy_and_remove(root: Path) -> None:
    run(root, "cp", "-R", ".", "../copy")
    shutil.rmtree(root.parent / "copy")


async def measure(root: Path, sandbox: SandboxSetting) -> None:
    async with open_workbench(Settings(root, sandbox=sandbox)) as bench:
        runner = CommandRunner(bench.paths, bench.sandbox, bench.jobs, bench.budget)
        trial = partial(runner.prepare(Command("touch made", 60, trial=())).run, Verdict("allow", read_only=True))
        label = f"sandbox {bench.sandbox.state}"
        print(f"The first trial, {label}: {await seconds(trial) * 1000:.0f} ms")
        await compare(f"A later trial against cp -R, {label}", trial, partial(copy_and_remove, root))


if __name__ == "__main__":
    with synthetic_project(FILES) as project:
        for number in range(DATA_FILES):
            (project / f"{number}.wav").write_bytes(bytes(DATA_BYTES))
        time.sleep(CLOCK_TICK_NS / 10**9)  # A file that has just changed is copied each time.
        asyncio.run(measure(project, "on"))
        asyncio.run(measure(project, "off"))
