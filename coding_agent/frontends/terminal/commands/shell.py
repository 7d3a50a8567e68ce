"""!command: the user's own command, which needs no approval and gets no sandbox."""

import asyncio
import os

from coding_agent.core.errors import UsageError
from coding_agent.frontends.terminal.commands.base import Context
from coding_agent.frontends.terminal.display.scrollback import literal
from coding_agent.workbench import Workbench
from coding_agent.workspace.running.output import shorten
from coding_agent.workspace.running.processes import Process
from coding_agent.workspace.running.redaction import redact, scan_sources

SHOWN_BYTES = 100_000


async def run_shell_command(context: Context, line: str) -> None:
    private = line.startswith("!!")
    command = line[2 if private else 1 :].strip()
    session = context.session
    if not command:
        raise UsageError("Give a command after the !, as in !git status")
    argv = [os.environ.get("SHELL") or "/bin/sh", "-c", command]
    process = await Process.start(argv, session.settings.project, os.environ, SHOWN_BYTES)
    context.printer.follow(process.output.text)
    try:
        exit_code = await process.wait(None)
    finally:  # What it printed is shown after an interruption too.
        await process.stop()
        context.printer.follow(None)
        if output := process.output.text().rstrip():
            context.scrollback.verbatim(literal(output))
    context.scrollback.say(f"─ exit status {exit_code}", "dim")
    if not private:
        note = f"The user ran `{command}` (exit status {exit_code}):\n{output}"
        session.tell(await asyncio.to_thread(_for_the_model, command, note, session.workbench))


def _for_the_model(command: str, note: str, workbench: Workbench) -> str:
    scan_sources(command, workbench.paths.root, workbench.paths)
    clean = redact(note, workbench.paths.secrets)
    return shorten(clean, workbench.budget.size(workbench.budget.result) // 2)
