"""Whether a patch makes a difference to the command that should show it."""

import re

from coding_agent.agent.guided.intent import Intent
from coding_agent.agent.guided.locate.examples import FLAG, commands_in, numbers_in, numbers_in_the_prose
from coding_agent.agent.guided.locate.ranking import paths_in
from coding_agent.agent.guided.verify.trials import Output, Trials
from coding_agent.code.edit.calls import parameters_of
from coding_agent.code.edit.document import Document
from coding_agent.code.edit.patch import Patch
from coding_agent.code.grammars import language_of
from coding_agent.code.outline import Unit
from coding_agent.code.validate.problem import Problem


async def lack_of_effect(trials: Trials, patch: Patch, command: str, path: str) -> Problem | None:
    """`path` is the file to blame. A command may rightly print the same, when its work is to write a file."""
    before, after = await trials.run(command, trials.turn.untouched), await trials.run(command, patch)
    if after and before == after:
        text = f"`{command}` prints the same as before the change."
        return Problem(path, text, blocks=_is_the_reported_output(trials.turn.intent, command, after))
    flag = await _idle_flag(trials, patch, command)
    if flag is None:
        return None
    return _unused_parameter(patch) or Problem(path, f"`{command}` prints the same without `--{flag}`.", blocks=False)


def _is_the_reported_output(intent: Intent, command: str, output: Output) -> bool:
    """Whether a bug report is about what its one command prints: it names no data file, and its figures are there."""
    if intent.kind != "fix" or len(commands_in(intent.wanted)) != 1:
        return False
    if any(not language_of(path) for path in paths_in(intent.wanted) if path not in command):
        return False
    reported = numbers_in_the_prose(intent.wanted)
    return bool(reported) and reported <= numbers_in(output.text)


async def _idle_flag(trials: Trials, patch: Patch, command: str) -> str | None:
    """An old command's new flag, if the command prints the same without it."""
    old_flags = FLAG.findall("\n".join(patch.original(path).text for path in patch.changed))
    new_flags = FLAG.findall("\n".join(patch.document(path).text for path in patch.changed))
    flag = next((flag for flag in FLAG.findall(command) if flag in new_flags and flag not in old_flags), None)
    if flag is None:
        return None
    without = re.sub(rf" --{flag}\b.*?(?= --|$)", "", command)
    before = await trials.run(without, trials.turn.untouched)
    if before is None or before.failed:
        return None
    return flag if await trials.run(without, patch) == await trials.run(command, patch) else None


def _unused_parameter(patch: Patch) -> Problem | None:
    """A small model hands a flag's value to a function, and stops there."""
    for path in patch.changed:
        old, new = patch.original(path), patch.document(path)
        for function in new.functions:
            for name in _gained_parameters(old, new, function):
                if sum(function.first <= line <= function.last for line in new.lines_using(name)) == 1:
                    text = f"`{function.short_name}` does not use its parameter `{name}`. Use it."
                    return Problem(path, text, repairable=True)
    return None


def _gained_parameters(old: Document, new: Document, function: Unit) -> list[str]:
    before = old.named(function.name)
    if before is None:
        return []
    old_names = parameters_of(old, before).names
    return [name for name in parameters_of(new, function).names if name not in old_names]
