"""Deny rules: the first words of a command, `edit:GLOB`, `read:GLOB`, `web:HOST` or `mcp:SERVER[:TOOL]`."""

import os
import re
import shlex
from collections.abc import Callable, Sequence
from contextlib import suppress
from fnmatch import fnmatchcase
from pathlib import Path

from coding_agent.guard.globs import Glob, check_glob

_KINDS = ("edit", "read", "web", "mcp")
_UNSEARCHED = (".git", "node_modules", "site-packages", "__pycache__")  # Unless a rule names the folder itself.
_KIND = re.compile(r"(\w+):(.*)", re.DOTALL)
_SHELL_SYNTAX = re.compile(r"[|&;<>()`\n]")


class DenyRules:
    """Each method returns the rule that forbids the thing, or ""."""

    def __init__(self, rules: Sequence[str], open_folders: Callable[[], Sequence[Path]]) -> None:
        """A glob holds in each of the open folders, of which the first is the project."""
        self.rules = tuple(rules)
        self.commands = {rule: command_words(rule) for rule in rules if not _KIND.match(rule)}
        self._open_folders = open_folders
        project = open_folders()[0]
        self._unreadable = {rule: Glob(glob, project) for rule, glob in self._of_kind("read")}
        self._unwritable = {rule: Glob(glob, project) for rule, glob in self._of_kind("edit")} | self._unreadable

    @property
    def has_paths(self) -> bool:
        return bool(self._unwritable)

    def reading(self, path: str | Path, is_folder: bool = False) -> str:
        return self._first_match(self._unreadable, path, is_folder)

    def editing(self, path: str | Path, is_folder: bool = False) -> str:
        """Return the rule that forbids editing a path, or "". What cannot be read cannot be edited either."""
        return self._first_match(self._unwritable, path, is_folder)

    def fetching(self, host: str) -> str:
        """A rule without a port holds for every port."""
        names = (host, re.sub(r":\d+$", "", host))
        for rule, pattern in self._of_kind("web"):
            if any(is_host(name, pattern) for name in names):
                return rule
        return ""

    def calling(self, server: str, tool: str) -> str:
        for rule, pattern in self._of_kind("mcp"):
            if fnmatchcase(server, pattern) or fnmatchcase(f"{server}:{tool}", pattern):
                return rule
        return ""

    def unreadable_places(self) -> list[Path]:
        return self._places(self._unreadable)

    def unwritable_places(self) -> list[Path]:
        return self._places(self._unwritable)

    def _places(self, globs: dict[str, Glob]) -> list[Path]:
        """Return the files and the whole folders that match, as they are on the disk now."""
        places = []
        pending = [str(folder) for folder in self._open_folders()] if globs else []
        while pending:
            with suppress(OSError), os.scandir(pending.pop()) as entries:
                for entry in entries:
                    is_folder = entry.is_dir(follow_symlinks=False)
                    if self._first_match(globs, entry.path, is_folder):
                        places.append(Path(entry))
                    elif is_folder and entry.name not in _UNSEARCHED:
                        pending.append(entry.path)
        return places

    def _first_match(self, globs: dict[str, Glob], path: str | Path, is_folder: bool) -> str:
        return next((rule for rule, glob in globs.items() if glob.matches(path, self._open_folders(), is_folder)), "")

    def _of_kind(self, kind: str) -> list[tuple[str, str]]:
        prefix = f"{kind}:"
        return [(rule, rule.removeprefix(prefix).strip()) for rule in self.rules if rule.startswith(prefix)]


def check_rule(rule: str) -> None:
    """Raise a ValueError for a rule that could never match, since its author would rely on it in vain."""
    if "\0" in rule:
        raise ValueError(rule)
    kind = _KIND.match(rule)
    if kind is None:
        if _SHELL_SYNTAX.search(rule) or not command_words(rule):
            raise ValueError(rule)
    elif kind[1] not in _KINDS or not kind[2].strip():
        raise ValueError(rule)
    elif kind[1] in ("edit", "read"):
        check_glob(kind[2].strip())
    elif kind[1] == "web" and "/" in kind[2]:
        raise ValueError(rule)


def command_words(rule: str) -> list[str]:
    """A rule covers whatever follows it, so the `*` or `:*` that other agents end it with says nothing more."""
    rule = rule.replace("\xa0", " ")  # As in text copied from a web page.
    return shlex.split(rule.removesuffix(":*").removesuffix(" *"))


def is_host(host: str, pattern: str) -> bool:
    """Return whether the host of a `web:` rule, which may hold a `*`, names this one."""
    return fnmatchcase(host, pattern.lower().replace("[", "[[]"))


def forbidden(rule: str) -> str:
    return f"the deny rule `{rule}` forbids it. Do not look for another way; tell the user if you need it"
