"""One attempt at one task, by any agent."""

import re
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from coding_agent.core.history import TurnReport
from coding_agent.frontends.bench.folder import TaskFolder
from coding_agent.frontends.bench.tasks import Snapshot, changed_files

# Plays the task's prompt of that number. When the seconds run out, it reports the turn as interrupted.
PlayPrompt = Callable[[int, float], Awaitable[TurnReport]]


@dataclass(frozen=True)
class TaskAttempt:
    failure: str  # Empty for a pass. Lines after the first are the check's output.
    seconds: float
    reports: list[TurnReport]
    before: Snapshot
    after: Snapshot


async def attempt_task(folder: TaskFolder, play: PlayPrompt, seconds: float) -> TaskAttempt:
    before = folder.snapshot()
    started = time.monotonic()
    reports = []
    for number in range(len(folder.task.prompts)):
        reports.append(await play(number, started + seconds - time.monotonic()))
        if reports[-1].stop_reason == "interrupted":
            return TaskAttempt("out of time", round(seconds, 1), reports, before, folder.snapshot())
    taken = min(time.monotonic() - started, seconds)
    after = folder.snapshot()
    return TaskAttempt(await failure(folder, before, reports[-1].answer), round(taken, 1), reports, before, after)


async def failure(folder: TaskFolder, before: Snapshot, answer: str) -> str:
    """Why the task is not done, or nothing if it is."""
    task = folder.task
    changed = [name for name in changed_files(before, folder.snapshot()) if not task.is_free(name)]
    if changed and not task.solution:
        return f"no edit was wanted, but it changed {', '.join(changed)}"
    for pattern in task.answer:
        if not re.search(pattern, answer, re.IGNORECASE):
            return f"the answer does not match {pattern}"
    check = await folder.run_check()
    if check.exit_code is None:
        return "the check ran out of time"
    return f"the check failed\n{check.output}" if check.exit_code else ""
