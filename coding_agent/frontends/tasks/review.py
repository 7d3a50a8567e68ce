"""/review: gathering the changes to look at, as a diff that fits the window and holds no secret."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from coding_agent.core.actions import FileChange
from coding_agent.core.errors import AgentError, ToolError, UsageError
from coding_agent.frontends.text import count, well_formed
from coding_agent.guard.paths import SETTINGS_FILES, PathPolicy
from coding_agent.tools.pages import fitting
from coding_agent.workbench import Workbench
from coding_agent.workspace.commit import Repository
from coding_agent.workspace.diffs import unified_diff
from coding_agent.workspace.running.redaction import redact
from coding_agent.workspace.text import read_bytes

REVIEW_TASK = (
    "What is wrong in the diff above, which shows {subject}? Name each bug or risk that it brings, worst first, "
    "with its file and line and why it matters. If there is none, say so."
)
MAIN_BRANCHES = ("origin/HEAD", "main", "master")
_MIN_SHARE = 600  # Bytes of one file's diff, below which it shows nothing of use.
_CUT = "[The rest of this file's diff is left out.]"


@dataclass(frozen=True)
class ChangeSet:
    subject: str
    diff: str
    files: int
    cut: int  # How many files are shown in part, or not at all.

    def describe(self) -> str:
        partly = f" The window is too small for all of it: {count(self.cut, 'file')} cut short or left out."
        return f"Reviewing {self.subject}: {count(self.files, 'file')}.{partly if self.cut else ''}"


def gather_changes(workbench: Workbench, branch: str, room: int) -> ChangeSet:
    git = Repository(workbench.paths.root)
    if git.run("rev-parse", "--git-dir").returncode:
        raise AgentError("/review needs a git repository, and this project is not in one.")
    subject, revisions = _comparison(git, branch)
    diffs = _tracked(git, revisions, workbench.paths)
    if len(revisions) == 1:  # It ends at the files as they are now.
        diffs += _untracked(git, workbench.paths)
    if not diffs:
        other = "" if branch else " `/review BRANCH` reviews commits."
        raise AgentError(f"There is nothing to review in {subject}.{other}")
    return _fitted(subject, diffs, workbench, room)


def diff_between(workbench: Workbench, old: str, new: str, room: int) -> str:
    """Return the diff between two commits or trees, as a review would get it."""
    diffs = _tracked(Repository(workbench.paths.root), [old, new], workbench.paths)
    return _fitted("", diffs, workbench, room).diff


def _fitted(subject: str, diffs: list[str], workbench: Workbench, room: int) -> ChangeSet:
    whole = [redact(well_formed(diff), workbench.paths.secrets).rstrip("\n") for diff in diffs]
    shown = _shared_out(whole[: max(room // _MIN_SHARE, 1)], room)
    cut = len(whole) - sum(part == diff for part, diff in zip(shown, whole, strict=False))
    if len(shown) < len(whole):
        shown.append(f"[{count(len(whole) - len(shown), 'more file')} changed.]")
    return ChangeSet(subject, "\n".join(shown), len(whole), cut)


def _comparison(git: Repository, branch: str) -> tuple[str, list[str]]:
    """What is reviewed, in words and as the revisions for `git diff`."""
    if not branch:
        return "the uncommitted changes", [git.head() or git.text("mktree")]
    if not (named := _commit(git, branch)):
        raise UsageError(f"There is no branch or commit {branch!r}. /review alone reviews uncommitted work.")
    mains = [name for name in MAIN_BRANCHES if _commit(git, name)]
    if branch == git.text("branch", "--show-current") and mains:
        branch, named = mains[0], _commit(git, mains[0])
    if not (fork := git.run("merge-base", named, "HEAD").stdout.decode().strip()):
        raise AgentError(f"{branch} and the current branch have no commit in common.")
    if fork == named or branch.removeprefix("origin/") in MAIN_BRANCHES:
        return f"the changes since {branch}", [fork]
    return f"the commits on {branch}", [fork, named]


def _commit(git: Repository, name: str) -> str:
    return git.run("rev-parse", "--quiet", "--verify", "--end-of-options", f"{name}^{{commit}}").stdout.decode().strip()


def _tracked(git: Repository, revisions: list[str], paths: PathPolicy) -> list[str]:
    diff = ["-c", "core.quotePath=false", "diff", "--relative", "--no-ext-diff", "--no-textconv", "--no-color"]
    names = git.text(*diff, "--name-only", "--no-renames", "-z", *revisions, "--").split("\0")
    hidden = [f":(exclude,literal){name}" for name in names if name and not _is_reviewed(name, paths)]
    patch = git.text(*diff, "--find-renames", "--irreversible-delete", *revisions, "--", ".", *hidden)
    return re.split(r"^(?=diff --(?:git|cc) )", patch, flags=re.MULTILINE)[1:]


def _untracked(git: Repository, paths: PathPolicy) -> Iterator[str]:
    for name in git.text("ls-files", "--others", "--exclude-standard", "-z").split("\0"):
        if name and _is_reviewed(name, paths):
            with suppress(ToolError):  # A nested repository, or a file too large to read.
                path = paths.readable(name)
                yield unified_diff(FileChange.whole(path, None, read_bytes(path)), name)


def _is_reviewed(name: str, paths: PathPolicy) -> bool:
    """Secrets are off limits, and lock files are written by programs."""
    try:
        paths.writable(name)
    except ToolError:
        return name in SETTINGS_FILES
    return not paths.is_secret(Path(name))  # A .env that is not on disk may be written, but a branch may hold one.


def _shared_out(diffs: list[str], room: int) -> list[str]:
    """Short diffs stay whole, and the long ones share what is left equally."""
    shown = list(diffs)
    for position, index in enumerate(sorted(range(len(diffs)), key=lambda index: len(diffs[index]))):
        share = room // (len(diffs) - position)
        if len(diffs[index].encode()) > share:
            shown[index] = "\n".join([*fitting(diffs[index].split("\n"), share - len(_CUT)), _CUT])
        room -= len(shown[index].encode()) + 1
    return shown
