"""One task with nobody watching: what a user would be told goes to the log."""

import logging
import os
from collections.abc import Mapping
from pathlib import Path

from coding_agent.core.events import Event, Notice
from coding_agent.core.history import TurnReport
from coding_agent.frontends.record import describe_no_sandbox
from coding_agent.frontends.tasks.runner import open_tasks
from coding_agent.frontends.text import well_formed
from coding_agent.settings.loading import load_settings
from coding_agent.setup import ready_model

log = logging.getLogger("coding_agent")


class _LoggingUI:
    def say(self, text: str) -> None:
        log.info(text)

    async def confirm(self, question: str) -> bool:
        return False

    def progress(self, label: str, done: int, total: int) -> None:
        log.debug("%s: %d of %d", label, done, total)


async def run_unattended(
    task: str, project: str | os.PathLike[str], trust: bool, options: Mapping[str, object]
) -> TurnReport:
    folder = Path(project).expanduser().absolute()
    # The folder is given as a flag too, so that no PROJECT_DIR leads elsewhere.
    settings = load_settings(
        {**options, "project": str(folder)}, folder if folder.is_dir() else None, trust=trust, warn=log.warning
    )
    async with ready_model(settings, _LoggingUI()) as settings, open_tasks(settings, [_log_notice]) as runner:
        sandbox = runner.session.workbench.sandbox
        if settings.mode == "auto" and sandbox.state == "off":
            log.warning(describe_no_sandbox(sandbox.problem))
        return await runner.run(await runner.prepare(well_formed(task), unattended=True))


def _log_notice(event: Event) -> None:
    if isinstance(event, Notice):
        log.log(logging.WARNING if event.warning else logging.INFO, event.text)
