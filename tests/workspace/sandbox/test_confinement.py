import re
import shlex
import socket
import sys
import tempfile
from pathlib import Path

import pytest

from coding_agent.core.actions import Command, Verdict
from tests.support.commands import Witness, open_shell

PYTHON = shlex.quote(sys.executable)
SECRET = "dummy-5512"
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="Only bubblewrap has namespaces.")


@pytest.mark.parametrize("target", ["~/new", "../new", "../shop-old/k.txt", "link/k.txt"])
async def test_writes_stay_in_the_project(shell, home, target):
    kept = shell.put("../shop-old/k.txt", "kiwi\n")
    (shell.root / "link").symlink_to(kept.parent)
    result = await shell(f"touch inside; echo lost > {target}")
    assert result.status == "failed" and (shell.root / "inside").exists()
    assert kept.read_text() == "kiwi\n" and not list(home.rglob("new"))


async def test_a_refused_write_is_explained_and_can_be_run_again_outside(shell, home):
    assert "The sandbox allows writes only" in (await shell("touch ~/new")).text
    assert shell.guard.judge(shell.second_run.action).decision == "ask"
    assert (await shell.run(shell.second_run)).status == "ok" and (home / "new").exists()


@pytest.mark.parametrize(
    "command",
    [
        "cp missing.txt b.txt",
        f"{PYTHON} -c 'import no_such_plum'",
        f"{PYTHON} -c 'open(\"data.csv\")'",
        f"{PYTHON} -c 'import socket; socket.create_connection((\"localhost\", 9))'",
        "echo 'error: /usr/bin/env: plum not found'; false",
        "echo 'AssertionError: Operation not permitted for guests'; false",
    ],
)
async def test_an_ordinary_failure_offers_no_second_run(shell, command):
    result = await shell(command)
    assert result.status == "failed" and "sandbox" not in result.text and shell.second_run is None


async def test_a_failure_for_want_of_a_hidden_setting_is_explained(shell):
    shell.put(".env", f"DATABASE_URL={SECRET}\n")
    result = await shell(f"{PYTHON} -c 'import os; os.environ[\"DATABASE_URL\"]'")
    assert "hides .env, which sets DATABASE_URL" in result.text and shell.second_run


@on_linux
@pytest.mark.parametrize("others", ['region = "eu"', 'password = "other-5513"'])
async def test_thousands_of_secret_files_neither_stop_commands_nor_show(shell, others):
    for number in range(3100):
        shell.put(f"envs/e{number // 100}/v{number}.tfvars", others)
    shell.put("envs/e7/v700.tfvars", f'password = "{SECRET}"')
    assert (await shell("echo a > copy; cat envs/e7/v700.tfvars >> copy; echo hello")).status == "ok"
    assert SECRET not in (shell.root / "copy").read_text()


async def test_tests_run_in_plan_mode_and_cannot_write(shell):
    shell.put("test_a.py", "print('ran')\nopen('made', 'w')\n")
    shell.guard.mode = "plan"
    assert "ran" in (await shell(f"{PYTHON} -m unittest test_a")).text and not (shell.root / "made").exists()


async def test_the_temporary_folder_lasts_between_commands_and_goes_with_the_agent(shell):
    await shell('echo plum > "$TMPDIR/note"')
    assert "plum" in (await shell('cat "$TMPDIR/note"')).text
    (note,) = shell.sandbox._backend.scratch.rglob("note")
    shell.sandbox.close()
    assert not note.exists()


async def test_an_added_folder_can_be_written(home):
    (home / "lib").mkdir()
    async with open_shell(home / "shop", add_dirs=[home / "lib"]) as shell:
        await shell("touch ../lib/new")
    assert (home / "lib/new").exists()


@pytest.mark.parametrize("name", [".git/HEAD", "lib/.git/HEAD", ".coding-agent.toml", ".husky/pre-commit", ".env"])
async def test_what_would_act_outside_later_cannot_be_changed(shell, name):
    path = shell.put(name, "kept\n")
    shell.put("try.sh", f"echo lost > {name}; mv {name} moved; rm -f {name}; touch ran\n")
    await shell("sh try.sh")
    assert (shell.root / "ran").exists() and path.read_text() == "kept\n"


async def test_a_command_wrongly_judged_read_only_still_cannot_write(shell):
    result = await shell.runner.prepare(Command("touch m; echo plum", 30)).run(Verdict("allow", read_only=True))
    assert "plum" in result.text and not (shell.root / "m").exists()


@pytest.mark.parametrize("name", [".env", "api/tls.key", ".aws/config", "../../.ssh/id_rsa", "../../diary.txt"])
async def test_secrets_and_the_home_folder_are_hidden_from_code(shell, name):
    await shell("true")  # The file appears after a first command.
    shell.put(name, SECRET)
    await shell(f"echo a > copy; cat {name} >> copy; ln {name} linked; cat linked >> copy")
    assert SECRET not in (shell.root / "copy").read_text()


async def test_a_linked_secret_is_hidden_under_both_names(shell):
    shell.put("config/local", SECRET)
    (shell.root / ".env").symlink_to("config/local")
    await shell("cat .env config/local > copy")
    assert SECRET not in (shell.root / "copy").read_text()


async def test_a_public_certificate_stays_readable(shell):
    shell.put("ca.pem", "-----BEGIN CERTIFICATE-----\n")
    await shell("cp ca.pem copy")
    assert "CERTIFICATE" in (shell.root / "copy").read_text()


async def test_the_projects_files_cannot_open_other_folders(shell, home):
    for name in ("papers/plan", "other/.git/plan"):
        shell.put(home / name, SECRET)
    shell.put(".git", f"gitdir: {home}/other/.git\n")
    (shell.root / ".venv/bin").mkdir(parents=True)
    (shell.root / ".venv/bin/python").symlink_to(home / "papers/plan")
    await shell("cat ~/papers/plan ~/other/.git/plan > copy")
    assert (shell.root / "copy").read_text() == ""


async def test_other_disks_are_hidden_like_the_home_folder(shell, monkeypatch):
    with tempfile.TemporaryDirectory(dir=Path.cwd()) as disk:  # Not in /tmp, which is hidden anyway.
        monkeypatch.setattr("coding_agent.workspace.sandbox.layout._DATA_FOLDERS", [disk])
        shell.put(f"{disk}/taxes.csv", SECRET)
        (shell.root / "data").symlink_to(disk)
        result = await shell("cat data/taxes.csv")
    assert SECRET not in result.text and f"The sandbox hides {disk}/taxes.csv" in result.text


async def test_a_secret_stays_hidden_when_its_folder_is_moved_among_the_packages(shell):
    shell.put("api/.env", SECRET)
    await shell("mkdir node_modules; mv api node_modules/")
    shell.put("read.sh", "echo a > copy; cat api/.env node_modules/api/.env >> copy\n")
    await shell("sh read.sh")
    assert SECRET not in (shell.root / "copy").read_text()


async def test_a_socket_of_the_users_cannot_be_reached_beside_a_toolchain(shell, home, monkeypatch):
    (home / "kit").mkdir()
    monkeypatch.setenv("PATH", str(home / "kit"), prepend=":")
    short = home / "kit/s" if sys.platform == "linux" else "s"  # macOS has no room for the whole path.
    monkeypatch.chdir(home / "kit")
    with socket.socket(socket.AF_UNIX) as server:
        server.bind(str(short))
        server.listen()
        result = await shell(f"cd ~/kit && {PYTHON} -c 'import socket; socket.socket(socket.AF_UNIX).connect(\"s\")'")
    assert result.status == "failed" and re.search("ConnectionRefusedError|PermissionError", result.text)


async def test_discovered_tests_reach_no_server_of_the_users_unasked(tmp_path):
    async with open_shell(tmp_path, "network") as shell:
        with socket.create_server(("127.0.0.1", 0)) as server:
            text = f'{PYTHON} -c "import socket; socket.create_connection({server.getsockname()})"'
            assert (await shell.run(shell.runner.prepare(Command(text, 30, source="discovered")))).ran is None
            assert shell.guard.judge(shell.second_run.action).decision == "ask"
            assert (await shell.run(shell.second_run)).status == "ok"


async def test_a_hidden_file_is_explained(shell):
    shell.put("../data.csv", "1,2\n")
    assert "The sandbox hides" in (await shell("cat ../data.csv")).text


@pytest.mark.parametrize("setting, status", [("on", "failed"), ("network", "ok")])
async def test_a_server_outside_is_reached_only_with_the_network(tmp_path, setting, status):
    async with open_shell(tmp_path, setting) as shell:
        with socket.create_server(("127.0.0.1", 0)) as server:
            result = await shell(f'{PYTHON} -c "import socket; socket.create_connection({server.getsockname()})"')
    assert result.status == status and ("does not reach" in result.text) == (setting == "on")


@on_linux
async def test_a_child_in_a_session_of_its_own_ends_with_the_command(shell):
    witness = Witness(shell.root)
    assert (await shell(f"{Witness.HOLD}setsid sleep 600 & sleep 0.2")).status == "ok"
    await witness.ended()
