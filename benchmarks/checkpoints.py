"""What undo costs on 20,000 files, against `git status`."""

import asyncio
import statistics
from contextlib import AsyncExitStack
from functools import partial
from pathlib import Path

from benchmarks.common import commit_all, compare, print_ratio, run, seconds, synthetic_project
from coding_agent.core.actions import Edit, FileChange
from coding_agent.guard.paths import PathPolicy
from coding_agent.workspace.checkpoints import Checkpoints

FILES = 20_000


async def record(checkpoints: Checkpoints, file: Path, as_edit: bool) -> None:
    """Add a line to a file, as an edit would or as a command would."""
    before = file.read_bytes()
    after = before + b"# One more line.\n"
    async with checkpoints.recording(Edit((FileChange.whole(file, before, after),)) if as_edit else None):
        file.write_bytes(after)


async def one_checkpoint(checkpoints: Checkpoints) -> float:
    async with AsyncExitStack() as stack:
        return await seconds(lambda: stack.enter_async_context(checkpoints.recording(None)))


async def measure(root: Path) -> None:
    file = next(root.rglob("*.py"))
    status = partial(run, root, "git", "status")
    first = Checkpoints(PathPolicy(root))
    later = Checkpoints(PathPolicy(root))
    print(f"the first checkpoint of a project: {await one_checkpoint(first):.1f} s")
    await first.close()
    print(f"the first checkpoint of a later run: {await one_checkpoint(later):.2f} s")
    pairs = [(await one_checkpoint(later), await seconds(status)) for _ in range(11)]
    print_ratio("a warm checkpoint against git status", *map(statistics.median, zip(*pairs, strict=True)))
    await compare("both checkpoints of a command", partial(record, later, file, as_edit=False), status)
    await compare("the record of an edit", partial(record, later, file, as_edit=True), status)
    await later.close()


if __name__ == "__main__":
    with synthetic_project(FILES) as project:
        commit_all(project)
        asyncio.run(measure(project))
