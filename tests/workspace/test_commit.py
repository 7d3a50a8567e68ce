import asyncio
import subprocess

import pytest

from coding_agent.core.actions import FileChange
from coding_agent.core.errors import AgentError
from coding_agent.workspace.commit import HookFailed, make_commit, plan_commit

LINES = "".join(f"line {n}\n" for n in range(20))


async def run_hook(hook):
    return subprocess.call(hook.argv, cwd=hook.folder, env=hook.environment) == 0


class Repository:
    def __init__(self, root):
        self.root, self.changes = root, []
        self.git("init", "-q")
        self.git("config", "user.name", "T")
        self.git("config", "user.email", "t@example.com")

    def git(self, *arguments):
        return subprocess.check_output(["git", *arguments], cwd=self.root).decode()

    def user(self, old, new, name="a.txt"):
        path = self.root / name
        before = path.read_bytes() if path.exists() else None
        after = None if new is None else (before or b"").replace(old.encode(), new.encode(), 1)
        path.unlink() if after is None else path.write_bytes(after)
        return FileChange.whole(path, before, after)

    def agent(self, *edit):
        self.changes.append(self.user(*edit))

    def commit(self):
        plan = plan_commit(self.root, self.changes)
        if plan.entries:
            self.made = asyncio.run(make_commit(plan, "Work", run_hook))
        return plan.left_out

    def hook(self, name, script, folder=".git/hooks"):
        path = self.root / folder / name
        path.parent.mkdir(exist_ok=True)
        path.write_text(f"#!/bin/sh\n{script}\n")
        path.chmod(0o755)

    def added(self, *command):
        lines = self.git(*command).splitlines()
        return [line[1:] for line in lines if line.startswith("+") and not line.startswith("+++")]


@pytest.fixture
def repository(tmp_path):
    repository = Repository(tmp_path)
    repository.user("", LINES)
    repository.git("add", ".")
    repository.git("commit", "-qm", "Start")
    return repository


def test_the_users_work_in_the_same_file_stays_staged_and_unstaged(repository):
    repository.user("line 0", "staged")
    repository.git("add", ".")
    repository.agent("line 5", "first")
    repository.user("line 10", "between turns")
    repository.agent("line 15", "second")
    content = (repository.root / "a.txt").read_bytes()
    assert repository.commit() == {}
    assert repository.added("show") == ["first", "second"]
    assert repository.added("diff", "--cached") == ["staged"]
    assert repository.added("diff") == ["between turns"]
    assert (repository.root / "a.txt").read_bytes() == content


def test_what_cannot_be_told_from_the_users_work_is_left_out(repository):
    repository.user("line 5", "mine")
    repository.agent("mine", "mine and ours")
    repository.user("", "untracked\n", "notes.txt")
    repository.agent("", "ours\n", "notes.txt")
    repository.user("", "*.log\n", ".gitignore")
    repository.agent("", "x\n", "run.log")
    repository.agent("", "x\n", "thrown-away.txt")
    repository.user("", None, "thrown-away.txt")
    repository.agent("", "new\n", ":new [é]*.txt")
    assert set(repository.commit()) == {"a.txt", "notes.txt", "run.log", "thrown-away.txt"}
    assert repository.added("show") == ["new"] and repository.git("diff", "--cached") == ""


def test_deletions_modes_and_line_end_filters_are_honoured(repository):
    repository.git("config", "core.autocrlf", "input")
    repository.agent("", None)
    repository.agent("", "echo\r\n", "run.sh")
    (repository.root / "run.sh").chmod(0o755)
    repository.commit()
    assert repository.git("ls-tree", "HEAD").split()[::3] == ["100755", "run.sh"]
    assert repository.git("show", "HEAD:run.sh") == "echo\n" and repository.git("status", "--porcelain") == ""


def test_a_first_commit_can_be_made(tmp_path):
    repository = Repository(tmp_path)
    repository.agent("", "new\n")
    repository.commit()
    assert repository.added("show") == ["new"] and repository.git("status", "--porcelain") == ""


def test_nothing_is_committed_if_the_index_changed_while_the_message_was_written(repository):
    repository.agent("line 5", "ours")
    plan = plan_commit(repository.root, repository.changes)
    repository.user("line 15", "staged late")
    repository.git("add", ".")
    with pytest.raises(AgentError, match="changed in the meantime"):
        asyncio.run(make_commit(plan, "Work"))
    assert repository.added("diff", "--cached") == ["ours", "staged late"]


def test_a_merge_and_a_plain_folder_are_refused(repository, tmp_path_factory):
    (repository.root / ".git/MERGE_HEAD").touch()
    with pytest.raises(AgentError, match="under way"):
        repository.commit()
    with pytest.raises(AgentError, match="git"):
        plan_commit(tmp_path_factory.mktemp("plain"), [])


def test_a_new_secret_file_is_left_out(repository):
    repository.agent("", "KEY=dummy\n", ".env")
    repository.agent("line 5", "ours")
    assert list(repository.commit()) == [".env"] and repository.git("ls-files") == "a.txt\n"


def with_users_work(repository):
    repository.user("line 0", "staged")
    repository.git("add", ".")
    repository.user("line 19", "unstaged")
    repository.user("", "notes\n", "notes.txt")


def users_work(repository):
    return repository.added("diff", "--cached"), repository.added("diff"), repository.git("ls-files", "--others")


def test_hooks_run_in_gits_order_and_see_only_the_agents_changes(repository):
    with_users_work(repository)
    repository.agent("line 9", "ours")
    repository.git("config", "core.hooksPath", ".git/own")
    repository.hook("pre-commit", "git diff --cached -U0 | grep '^+[^+]' > .git/seen", ".git/own")
    repository.hook("prepare-commit-msg", 'echo "From $2" >> "$1"', ".git/own")
    repository.hook("commit-msg", 'printf "\\nChange-Id: 7\\n\\n" >> "$1"', ".git/own")
    repository.hook("post-commit", "git log -1 --format=%B >> .git/seen; exit 1", ".git/own")
    repository.commit()
    assert (repository.root / ".git/seen").read_text() == "+ours\nWork\nFrom message\n\nChange-Id: 7\n\n"
    assert users_work(repository) == (["staged"], ["unstaged"], "notes.txt\n")


@pytest.mark.parametrize("name", ["pre-commit", "commit-msg"])
def test_a_hook_that_refuses_leaves_everything_as_it_was(repository, name):
    with_users_work(repository)
    repository.agent("line 9", "ours")
    repository.hook(name, "git add -A; exit 1")
    with pytest.raises(HookFailed, match=name):
        repository.commit()
    assert repository.git("log", "--format=%s") == "Start\n"
    assert users_work(repository) == (["staged"], ["ours", "unstaged"], "notes.txt\n")


def test_what_a_hook_formats_is_committed_but_not_the_users_work_that_it_stages(repository):
    with_users_work(repository)
    repository.agent("line 9", "ours")
    repository.agent("", "x=1\n", "new.py")
    repository.hook("pre-commit", "echo 'x = 1' > new.py; echo made > version.txt; git add -A")
    repository.commit()
    assert repository.added("show") == ["ours", "x = 1", "made"] and repository.made.withheld == ["a.txt", "notes.txt"]
    assert users_work(repository) == (["staged"], ["unstaged"], "notes.txt\n")


def test_a_hook_that_is_not_executable_is_passed_over(repository):
    repository.agent("line 9", "ours")
    repository.hook("pre-commit", "exit 1")
    (repository.root / ".git/hooks/pre-commit").chmod(0o644)
    repository.commit()
    assert repository.added("show") == ["ours"]
