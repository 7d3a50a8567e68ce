import shutil
import sys
from pathlib import Path

import pytest

from coding_agent.guard.paths import PathPolicy
from coding_agent.workspace.sandbox import Sandbox
from coding_agent.workspace.sandbox.layout import Surveyor
from coding_agent.workspace.sandbox.seatbelt import Seatbelt
from tests.support.commands import open_shell

PROGRAM = "sandbox-exec" if sys.platform == "darwin" else "bwrap"


@pytest.mark.parametrize(
    "script, problem", [(None, "is not installed"), ("echo no namespaces >&2; exit 1", "(no namespaces)")]
)
def test_a_sandbox_that_is_missing_or_broken_is_off_and_says_why(tmp_path, monkeypatch, script, problem):
    monkeypatch.setenv("PATH", str(tmp_path))
    if script:
        (tmp_path / PROGRAM).write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / PROGRAM).chmod(0o755)
    sandbox = Sandbox(PathPolicy(tmp_path), "on")
    assert sandbox.state == "off" and problem in sandbox.problem and sandbox.wrap(["ls"]) == ["ls"]
    sandbox.close()


@pytest.mark.skipif(shutil.which("bwrap") is None, reason="bwrap is not installed.")
async def test_an_older_bubblewrap_goes_on_working_once_a_cache_appears(tmp_path, home, monkeypatch):
    older = tmp_path / "bwrap"
    older.write_text(f'#!/bin/sh\ncase "$*" in *--overlay-src*) exit 1;; esac\nexec {shutil.which("bwrap")} "$@"\n')
    older.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=":")
    async with open_shell(home / "shop") as shell:
        (home / ".npm").mkdir()
        assert (await shell("touch ~/.npm/log")).status == "ok"


def test_a_sandbox_that_was_turned_off_is_no_problem(tmp_path):
    sandbox = Sandbox(PathPolicy(tmp_path), "off")
    assert (sandbox.state, sandbox.problem) == ("off", "")


def test_the_macos_profile_quotes_paths_and_denies_secrets_last(tmp_path):
    root = tmp_path.resolve() / 'my "shop"'
    root.mkdir()
    (root / ".env").touch()
    layout = Surveyor(PathPolicy(root)).layout(masked=True)
    rules = Seatbelt("sandbox-exec", Path("/scratch")).command(layout, network=False, read_only=False)[-1].splitlines()
    quoted = str(root).replace('"', '\\"')
    assert any(rule.startswith("(allow file-write*") and f'(subpath "{quoted}")' in rule for rule in rules)
    assert rules[-1].startswith("(deny file-read-data file-write*") and f'(subpath "{quoted}/.env")' in rules[-1]
