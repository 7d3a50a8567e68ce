"""The table of slash commands, and running one by its name."""

import difflib
from collections.abc import Mapping
from functools import partial

from prompt_toolkit.application import get_app

from coding_agent.core.errors import UsageError
from coding_agent.extensions.loading import PromptCommand
from coding_agent.frontends.modes import MODES
from coding_agent.frontends.tasks.runner import CUSTOM, REVIEW_PURPOSE
from coding_agent.frontends.terminal.commands import changes, committing, conversation, model, workbench
from coding_agent.frontends.terminal.commands.base import Context, SlashCommand
from coding_agent.frontends.text import one_line, printable
from coding_agent.settings.keys import THINK_LEVELS

KEYS = [
    ("@path", "attach a file or an image; Tab completes"),
    ("!command", "run it yourself; the model sees the output (!! hides it)"),
    ("Shift-Enter", "new line; so are Alt-Enter, and \\ then Enter"),
    ("Esc, Ctrl-C", "stop the turn"),
    ("Ctrl-O", "the whole transcript, with all output and thinking"),
    ("Shift-Tab", "next mode"),
    ("Up, Ctrl-R", "earlier messages"),
    ("Ctrl-G", "write the message in $EDITOR"),
    ("Ctrl-D", "leave"),
]


async def show_help(context: Context, _: str) -> None:
    rows = [(f"{name} {command.argument}", command.purpose) for name, command in context.commands.items()]
    context.scrollback.table([*rows, ("", ""), *KEYS])


async def leave(context: Context, _: str) -> None:
    get_app().exit()


async def send(name: str, context: Context, argument: str) -> None:
    """A command that becomes a task for the model."""
    await context.turns.run(f"{name} {argument}".strip())


COMMANDS = {
    "/help": SlashCommand(show_help, "list commands and keys", any_time=True),
    "/diff": SlashCommand(changes.diff, "show the last turn's changes, or all", "[all]", ("all",), any_time=True),
    "/undo": SlashCommand(changes.undo, "take back the last turn's changes"),
    "/redo": SlashCommand(changes.redo, "bring back what was undone"),
    "/rewind": SlashCommand(changes.rewind, "take files and conversation back to a message", "[N]"),
    "/commit": SlashCommand(committing.commit, "commit the agent's changes alone", "[MESSAGE]"),
    "/review": SlashCommand(partial(send, "/review"), REVIEW_PURPOSE, "[BRANCH]"),
    "/retry": SlashCommand(conversation.retry, "send the last task again"),
    "/clear": SlashCommand(conversation.clear, "start a new conversation"),
    "/resume": SlashCommand(conversation.resume, "go back to an earlier conversation", "[ID]"),
    "/copy": SlashCommand(conversation.copy, "copy the last answer", any_time=True),
    "/compact": SlashCommand(conversation.compact, "shorten the conversation"),
    "/context": SlashCommand(conversation.show_context, "show what fills the window", any_time=True),
    "/init": SlashCommand(conversation.init, "have the model write AGENTS.md"),
    "/model": SlashCommand(model.choose_model, "switch to another model", "[NAME]"),
    "/think": SlashCommand(model.think, "show or set thinking", "[LEVEL]", THINK_LEVELS),
    "/status": SlashCommand(model.status, "show the settings in force", any_time=True),
    "/mode": SlashCommand(workbench.mode, "choose what runs unasked", "[MODE]", MODES),
    "/add-dir": SlashCommand(workbench.add_dir, "open a folder outside the project", "DIR"),
    "/allowed": SlashCommand(workbench.allowed, "list or remove approved commands", "[remove N]", any_time=True),
    "/jobs": SlashCommand(workbench.jobs, "list, read or stop background jobs", "[[stop] ID]", any_time=True),
    "/mcp": SlashCommand(workbench.mcp, "list MCP servers and their tools", any_time=True),
    "/exit": SlashCommand(leave, "leave", any_time=True),
    "/quit": SlashCommand(leave, "leave", any_time=True),
}


def all_commands(custom: Mapping[str, PromptCommand]) -> dict[str, SlashCommand]:
    """Ours keep their names, so that no project can change what /undo does."""
    commands = dict(COMMANDS)
    for name, command in custom.items():
        typed = f"/{CUSTOM}{name}" if f"/{name}" in COMMANDS else f"/{name}"
        purpose = printable(one_line(command.description, 70))
        hint = one_line(command.hint, 24) or "[TEXT]"
        commands[typed] = SlashCommand(partial(send, typed), purpose, hint)
    return commands


async def run_slash_command(context: Context, name: str, argument: str) -> None:
    commands = context.commands
    if name not in commands:
        nearest = [known for known in commands if known.startswith(name)] or difflib.get_close_matches(name, commands)
        hint = f"Did you mean {' or '.join(nearest[:2])}?" if nearest else "/help lists them."
        raise UsageError(f"There is no command {name}. {hint}")
    command = commands[name]
    if argument and (not command.argument or (command.choices and argument not in command.choices)):
        raise UsageError(f"{name} takes {', '.join(command.choices) or 'no argument'}.")
    await command.run(context, argument)
