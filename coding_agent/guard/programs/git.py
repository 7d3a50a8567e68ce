"""Which uses of git read, which write, and which discard work."""

from collections.abc import Sequence
from dataclasses import dataclass

from coding_agent.guard.programs.options import Arguments, split
from coding_agent.guard.programs.readers import Reads

_READS = (
    "blame check-attr check-ignore cherry count-objects describe diff diff-tree for-each-ref grep log ls-files ls-tree "
    "merge-base name-rev range-diff rev-list rev-parse shortlog show show-branch show-ref status version"
)
_SELECTING = {"-l", "--list", "--contains", "--merged", "--no-merged", "--points-at"}
_WRITES = (
    "add am bisect branch checkout cherry-pick clean clone commit config fetch filter-branch filter-repo gc init lfs "
    "ls-remote merge mv notes prune pull push rebase reflog remote reset restore revert rm stash submodule switch tag "
    "update-index update-ref worktree"
)
_UNSAFE = "--output --ext-diff -O --open-files-in-pager --show-signature --help"
_LISTING = {
    "-a",
    "-r",
    "-v",
    "-l",
    "--all",
    "--remotes",
    "--verbose",
    "--list",
    "--show-current",
    "--no-color",
    "--sort",
}
_TEXTS = "-m --message -e -S -G --grep --format --author"

# The options or first operands with which a subcommand loses something. An empty text means any use.
_DISCARDS = {
    "branch": "-D -f --force -M -C",
    "clean": "",
    "filter-branch": "",
    "filter-repo": "",
    "gc": "--prune",
    "prune": "",
    "push": "-f --force --force-with-lease -d --delete --mirror --prune",
    "read-tree": "",
    "rebase": "",
    "reflog": "expire delete",
    "reset": "--hard --merge",
    "rm": "-f --force",
    "stash": "drop clear",
    "submodule": "deinit -f --force",
    "switch": "-f --force --discard-changes -C --force-create",
    "tag": "-d --delete -f --force",
    "update-ref": "",
    "worktree": "remove",
}
_RUNS_PROGRAMS = {
    "bisect": "run",
    "clone": "-c --config -u --upload-pack --template",
    "config": "",
    "fetch": "--upload-pack",
    "init": "--template",
    "ls-remote": "--upload-pack",
    "pull": "--upload-pack",
    "push": "--receive-pack --exec",
    "submodule": "foreach",
}


@dataclass(frozen=True)
class Git:
    subcommand: str
    words: Sequence[str]
    folder: str  # From -C.
    configured: bool  # Options before the subcommand can make it do anything.

    @classmethod
    def of(cls, words: Sequence[str]) -> "Git":
        rest = list(words)
        folder = "."
        configured = False
        while rest and rest[0].startswith("-") and rest != ["--version"]:
            option = rest.pop(0)
            value = rest.pop(0) if rest and option in ("-C", "-c", "--git-dir", "--work-tree", "--namespace") else ""
            if option == "-C":
                folder = value if value.startswith("/") else f"{folder}/{value}"
            elif option not in ("--no-pager", "-P", "--no-optional-locks"):
                configured = True
        return cls(rest[0] if rest else "", rest[1:], folder, configured)

    @property
    def arguments(self) -> Arguments:
        return split(self.words, _TEXTS if self.subcommand in ("commit", "tag", "stash", "merge") else "--grep")

    @property
    def paths(self) -> list[str]:
        """Whatever may name a file, as in `HEAD:.env`."""
        arguments = self.arguments
        named = [piece for word in [*arguments.operands, *arguments.attached] for piece in (word, word.split(":")[-1])]
        return [self.folder, *(name if name.startswith("/") else f"{self.folder}/{name}" for name in named)]

    def reading(self) -> Reads | None:
        if self.configured or self.arguments.has(_UNSAFE) or not self._only_shows():
            return None
        return Reads(self.paths, descends=self.subcommand == "grep" or self.arguments.has("--no-index"))

    def writes(self) -> bool:
        return self.subcommand in _WRITES.split() and not self._only_shows()

    def discards(self) -> bool:
        arguments = self.arguments
        if self._only_shows() or (self.subcommand == "rebase" and self.words == ["--continue"]):
            return False
        if self.subcommand == "checkout":
            # A lone operand may be a branch or a file, and checking out a file discards its changes.
            return not arguments.has("-b") or arguments.has("-f --force")
        if self.subcommand == "restore":
            return not arguments.has("-S --staged") or arguments.has("-W --worktree")
        if self.subcommand == "push" and any(operand.startswith(("+", ":")) for operand in arguments.operands):
            return True
        return self._matches(_DISCARDS)

    def runs_programs(self) -> bool:
        return self.writes() and (self.configured or self._matches(_RUNS_PROGRAMS))

    def _only_shows(self) -> bool:
        arguments = self.arguments
        if self.subcommand in ("branch", "tag", "remote"):
            options = set(arguments.options)
            return options <= _LISTING | _SELECTING and (not arguments.operands or bool(options & _SELECTING))
        if self.subcommand == "clean":
            options = set(split(self.words, "-e --exclude").options)
            return bool(options & {"-n", "--dry-run"}) and options <= {"-n", "--dry-run", "-d", "-x", "-X", "-f", "-e"}
        if self.subcommand in ("stash", "worktree", "reflog"):
            return self.words[:1] in (["list"], ["show"]) or (self.subcommand == "reflog" and not arguments.operands)
        if self.subcommand == "config":
            return self.words[self.words[:1] == ["--get"] :] in (["user.name"], ["user.email"])
        return self.subcommand in (*_READS.split(), "--version")

    def _matches(self, table: dict[str, str]) -> bool:
        if self.subcommand not in table:
            return False
        signs, arguments = table[self.subcommand], self.arguments
        return not signs or arguments.has(signs) or bool(set(arguments.operands[:1]) & set(signs.split()))
