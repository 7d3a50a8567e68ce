import subprocess
import sys

import pytest

from coding_agent.guard.paths import PathPolicy
from coding_agent.workspace.sandbox import Sandbox
from coding_agent.workspace.sandbox.scratch import Scratch
from tests.support.commands import open_shell, use_older_bubblewrap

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


async def test_an_older_bubblewrap_goes_on_working_once_a_cache_appears(tmp_path, home, monkeypatch):
    use_older_bubblewrap(tmp_path / "older", monkeypatch)
    async with open_shell(home / "shop") as shell:
        (home / ".npm").mkdir()
        assert (await shell("touch ~/.npm/log")).status == "ok"


def test_a_sandbox_that_was_turned_off_is_no_problem(tmp_path):
    sandbox = Sandbox(PathPolicy(tmp_path), "off")
    assert (sandbox.state, sandbox.problem) == ("off", "")


@pytest.mark.skipif(sys.platform != "linux", reason="AppArmor is part of Linux.")
def test_where_apparmor_is_in_the_way_its_profile_is_named(tmp_path, monkeypatch):
    (tmp_path / "bwrap").write_text("#!/bin/sh\nexit 1\n")
    (tmp_path / "bwrap").chmod(0o755)
    (tmp_path / "switch").write_text("1\n")
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr("coding_agent.workspace.sandbox.confinement._APPARMOR_SWITCH", tmp_path / "switch")
    sandbox = Sandbox(PathPolicy(tmp_path), "on")
    assert "apparmor_parser -r /etc/apparmor.d/bwrap-userns-restrict" in sandbox.problem
    sandbox.close()


def test_a_killed_agents_scratch_folder_is_removed_and_a_living_ones_is_not(tmp_path):
    living = Scratch(tmp_path)
    dies = f"import os, pathlib, {Scratch.__module__} as s; s.Scratch(pathlib.Path({str(tmp_path)!r})); os._exit(0)"
    subprocess.run([sys.executable, "-c", dies], check=True)
    assert len(list(tmp_path.iterdir())) == 2
    Scratch(tmp_path).close()
    assert list(tmp_path.iterdir()) == [living.path]
    living.close()
