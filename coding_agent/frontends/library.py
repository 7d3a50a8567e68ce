"""The front end for programs. Every start of the package imports it, so it loads the rest only when called."""

import os
from typing import NamedTuple


class TaskResult(NamedTuple):
    answer: str
    stop_reason: str
    files_changed: tuple[str, ...] = ()
    check: str | None = None
    error: str | None = None


def run_task(task: str, project: str | os.PathLike[str] = ".", *, trust: bool = False, **options: object) -> TaskResult:
    """Run one task in a project, as `coding-agent -p` does, and return how it went.

        result = run_task("Add a --verbose flag", "shop", mode="edit", check="pytest -q")
        print(result.stop_reason, result.files_changed, result.answer)

    `options` are the command's flags, with underscores: `model`, `host`, `mode`, `allow=["npm test"]`, `max_steps`
    and so on. The environment and the settings files supply the rest, and `trust` admits the project's own.
    Nobody can be asked, so whatever needs approval is refused: without `mode="edit"` or `"auto"`, every edit.

    The result has these fields:

    - `answer`: the model's last words.
    - `stop_reason`: "answered", "blocked", "checks_failed", "step_limit", "stuck" or "error".
    - `files_changed`: paths relative to the project, from our own record. `coding-agent undo` restores them.
    - `check`: "passed", "failed", "failed_as_before" or "not_checked"; None if there was no check or no edit.
    - `error`: the cause and the next step when `stop_reason` is "error", such as a server that is down.

    An empty task, a wrong option or a missing folder raises ValueError. Warnings go to the
    `coding_agent` logger. The call blocks, so from a coroutine use `await asyncio.to_thread(run_task, ...)`.
    """
    import asyncio

    from coding_agent.core.errors import AgentError, UsageError
    from coding_agent.frontends.unattended import run_unattended

    if not task.strip():
        raise ValueError("The task is empty.")
    try:
        report = asyncio.run(run_unattended(task, project, trust, options))
    except UsageError as error:
        raise ValueError(str(error)) from None
    except AgentError as error:
        return TaskResult("", "error", error=str(error))
    check = report.check.outcome if report.check else None
    return TaskResult(report.answer, report.stop_reason, report.files_changed, check, report.error or None)
