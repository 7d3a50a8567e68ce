"""Which deny rule a command breaks, as far as its text shows. The sandbox stops what the text does not show."""

import os
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from pathlib import Path

from coding_agent.core.actions import Command
from coding_agent.guard.operands import Operands
from coding_agent.guard.paths import PathPolicy
from coding_agent.guard.programs.git import Git
from coding_agent.guard.programs.launchers import launched
from coding_agent.guard.programs.options import split
from coding_agent.guard.programs.readers import PRINTERS, Reads, reading
from coding_agent.guard.programs.wrappers import parts_of
from coding_agent.guard.shell.parser import parse
from coding_agent.guard.shell.parts import Invocation, Redirect
from coding_agent.guard.shell.words import Word

_WRITERS = {"chmod", "chown", "mkdir", "patch", "rmdir", "shred", "tee", "touch", "truncate", "unlink"}
_COPIERS = {"cp", "install", "ln", "mv", "rsync"}
_GIT_WRITERS = {"checkout", "clean", "mv", "restore", "rm"}
_IN_PLACE = {"--fix", "--in-place", "--write"}


class DeniedCommands:
    def __init__(self, paths: PathPolicy) -> None:
        self._paths = paths
        self._rules = paths.denied
        self._operands = Operands(paths)

    def broken_rule(self, command: Command, sandboxed: bool) -> str:
        """Return the first deny rule that the command breaks, or ""."""
        if not self._rules.rules:
            return ""
        folders = frozenset({command.folder or self._paths.root})
        # Wrappers such as `env` are seen through, but a rule may name one too.
        for part in [*parts_of(command.text, folders), *parse(command.text, folders)]:
            if isinstance(part, Invocation):
                rule = self._by_words(part) or self._by_paths(part, sandboxed)
            elif isinstance(part, Redirect):
                rule = self._by_redirect(part)
            else:
                continue
            if rule:
                return rule
        return ""

    def _by_words(self, call: Invocation) -> str:
        for rule, words in self._rules.commands.items():
            if _starts_with(call, words) or _starts_with(launched(call), words):
                return rule
        return ""

    def _by_redirect(self, redirect: Redirect) -> str:
        judge = self._rules.editing if redirect.writes else self._rules.reading
        for folder in filter(None, redirect.folders):
            for path in self._places(self._texts([redirect.target], folder), folder):
                if rule := judge(path):
                    return rule
        return ""

    def _by_paths(self, call: Invocation, sandboxed: bool) -> str:
        if not self._rules.has_paths or call.program in PRINTERS:
            return ""
        for folder in filter(None, call.folders):
            texts = self._texts(call.words[1:], folder)
            if rule := self._by_reading(call.program, texts, folder, sandboxed):
                return rule
            if rule := self._by_writing(call.program, texts, folder):
                return rule
        return ""

    def _by_reading(self, program: str, texts: list[str], folder: Path, sandboxed: bool) -> str:
        reads = _reads(program, texts)
        places = list(self._places(reads.paths, folder))
        if reads.descends and (program == "git" or not sandboxed):
            places += _below(places, self._rules.unreadable_places())
        return next(filter(None, (self._rules.reading(place, os.path.isdir(place)) for place in places)), "")  # noqa: PTH112

    def _by_writing(self, program: str, texts: list[str], folder: Path) -> str:
        removed = list(self._places(_removed(program, texts), folder))
        places = [*self._places(_written(program, texts, folder), folder), *removed]
        if removed:
            places += _below(removed, self._rules.unwritable_places())
        return next(filter(None, (self._rules.editing(place, not os.path.isfile(place)) for place in places)), "")  # noqa: PTH113

    def _texts(self, words: Sequence[Word], folder: Path) -> list[str]:
        return [text for word in words for text in self._operands.expand([word], folder) or [word.text]]

    def _places(self, names: Sequence[str], folder: Path) -> Iterator[Path]:
        """Each name as it is written, and where its links lead."""
        for name in names:
            yield Path(os.path.normpath(folder / name))
            yield self._paths.resolve(folder / name)


def _below(folders: Sequence[Path], places: Sequence[Path]) -> list[Path]:
    return [place for place in places if any(map(place.is_relative_to, folders))]


def _starts_with(call: Invocation, rule: Sequence[str]) -> bool:
    """Return whether the call is the rule's program, with the rule's operands first and its options anywhere."""
    if not fnmatchcase(call.program, rule[0].rpartition("/")[2]):
        return False
    wanted = split(rule[1:])
    if not set(wanted.options) <= set(split(call.texts[1:]).options):
        return False
    operands = list(wanted.operands)
    may_be_value = False  # Of the option before it, as in `git -C shop push`.
    for word in call.words[1:]:
        if not operands:
            break
        if word.text.startswith("-"):
            may_be_value = "=" not in word.text
            continue
        if fnmatchcase(word.text, operands[0]):
            del operands[0]
        elif not may_be_value:
            return not word.known  # It may turn out to be anything.
        may_be_value = False
    return not operands


def _reads(program: str, texts: Sequence[str]) -> Reads:
    """Return what the program reads. Of an unknown one, that is whatever its arguments name."""
    if program == "git":
        git = Git.of(texts)
        return git.reading() or Reads(git.paths)
    arguments = split(texts)
    named = [text.rpartition("=")[2].removeprefix("@") for text in [*arguments.operands, *arguments.attached]]
    return reading(program, texts) or Reads(named, descends=program in ("cp", "rsync", "tar", "zip"))


def _written(program: str, texts: Sequence[str], folder: Path) -> list[str]:
    """Return the names that the program writes to, if it is known to write."""
    arguments = split(texts)
    operands = arguments.operands
    if program in _COPIERS and operands:
        *sources, target = operands
        if os.path.isdir(folder / target):  # noqa: PTH112 (Path.is_dir can raise.)
            return [f"{target}/{Path(source).name}" for source in sources]
        return [target]
    if program == "dd":
        return [operand.removeprefix("of=") for operand in operands if operand.startswith("of=")]
    if program in _WRITERS or _IN_PLACE.intersection(arguments.options):
        return operands
    if program in ("sed", "perl") and "-i" in arguments.options:
        return [operand for operand in operands if os.path.lexists(folder / operand)]
    return []


def _removed(program: str, texts: Sequence[str]) -> list[str]:
    """Return the names that the program removes or replaces, with all that is below them."""
    if program == "rm":
        return split(texts).operands
    if program == "mv":
        return split(texts).operands[:-1]
    if program == "git" and (git := Git.of(texts)).subcommand in _GIT_WRITERS:
        return git.paths[1:]
    return []
