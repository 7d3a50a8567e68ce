"""Where the operands of a command lead."""

import fnmatch
import glob
import os
from collections.abc import Iterable
from itertools import islice
from pathlib import Path

from coding_agent.guard.paths import PathPolicy, Refusal, is_hook
from coding_agent.guard.scan import UNSCANNED, Scanner
from coding_agent.guard.shell.words import Word

STREAMS = ("/dev/null", "/dev/stdin", "/dev/stdout", "/dev/stderr")

_MAX_MATCHES = 5000


class Operands:
    def __init__(self, paths: PathPolicy) -> None:
        self._paths = paths
        self._scanner = Scanner()

    def expand(self, words: Iterable[Word], folder: Path | None) -> list[str] | None:
        """The arguments that the program will get, or None if that cannot be told."""
        if folder is None:
            return None
        texts: list[str] = []
        for word in words:
            matches = self._matches(word, folder) if word.pattern else []
            if not word.known or matches is None or "\0" in word.text:
                return None
            texts += matches or [word.text]
        return texts

    def are_inside(self, names: Iterable[str], folder: Path) -> bool:
        return all(name in STREAMS or self._paths.contains(self._paths.resolve(folder / name)) for name in names)

    def secret(self, names: Iterable[str], folder: Path, masked: bool = False) -> str:
        """The first of the names that leads to a secret, or nothing. `masked` leaves out those the sandbox hides."""
        for name in names:
            resolved = self._paths.resolve(folder / name)
            if masked and self._paths.contains(resolved) and UNSCANNED.isdisjoint(resolved.parts):
                continue
            is_environment = resolved.name == ".env" and os.access(resolved / "pyvenv.cfg", os.F_OK)
            is_secret = self._paths.is_secret(resolved) or self._paths.is_secret(folder / name)
            if is_secret and not is_environment and not (resolved.exists() and self._paths.holds_nothing_new(resolved)):
                return name.removeprefix("./")
        return ""

    def secret_below(self, names: Iterable[str], folder: Path) -> str:
        """A secret in one of the named folders, or nothing."""
        roots = [root for name in set(names) if self._paths.contains(root := self._paths.resolve(folder / name))]
        private = [place for place in self._paths.private if any(map(place.is_relative_to, roots)) and place.exists()]
        return next((self._paths.display(path) for path in [*private, *self._scanner.scan(*roots).secrets]), "")

    def is_protected(self, name: str, folder: Path) -> bool:
        """Whether it is a file of the project that the file tools would not write unasked."""
        try:
            return is_hook(self._paths.display(self._paths.writable(folder / name)))
        except Refusal:
            return name not in STREAMS and self.are_inside([name], folder)

    def _matches(self, word: Word, folder: Path) -> list[str] | None:
        # Older shells match `..` with `.*`.
        climbs = any(p.startswith(".") and p != ".." and fnmatch.fnmatch("..", p) for p in word.pattern.split("/"))
        if climbs or "\0" in word.text or not self.are_inside([word.text], folder):
            return None
        matches = sorted(islice(glob.iglob(word.pattern, root_dir=folder), _MAX_MATCHES))  # noqa: PTH207
        return matches if len(matches) < _MAX_MATCHES else None
