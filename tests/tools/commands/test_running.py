import asyncio
import subprocess
import venv

import pytest

from coding_agent.core.errors import ToolError
from coding_agent.core.history import CommandRun
from tests.support.commands import Witness


async def test_the_result_holds_both_streams_in_order_and_the_exit_code(shell):
    command = "pwd; echo two >&2; exit 43"
    result = await shell(command)
    assert result.text == f"{shell.root}\ntwo\n[exit code 43]"
    assert (result.status, result.ran, shell.second_run) == ("failed", CommandRun(command, 43), None)


async def test_bytes_that_are_no_text_do_no_harm(shell):
    assert (await shell(r"printf 'se\361al \033[31mred\033[0m\0'")).text == "se\ufffdal red\n[exit code 0]"


@pytest.mark.parametrize(
    "arguments", [{"cmd": "  "}, {"cmd": "ls", "timeout": "soon"}, {"cmd": "ls", "timeout": "inf"}]
)
async def test_wrong_arguments_are_named(shell, arguments):
    with pytest.raises(ToolError, match=list(arguments)[-1]):
        await shell(**arguments)


@pytest.mark.parametrize("given, used", [(None, 120), (0, 120), (-1, 120), (5, 5), (600_000, 3600)])
async def test_there_is_always_a_timeout(shell, given, used):
    assert (await shell.runner.tool.prepare({"cmd": "ls", "timeout": given})).action.timeout == used


@pytest.mark.parametrize("command", ["cat", "read x", "read x </dev/tty", "$PAGER", "$EDITOR notes"])
async def test_nothing_waits_for_a_person(shell, command):
    assert (await shell(command, timeout=30)).ran.exit_code is not None


async def test_a_commit_without_a_message_fails_instead_of_opening_an_editor(shell, monkeypatch):
    monkeypatch.setenv("GIT_EDITOR", "sleep 600 #")
    shell.put("a.txt", "one\n")
    setup = "git init -q && git config user.name A && git config user.email a@example.com && git add ."
    subprocess.run(setup, shell=True, cwd=shell.root, check=True)
    result = await shell("git commit", timeout=30)
    assert result.ran.exit_code == 1 and "empty commit message" in result.text


@pytest.mark.parametrize("child", ["sleep 600", "yes", "(trap '' TERM; sleep 600)"])
async def test_a_child_left_behind_neither_holds_up_the_call_nor_survives_it(shell, child):
    witness = Witness(shell.root)
    assert (await shell(f"{Witness.HOLD}{child} & echo ok", timeout=30)).ran.exit_code == 0
    await witness.ended()


async def test_a_timeout_ends_every_process_and_keeps_the_output(shell):
    witness = Witness(shell.root)
    result = await shell(f"trap '' TERM; echo begun; {Witness.HOLD}sleep 600 & sleep 600", timeout=1.5)
    assert result.text.startswith("begun\nStopped: timed out after 1.5 s") and result.ran.exit_code is None
    await witness.ended()


async def test_cancelling_ends_every_process(shell):
    witness = Witness(shell.root)
    call = asyncio.create_task(shell(f"{Witness.HOLD}sleep 600 & sleep 600"))
    await witness.started()
    call.cancel()
    with pytest.raises(asyncio.CancelledError):
        await call
    await witness.ended()


async def test_endless_output_is_timed_out_and_cut_to_a_share_of_the_window(shell):
    result = await shell("yes plum", timeout=1)
    assert "plum\n[output cut here" in result.text and "timed out" in result.text and len(result.text) < 8192


async def test_one_huge_line_keeps_its_start_and_its_end(shell):
    text = (await shell(r"echo -n first; head -c 5000000 /dev/zero | tr '\0' x; echo last")).text
    assert text.startswith("firstxx") and text.endswith("xxlast\n[exit code 0]") and len(text) < 8192


async def test_the_projects_own_programs_come_first(shell):
    venv.create(shell.root / ".venv", symlinks=True)
    shell.put("web/node_modules/.bin/make", "#!/bin/sh\necho own make\n").chmod(0o755)
    result = await shell("make && python3 -c 'import sys; print(sys.prefix)'", workdir="web")
    assert result.text == f"own make\n{shell.root}/.venv\n[exit code 0]"


async def test_outside_the_sandbox_the_projects_programs_run_or_the_result_says_how_they_can(shell):
    subprocess.run(["git", "init", "-q"], cwd=shell.root, check=True)
    venv.create(shell.root / ".venv", symlinks=True)
    shell.put(".venv/bin/checker", "#!/bin/sh\necho checked\n").chmod(0o755)
    shell.put(".git/hooks/pre-commit", "#!/bin/sh\nchecker\n").chmod(0o755)
    assert (await shell("checker | tail -5 && git add .venv/pyvenv.cfg")).text == "checked\n[exit code 0]"
    commit = "git -c user.name=a -c user.email=a@example.com commit -qm x"
    result = await shell(commit)
    if shell.sandbox.state == "on":
        assert result.status == "failed" and "off the PATH" in result.text
        prefix = result.text.partition(" put ")[2].removesuffix(" before it.")
        result = await shell(f"{prefix} {commit}")
    assert result.text.startswith("checked\n[exit code 0]")


@pytest.mark.parametrize("key", ["workdir", "cwd", "directory"])
async def test_a_command_runs_in_its_folder(shell, key):
    kept, draft = shell.put("notes.txt", "keep"), shell.put("drafts/notes.txt", "draft")
    await shell("rm notes.txt", **{key: "drafts"})
    assert kept.exists() and not draft.exists()


@pytest.mark.parametrize("folder, cause", [("gone", "not a folder"), ("..", "outside the project")])
async def test_a_wrong_folder_runs_nothing(shell, folder, cause):
    with pytest.raises(ToolError, match=cause):
        await shell("touch m", workdir=folder)


async def test_the_model_is_told_what_does_not_last(shell):
    assert "afresh" in (await shell("cd . && true")).text
    assert "afresh" not in (await shell("cd . && true")).text
    for command in ("cd .", "export DEBUG=1", "source /dev/null"):
        assert "afresh" in (await shell(command)).text
    assert "set background" in (await shell("sleep 600 & echo ok")).text


@pytest.mark.parametrize("operation", ["merge", "rebase"])
async def test_a_resolved_conflict_is_concluded_with_no_editor(shell, operation):
    setup = f"""git init -qb main; git config user.name A; git config user.email a@example.com
        echo 1 > a; git add a; git commit -m one; git checkout -b side; echo 2 > a; git commit -am two
        git checkout main; echo 3 > a; git commit -am three; git {operation} side; echo 23 > a; git add a"""
    subprocess.run(setup, shell=True, cwd=shell.root, check=True, capture_output=True)
    assert (await shell(f"git {operation} --continue")).status == "ok"
