"""/mode, /add-dir, /allowed, /jobs and /mcp."""

from typing import cast

from coding_agent.core.errors import UsageError
from coding_agent.core.settings import Mode
from coding_agent.frontends.modes import MODES
from coding_agent.frontends.record import MODE_MEANINGS
from coding_agent.frontends.terminal.commands.base import Context
from coding_agent.frontends.terminal.display.scrollback import literal
from coding_agent.frontends.text import count
from coding_agent.storage.places import config_file


async def mode(context: Context, name: str) -> None:
    guard = context.session.workbench.guard
    if name:
        await context.modes.choose(cast(Mode, name))
    else:
        labels = [f"{mode}: {MODE_MEANINGS[mode]}" for mode in MODES]
        chosen = await context.questions.choose("Which mode?", labels, MODES.index(guard.mode))
        if chosen is not None:
            await context.modes.choose(MODES[chosen])
    context.scrollback.say(f"The mode is {guard.mode}.")


async def add_dir(context: Context, name: str) -> None:
    paths = context.session.workbench.paths
    if not name:
        raise UsageError("Name a folder, as in /add-dir ../shared")
    folder = paths.resolve(name.strip("\"'"))
    if not folder.is_dir():
        raise UsageError(f"There is no folder {folder}.")
    if paths.contains(folder):
        context.scrollback.say(f"{folder} is open already.")
        return
    paths.open(folder)
    context.session.tell(f"The user opened the folder {folder}. You can read and edit there too.")
    context.scrollback.say(f"The agent can now read and change {folder}, until you leave.")


async def allowed(context: Context, argument: str) -> None:
    approvals = context.session.workbench.approvals
    numbered = {str(number): rule for number, rule in enumerate(approvals.remembered(), 1)}
    verb, _, which = argument.partition(" ")
    if argument:
        rule = numbered.get(which.strip(), which.strip())
        if verb != "remove" or not approvals.forget(rule):
            raise UsageError("Use /allowed remove N, with a number or a rule that /allowed lists.")
        context.scrollback.say(f"Removed {rule}.")
    elif rows := [*numbered.items(), *(("-", f"{rule} (from settings)") for rule in context.session.settings.allow)]:
        context.scrollback.table(rows)
    else:
        context.scrollback.say("No command is always allowed in this project.")


async def jobs(context: Context, argument: str) -> None:
    jobs = context.session.workbench.jobs
    known = {str(job.id): job for job in jobs.list()}
    match argument.split():
        case [] if known:
            rows = [(key, f"{job.command} ({'running' if job.running else 'ended'})") for key, job in known.items()]
            context.scrollback.table(rows)
        case []:
            context.scrollback.say("There are no background jobs.")
        case [key] if key in known:
            context.scrollback.verbatim(literal(jobs.output(known[key].id).rstrip() or "It has printed nothing."))
        case ["stop", key] if key in known:
            await jobs.stop(known[key].id)
            context.scrollback.say(f"Stopped {known[key].command}.")
            context.session.tell(f"The user stopped background job {key}.")
        case _:
            raise UsageError("Use /jobs ID or /jobs stop ID, with an id that /jobs lists.")


async def mcp(context: Context, _: str) -> None:
    servers = context.session.workbench.mcp.status()
    if not servers:
        context.scrollback.say(f"There are no MCP servers. Add them to {config_file().with_name('mcp.json')}.")
    for server in servers:
        cost = count(sum(tokens for _, tokens, enabled in server.tools if enabled), "token")
        context.scrollback.say(f"{server.name}: {server.error or cost}", "yellow" if server.error else "bold")
        rows = [(name, count(tokens, "token") + ("" if on else " (off)")) for name, tokens, on in server.tools]
        if rows:
            context.scrollback.table(rows)
