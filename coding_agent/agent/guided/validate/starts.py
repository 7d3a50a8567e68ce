"""Starting what a patch has changed: each module must import, each program must run, and a feature must show."""

import re
from dataclasses import dataclass

from coding_agent.agent.guided.locate.suspects import raised_in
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
from coding_agent.core.moves import Moves, wait

_MOST_PROGRAMS = 2
_MOST_SEARCHED = 25  # Files in which to look for a program that the patch has not changed.
_LONGEST_EXAMPLE = 24
_TAKES_INPUT = re.compile(r"argv|argparse|ARGV|[aA]rgs|input\(|stdin|STDIN|readline|gets\b|click|typer")
_ERROR = re.compile(r"^\S*(?:Error|Exception|panic)\b.*|^.*\(\w+Error\)$", re.MULTILINE)
# What the sandbox or this machine lacks says nothing about the patch.
_MISSING_HERE = re.compile(r"No module named|EOFError|Connection|name resolution|ENOTFOUND|EAI_AGAIN|Read-only")
_NO_FILE = re.compile(r"No such file|ENOENT", re.IGNORECASE)
_WANTS_A_REFUSAL = re.compile(r"requir|\barg|command.line|\benv|error|exit|fail|reject|raise|throw|remove|delete", re.I)
_REJECTION = re.compile(r"usage|unknown|unrecognized|invalid choice|missing script|no rule to make", re.IGNORECASE)


@dataclass(frozen=True)
class _Start:
    command: str
    document: Document  # What to blame, where the output points nowhere.
    is_example: bool = False  # The command should show what was asked for.
    is_given: bool = False  # The user wrote it, so its arguments are right.


def start_problems(patch: Patch, trials: Trials) -> Moves[list[Problem]]:
    """The first start that goes wrong."""
    starts = yield from _starts(patch, trials)
    for check in (_crash, _no_effect, _new_default):
        for start in starts:
            if problem := (yield from check(patch, trials, start)):
                return [problem]
    return []


def _starts(patch: Patch, trials: Trials) -> Moves[list[_Start]]:
    intent = trials.turn.intent
    changed = readable(patch, list(filter(is_own_code, patch.changed)))
    own = list(filter(is_own_code, (yield from wait(patch.files()))))
    others = readable(patch, own) if changed and len(own) < _MOST_SEARCHED else []
    programs = [one for one in (*changed, *others) if is_program(one) or (patch.is_new(one.path) and intent.of("run"))]
    starts = [
        _Start(f"PYTHONPATH=.:src python3 -c 'import {name}'", module)
        for module in changed
        if module.is_python and module not in programs and (name := module_name(module.path, Document("a.py", "")))
    ]
    for command in intent.commands[:1] if not all(map(is_docs, patch.changed)) else ():
        named = [one for one in programs if one.path in command]
        starts += [_Start(run_command(one.path), one) for one in named[:1] if run_command(one.path)]
        return [*starts, _Start(command, (named or [patch.document(patch.changed[-1])])[0], True, True)]
    for program in [one for one in dict.fromkeys(programs) if run_command(one.path)][:_MOST_PROGRAMS]:
        if program in changed and _TAKES_INPUT.search(program.text) and intent.of("feature", "create"):
            command = yield from _example(program, trials)
            is_example = intent.speaks_of(command.removeprefix(run_command(program.path)))
            starts += [_Start(command, program, is_example), _Start(_without_flags(command, intent), program)]
        else:
            starts.append(_Start(run_command(program.path), program))
    return starts


def _example(program: Document, trials: Trials) -> Moves[str]:
    """The model knows what arguments reach the code that it has just written."""
    model, flags = trials.turn.model, trials.turn.intent.flags
    if program.path not in trials.examples:
        form = CodeForm("sh", _LONGEST_EXAMPLE, run_command(program.path), ("\n",))
        with model.aside():
            question = f"Write one command that tries out {' '.join(flags) or 'what you added'}."
            trials.examples[program.path] = (yield from model.write(question, form)).code.partition("\n")[0]
    return trials.examples[program.path]


def _without_flags(command: str, intent: Intent) -> str:
    return " ".join(word for word in command.split(" ") if word not in intent.flags)


def _crash(patch: Patch, trials: Trials, start: _Start) -> Moves[Problem | None]:
    """An error that is the code's whatever its input, or any failure of a command that used to work."""
    output, failed = yield from trials.start(start.command, patch)
    if not failed:
        return None
    crash, frames = CRASH.search(output), raised_in(patch, output)
    said = crash[0].strip() if crash else (_ERROR.findall(output) or output.splitlines() or ["no output"])[-1].strip()
    before, failed = ("", True) if patch.is_new(start.document.path) else (yield from trials.start(start.command))
    may_refuse = _WANTS_A_REFUSAL.search(trials.turn.intent.text) or _REJECTION.search(output)
    is_certain = bool(crash) or not (failed or may_refuse)
    has_its_input = not _TAKES_INPUT.search(start.document.text) or (start.is_given and not _NO_FILE.search(output))
    if said in before or not (is_certain or (frames and has_its_input)):
        return None
    frame = next((frame for frame in frames if frame.unit.path in patch.changed), next(iter(frames), None))
    path, line = (frame.unit.path, frame.line) if frame else (start.document.path, 0)
    where = f" at `{patch.document(path).lines[line - 1].strip()}`" if line else ""
    text = f"`{start.command}` fails{where}: {said[:COMPLAINT_SIZE]}"
    return Problem(path, text, line, blocks=is_certain and not _MISSING_HERE.search(output))


def _no_effect(patch: Patch, trials: Trials, start: _Start) -> Moves[Problem | None]:
    """The program turns the example down, or ignores what is new in it."""
    intent, path = trials.turn.intent, start.document.path
    if not start.is_example or _REJECTION.search(intent.text):
        return None
    output, failed = yield from trials.start(start.command, patch)
    said = next(filter(_REJECTION.search, output.splitlines()), "")
    if said and (failed or _REJECTION.match(output)):
        return Problem(path, f"`{start.command}` must work, but it prints: {said[:COMPLAINT_SIZE]}", blocks=False)
    if output and intent.of("feature") and (output, failed) == (yield from trials.start(start.command)):
        return Problem(path, f"`{start.command}` prints the same as before the change.", blocks=False)
    return None


def _new_default(patch: Patch, trials: Trials, start: _Start) -> Moves[Problem | None]:
    """Without its new flag, the example must print what it always did."""
    intent = trials.turn.intent
    plain = _without_flags(start.command, intent)
    if plain == start.command or not intent.of("feature") or intent.of("change", "fix"):
        return None
    (before, failed), (after, _) = (yield from trials.start(plain)), (yield from trials.start(plain, patch))
    if failed or before == after or re.search(r"\d:\d\d", before):  # A time of day differs by itself.
        return None
    path = next(filter(is_own_code, patch.changed), start.document.path)
    return Problem(path, f"`{plain}` must still print: {before[:COMPLAINT_SIZE]}", blocks=False)
