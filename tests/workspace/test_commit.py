import subprocess

import pytest

from coding_agent.core.actions import FileChange
from coding_agent.core.errors import AgentError
from coding_agent.workspace.commit import plan_commit

LINES = "".join(f"line {n}\n" for n in range(20))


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
            plan.commit("Work")
        return plan.left_out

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


def test_deletions_modes_and_line_end_filters_are_honoured_and_hooks_do_not_run(repository):
    hook = repository.root / ".git/hooks/reference-transaction"
    hook.write_text("#!/bin/sh\ntouch hooked\n")
    hook.chmod(0o755)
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
        plan.commit("Work")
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
