"""One task without the REPL: `coding-agent -p`."""

import asyncio
import select
import sys
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from coding_agent.core.errors import UsageError
from coding_agent.core.history import StopReason, TurnReport
from coding_agent.core.settings import Settings
from coding_agent.frontends.error_boundary import FAILED, INTERRUPTED, NOT_FINISHED, exit_status, explain
from coding_agent.frontends.headless.reporter import Reporter
from coding_agent.frontends.plain import PlainUI, say
from coding_agent.frontends.record import describe_no_sandbox
from coding_agent.frontends.resuming import Resume
from coding_agent.frontends.signals import cancel_once, run_until_signalled
from coding_agent.frontends.tasks.runner import Submission, TaskRunner, open_tasks
from coding_agent.frontends.text import well_formed
from coding_agent.setup import ready_model
from coding_agent.workspace.encoding import is_binary, readable_text

_STATUSES: dict[StopReason, int] = {"answered": 0, "error": FAILED, "interrupted": INTERRUPTED}

MAX_INPUT_BYTES = 2_000_000
INPUT_TIMEOUT = 2


def run_headless(task: str, load: Callable[[], Settings], resume: Resume, form: str, read_stdin: bool) -> int:
    """However it ends, there is exactly one result on stdout."""
    reporter = Reporter(form)
    unfinished = TurnReport("", "interrupted")
    try:
        settings = load()
        piped = read_piped_input() if read_stdin else ""
        if not (task.strip() or piped.strip()):
            raise UsageError('The task is empty. Give one after -p, or pipe it in: coding-agent -p "TASK"')
        status = run_until_signalled(_run(well_formed(task), piped, settings, resume, reporter))
        report = reporter.report or unfinished
    except KeyboardInterrupt:
        status, report = INTERRUPTED, unfinished
    except Exception as error:
        status = exit_status(error)
        report = replace(reporter.report or unfinished, stop_reason="error", error=explain(error))
    reporter.on_closed_pipe = lambda: None
    reporter.finish(report)
    return status


async def _compose(runner: TaskRunner, task: str, piped: str) -> Submission:
    """Piped text may be anyone's, so it names no command and no image."""
    if not task.strip():
        return Submission(runner.fit(piped, Submission(""), "The piped input"))
    submission = await runner.prepare(task, unattended=True)
    if not piped.strip():
        return submission
    fitted = runner.fit(piped, submission, "The piped input")
    return replace(submission, attachments=(*submission.attachments, f"Piped input:\n{fitted}"))


async def _run(task: str, piped: str, settings: Settings, resume: Resume, reporter: Reporter) -> int:
    if running := asyncio.current_task():
        reporter.on_closed_pipe = partial(cancel_once, running)
    conversation = await resume.choose(settings.project)
    async with (
        ready_model(settings, PlainUI()) as settings,
        open_tasks(settings, [reporter], resume=conversation) as runner,
    ):
        reporter.secrets = runner.session.workbench.paths.secrets
        sandbox = runner.session.workbench.sandbox
        if settings.mode == "auto" and sandbox.state == "off":
            runner.notify(describe_no_sandbox(sandbox.problem), warning=True)
        reporter.report = await runner.run(await _compose(runner, task, piped))
    return _STATUSES.get(reporter.report.stop_reason, NOT_FINISHED)


def read_piped_input() -> str:
    if sys.stdin.isatty():
        return ""
    if not select.select([sys.stdin], [], [], INPUT_TIMEOUT)[0]:
        say("Waiting for piped input. Pass --no-stdin if there is none.")
    content = sys.stdin.buffer.read(MAX_INPUT_BYTES + 1)
    if len(content) > MAX_INPUT_BYTES:
        raise UsageError(
            f"Piped input is limited to {MAX_INPUT_BYTES:,} bytes. Save it in the project and name the file."
        )
    if is_binary(content):
        raise UsageError("The piped input is not UTF-8 text.")
    return readable_text(content).strip("\r\n")
