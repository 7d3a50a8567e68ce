"""What goes into a commit: the agent's changes alone, around the user's own work, or everything."""

import asyncio
import os
import shlex
import shutil
import subprocess
import tempfile
from collections.abc import Awaitable, Callable, Iterable, Sequence
from contextlib import suppress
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


class HookFailed(AgentError):
    """One of the repository's hooks stopped the commit."""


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

    @property
    def paths(self) -> set[Path]:
        return {self.repository.root / entry.name for entry in self.entries}

    def summary(self) -> str:
        return self.repository.text("diff", "--stat=60", "--no-color", self.base(), self.tree())

    def recent_subjects(self) -> str:
        if not self.head:
            return ""
        subjects = self.repository.text("log", "-5", "--no-merges", "--no-show-signature", "--format=%s")
        return "\n".join(subject[:100] for subject in subjects.splitlines())

    def base(self) -> str:
        return self.head or self.repository.text("mktree")

    def tree(self) -> str:
        with tempfile.TemporaryDirectory() as folder:
            return self.staged_in(Path(folder)).text("write-tree")

    def staged_in(self, folder: Path) -> "Repository":
        """Return the repository with a scratch index that holds this commit and nothing else."""
        scratch = Repository(self.repository.root, index=folder / "index")
        with suppress(FileNotFoundError):  # The real one knows which files are unchanged, or outside a sparse checkout.
            shutil.copy2(self.repository.git_path("index"), folder / "index")
        scratch.text("read-tree", "--reset", self.base())
        scratch.stage((entry.name, entry.mode, entry.committed) for entry in self.entries)
        return scratch

    def require_unchanged(self) -> None:
        if (self.repository.head(), self.repository.text("write-tree")) != (self.head, self.staged_tree):
            raise AgentError("The repository changed in the meantime. Nothing was committed; try again.")


@dataclass(frozen=True)
class Hook:
    path: Path
    argv: list[str]
    folder: Path
    environment: dict[str, str]

    @property
    def can_refuse(self) -> bool:
        return self.path.name != "post-commit"


@dataclass(frozen=True)
class Commit:
    id: str
    subject: str
    withheld: list[str]  # Files with work of the user's, which a hook staged and we did not commit.


HookRunner = Callable[[Hook], Awaitable[bool]]  # Returns whether the hook passed.


async def make_commit(plan: CommitPlan, message: str, run_hook: HookRunner | None = None) -> Commit:
    """Commit the plan. Hooks see an index with only that in it, as under `git commit --only`.

    We run them ourselves, since git would commit whatever they stage, the user's work included.
    """

    async def run(git: Repository, name: str, *arguments: str) -> None:
        hook = await asyncio.to_thread(git.hook, name, arguments) if run_hook else None
        if run_hook and hook and not await run_hook(hook) and hook.can_refuse:
            raise HookFailed(f"The {name} hook did not pass, so nothing was committed.")

    await asyncio.to_thread(plan.require_unchanged)
    with tempfile.TemporaryDirectory() as folder:
        scratch = await asyncio.to_thread(plan.staged_in, Path(folder))
        users_files = await asyncio.to_thread(_files_with_users_work, plan.repository, scratch)
        await run(scratch, "pre-commit")
        withheld = await asyncio.to_thread(_adopt_staged, plan, scratch, users_files)
        file = Path(folder) / "COMMIT_EDITMSG"
        file.write_bytes(f"{message}\n".encode())
        await run(scratch, "prepare-commit-msg", str(file), "message")
        await run(scratch, "commit-msg", str(file))
        commit_id, subject = await asyncio.to_thread(_write_commit, plan, file.read_bytes())
    await run(plan.repository, "post-commit")
    return Commit(commit_id, subject, withheld)


def _files_with_users_work(git: "Repository", scratch: "Repository") -> set[str]:
    staged = git.names("diff", "--cached", "--name-only", "--no-renames")
    unstaged = scratch.names("diff", "--name-only", "--no-renames")
    return {*staged, *unstaged, *scratch.names("ls-files", "--others", "--exclude-standard")}


def _adopt_staged(plan: CommitPlan, scratch: "Repository", users_files: set[str]) -> list[str]:
    """Add to the plan what a hook has staged, such as formatting. Return the files where that would take more."""
    withheld = []
    entries = {entry.name: entry for entry in plan.entries}
    for name in scratch.names("diff", "--cached", "--name-only", "--no-renames", plan.tree()):
        if name in users_files or is_secret_path(name):
            withheld.append(name)
        else:
            mode, blob = scratch.find(name, "ls-files", "--stage")
            entries[name] = Entry(name, mode, blob, blob)
    plan.entries = list(entries.values())
    return withheld


def _write_commit(plan: CommitPlan, message: bytes) -> tuple[str, str]:
    """Return the new commit's short id and subject."""
    git = plan.repository
    plan.require_unchanged()
    text = git.text("stripspace", given=message)
    if not text:
        raise HookFailed("A hook emptied the message, so nothing was committed.")
    options = ["-p", plan.head] if plan.head else []
    if git.text("config", "--type=bool", "--default=false", "commit.gpgsign") == "true":
        options.append("-S")
    commit = git.text("commit-tree", plan.tree(), *options, given=os.fsencode(f"{text}\n"))
    subject = text.partition("\n")[0]
    git.text("update-ref", "-m", f"commit: {subject}", "HEAD", commit, plan.head)
    git.stage((entry.name, entry.mode, entry.staged) for entry in plan.entries)
    return git.text("rev-parse", "--short", commit), subject


def plan_commit(project: Path, changes: Sequence[FileChange]) -> CommitPlan:
    """Replay the changes, oldest first, onto HEAD. Neither a branch, the index nor a file is touched."""
    git = Repository(Path(Repository(project).text("rev-parse", "--show-toplevel")).resolve())
    if any(git.git_path(name).exists() for name in UNDER_WAY):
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
    """Return the command that commits every change.

    With nothing to tell apart, plain git will do. As a command it meets the guard, and the user's hooks run.
    """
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
        """Run git without hooks or a file monitor, which are programs that the repository chooses."""
        return self._run(["-c", f"core.hooksPath={os.devnull}", "-c", "core.fsmonitor=false", *arguments], given)

    def _run(self, arguments: list[str], given: bytes = b"") -> subprocess.CompletedProcess[bytes]:
        try:
            return subprocess.run(
                ["git", *arguments], cwd=self.root, env=self._environment(), input=given, capture_output=True
            )
        except FileNotFoundError:
            raise AgentError("Committing needs git on PATH.") from None

    def _environment(self) -> dict[str, str]:
        redirects = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY", "GIT_COMMON_DIR")
        environment = {name: value for name, value in os.environ.items() if name not in redirects}
        if self.index:
            environment["GIT_INDEX_FILE"] = str(self.index)
        return environment

    def git_path(self, name: str) -> Path:
        """Return where git keeps one of its own files. For "hooks", that follows core.hooksPath."""
        return self.root / os.fsdecode(self._run(["rev-parse", "--git-path", name]).stdout).rstrip("\n")

    def hook(self, name: str, arguments: Sequence[str]) -> Hook | None:
        path = self.git_path("hooks") / name
        if not path.is_file() or not os.access(path, os.X_OK):
            return None
        return Hook(path, [str(path), *arguments], self.root, self._environment() | {"GIT_EDITOR": ":"})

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
        """Store a blob as `git add` would, so that line-end and other filters apply."""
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
