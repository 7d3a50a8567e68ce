import subprocess

import pytest

from tests.support.guided import guide, put, small_model


def git(project, *arguments):
    return subprocess.run(["git", *arguments], cwd=project, check=True, capture_output=True, text=True).stdout


@pytest.fixture
def repository(tmp_path):
    git(tmp_path, "init")
    git(tmp_path, "config", "user.name", "Test")
    git(tmp_path, "config", "user.email", "test@example.com")
    put(tmp_path, {"lib/a.py": "x = 1\n"})
    return tmp_path


@pytest.mark.parametrize(
    ("task", "message"), [("commit this", "Add x; it's $(new)"), ('commit it with the message "Begin"', "Begin")]
)
async def test_new_files_are_staged_and_the_message_stays_text(repository, task, message):
    await guide(repository, task, small_model(message="Add x; it's $(new)"))
    assert git(repository, "show", "--format=%s", "--name-only") == f"{message}\n\nlib/a.py\n"
    assert (await guide(repository, task, small_model())).answer == "There is nothing to commit."


@pytest.mark.parametrize("staged", [[], ["lib/.env"]])
async def test_a_secret_that_is_not_ignored_stops_the_commit(repository, staged):
    put(repository, {"lib/.env": "KEY=dummy\n"})
    git(repository, "add", *staged)
    report = await guide(repository, "commit everything", small_model(message="All"))
    assert "lib/.env" in report.answer and git(repository, "ls-files").split() == staged


async def test_a_commit_that_fails_is_no_success(repository):
    git(repository, "config", "user.name", "")
    report = await guide(repository, "commit", small_model(message="All"))
    assert report.stop_reason == "stuck" and report.answer.startswith("I made no commit.")


async def test_a_commit_needs_approval(repository):
    report = await guide(repository, "commit", small_model(message="All"), mode="edit")
    assert report.stop_reason == "blocked" and not git(repository, "ls-files")


async def test_git_and_not_the_model_says_what_changed(repository):
    assert "?? lib/a.py" in (await guide(repository, "what changed so far?", small_model())).answer
