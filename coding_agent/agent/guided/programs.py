"""Starting what a patch has changed: modules must import, and programs must still do what they did."""

import re
import shlex
from dataclasses import dataclass, replace

from coding_agent.agent.guided.model import CodeForm
from coding_agent.agent.guided.suspects import blame, raised_in
from coding_agent.agent.guided.trials import Output, Trials
from coding_agent.agent.guided.turn import Turn
from coding_agent.agent.guided.views import is_program, readable, shown
from coding_agent.code.edit.document import Document
from coding_agent.code.edit.modules import module_name
from coding_agent.code.edit.patch import Patch
from coding_agent.code.index.roles import is_docs, is_own_code
from coding_agent.code.languages import run_command
from coding_agent.code.validate.problem import Problem

MAX_PROGRAMS = 2
MAX_COMMANDS = 50
MAX_DOCUMENTED = 3
MAX_SEARCHED = 25  # Source files in which to look for a program that the patch has not changed.
MAX_QUOTED = 300  # Characters of output.
MAX_EXAMPLE_TOKENS = 30

# Faults of the code itself, whatever its input was. A usage error or a missing file is none.
CRASH = re.compile(
    r"^.*(?:\b(?:Name|Import|ModuleNotFound|Syntax|Attribute|Reference|UnboundLocal|NoMethod|Load|Key)Error\b"
    r"|TypeError: (?!Cannot read|.*(?:None|undefined))|Fatal error|Cannot find module"
    r"|\.go:\d+:\d+: |\.java:\d+: error|error TS\d+|^error\[).*",
    re.MULTILINE,
)
_ERROR = re.compile(r"^\[?\w*Error\b.*", re.MULTILINE)  # Node.js does not print it last.
FLAG = re.compile(r"(?<![\w-])--([a-z][\w-]*)")
_PROSE = re.compile(r"\w[,.?!](?: |$)|\b(?:shows|prints|says|gives|crashes|fails|should|is|but|when)\b")
# What the sandbox or this machine lacks says nothing about the patch.
_MISSING_HERE = re.compile(r"No module named|EOFError|Connection|name resolution|ENOTFOUND|EAI_AGAIN|Read-only|environ")
_COMMAND = re.compile(
    r"(?:^[ \t]*(?:\$ )?|`)((?:python3?|node|ruby|php|(?:go|cargo|npm) run|npm(?= start)) [^`<>|;&#$\[\n]+)(?=[`#]|$)",
    re.MULTILINE,
)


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
        for command in self.users_commands[:1]:
            output = await self.trials.run(command, self.turn.untouched)
            if output and output.failed and raised_in(self.turn.untouched, output.text):
                return output.text
        return ""

    async def example_outputs(self, patch: Patch) -> tuple[Output, Output] | None:
        """What the example gave before the patch, and gives with it."""
        if self.example is None:
            return None
        before = await self.trials.run(self.example.command, self.turn.untouched)
        after = await self.trials.run(self.example.command, patch)
        return (before, after) if before and after else None

    @property
    def users_commands(self) -> list[str]:
        """Where one runs on into a sentence, the README shows how much of it is the command."""
        wanted = re.sub(r"\bpython ", "python3 ", self.turn.intent.wanted)
        if commands := commands_in(wanted):
            return commands
        documented = [command for command in _readme_commands(self.turn.untouched) if f"{command} " in wanted]
        return sorted(documented, key=len, reverse=True)

    async def _starts(self, patch: Patch) -> list[Start]:
        if all(map(is_docs, patch.changed)) or not self.turn.project.is_sandboxed or self.turn.planning:
            return []
        changed = readable(patch, filter(is_own_code, patch.changed))
        programs = await _programs_near(patch, changed)
        blamed = changed[-1].path if changed else patch.changed[-1]
        starts = [_import_of(module) for module in changed if module.is_python and module not in programs]
        starts += [Start(command, blamed) for command in _documented_commands(self.turn.untouched, programs)]
        starts += [Start(run_command(program.path), blamed) for program in programs[:MAX_PROGRAMS]]
        if not self._has_sought_an_example:
            self.example = await self._find_example(patch, programs, blamed)
        if self.example is None:
            return starts
        if self.turn.intent.kind == "fix":  # The reported command is judged as that alone.
            starts = [start for start in starts if start.command != self.example.command]
        return [*starts, self.example]

    async def _find_example(self, patch: Patch, programs: list[Document], blamed: str) -> Start | None:
        intent = self.turn.intent
        for command in self.users_commands:
            self.is_users_example = self._has_sought_an_example = True
            return Start(command, blamed, is_example=True)
        for program in programs:
            if program.path in patch.changed and intent.has_command_line:
                self._has_sought_an_example = True
                question = (
                    f"{shown(patch.original(program.path))}\n\n{intent.text}\n\nWrite one command that tries that out."
                )
                form = CodeForm("sh", MAX_EXAMPLE_TOKENS, run_command(program.path), ("\n",))
                command = (await self.turn.model.write(question, form)).code.partition("\n")[0]
                if all(flag in command for flag in FLAG.findall(intent.wanted)[:1]):  # Else it shows nothing.
                    return Start(command, program.path, is_example=True)
        return None

    async def _compare(self, patch: Patch, start: Start, after: Output) -> Problem | None:
        intent = self.turn.intent
        before = await self.trials.run(start.command, self.turn.untouched)
        if after.failed or (start.is_example and _is_a_usage_error(start.command, after.text)):
            return await self._failure(patch, start, before, after)
        if before is None or before.failed:
            return None
        if start.is_example and not intent.keeps_behaviour:
            text = f"`{start.command}` prints the same as before the change."
            return Problem(start.path, text, blocks=False) if before == after else None
        if intent.keeps_behaviour:
            is_lost = before != after
        else:  # An addition may alter what a program prints, but leaves something of it.
            is_lost = intent.only_adds and _shares_no_word(before.text, after.text)
        if is_lost and before == await self.trials.run(start.command, self.turn.untouched, again=True):
            return Problem(start.path, f"`{start.command}` must still print: {before.text[:MAX_QUOTED]}")
        return None

    async def _failure(self, patch: Patch, start: Start, before: Output | None, after: Output) -> Problem | None:
        said = _error_in(after.text)
        worked = before is not None and not before.failed
        is_new_crash = _is_a_new_crash(before, after)
        is_meant_to_work = start.is_example and self.is_users_example
        is_still_unknown = start.is_example and before == after  # The program does not know its new command.
        if not (worked or is_new_crash or is_meant_to_work or is_still_unknown):
            return None
        may_be_asked_for = start.is_example or not (self.turn.intent.only_adds or self.turn.intent.keeps_behaviour)
        blocks = (is_new_crash or not may_be_asked_for) and not _MISSING_HERE.search(after.text)
        text = f"`{start.command}` fails: {said[:MAX_QUOTED]}"
        if is_meant_to_work and before and (unfixed := self._unfixed_crash(patch, before, after, text)):
            return unfixed
        problem = await blame(self.turn, patch, after.text, text) or Problem(start.path, text, repairable=True)
        return replace(problem, blocks=blocks)

    def _unfixed_crash(self, patch: Patch, before: Output, after: Output, text: str) -> Problem | None:
        """The crash that the user reported is still there, or has moved on to a caller that has to change too."""
        were_running = {(frame.unit.path, frame.unit.name) for frame in raised_in(self.turn.untouched, before.text)}
        frames = [one for one in raised_in(patch, after.text) if (one.unit.path, one.unit.name) in were_running]
        if self.turn.intent.kind != "fix" or not frames or _MISSING_HERE.search(after.text):
            return None
        is_the_same = _error_in(before.text) == _error_in(after.text)
        if not is_the_same and not _is_an_accident(after.text):
            return None
        return Problem(frames[0].unit.path, text, frames[0].line, repairable=True)


def commands_in(text: str) -> list[str]:
    """The commands that a text spells out whole, and that start a program."""
    commands = [re.sub(r"^python ", "python3 ", command.strip()) for command in _COMMAND.findall(text)[:MAX_COMMANDS]]
    return [command for command in dict.fromkeys(commands) if not _is_a_sentence(command, text)]


def _is_a_sentence(command: str, text: str) -> bool:
    arguments = command.partition(" ")[2]
    is_marked = f"{arguments}`" in text
    return not is_marked and _PROSE.search(re.sub(r"\"[^\"]*\"|'[^']*'", "", arguments)) is not None


async def _programs_near(patch: Patch, changed: list[Document]) -> list[Document]:
    """The changed programs, and in a small project all others too."""
    own = list(filter(is_own_code, await patch.files()))
    others = readable(patch, own) if changed and len(own) < MAX_SEARCHED else []
    return [one for one in dict.fromkeys([*changed, *others]) if is_program(one) and run_command(one.path)]


def _documented_commands(patch: Patch, programs: list[Document]) -> list[str]:
    """The README's commands come with real arguments, which a model can only guess."""
    return [command for command in _readme_commands(patch) if _starts_one_of(command, programs)][:MAX_DOCUMENTED]


def _readme_commands(patch: Patch) -> list[str]:
    return commands_in("".join(document.text for document in readable(patch, ["README.md"])))


def _starts_one_of(command: str, programs: list[Document]) -> bool:
    target = command.replace(" -m ", " ").split()[1].removeprefix("./")
    module = target.replace(".", "/")
    paths = {target, f"{module}.py", f"{module}/__main__.py"}
    return any(program.path.removeprefix("src/") in paths or program.path in paths for program in programs)


def _import_of(module: Document) -> Start:
    name = module_name(module.path, Document("a.py", ""))
    code = f"import {name}" if name else f"import runpy; runpy.run_path({module.path!r})"
    return Start(f"PYTHONPATH=.:src python3 -c {shlex.quote(code)}", module.path)


def _error_in(output: str) -> str:
    error = CRASH.search(output) or _ERROR.search(output)
    return error[0].strip() if error else output.rpartition("\n")[2].strip()


def _is_a_new_crash(before: Output | None, after: Output) -> bool:
    if CRASH.search(after.text) and (before is None or _error_in(after.text) not in before.text):
        return True
    return before is not None and not before.failed and _is_an_accident(after.text)


def _is_an_accident(output: str) -> bool:
    """Whether it is a Python traceback of an error that nobody raised on purpose."""
    return "Traceback (most recent call last)" in output and "\n    raise " not in output


def _is_a_usage_error(command: str, output: str) -> bool:
    """A program that a model wrote often ends well after it has refused its arguments."""
    return output.lower().startswith(("usage:", "error:", "unknown ", "invalid ")) and "help" not in command


def _shares_no_word(before: str, after: str) -> bool:
    words = set(re.findall(r"\w+", before))
    return bool(words) and words.isdisjoint(re.findall(r"\w+", after))
