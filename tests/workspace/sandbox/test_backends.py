import subprocess
import sys
from pathlib import Path

import pytest

from coding_agent.guard.paths import PathPolicy
from coding_agent.workspace.sandbox import Sandbox
from coding_agent.workspace.sandbox.layout import Surveyor
from coding_agent.workspace.sandbox.scratch import Scratch
from coding_agent.workspace.sandbox.seatbelt import Seatbelt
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


def test_the_macos_profile_quotes_paths_and_denies_secrets_last(tmp_path):
    root = tmp_path.resolve() / 'my "shop"'
    root.mkdir()
    (root / ".env").touch()
    layout = Surveyor(PathPolicy(root)).layout(masked=True)
    rules = Seatbelt("sandbox-exec", Path("/scratch")).command(layout, network=False, read_only=False)[-1].splitlines()
    quoted = str(root).replace('"', '\\"')
    assert any(rule.startswith("(allow file-write*") and f'(subpath "{quoted}")' in rule for rule in rules)
    assert rules[-1].startswith("(deny file-read-data file-write*") and f'(subpath "{quoted}/.env")' in rules[-1]


def test_the_macos_profile_denies_by_default_and_opens_temporary_files_but_not_the_users_ports(tmp_path):
    root = tmp_path.resolve()
    (root / "api").mkdir()
    (root / "api/.env").touch()
    seatbelt = Seatbelt("sandbox-exec", Path("/scratch"), (Path("/private/var/folders/x/T"),), (5432,))
    profile = seatbelt.command(Surveyor(PathPolicy(root)).layout(masked=True), network=False, read_only=True)[-1]
    assert profile.startswith("(version 1) (deny default)") and profile.count("(") == profile.count(")")
    assert '(allow file-write* (subpath "/private/var/folders/x/T")' in profile
    assert f'(deny file-write* (subpath "{root}"))' in profile and f'(literal "{root}/api")' in profile
    assert profile.index('(deny network-outbound (remote ip "localhost:5432"))') > profile.index("localhost:*")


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


def test_a_killed_agents_scratch_folder_is_removed_and_a_living_ones_is_not(tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    living = Scratch()
    dies = "import os; from coding_agent.workspace.sandbox.scratch import Scratch; Scratch(); os._exit(0)"
    subprocess.run([sys.executable, "-c", dies], check=True)
    assert len(list(tmp_path.iterdir())) == 2
    Scratch().close()
    assert list(tmp_path.iterdir()) == [living.path]
    living.close()
