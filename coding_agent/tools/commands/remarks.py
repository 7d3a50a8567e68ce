"""What the model must be told about a command, because it went otherwise than in a terminal."""

import re
import shlex
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from coding_agent.guard.paths import PathPolicy
from coding_agent.guard.programs.wrappers import parts_of
from coding_agent.guard.shell.parts import Assignment, Invocation, Part
from coding_agent.guard.shell.syntax import starts_a_child
from coding_agent.workspace.sandbox.stand_ins import Finding

_STATE = "Each command starts afresh in the project root: cd, export and source last only for that command."
_CHILDREN = "What was started with & has ended with the command. To keep it running, set background."
_LEFT_OFF = "This ran outside the sandbox, so the project's own programs were off the PATH: one could pose as git."
_STAND_INS = "Secret files such as .env are hidden from commands. Tell the user, who can copy them."
_NAMES_SHOWN = 8
_MISSING = re.compile(r"not found|No module named|env: .*No such file")


class Remarks:
    """Each is made once, and again only when the model has plainly missed it."""

    def __init__(self) -> None:
        self._made: set[str] = set()

    def on(self, command: str, output: str, withheld: list[str], runs_programs: bool) -> Iterator[str]:
        parts = parts_of(command, frozenset({None}))
        if parts and (_sets_state(parts[-1]) or (any(map(_sets_state, parts)) and self._is_new(_STATE))):
            yield _STATE
        if starts_a_child(command) and not re.search(r"\b(wait|kill)\b", command):
            yield _CHILDREN
        words = set(re.findall(r"\w+", f"{command} {output}")) if withheld else set()
        names = [name for name in withheld if name in words or (runs_programs and self._is_new(name))]
        if names:
            more = f" and {len(names) - _NAMES_SHOWN} more" if len(names) > _NAMES_SHOWN else ""
            yield f"Secret variables are not passed to commands: {', '.join(names[:_NAMES_SHOWN])}{more}."

    def _is_new(self, remark: str) -> bool:
        is_new = remark not in self._made
        self._made.add(remark)
        return is_new


def on_missing_program(output: str, left_off: Sequence[Path]) -> str:
    """Say how to reach a program that the PATH lacked.

    A hook of git's, for one, may want a program from the folders that were left off the PATH.
    """
    if not left_off or not _MISSING.search(output):
        return ""
    prefix = f'PATH={shlex.quote(":".join(map(str, left_off)))}:"$PATH"'
    return f"{_LEFT_OFF} If it needs them, put {prefix} before it."


def on_stand_ins(findings: Mapping[Path, Finding], paths: PathPolicy) -> list[str]:
    remarks = []
    for kind in Finding:
        if names := [paths.display(path) for path, finding in findings.items() if finding is kind]:
            remarks.append(f"{kind.value}: {', '.join(names[:_NAMES_SHOWN])}.")
    return [*remarks, _STAND_INS] if remarks else []


def _sets_state(part: Part) -> bool:
    if isinstance(part, Invocation):
        activates = part.texts[1:2] in (["activate"], ["use"]) and part.program in ("conda", "mamba", "nvm")
        return activates or part.program in ("cd", "pushd", "source", ".")
    return isinstance(part, Assignment) and part.name.isupper()
