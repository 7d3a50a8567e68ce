"""What goes into a commit: the agent's changes alone, around the user's own work, or everything."""

import os
import shlex
import subprocess
import tempfile
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from coding_agent.core.actions import FileChange
from coding_agent.core.errors import AgentError
from coding_agent.guard.secrets import is_secret_path

UNDER_WAY = ("MERGE_HEAD", "CHERRY_PICK_HEAD", "REVERT_HEAD", "rebase-merge", "rebase-apply")
MIXED = "it is mixed with uncommitted work of yours"

Blob = str | None  # An object's id, or None where there is no file.


class LeftOut(Exception):
    """A file cannot be committed without taking or disturbing the user's work."""


@dataclass(frozen=True)
class Entry:
    name: str
    mode: str
    committed: Blob
    staged: Blob  # The user's staged version with our change in it, so that the index does not appear to revert it.


@dataclass
class CommitPlan:
    repository: "Repository"
    head: str  # Empty before the first commit.
    entries: list[Entry] = field(default_factory=list)
    left_out: dict[str, str] = field(default_factory=dict)
    staged_tree: str = ""

    def summary(self) -> str:
        return self.repository.text("diff", "--stat=60", "--no-color", self._base(), self._tree())

    def commit(self, message: str) -> str:
        """Return the new commit's short id. Hooks do not run: they could stage the user's work, or be the model's."""
        git = self.repository
        if (git.head(), git.text("write-tree")) != (self.head, self.staged_tree):
            raise AgentError("The repository changed in the meantime. Nothing was committed; try again.")
        parent = ["-p", self.head] if self.head else []
        signed = ["-S"] if git.text("config", "--type=bool", "--default=false", "commit.gpgsign") == "true" else []
        commit = git.text("commit-tree", self._tree(), *parent, *signed, given=message.strip().encode() + b"\n")
        git.text("update-ref", "-m", f"commit: {message.splitlines()[0]}", "HEAD", commit, self.head)
        git.stage((entry.name, entry.mode, entry.staged) for entry in self.entries)
        return git.text("rev-parse", "--short", commit)

    def _base(self) -> str:
        return self.head or self.repository.text("mktree")

    def _tree(self) -> str:
        with tempfile.TemporaryDirectory() as folder:
            scratch = Repository(self.repository.root, index=Path(folder) / "index")
            scratch.text("read-tree", self._base())
            scratch.stage((entry.name, entry.mode, entry.committed) for entry in self.entries)
            return scratch.text("write-tree")


def plan_commit(project: Path, changes: Sequence[FileChange]) -> CommitPlan:
    """Replay the changes, oldest first, onto HEAD. Neither a branch, the index nor a file is touched."""
    git = Repository(Path(Repository(project).text("rev-parse", "--show-toplevel")).resolve())
    if any((git.root / git.text("rev-parse", "--git-path", name)).exists() for name in UNDER_WAY):
        raise AgentError("A merge, rebase or the like is under way. Finish it first.")
    plan = CommitPlan(git, git.head(), staged_tree=git.text("write-tree"))
    for path in dict.fromkeys(change.path for change in changes):
        name = os.path.relpath(path, git.root)
        try:
            if entry := _plan_file(git, name, _join([change for change in changes if change.path == path])):
                plan.entries.append(entry)
        except LeftOut as reason:
            plan.left_out[name] = str(reason)
    return plan


def command_to_commit_all(message: str) -> str:
    """With nothing to tell apart, plain git will do. As a command it meets the guard, and the user's hooks run."""
    return f"git add -A . && git commit -m {shlex.quote(message)}"


def obstacle_to_committing_all(project: Path) -> str:
    """This comes before any approval, so it reads only names: git would run filters on a file's content."""
    git = Repository(project)
    if conflicts := git.names("diff", "--cached", "--name-only", "--diff-filter=U"):
        return f"{conflicts[0]} has a merge conflict."
    staged = git.names("diff", "--cached", "--name-only", "--no-renames", "--diff-filter=A")
    secret = next(filter(is_secret_path, staged + git.names("ls-files", "--others", "--exclude-standard")), None)
    return f"it would hold {secret}. Unstage it, and add it to .gitignore." if secret else ""


def _join(changes: Sequence[FileChange]) -> list[FileChange]:
    """Make one of each run of changes with no edit of the user's between them."""
    joined: list[FileChange] = []
    for change in changes:
        if joined and joined[-1].after == change.before:
            change = FileChange.whole(change.path, joined.pop().before, change.after)
        if change.before != change.after:
            joined.append(change)
    return joined


def _plan_file(git: "Repository", name: str, changes: Sequence[FileChange]) -> Entry | None:
    path = git.root / name
    if name.startswith("../") or path.is_symlink() or git.run("check-ignore", "-q", f"./{name}").returncode != 1:
        raise LeftOut("it is ignored, a link, or not in this repository")
    mode, in_head = git.find(name, "ls-tree", "HEAD")
    if in_head is None and is_secret_path(name):
        raise LeftOut("it is a secret file, which belongs in .gitignore")
    committed = in_head
    for change in changes:
        committed = git.merge(committed, git.store(name, change.before), git.store(name, change.after))
    if committed == in_head:
        return None
    on_disk = git.store(name, path.read_bytes() if path.is_file() else None)
    if on_disk == in_head:
        raise LeftOut("the change has been taken back")
    staged_mode, staged = git.find(name, "ls-files", "--stage")
    if mode and staged_mode and staged_mode != mode:
        raise LeftOut(MIXED)
    mode = mode or ("100755" if os.access(path, os.X_OK) else "100644")
    return Entry(name, mode, committed, git.merge(staged, in_head, committed))


@dataclass(frozen=True)
class Repository:
    root: Path
    index: Path | None = None

    def run(self, *arguments: str, given: bytes = b"") -> subprocess.CompletedProcess[bytes]:
        redirects = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY", "GIT_COMMON_DIR")
        environment = {name: value for name, value in os.environ.items() if name not in redirects}
        if self.index:
            environment["GIT_INDEX_FILE"] = str(self.index)
        command = ["git", "-c", f"core.hooksPath={os.devnull}", "-c", "core.fsmonitor=false", *arguments]
        try:
            return subprocess.run(command, cwd=self.root, env=environment, input=given, capture_output=True)
        except FileNotFoundError:
            raise AgentError("Committing needs git on PATH.") from None

    def text(self, *arguments: str, given: bytes = b"") -> str:
        done = self.run(*arguments, given=given)
        if done.returncode:
            raise AgentError(f"git: {os.fsdecode(done.stderr).strip()}")
        return os.fsdecode(done.stdout).rstrip("\n")

    def names(self, *listing: str) -> list[str]:
        return self.text(*listing, "-z").split("\0")[:-1]

    def head(self) -> str:
        return self.run("rev-parse", "--quiet", "--verify", "HEAD").stdout.decode().strip()

    def find(self, name: str, *listing: str) -> tuple[str, Blob]:
        """A file's mode and blob in a tree or the index."""
        fields = self.run("--literal-pathspecs", *listing, "--", name).stdout.partition(b"\t")[0].decode().split()
        return (fields[0], max(fields, key=len)) if fields else ("", None)

    def store(self, name: str, content: bytes | None) -> Blob:
        """As `git add` would, so that line-end and other filters apply."""
        return None if content is None else self.text("hash-object", "-w", "--stdin", f"--path={name}", given=content)

    def stage(self, entries: Iterable[tuple[str, str, Blob]]) -> None:
        missing = "0" * len(self.text("mktree"))
        lines = [f"{mode if blob else 0} {blob or missing}\t{name}\0" for name, mode, blob in entries]
        self.text("update-index", "-z", "--index-info", given=os.fsencode("".join(lines)))

    def merge(self, target: Blob, before: Blob, after: Blob) -> Blob:
        """Apply the change from `before` to `after` to another version of the file."""
        if target in (before, after):
            return after
        if target is None or before is None or after is None:
            raise LeftOut(MIXED)
        with tempfile.TemporaryDirectory() as folder:
            files = [Path(folder) / name for name in ("target", "before", "after")]
            for file, blob in zip(files, (target, before, after), strict=True):
                file.write_bytes(self.run("cat-file", "blob", blob).stdout)
            merged = self.run("merge-file", "--stdout", *map(str, files))
        if merged.returncode:
            raise LeftOut(MIXED)
        return self.text("hash-object", "-w", "--stdin", "--no-filters", given=merged.stdout)
