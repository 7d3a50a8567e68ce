import subprocess

import pytest

from coding_agent.core.actions import FileChange
from coding_agent.frontends.terminal.commands.committing import subject_in, suggest_message
from coding_agent.workspace.commit import plan_commit
from tests.support.agent import scripted_session
from tests.support.ollama import call, fail, say
from tests.support.provider import ScriptedProvider, says

EDIT = call("str_replace", path="a.txt", old_str="one", new_str="two")


@pytest.fixture
def git(tmp_path):
    def git(*arguments):
        return subprocess.check_output(["git", *arguments], cwd=tmp_path, text=True)

    (tmp_path / "a.txt").write_text("one\n")
    git("init", "-q"), git("config", "user.name", "T"), git("config", "user.email", "t@example.com")
    git("add", "."), git("commit", "-qm", "chore: start")
    return git


def test_the_model_words_a_commit_of_the_agents_turns_that_stand(repl, server, git, tmp_path):
    (tmp_path / "mine.txt").write_text("an idea\n")
    script = [EDIT, say("Done."), call("write_file", path="b.txt", content="b\n"), say("Made."), say("fix: say two")]
    terminal = repl(*script, flags=["--mode", "edit"])
    terminal.ask("count higher", "Done.")
    terminal.ask("make b", "Made.")
    terminal.ask("/undo", "Undid")
    terminal.send("/commit")
    terminal.wait_for("? fix: say two")
    terminal.ask(" now", "Committed")
    question = server.requests[-1]["messages"][-1]["content"]
    assert "-one\n+two" in question and "chore: start" in question and "an idea" not in question
    assert git("show", "--format=%s", "--name-only").split("\n") == ["fix: say two now", "", "a.txt", ""]
    assert git("status", "--porcelain") == "?? mine.txt\n"
    terminal.ask("/commit", "no changes to commit")


def test_a_hook_that_refuses_is_shown_and_told_and_the_message_is_kept(repl, server, git, tmp_path):
    hook = tmp_path / ".git/hooks/pre-commit"
    hook.write_text("echo a.txt is $((40 + 2)) too long; exit 1\n")
    hook.chmod(0o755)
    terminal = repl(EDIT, say("Done."), fail("broken", 400), say("I see."), flags=["--mode", "edit"])
    terminal.ask("count higher", "Done.")
    terminal.send("/commit")
    terminal.wait_for("? Count higher")
    terminal.ask(" still", "nothing was committed")
    assert "42 too long" in terminal.text
    terminal.ask("why?", "I see.")
    assert "42 too long" in server.sent
    terminal.send("/commit --no-verify")
    terminal.wait_for(lambda: "? Count higher still" in terminal.text.rpartition("I see.")[2])
    terminal.ask("!", "Committed")
    assert git("log", "-1", "--format=%s") == "Count higher still!\n"


def test_a_file_that_only_changed_during_a_command_can_be_left_out(repl, git, tmp_path):
    (tmp_path / ".git/save.sh").write_text("echo mine > mine.txt\n")
    script = [EDIT, call("run_command", cmd="sh .git/save.sh"), say("Done.")]
    terminal = repl(*script, flags=["--mode", "edit", "--allow", "sh .git/save.sh"])
    terminal.ask("count higher", "Done.")
    terminal.send("/commit Count")
    terminal.wait_for("Commit those too?")
    terminal.send("n")
    terminal.wait_for("? Count")
    terminal.ask(" up", "Committed")
    assert git("status", "--porcelain") == "?? mine.txt\n"


async def test_a_small_model_is_asked_within_its_window_and_sees_no_secret(git, tmp_path):
    token = "ghp_" + "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"
    content = f"key = {token}\n".encode() + b"a long file\n" * 50_000
    (tmp_path / "a.txt").write_bytes(content)
    plan = plan_commit(tmp_path, [FileChange.whole(tmp_path / "a.txt", b"one\n", content)])
    provider = ScriptedProvider(says('{"message": "Add a key"}'))
    async with scripted_session(tmp_path, provider, tool_calls="guided") as session:
        assert await suggest_message(session, plan) == "Add a key"
    [request] = provider.requests
    question = request.messages[-1].content
    assert request.format and "+key = " in question and token not in question and len(question) < 10_000


@pytest.mark.parametrize(
    ("reply", "subject"),
    [
        ("Add a `total` flag.\n\nIt sums.", "Add a `total` flag"),
        ('{"message": "Add paging"}', "Add paging"),
        ("Here is the message:\n```\nfeat(cart): add paging\n```", "feat(cart): add paging"),
        ("**Commit message:** Add paging", "Add paging"),
        ('Subject: "Add paging"', "Add paging"),
        ("`a` calls `b`", "`a` calls `b`"),
        ('{"name": "run_command", "arguments": {"cmd": "git commit"}}', ""),
        ("", ""),
    ],
)
def test_the_subject_is_taken_out_of_what_a_model_wraps_it_in(reply, subject):
    assert subject_in(reply) == subject
