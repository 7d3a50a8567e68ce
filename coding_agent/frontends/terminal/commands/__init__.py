"""The slash commands."""

import difflib

from prompt_toolkit.application import get_app

from coding_agent.core.errors import UsageError
from coding_agent.frontends.terminal.commands import changes, conversation, model, workbench
from coding_agent.frontends.terminal.commands.base import Context, SlashCommand
from coding_agent.frontends.terminal.modes import MODES
from coding_agent.settings.keys import THINK_LEVELS

KEYS = [
    ("@path", "attach a file; Tab completes"),
    ("!command", "run it yourself; the model sees the output (!! hides it)"),
    ("Alt-Enter", "new line; so is \\ then Enter"),
    ("Esc, Ctrl-C", "stop the turn"),
    ("Shift-Tab", "next mode"),
    ("Up, Ctrl-R", "earlier messages"),
    ("Ctrl-G", "write the message in $EDITOR"),
    ("Ctrl-D", "leave"),
]


async def show_help(context: Context, _: str) -> None:
    rows = [(f"{name} {command.argument}", command.purpose) for name, command in COMMANDS.items()]
    context.scrollback.table([*rows, ("", ""), *KEYS])


async def leave(context: Context, _: str) -> None:
    get_app().exit()


COMMANDS = {
    "/help": SlashCommand(show_help, "list commands and keys"),
    "/diff": SlashCommand(changes.diff, "show the last turn's changes, or all", "[all]", ("all",)),
    "/undo": SlashCommand(changes.undo, "take back the last turn's changes"),
    "/redo": SlashCommand(changes.redo, "bring back what was undone"),
    "/commit": SlashCommand(changes.commit, "commit the agent's changes alone", "[MESSAGE]"),
    "/retry": SlashCommand(conversation.retry, "send the last task again"),
    "/clear": SlashCommand(conversation.clear, "start a new conversation"),
    "/compact": SlashCommand(conversation.compact, "shorten the conversation"),
    "/context": SlashCommand(conversation.show_context, "show what fills the window"),
    "/init": SlashCommand(conversation.init, "have the model write AGENTS.md"),
    "/model": SlashCommand(model.choose_model, "list the models, or switch", "[NAME]"),
    "/think": SlashCommand(model.think, "show or set thinking", "[LEVEL]", THINK_LEVELS),
    "/status": SlashCommand(model.status, "show the settings in force"),
    "/mode": SlashCommand(workbench.mode, "show or set what runs unasked", "[MODE]", MODES),
    "/allowed": SlashCommand(workbench.allowed, "list or remove approved commands", "[remove N]"),
    "/jobs": SlashCommand(workbench.jobs, "list, read or stop background jobs", "[[stop] ID]"),
    "/mcp": SlashCommand(workbench.mcp, "list MCP servers and their tools"),
    "/exit": SlashCommand(leave, "leave"),
}


async def run_slash_command(context: Context, line: str) -> None:
    name, argument = (*line.split(maxsplit=1), "")[:2]
    if name not in COMMANDS:
        nearest = [known for known in COMMANDS if known.startswith(name)] or difflib.get_close_matches(name, COMMANDS)
        hint = f"Did you mean {' or '.join(nearest[:2])}?" if nearest else "/help lists them."
        raise UsageError(f"There is no command {name}. {hint}")
    command = COMMANDS[name]
    if argument and (not command.argument or (command.choices and argument not in command.choices)):
        raise UsageError(f"{name} takes {', '.join(command.choices) or 'no argument'}.")
    await command.run(context, argument)
