"""Starting what a patch has changed: each module must import, each program must run, and a feature must show."""

import re
from dataclasses import dataclass

from coding_agent.agent.guided.locate.suspects import raised_in
from coding_agent.agent.guided.locate.usage import documented_commands
from coding_agent.agent.guided.locate.views import is_program, readable
from coding_agent.agent.guided.model import CodeForm
from coding_agent.agent.guided.understand.intent import Intent
from coding_agent.agent.guided.validate.trials import COMPLAINT_SIZE, CRASH, Trials
from coding_agent.code.edit.document import Document
from coding_agent.code.edit.modules import module_name
from coding_agent.code.edit.patch import Patch
from coding_agent.code.index.roles import is_docs, is_own_code
from coding_agent.code.languages import run_command
from coding_agent.code.validate import Problem

_MOST_PROGRAMS = 2
_MOST_SEARCHED = 25  # Files in which to look for a program that the patch has not changed.
_LONGEST_EXAMPLE = 24
_TAKES_INPUT = re.compile(r"argv|argparse|ARGV|[aA]rgs|input\(|stdin|STDIN|readline|gets\b|click|typer")
_ERROR = re.compile(r"^\S*(?:Error|Exception|panic)\b.*|^.*\(\w+Error\)$", re.MULTILINE)
# What the sandbox or this machine lacks says nothing about the patch.
_MISSING_HERE = re.compile(r"No module named|EOFError|Connection|name resolution|ENOTFOUND|EAI_AGAIN|Read-only")
_NO_FILE = re.compile(r"No such file|ENOENT", re.IGNORECASE)
_BAD_ARGUMENTS = re.compile(r"ValueError|index|None|undefined|\bnil\b|NumberFormat|EOF", re.IGNORECASE)
_WANTS_A_REFUSAL = re.compile(r"requir|\barg|command.line|\benv|error|exit|fail|reject|raise|throw|remove|delete", re.I)
_REFUSES = re.compile(r"raise|throw|panic|assert|env|IndexError", re.IGNORECASE)
_REJECTION = re.compile(r"usage|unknown|unrecognized|invalid choice|missing script|no rule to make", re.IGNORECASE)


@dataclass(frozen=True)
class _Start:
    command: str
    document: Document  # What to blame, where the output points nowhere.
    is_example: bool = False  # The command should show what was asked for.
    is_given: bool = False  # The user or the README wrote it, so its arguments are right.


async def start_problems(patch: Patch, trials: Trials) -> list[Problem]:
    """The first start that goes wrong."""
    starts = await _starts(patch, trials)
    for check in (_crash, _no_effect, _other_output):
        for start in starts:
            if problem := (await check(patch, trials, start)):
                return [problem]
    return []


async def _starts(patch: Patch, trials: Trials) -> list[_Start]:
    intent = trials.turn.intent
    changed = readable(patch, list(filter(is_own_code, patch.changed)))
    files = await patch.files()
    own = list(filter(is_own_code, files))
    others = readable(patch, own) if changed and len(own) < _MOST_SEARCHED else []
    programs = [one for one in (*changed, *others) if is_program(one) or (patch.is_new(one.path) and intent.of("run"))]
    starts = [
        _Start(f"PYTHONPATH=.:src python3 -c 'import {name}'", module)
        for module in changed
        if module.is_python and module not in programs and (name := module_name(module.path, Document("a.py", "")))
    ]
    documented = documented_commands(trials.turn.untouched, files, programs)
    starts += [_Start(command, program, is_given=True) for command, program in documented.items()]
    for command in intent.commands[:1] if not all(map(is_docs, patch.changed)) else ():
        named = [one for one in programs if one.path in command]
        starts += [_Start(run_command(one.path), one) for one in named[:1] if run_command(one.path)]
        return [*starts, _Start(command, (named or [patch.document(patch.changed[-1])])[0], True, True)]
    for program in [one for one in dict.fromkeys(programs) if run_command(one.path)][:_MOST_PROGRAMS]:
        if program in changed and _TAKES_INPUT.search(program.text) and intent.of("feature", "create"):
            command = await _example(program, trials)
            arguments = command.removeprefix(run_command(program.path))
            is_example = intent.speaks_of(arguments) or any(flag in arguments for flag in intent.flags)
            starts += [_Start(command, program, is_example), _Start(_without_flags(command, intent), program)]
        starts.append(_Start(run_command(program.path), program))
    return starts


async def _example(program: Document, trials: Trials) -> str:
    """The model knows what arguments reach the code that it has just written."""
    model, flags = trials.turn.model, trials.turn.intent.flags
    if program.path not in trials.examples:
        form = CodeForm("sh", _LONGEST_EXAMPLE, run_command(program.path), ("\n",))
        with model.aside():
            question = f"Write one command that tries out {' '.join(flags) or 'what you added'}."
            trials.examples[program.path] = (await model.write(question, form)).code.partition("\n")[0]
    return trials.examples[program.path]


def _without_flags(command: str, intent: Intent) -> str:
    for flag in intent.flags:
        command = re.sub(rf" {flag}{'[ =][^ ]+' if intent.gives_a_value(flag) else ''}(?= |$)", "", command)
    return command


async def _crash(patch: Patch, trials: Trials, start: _Start) -> Problem | None:
    """An error that is the code's whatever its input, or any failure of a command that used to work."""
    output, failed = await trials.start(start.command, patch)
    if not failed:
        return None
    crash, frames = CRASH.search(output), raised_in(patch, output)
    said = crash[0].strip() if crash else (_ERROR.findall(output) or output.splitlines() or ["no output"])[-1].strip()
    before, failed = ("", True) if patch.is_new(start.document.path) else (await trials.start(start.command))
    frame = next((frame for frame in frames if frame.unit.path in patch.changed), next(iter(frames), None))
    path, line = (frame.unit.path, frame.line) if frame else (start.document.path, 0)
    code = patch.document(path).lines[line - 1].strip() if line else ""
    if _lacks_a_variable(code, said, trials.turn.intent) or (not frames and _is_outdated(start, patch, trials)):
        return None
    may_refuse = _WANTS_A_REFUSAL.search(trials.turn.intent.text)
    raises = bool(frames) and _had_its_input(start, output, said)
    used_to_run = bool(before) and not raised_in(trials.turn.untouched, before) and not start.is_example
    is_certain = (
        bool(crash)
        or (raises and used_to_run and not (may_refuse and _REFUSES.search(code + said)))
        or not (failed or may_refuse or _REJECTION.search(output))
    )
    if said in before or not (is_certain or raises):
        return None
    text = f"`{start.command}` fails{f' at `{code}`' if code else ''}: {said[:COMPLAINT_SIZE]}"
    return Problem(path, text, line, blocks=is_certain and not _MISSING_HERE.search(output), was_raised=bool(line))


def _lacks_a_variable(code: str, error: str, intent: Intent) -> bool:
    """The user will set the variable that they asked for, and a trial has none."""
    return "KeyError" in error and "environ" in code and re.search(r"\benv", intent.text, re.IGNORECASE) is not None


def _is_outdated(start: _Start, patch: Patch, trials: Trials) -> bool:
    """Whether a command has a word that the request names and the patch takes out of the program."""
    old, new = patch.original(start.document.path).text, patch.document(start.document.path).text
    named = filter(trials.turn.intent.names, start.command.split()[2:])
    return not start.is_example and any(new.count(word) < old.count(word) for word in named)


def _had_its_input(start: _Start, output: str, error: str) -> bool:
    lacked_it = _NO_FILE.search(output) or (_BAD_ARGUMENTS.search(error) and not start.is_given)
    return not (lacked_it and _TAKES_INPUT.search(start.document.text))


async def _no_effect(patch: Patch, trials: Trials, start: _Start) -> Problem | None:
    """The program turns the example down, or ignores what is new in it."""
    intent, path = trials.turn.intent, start.document.path
    if not start.is_example or _REJECTION.search(intent.text):
        return None
    output, failed = await trials.start(start.command, patch)
    said = next(filter(_REJECTION.search, output.splitlines()), "")
    if "arguments are required" in output:  # The example is at fault.
        return None
    if said and (failed or _REJECTION.match(output)):
        return Problem(path, f"`{start.command}` must work, but it prints: {said[:COMPLAINT_SIZE]}", blocks=False)
    if output and not failed and intent.of("feature") and (output, failed) == (await trials.start(start.command)):
        return Problem(path, f"`{start.command}` prints the same as before the change.", blocks=False)
    return None


async def _other_output(patch: Patch, trials: Trials, start: _Start) -> Problem | None:
    """After a refactor, and without a new flag, a program must print what it always did."""
    intent = trials.turn.intent
    plain = _without_flags(start.command, intent)
    is_a_refactor = {part.kind for part in intent.parts if part.is_main} == {"refactor"} and not start.is_example
    if not (intent.adds_an_option or is_a_refactor):
        return None
    (before, failed), (after, _) = (await trials.start(plain)), (await trials.start(plain, patch))
    if failed or before == after or before.lower().startswith("usage"):  # Help rightly lists a new flag.
        return None
    if re.search(r"\d:\d\d", before):  # A time of day differs by itself.
        return None
    again, _ = await trials.start(f"{plain} # again")  # The same command would get its cached result.
    if again != before:
        return None
    changed = list(filter(is_own_code, patch.changed)) or [start.document.path]
    has_a_default = intent.adds_an_option and re.search(rf"{intent.flags[0]}\W.*default=", start.document.text)
    path = start.document.path if has_a_default else changed[0]
    lost = "\n".join(line for line in before.splitlines() if line not in after.splitlines()) or before
    return Problem(path, f"`{plain}` must still print: {lost[:COMPLAINT_SIZE]}", blocks=False)
