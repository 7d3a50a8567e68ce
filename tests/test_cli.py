import logging
import os
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

import pytest

from coding_agent.cli import main


@pytest.fixture(autouse=True)
def in_a_project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(logging.root, "handlers", [])
    monkeypatch.setattr(logging, "raiseExceptions", True)
    yield
    logging.captureWarnings(False)
    for handler in logging.root.handlers:
        if isinstance(handler, logging.FileHandler):
            handler.close()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "needs a terminal"),
        (["fix the bug"], 'coding-agent -p "TASK"'),
        (["docter"], "but doctor is"),
        (["undo", "the", "rename"], "put it in quotes"),
        (["-p", "fix", "it"], "in quotes"),
        (["completion", "cmd"], "bash, zsh, fish"),
        (["--no-stdin", "-c", "-p", "--mode", "plan", "x"], "no earlier conversation"),
        (["--modle", "x"], "--modle"),
        (["--mode", "fast", "sessions"], "--mode must be plan, ask, edit or auto"),
        (["--output", "json"], "needs -p"),
        (["undo", "-p", "x"], "do not go with undo"),
        (["-C", "gone", "sessions"], "no folder"),
        (["--no-stdin", "-p", " "], "task is empty"),
        (["--no-stdin", "--continue", "-p", "x"], "no earlier conversation"),
    ],
)
def test_wrong_usage_gets_one_line_and_status_two(capsys, arguments, message):
    assert main(arguments) == 2
    stdout, stderr = capsys.readouterr()
    assert not stdout and message in stderr and stderr.count("\n") == 1


@pytest.mark.parametrize(
    ("content", "message"), [(b"x" * 2_000_001, "limited"), (b"\0\1", "not UTF-8")], ids=["huge", "binary"]
)
def test_unusable_piped_input_is_refused(capsys, monkeypatch, tmp_path, content, message):
    (tmp_path / "input").write_bytes(content)
    with (tmp_path / "input").open() as piped:
        monkeypatch.setattr(sys, "stdin", piped)
        assert main(["-p", "explain"]) == 2
    assert message in capsys.readouterr().err


def test_a_bug_goes_to_the_log_that_the_message_names(capsys, monkeypatch):
    monkeypatch.setattr("coding_agent.frontends.subcommands.list_conversations", lambda _: 1 / 0)
    assert main(["sessions"]) == 1
    stderr = capsys.readouterr().err
    assert "Traceback" not in stderr and "Traceback" in Path(stderr.partition(" are in ")[2].strip()).read_text()


def test_the_version_is_that_of_the_installed_package(capsys):
    assert main(["--version"]) == 0
    assert capsys.readouterr().out == f"coding-agent {version('coding-agent')}\n"


def test_native_windows_is_pointed_to_wsl(monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(SystemExit, match="WSL2"):
        patch.setattr(sys, "platform", "win32")
        main([])


@pytest.mark.parametrize(
    ("line", "offered"),
    [("doc", ["doctor"]), ("--res", ["--resume"]), ("--mode a", ["ask", "auto"]), ("-C s", ["src/"])],
)
def test_bash_completes_commands_flags_and_values(capsys, tmp_path, line, offered):
    (tmp_path / "src").mkdir()
    program = tmp_path / "coding-agent"
    program.write_text(f'#!/bin/sh\nexec {sys.executable} -m coding_agent "$@"\n')
    program.chmod(0o755)
    assert main(["completion", "bash"]) == 0
    complete = '$(complete -p coding-agent | grep -o "_python\\S*") coding-agent; printf "%s\\n" "${COMPREPLY[@]}"'
    script = f'{capsys.readouterr().out}\nCOMP_LINE="coding-agent {line}"; COMP_POINT=${{#COMP_LINE}}\n{complete}'
    variables = os.environ | {"PATH": f"{tmp_path}:{os.environ['PATH']}"}
    shell = subprocess.run(["bash", "-c", script], env=variables, capture_output=True, text=True)
    assert shell.stdout.split() == offered
