"""!command: the user's own command, which needs no approval and gets no sandbox."""

import os

from coding_agent.core.errors import UsageError
from coding_agent.frontends.terminal.commands.base import Context
from coding_agent.frontends.terminal.scrollback import literal
from coding_agent.workspace.processes import run_process

TIMEOUT_SECONDS = 3600
SHOWN_BYTES = 100_000


async def run_shell_command(context: Context, line: str) -> None:
    private = line.startswith("!!")
    command, session = line[2 if private else 1 :].strip(), context.session
    if not command:
        raise UsageError("Give a command after the !, as in !git status")
    argv = [os.environ.get("SHELL") or "/bin/sh", "-c", command]
    finished = await run_process(argv, session.settings.project, dict(os.environ), TIMEOUT_SECONDS, SHOWN_BYTES)
    output = finished.output.rstrip()
    ending = "timed out" if finished.exit_code is None else f"exit status {finished.exit_code}"
    if output:
        context.scrollback.verbatim(literal(output))
    context.scrollback.say(f"─ {ending}", "dim")
    if not private:
        budget = session.workbench.budget
        room = budget.size(budget.result) // 2
        session.tell(f"The user ran `{command}` ({ending}):\n{'...' if len(output) > room else ''}{output[-room:]}")
