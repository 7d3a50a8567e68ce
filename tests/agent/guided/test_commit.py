import subprocess

import pytest

from tests.support.guided import files_in, guide, put, small_model


def git(project, *arguments):
    return subprocess.run(["git", *arguments], cwd=project, check=True, capture_output=True, text=True).stdout


@pytest.fixture
def repository(tmp_path):
    git(tmp_path, "init")
    git(tmp_path, "config", "user.name", "Test")
    git(tmp_path, "config", "user.email", "test@example.com")
    put(tmp_path, {"lib/a.py": "x = 1\n"})
    return tmp_path


async def test_new_files_are_staged_and_the_message_stays_text(repository):
    message = "Add x; it's $(new)"
    await guide(repository, "commit this", small_model("commit", message=message))
    assert git(repository, "show", "--format=%s", "--name-only") == f"{message}\n\nlib/a.py\n"
    assert (await guide(repository, "commit", small_model("commit"))).answer == "There is nothing to commit."


@pytest.mark.parametrize("staged", [[], ["lib/.env"]])
async def test_a_secret_that_is_not_ignored_stops_the_commit(repository, staged):
    put(repository, {"lib/.env": "KEY=dummy\n"})
    git(repository, "add", *staged)
    report = await guide(repository, "commit everything", small_model("commit", message="All"))
    assert "lib/.env" in report.answer and git(repository, "ls-files").split() == staged


async def test_a_commit_that_fails_is_no_success(repository):
    git(repository, "config", "user.name", "")
    report = await guide(repository, "commit", small_model("commit", message="All"))
    assert report.stop_reason == "stuck" and report.answer.startswith("I made no commit.")


async def test_a_commit_needs_approval(repository):
    report = await guide(repository, "commit", small_model("commit", message="All"), mode="edit")
    assert report.stop_reason == "blocked" and not git(repository, "ls-files")


async def test_the_users_hooks_have_their_say(repository):
    put(repository, {".git/hooks/pre-commit": "#!/bin/sh\necho Not on a Friday; exit 1\n"})
    (repository / ".git/hooks/pre-commit").chmod(0o755)
    report = await guide(repository, "commit", small_model("commit", message="All"))
    assert "Not on a Friday" in report.answer and not git(repository, "rev-list", "--all")


async def test_more_files_than_the_model_is_shown_are_all_looked_through(repository):
    put(repository, {f"lib/module_{n:04}.py": "" for n in range(1500)} | {"lib/module_0700é/.env": "KEY=dummy\n"})
    report = await guide(repository, "commit", small_model("commit", message="All"))
    assert "lib/module_0700é/.env" in report.answer and not git(repository, "ls-files")


async def test_a_merge_conflict_stops_the_commit(repository):
    blob = git(repository, "hash-object", "-w", "lib/a.py").strip()
    entries = "".join(f"100644 {blob} {stage}\tlib/a.py\n" for stage in (2, 3))
    subprocess.run(["git", "update-index", "--index-info"], cwd=repository, input=entries, text=True, check=True)
    report = await guide(repository, "commit", small_model("commit", message="All"))
    assert report.answer == "I made no commit: lib/a.py has a merge conflict."


@pytest.mark.parametrize(("labels", "text"), [("change commit", "x = 2\n"), ("detail commit", "x = 1\n")])
@pytest.mark.parametrize(("step", "commits"), [("edit files", 0), ("run a command", 1)])
async def test_a_clause_labelled_commit_makes_one_only_if_it_is_a_command(repository, labels, text, step, commits):
    model = small_model(labels, drafts=["x = 2"], message="Keep x", I=step)
    await guide(repository, "x is to be even, and check it in", model)
    assert files_in(repository / "lib") == {"a.py": text}
    assert len(git(repository, "rev-list", "--all").split()) == commits


async def test_a_remark_that_the_model_takes_for_a_commit_leads_to_none(repository):
    model = small_model("change commit", drafts=["x = 2"], I="run a command", message="Raise x")
    report = await guide(repository, "raise x, we promised that", model)
    assert (report.files_changed, git(repository, "ls-files")) == (("lib/a.py",), "")
