"""Starting what a patch has changed: modules must import, and programs must still do what they did."""

import re
import shlex
from dataclasses import dataclass, replace
from functools import cached_property

from coding_agent.agent.guided.locate.examples import (
    FLAG,
    commands_in,
    documented_commands,
    prints,
    promised_output,
    readme_commands,
)
from coding_agent.agent.guided.locate.suspects import blame, raised_in
from coding_agent.agent.guided.locate.views import is_program, readable
from coding_agent.agent.guided.turn import Turn
from coding_agent.agent.guided.verify.crashes import (
    MISSING_HERE,
    error_in,
    is_a_new_crash,
    is_a_usage_error,
    is_an_accident,
    is_surely_unmet,
    may_be_wanted,
)
from coding_agent.agent.guided.verify.effects import lack_of_effect
from coding_agent.agent.guided.verify.new_example import write_example
from coding_agent.agent.guided.verify.trials import Output, Trials
from coding_agent.code.edit.document import Document
from coding_agent.code.edit.modules import module_name
from coding_agent.code.edit.patch import Patch
from coding_agent.code.index.roles import is_docs, is_own_code
from coding_agent.code.languages import run_command
from coding_agent.code.tracebacks import without_quotes_of
from coding_agent.code.validate.problem import Problem

MAX_PROGRAMS = 2
MAX_DOCUMENTED = 3
MAX_SEARCHED = 25  # Source files in which to look for a program that the patch has not changed.
MAX_QUOTED = 300  # Characters of output.


@dataclass(frozen=True)
class Start:
    command: str
    path: str  # What to blame, where the output points nowhere.
    is_example: bool = False  # It should show what was asked for.


@dataclass
class Programs:
    turn: Turn
    trials: Trials
    example: Start | None = None  # The user's own, else one that the model wrote for a new command.
    is_users_example: bool = False
    _has_sought_an_example: bool = False

    async def problems(self, patch: Patch) -> list[Problem]:
        """Run each command, and report the first problem."""
        for start in await self._starts(patch):
            after = await self.trials.run(start.command, patch)
            if after and (problem := await self._compare(patch, start, after)):
                return [problem]
        return []

    async def crash_report(self) -> str:
        """How the user's own command fails today, if it does so in the project's code."""
        return await self._crash_of(self.users_commands[0]) if self.users_commands else ""

    async def adopt_crashing(self, commands: list[str]) -> bool:
        """Make the first that crashes the user's example. A report may begin with one that works, for contrast."""
        for command in commands[:MAX_DOCUMENTED]:
            if await self._crash_of(command):
                self.users_commands = list(dict.fromkeys([command, *commands]))
                return True
        return False

    async def _crash_of(self, command: str) -> str:
        output = await self.trials.run(command, self.turn.untouched)
        return output.text if output and output.failed and raised_in(self.turn.untouched, output.text) else ""

    async def example_for(self, program: Document, data: str = "") -> str:
        """A command that tries out what a program is to gain: the user's, else the model's. It may be empty."""
        if commands := self.users_commands:
            return commands[0]
        if not self._has_sought_an_example:
            self._has_sought_an_example = True
            command = await write_example(self.turn, program, data)
            self.example = Start(command, program.path, is_example=True) if command else None
        return self.example.command if self.example else ""

    async def example_outputs(self, patch: Patch) -> tuple[Output, Output] | None:
        """What the example gave before the patch, and gives with it."""
        if self.example is None:
            return None
        before = await self.trials.run(self.example.command, self.turn.untouched)
        after = await self.trials.run(self.example.command, patch)
        return (before, after) if before and after else None

    async def print_as_before(self, patch: Patch) -> bool:
        """Whether the user has quoted commands that print something, and the patch makes no difference to any."""
        for command in self.users_commands[:MAX_DOCUMENTED]:
            before = await self.trials.run(command, self.turn.untouched)
            if before is None or before.failed or not before.text:
                return False
            if before != await self.trials.run(command, patch):
                return False
        return bool(self.users_commands)

    async def promised(self) -> str:
        """What the user says that their example will print. In a bug report, such output is the symptom."""
        if self.example is None or not self.is_users_example or self.turn.intent.kind == "fix":
            return ""
        promised = promised_output(self.example.command, self.turn.intent.wanted)
        before = await self.trials.run(self.example.command, self.turn.untouched)
        return "" if before is None or prints(before.text, promised) else promised

    async def altered_command(self, patch: Patch) -> str:
        """One of the README's commands that prints something else, though only a command or a flag was to be added."""
        intent = self.turn.intent
        if self.example is None or intent.kind == "fix":
            return ""
        if not intent.has_command_line and not FLAG.search(self.example.command):
            return ""
        programs = await _programs_near(patch, readable(patch, patch.changed))
        for command in documented_commands(self.turn.untouched, programs)[:MAX_DOCUMENTED]:
            if command == self.example.command or "help" in command:
                continue
            if await self.trials.run(command, self.turn.untouched) != await self.trials.run(command, patch):
                return command
        return ""

    @cached_property
    def users_commands(self) -> list[str]:
        """Where one runs on into a sentence, the README shows how much of it is the command."""
        wanted = re.sub(r"\bpython ", "python3 ", self.turn.intent.wanted)
        if commands := commands_in(wanted):
            return commands
        documented = [command for command in readme_commands(self.turn.untouched) if f"{command} " in wanted]
        return sorted(documented, key=len, reverse=True)

    async def _starts(self, patch: Patch) -> list[Start]:
        if all(map(is_docs, patch.changed)) or not self.turn.project.is_sandboxed or self.turn.planning:
            return []
        changed = readable(patch, filter(is_own_code, patch.changed))
        programs = await _programs_near(patch, changed)
        blamed = changed[-1].path if changed else patch.changed[-1]
        starts = [_import_of(module) for module in changed if module.is_python and module not in programs]
        starts += [
            Start(command, blamed) for command in documented_commands(self.turn.untouched, programs)[:MAX_DOCUMENTED]
        ]
        starts += [Start(run_command(program.path), blamed) for program in programs[:MAX_PROGRAMS]]
        if not self._has_sought_an_example:
            self.example = await self._find_example(patch, programs, blamed)
        if self.example is None:
            return starts
        if self.turn.intent.kind == "fix":  # The reported command is judged as that alone.
            starts = [start for start in starts if start.command != self.example.command]
        return [*starts, self.example]

    async def _find_example(self, patch: Patch, programs: list[Document], blamed: str) -> Start | None:
        if self.users_commands:
            self.is_users_example = True
            self._has_sought_an_example = True
            return Start(self.users_commands[0], blamed, is_example=True)
        for program in programs:
            if program.path in patch.changed and self.turn.intent.has_command_line:
                await self.example_for(patch.original(program.path))
                break
        return self.example

    async def _compare(self, patch: Patch, start: Start, after: Output) -> Problem | None:
        intent = self.turn.intent
        before = await self.trials.run(start.command, self.turn.untouched)
        if after.failed or (start.is_example and is_a_usage_error(start.command, after.text)):
            return await self._failure(patch, start, before, after)
        if start.is_example and (promised := await self.promised()) and not prints(after.text, promised):
            text = f"`{start.command}` must print `{promised}`, and not: {after.text[:MAX_QUOTED]}"
            return Problem(start.path, text, blocks=False)
        if start.is_example and not intent.keeps_behaviour:
            return await lack_of_effect(self.trials, patch, start.command, start.path)
        if before is None or before.failed:
            return None
        if intent.keeps_behaviour:
            is_lost = before != after
        else:  # An addition may alter what a program prints, but leaves something of it.
            is_lost = intent.only_adds and _shares_no_word(before.text, after.text)
        if is_lost and before == await self.trials.run(start.command, self.turn.untouched, again=True):
            return Problem(start.path, f"`{start.command}` must still print: {before.text[:MAX_QUOTED]}")
        return None

    async def _failure(self, patch: Patch, start: Start, before: Output | None, after: Output) -> Problem | None:
        is_meant_to_work = start.is_example and self.is_users_example
        if not is_meant_to_work and not _is_worth_telling(start, before, after):
            return None
        text = f"`{start.command}` fails: {error_in(after.text)[:MAX_QUOTED]}"
        if is_meant_to_work and before and (unfixed := self._unfixed_crash(patch, before, after, text)):
            return unfixed
        problem = await blame(self.turn, patch, after.text, text) or Problem(start.path, text, repairable=True)
        return replace(problem, blocks=self._shows_a_bad_patch(start, before, after))

    def _shows_a_bad_patch(self, start: Start, before: Output | None, after: Output) -> bool:
        """Whether a failure can neither have been asked for, nor be this machine's fault."""
        if MISSING_HERE.search(after.text):
            return False
        if is_a_new_crash(before, after):
            return True
        if start.is_example:
            return self.is_users_example and is_surely_unmet(before, after)
        intent = self.turn.intent
        if intent.only_fixes and before:
            return not may_be_wanted(before.text, after.text, intent.text)
        return intent.only_adds or intent.keeps_behaviour

    def _unfixed_crash(self, patch: Patch, before: Output, after: Output, text: str) -> Problem | None:
        """The reported crash is still there, has moved on to a caller, or has only got another message."""
        were_running = {(frame.unit.path, frame.unit.name) for frame in raised_in(self.turn.untouched, before.text)}
        frames = [one for one in raised_in(patch, after.text) if (one.unit.path, one.unit.name) in were_running]
        if self.turn.intent.kind != "fix" or not frames or MISSING_HERE.search(after.text):
            return None
        is_the_same = error_in(before.text) == error_in(after.text)
        is_on_purpose = not is_the_same and not is_an_accident(after.text)
        own_words = without_quotes_of(before.text, self.turn.intent.text)
        if is_on_purpose and may_be_wanted(before.text, after.text, own_words):
            return None
        return Problem(frames[0].unit.path, text, frames[0].line, repairable=True)


def describe_crash(patch: Patch, output: str) -> str:
    for frame in raised_in(patch, output)[:1]:
        line = patch.document(frame.unit.path).lines[frame.line - 1].strip()
        return f"It fails in `{frame.unit.name}`, in {frame.unit.path}, at `{line}`:\n{error_in(output)[:MAX_QUOTED]}"
    return ""


def _is_worth_telling(start: Start, before: Output | None, after: Output) -> bool:
    """Whether a failure may be the patch's fault. An example that fails as before is still unknown to the program."""
    has_worked = before is not None and not before.failed
    if has_worked or is_a_new_crash(before, after):
        return True
    return start.is_example and (before == after or is_an_accident(after.text))


async def _programs_near(patch: Patch, changed: list[Document]) -> list[Document]:
    """The changed programs, and in a small project all others too."""
    own = list(filter(is_own_code, await patch.files()))
    others = readable(patch, own) if changed and len(own) < MAX_SEARCHED else []
    return [one for one in dict.fromkeys([*changed, *others]) if is_program(one) and run_command(one.path)]


def _import_of(module: Document) -> Start:
    name = module_name(module.path, Document("a.py", ""))
    code = f"import {name}" if name else f"import runpy; runpy.run_path({module.path!r})"
    return Start(f"PYTHONPATH=.:src python3 -c {shlex.quote(code)}", module.path)


def _shares_no_word(before: str, after: str) -> bool:
    words = set(re.findall(r"\w+", before))
    return bool(words) and words.isdisjoint(re.findall(r"\w+", after))
