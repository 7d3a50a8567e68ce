"""What each part of a command may do, whatever the mode."""

import os
import re
import shlex
from dataclasses import dataclass, replace
from pathlib import Path

from coding_agent.core.actions import Command
from coding_agent.guard.operands import STREAMS, Operands
from coding_agent.guard.paths import PathPolicy
from coding_agent.guard.programs import dangers, outside
from coding_agent.guard.programs.git import Git
from coding_agent.guard.programs.launchers import launched, naming_words, runs_inline_code, runs_tests, takes_anything
from coding_agent.guard.programs.options import split
from coding_agent.guard.programs.readers import PRINTERS, Reads, is_inquiry, reading
from coding_agent.guard.programs.wrappers import parts_of
from coding_agent.guard.shell.parts import Assignment, ForkBomb, Intricate, Invocation, Part, Redirect, Unclear

EXACT = "exact:"  # Starts a rule that covers one whole command and no other.

_HARMLESS_VARIABLE = re.compile(r"LANG|LC_\w+|TZ|TERM|COLUMNS|(NO|FORCE)_COLOR|CI|DEBUG|PORT|NODE_ENV|[a-z][a-z\d]*")
_PICKS_THE_PROGRAM = re.compile(r"PATH|(LD|DYLD|BASH)_\w+|ENV|.*\W.*")


@dataclass(frozen=True)
class Effect:
    """Something beyond reading the project."""

    text: str
    words: tuple[str, ...] = ()  # What an allow rule is matched against. Without them, none can cover it.
    rule: str = ""  # The rule to offer.
    launcher: int = 0  # How many of the words only launch the real program.
    need: outside.Need | None = None
    runs_tests: bool = False
    altered: bool = False  # Variables may change what the program does.
    warning: str = ""  # Why it must be approved each time.
    wreckage: str = ""  # Why it is never run.


class Effects:
    def __init__(self, paths: PathPolicy) -> None:
        self._root = paths.root
        self._operands = Operands(paths)

    def of(self, command: Command, sandboxed: bool) -> list[Effect]:
        """None at all for a command that is read-only. Fewer are in the sandbox, which hides the secrets."""
        parts = parts_of(command.text, frozenset({command.folder or self._root}))
        effects = [effect for part in parts if (effect := self._effect(part, sandboxed))]
        # The whole text, since a pipe or a here-document may hold the statement.
        is_fixed = all(word.known for part in parts if isinstance(part, Invocation) for word in part.words)
        is_one_line = "\n" not in command.text and "<" not in command.text
        exact = EXACT + command.text if is_fixed and is_one_line else ""
        effects = [replace(effect, rule=exact) if effect.rule == EXACT else effect for effect in effects]
        has_code = any(isinstance(part, Invocation) and runs_inline_code(part) for part in parts)
        if has_code and dangers.DESTRUCTIVE_CODE.search(command.text):
            effects.append(Effect("", warning="its code seems to delete files wholesale or discard work"))
        return effects

    def _effect(self, part: Part, sandboxed: bool) -> Effect | None:
        match part:
            case Invocation():
                return None if self._only_reads(part, sandboxed) else self._running(part, sandboxed)
            case Redirect():
                return self._redirect(part, sandboxed)
            case Assignment(name):
                setting = Effect(f"{name}=", (f"{name}=",), rule=f"{name}=")
                return None if _HARMLESS_VARIABLE.fullmatch(name) else setting
            case Intricate(text):
                return Effect(text)
            case Unclear(reason):
                return Effect("", warning=reason)
            case ForkBomb():
                return Effect("", wreckage="it is a fork bomb")

    def _only_reads(self, call: Invocation, sandboxed: bool) -> bool:
        if not call.is_installed or _is_altered(call):
            return False
        if call.program in PRINTERS:
            return True
        if sandboxed and (is_inquiry(call.texts) or outside.only_fetches_a_local_page(call)):
            return not dangers.wreckage(call) and not dangers.destruction(call, sandboxed)
        for folder in call.folders:
            read = self._reading(call, folder)
            if folder is None or read is None or (read.follows_links and not sandboxed):
                return False
            if not self._operands.are_inside([".", *read.paths], folder) or self._operands.secret(read.paths, folder):
                return False
        return not self._exposed_secret(call, sandboxed)

    def _reading(self, call: Invocation, folder: Path | None) -> Reads | None:
        texts = self._operands.expand(call.words[1:], folder)
        if texts is None:
            return None
        return Git.of(texts).reading() if call.program == "git" else reading(call.program, texts)

    def _running(self, call: Invocation, sandboxed: bool) -> Effect:
        inner = launched(call)
        secret = self._exposed_secret(call, sandboxed)
        effect = Effect(
            " ".join(shlex.quote(word.text) if word.known and not word.pattern else word.text for word in call.words),
            launcher=len(call.words) - len(inner.words),
            need=outside.need(inner),
            runs_tests=runs_tests(call),
            altered=_is_altered(call),
            warning=dangers.destruction(inner, sandboxed)
            or (secret and f"it reaches {secret}, which may hold secrets"),
            wreckage=dangers.wreckage(inner),
        )
        if any(_PICKS_THE_PROGRAM.fullmatch(name) for name in call.variables):
            return effect
        if takes_anything(call):
            return replace(effect, words=tuple(call.texts), rule=EXACT)
        # A reader is here for its operands, and a rule with its bare name would open every path to it.
        is_reader = call.program != "git" and reading(call.program, call.texts[1:]) is not None
        if not is_reader:
            named = naming_words(call)
        elif all(word.known for word in call.words):
            named = call.texts
        else:
            named = []
        return replace(effect, words=tuple(call.texts), rule=shlex.join(named))

    def _exposed_secret(self, call: Invocation, sandboxed: bool) -> str:
        """The sandbox hides the project's secret files, but not their copies in git."""
        if call.program in PRINTERS:
            return ""
        secrets = (self._exposed_from(folder or self._root, call, sandboxed) for folder in call.folders)
        return next(filter(None, secrets), "")

    def _exposed_from(self, folder: Path, call: Invocation, sandboxed: bool) -> str:
        texts = [text for word in call.words[1:] for text in self._operands.expand([word], folder) or [word.text]]
        is_git = call.program == "git"
        read = Git.of(texts).reading() if is_git else reading(call.program, texts)
        if read is None:
            names = Git.of(texts).paths if is_git else _existing(texts, folder)
            return self._operands.secret(names, folder, masked=sandboxed and not is_git)
        if secret := self._operands.secret(read.paths, folder, masked=sandboxed and not is_git):
            return secret
        if read.descends and not sandboxed:
            return self._operands.secret_below(read.paths, folder)
        return ""

    def _redirect(self, redirect: Redirect, sandboxed: bool) -> Effect | None:
        name = redirect.target.text
        effect = Effect(f"{'>' if redirect.writes else '<'} {name}")
        if name in STREAMS:
            return None
        if redirect.writes and dangers.is_device(name):
            return replace(effect, wreckage="it overwrites a device")
        only_reads = not redirect.writes
        for folder in redirect.folders:
            names = self._operands.expand([redirect.target], folder)
            if folder is None or names is None:
                only_reads = False
            elif redirect.writes and any(self._operands.is_protected(name, folder) for name in names):
                return replace(effect, warning="it writes to a protected file")
            elif self._operands.secret(names, folder, masked=sandboxed):
                return replace(effect, warning="that file may hold secrets")
            elif self._operands.secret(names, folder) or not self._operands.are_inside(names, folder):
                only_reads = False
        return None if only_reads else effect


def _is_altered(call: Invocation) -> bool:
    return not all(_HARMLESS_VARIABLE.fullmatch(name) for name in call.variables)


def _existing(texts: list[str], folder: Path) -> list[str]:
    """The arguments of an unknown program that are files, as in `--env-file=.env` and `-d @.env`."""
    arguments = split(texts)
    names = [re.split("[=@]", text)[-1] for text in [*arguments.operands, *arguments.attached]]
    return [name for name in names if "\0" not in name and os.path.lexists(folder / name)]
