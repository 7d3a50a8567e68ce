"""The model's example of a new command or flag, for a request that gives none."""

import re

from coding_agent.agent.guided.locate.examples import FLAG, arguments_of, command_names_in, documented_commands
from coding_agent.agent.guided.locate.views import shown
from coding_agent.agent.guided.model import CodeForm, fenced
from coding_agent.agent.guided.turn import Turn
from coding_agent.code.edit.command_line import branches_of
from coding_agent.code.edit.document import Document
from coding_agent.code.languages import run_command

MAX_SHOWN = 5  # Commands.
MAX_TOKENS = 30

_SHELL_SYNTAX = re.compile(r"[\n<>|;&$`]")
_NONE = "no new command"


async def write_example(turn: Turn, program: Document, data: str) -> str:
    """Empty if it lacks the request's flag."""
    wanted = turn.intent.wanted
    documented = documented_commands(turn.untouched, [program])
    usage = fenced("\n".join(documented[:MAX_SHOWN]), "sh") if documented else shown(program)
    question = "\n\n".join(filter(None, [data, usage, wanted, "Write one command that tries that out."]))
    flags = [f"--{flag}" for flag in FLAG.findall(wanted) if f"--{flag}" not in program.text]
    opening = run_command(program.path)
    if flags and (command := _command_to_extend(program, documented, wanted)):
        opening = f"{command} {flags[0]}"
    elif not flags and (name := await _name_of_the_command(turn, program)):
        opening = f"{opening} {name}"
    written = await turn.model.write(question, CodeForm("sh", MAX_TOKENS, opening, ("\n", " #")))
    example = _SHELL_SYNTAX.split(written.code)[0].strip()
    example = re.sub(r"(--[\w-]+)=", r"\1 ", example)  # Not every program reads the other form.
    return example if all(flag in example for flag in flags[:1]) else ""


async def _name_of_the_command(turn: Turn, program: Document) -> str:
    """The model picks it from the user's own words, or it would make one up."""
    known = {branch.name for branch in branches_of(program)}
    names = [name for name in command_names_in(turn.intent.wanted) if name not in known]
    if not names or not known:
        return ""
    question = f'{turn.intent.wanted}\n\nWhat is the new command called: {", ".join(names)}, or is there "{_NONE}"?'
    name = await turn.model.choose(question, "name", [_NONE, *names])
    return "" if name == _NONE else name


def _command_to_extend(program: Document, documented: list[str], request: str) -> str:
    """The shortest for a command that the request names. A program without commands may take any."""
    names = {branch.name for branch in branches_of(program)}
    named = names.intersection(re.findall(r"[\w-]+", request))
    fitting = [command for command in documented if not names or not named.isdisjoint(arguments_of(command))]
    return min(fitting, key=len, default="")
