import shutil
import subprocess
import sys
import venv
from pathlib import Path

import pytest

from tests.support.commands import open_shell, use_older_bubblewrap

LOOPBACK_TEST = """
import socket

def test_a_port(tmp_path):
    (tmp_path / "note").write_text("x")
    with socket.create_server(("127.0.0.1", 0)) as server:
        socket.create_connection(("localhost", server.getsockname()[1])).close()
"""
EVERYDAY_SCRIPTS = {
    "tmp": "import tempfile\ntempfile.TemporaryFile(dir='/tmp').write(b'x')",
    "dotenv": "import os\nif os.path.isfile('.env'):\n    assert 'dummy' not in open('.env').read()",
    "socket": "import multiprocessing\nif __name__ == '__main__':\n    multiprocessing.Manager().list().append(1)",
    "terminal": "import os\nours, theirs = os.openpty()\nos.write(theirs, b'x')\nassert os.read(ours, 1) == b'x'",
}
COMMIT = "git init -q && git add . && git -c user.name=A -c user.email=a@b.c commit -qm first"


def needs(program):
    return pytest.mark.skipif(shutil.which(program) is None, reason=f"{program} is not installed.")


def outside(folder, command):
    subprocess.run(command, shell=True, cwd=folder, check=True, capture_output=True)


async def test_pytest_in_a_virtual_environment_with_a_loopback_port(shell):
    venv.create(shell.root / ".venv", symlinks=True)
    (packages,) = shell.root.glob(".venv/lib/*/site-packages")
    (packages / "borrowed.pth").write_text(str(Path(pytest.__file__).parents[1]))
    shell.put("test_port.py", LOOPBACK_TEST)
    result = await shell("source .venv/bin/activate && PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 python -m pytest -q")
    assert "1 passed" in result.text


@needs("npm")
async def test_npm_test(shell):
    shell.put("package.json", '{"scripts": {"test": "node check.js"}}')
    shell.put("check.js", "console.log(6 * 7)")
    shell.put(".npmrc", "//example.com/:_authToken=dummy-5512\n")
    assert (await shell("npm test")).text.endswith("42\n[exit code 0]")


@needs("make")
async def test_make(shell):
    shell.put("Makefile", "out.txt:\n\techo built > $$TMPDIR/draft && cp $$TMPDIR/draft $@\n")
    assert (await shell("make")).status == "ok" and (shell.root / "out.txt").read_text() == "built\n"


async def test_git_status_shows_real_changes_and_takes_no_hidden_file_for_one(shell):
    shell.put("a.txt", "one\n")
    shell.put(".env.test", "TOKEN=dummy-5512\n")
    outside(shell.root, COMMIT)
    shell.put("a.txt", "one and two\n")
    assert (await shell("git status --short")).text == " M a.txt\n[exit code 0]"


@pytest.mark.parametrize("project", ["shop/api", "linked"])
async def test_git_in_a_package_of_a_larger_repository_and_in_a_linked_work_tree(home, project):
    (home / "shop/api").mkdir(parents=True)
    (home / "shop/api/a.txt").write_text("one\n")
    outside(home / "shop", f"{COMMIT} && git worktree add ../linked")
    async with open_shell(home / project) as shell:
        assert (await shell("git status --short && git log --format=%s")).text == "first\n[exit code 0]"


@pytest.mark.parametrize("on_path", ["kit/bin", "links"])
async def test_a_toolchain_in_the_home_folder_runs_and_can_cache(shell, home, monkeypatch, on_path):
    shell.put(home / "kit/lib/words", "from the kit\n")
    shell.put(home / "kit/bin/kit", "#!/bin/sh\nmkdir ~/.cache/kit && cat ~/kit/lib/words\n").chmod(0o755)
    (home / "links").mkdir()
    (home / "links/kit").symlink_to(home / "kit/bin/kit")
    monkeypatch.setenv("PATH", str(home / on_path), prepend=":")
    assert (await shell("kit")).text == "from the kit\n[exit code 0]"
    assert not (home / ".cache/kit").exists()


@pytest.mark.parametrize("script", EVERYDAY_SCRIPTS.values(), ids=EVERYDAY_SCRIPTS)
async def test_what_programs_expect_of_any_machine(shell, script):
    shell.put(".env", "TOKEN=dummy-5512\n")
    shell.put("work.py", script)
    result = await shell(f"{sys.executable} work.py")
    assert result.status == "ok", result.text


@pytest.mark.parametrize("older", [False, True], ids=["newest", "no-overlays"])
@pytest.mark.parametrize("variable, inner", [("CARGO_HOME", "registry"), ("GOPATH", "pkg/mod"), ("JAVA_HOME", "lib")])
async def test_a_toolchain_is_found_where_its_variable_says(home, tmp_path, monkeypatch, older, variable, inner):
    if older:
        use_older_bubblewrap(tmp_path / "older", monkeypatch)
    monkeypatch.setenv(variable, str(home / "elsewhere"))
    async with open_shell(home / "shop") as shell:
        kept = shell.put(home / "elsewhere" / inner / "plum", "installed\n")
        shell.put("build.sh", f"cat {kept}; echo lost > {kept}")
        assert "installed" in (await shell("sh build.sh")).text and kept.read_text() == "installed\n"


async def test_a_variable_opens_neither_logins_nor_the_home_folder(shell, home, monkeypatch):
    monkeypatch.setenv("CARGO_HOME", str(home / "cargo"))
    monkeypatch.setenv("PYTHONPATH", f"{home}:{home.parent}")
    for name in ("cargo/credentials.toml", "diary"):
        shell.put(home / name, "dummy-5512")
    shell.put("build.sh", "cat ~/cargo/credentials.toml ~/diary > copy")
    await shell("sh build.sh")
    assert "dummy" not in (shell.root / "copy").read_text()


@pytest.mark.parametrize("cache", [None, "caches"])
async def test_downloaded_tools_are_found_in_a_cache_that_can_be_written(shell, home, monkeypatch, cache):
    if cache:
        monkeypatch.setenv("XDG_CACHE_HOME", str(home / cache))
    shell.put(home / (cache or ".cache") / "node/corepack/pnpm", "downloaded\n")
    shell.put("build.sh", 'cd "${XDG_CACHE_HOME:-$HOME/.cache}" && mkdir own && cat node/corepack/pnpm')
    assert (await shell("sh build.sh")).text == "downloaded\n[exit code 0]"


@pytest.mark.parametrize("folder", [".agents", ".claude"])
async def test_the_scripts_of_the_users_skills_run_and_their_neighbours_stay_hidden(shell, home, folder):
    shell.put(home / folder / "skills/tally/run.sh", "echo tally")
    shell.put(home / "dotfiles/linked/run.sh", "echo linked")
    (home / folder / "skills/linked").symlink_to(home / "dotfiles/linked")
    shell.put(home / folder / "notes", "dummy-5512")
    text = (await shell(f"cd ~/{folder}; sh skills/tally/run.sh; sh skills/linked/run.sh; cat notes")).text
    assert text.startswith("tally\nlinked\n") and "dummy" not in text


async def test_the_home_folder_can_be_the_project(home):
    async with open_shell(home) as shell:
        shell.put(".ssh/id_rsa", "dummy-5512")
        await shell("cat .ssh/id_rsa > copy")
    assert (home / "copy").read_text() == ""


@needs("git-lfs")
async def test_git_status_with_lfs(shell):
    shell.put("model.bin", "one\n")
    outside(shell.root, f"git init -q && git lfs install --local && git lfs track '*.bin' && {COMMIT}")
    shell.put("model.bin", "two\n")
    assert (await shell("git status --short")).text == " M model.bin\n[exit code 0]"
