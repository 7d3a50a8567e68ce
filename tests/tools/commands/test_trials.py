"""A run on a copy tests the changed code and harms nothing, or says that it cannot, with every kind of sandbox."""

import os
import shutil
import subprocess
import sys
import venv
from contextlib import suppress

import pytest

from coding_agent.core.actions import Command, FileChange
from coding_agent.workspace.sandbox import mirror
from coding_agent.workspace.sandbox.trial import UnusableCopy
from tests.support.commands import open_shell, use_older_bubblewrap

needs_node = pytest.mark.skipif(shutil.which("node") is None, reason="node is not installed.")


@pytest.fixture(params=["sandbox", "no-overlays", "no-sandbox"])
async def shell(request, tmp_path, monkeypatch):
    if request.param == "no-overlays":
        use_older_bubblewrap(tmp_path / "older", monkeypatch)
    async with open_shell(tmp_path / "shop", "off" if request.param == "no-sandbox" else "on") as shell:
        yield shell


def change(shell, name, text):
    path = shell.root / name
    return FileChange.whole(path, path.read_bytes() if path.exists() else None, text and text.encode())


async def trial(shell, text, *changes):
    return await shell.run(shell.runner.prepare(Command(text, 30, trial=changes)))


async def output(shell, text, *changes):
    result = await trial(shell, text, *changes)
    assert result.ran.exit_code == 0, result.text
    return result.text.removesuffix("[exit code 0]").strip()


def contents(root):
    return {path: path.read_bytes() for path in root.rglob("*") if path.is_file()}


def kind_of_copy(shell):
    copy = shell.sandbox.copy_project(())
    copy.release()
    return copy.kind


def site_packages(folder):
    venv.create(folder, symlinks=True)
    (packages,) = folder.glob("lib/*/site-packages")
    return packages


async def test_a_trial_sees_its_changes_and_leaves_the_project_alone(shell):
    for name in ("a.txt", "old.txt", "kept.txt", "build/made.txt"):
        shell.put(name, "one\n")
    shell.put(".gitignore", "build/\n")
    (shell.root / "link").symlink_to(shell.root / "kept.txt")
    before = contents(shell.root)
    changes = [change(shell, "a.txt", "two\n"), change(shell, "new/b.txt", "three\n"), change(shell, "old.txt", None)]
    script = "cat a.txt new/b.txt build/made.txt; ls old.txt 2>/dev/null; pwd; echo x | tee link made build/made.txt"
    assert await output(shell, script, *changes) == f"two\nthree\none\n{shell.root}\nx"
    assert contents(shell.root) == before


async def test_each_trial_starts_from_the_project_as_it_is_now(shell, monkeypatch):
    monkeypatch.setattr(mirror, "CLOCK_TICK_NS", 0)
    for name in ("a", "b", "c", "d", "sub/e"):
        shell.put(name, f"{name}\n")
    await output(shell, "echo B > b; rm sub/e; rmdir sub; touch sub left; chmod 0 c", change(shell, "a", "A\n"))
    shell.put("d", "newer\n")
    assert await output(shell, "cat a b c d sub/e; ls | wc -l | tr -d ' '") == "a\nb\nc\nnewer\nsub/e\n5"


async def test_a_changed_script_can_still_be_run(shell):
    shell.put("run.sh", "#!/bin/sh\necho one\n").chmod(0o755)
    assert await output(shell, "./run.sh", change(shell, "run.sh", "#!/bin/sh\necho two\n")) == "two"


async def test_bytecode_of_the_old_version_is_not_run(shell):
    shell.put("rates.py", "RATE = 1\n")
    subprocess.run([sys.executable, "-m", "py_compile", "rates.py"], cwd=shell.root, check=True)
    script = f"{sys.executable} -c 'import rates; print(rates.RATE)'"
    assert await output(shell, script, change(shell, "rates.py", "RATE = 2\n")) == "2"


@pytest.mark.parametrize("line", ["{}", "import sys; sys.path.append('{}')"], ids=["path", "code"])
async def test_installed_packages_work_and_an_editable_install_is_the_copy(shell, line):
    packages = site_packages(shell.root / ".venv")
    shell.put(packages / "shop.pth", line.format(shell.root / "backend"))
    shell.put(packages / "left/__init__.py", "PAD = 40\n")
    shell.put("backend/rates.py", "RATE = 1\n")
    program = f"#!{shell.root}/.venv/bin/python\nimport left, rates\nprint(left.PAD + rates.RATE)\n"
    shell.put(".venv/bin/check", program).chmod(0o755)
    assert await output(shell, "PYTHONPATH=. check", change(shell, "backend/rates.py", "RATE = 2\n")) == "42"


async def test_an_editable_install_elsewhere_never_tests_the_old_code(shell, tmp_path, monkeypatch):
    shell.put(site_packages(tmp_path / "env") / "shop.pth", str(shell.root / "backend"))
    shell.put("backend/rates.py", "RATE = 1\n")
    monkeypatch.setenv("PATH", str(tmp_path / "env/bin"), prepend=":")
    running = output(shell, "python -c 'import rates; print(rates.RATE)'", change(shell, "backend/rates.py", "RATE=2"))
    if kind_of_copy(shell) == "relocated":
        with pytest.raises(UnusableCopy, match=r"shop\.pth"):
            await running
    else:
        assert await running == "2"


@needs_node
@pytest.mark.parametrize("name", ["sum", "@shop/sum"])
async def test_a_workspace_package_is_the_copy_and_tools_can_cache_in_node_modules(shell, name):
    shell.put("packages/sum/index.js", "module.exports = 1\n")
    shell.put("node_modules/left/index.js", "module.exports = require('pad')\n")
    shell.put("node_modules/pad/index.js", "module.exports = 40\n")
    link = shell.root / "node_modules" / name
    link.parent.mkdir(exist_ok=True)
    link.symlink_to(os.path.relpath(shell.root / "packages/sum", link.parent))
    script = f"mkdir node_modules/.vite-temp && node -p \"require('left') + require('{name}')\""
    assert await output(shell, script, change(shell, "packages/sum/index.js", "module.exports = 2\n")) == "42"
    assert not (shell.root / "node_modules/.vite-temp").exists()


async def test_the_projects_full_path_leads_to_the_copy(shell, monkeypatch):
    rows = shell.put("dev.db", "rows")
    shell.put("wipe.sh", f": > {rows}\n")
    monkeypatch.setenv("DATABASE", str(rows))
    assert await output(shell, f'sh wipe.sh; cat dev.db; echo a >> "$DATABASE"; echo b >> {rows}; cat dev.db') == "a\nb"
    assert rows.read_text() == "rows"


async def test_a_large_file_can_be_written(shell):
    os.truncate(rows := shell.put("dev.db", ""), 9_000_000)
    assert await output(shell, "echo x >> dev.db; tail -c 2 dev.db") == "x"
    assert rows.stat().st_size == 9_000_000


async def test_git_knows_the_history_and_the_changes(shell):
    shell.put("a.txt", "one\n")
    commit = "git init -q && git add . && git -c user.name=A -c user.email=a@b.c commit -qm first"
    subprocess.run(commit, shell=True, cwd=shell.root, check=True)
    shell.put("check.sh", "git log --format=%s; git diff --name-only\n")
    assert await output(shell, "sh check.sh", change(shell, "a.txt", "two and more\n")) == "first\na.txt"


async def test_a_sandboxed_trial_reads_no_secret(shell):
    if shell.sandbox.state == "off":
        pytest.skip("Only the sandbox hides files.")
    shell.put(".env", "COLOUR=plum\n")
    shell.put("check.sh", "cat .env; echo finished\n")
    text = (await trial(shell, "sh check.sh")).text
    assert "finished" in text and "plum" not in text


async def test_a_file_is_copied_once_at_most(shell, monkeypatch):
    copied = []
    copy = mirror.Mirror._copy
    monkeypatch.setattr(mirror, "CLOCK_TICK_NS", 0)
    monkeypatch.setattr(mirror.Mirror, "_copy", lambda *arguments: (copied.append(arguments[1]), copy(*arguments)))
    data = shell.put("data/a.wav", "sound")
    for text in ("one", "two", "three"):
        assert await output(shell, "sh run.sh", change(shell, "run.sh", f"echo {text}")) == text
    assert copied == ([] if kind_of_copy(shell) == "overlay" else [data])


@pytest.mark.parametrize("limit", ["MAX_FILES", "MAX_BYTES"])
async def test_what_is_past_a_limit_is_not_copied_and_never_blamed_on_the_change(shell, monkeypatch, limit):
    kind = kind_of_copy(shell)
    if kind == "overlay":
        pytest.skip("An overlay copies nothing.")
    monkeypatch.setattr(mirror, limit, 5)
    monkeypatch.setattr(mirror.Mirror, "_copy", lambda *_: pytest.fail("It was copied."))
    for number in range(6):
        shell.put(f"data/{number}", "x")
    if kind == "mounted":
        assert await output(shell, "cat data/1") == "x"
    with pytest.raises(UnusableCopy, match="could not write" if kind == "mounted" else "it has over"):
        await trial(shell, "echo y > data/1")


@pytest.mark.parametrize("name, text", [("../.git/HEAD", "make"), (".git", "make"), ("a", "poetry run pytest")])
async def test_a_copy_at_another_path_is_refused_where_the_path_matters(tmp_path, name, text):
    async with open_shell(tmp_path / "repository/shop", "off") as shell:
        shell.put(name, "")
        with pytest.raises(UnusableCopy):
            await trial(shell, text)


async def test_a_link_out_of_the_project_harms_nothing(shell, tmp_path):
    rows = shell.put(tmp_path / "data/rows", "rows")
    (shell.root / "data").symlink_to(rows.parent)
    with suppress(UnusableCopy):
        await trial(shell, "echo lost > data/rows")
    assert rows.read_text() == "rows"


async def test_a_neighbour_that_a_copy_at_another_path_lacks_is_not_blamed_on_the_change(tmp_path):
    async with open_shell(tmp_path / "shop", "off") as shell:
        shell.put("../shared/rates", "1")
        shell.put("check.sh", "cat ../shared/rates")
        with pytest.raises(UnusableCopy, match="outside the copy"):
            await trial(shell, "sh check.sh")


@needs_node
async def test_an_installed_plugin_never_loads_the_old_version_of_a_workspace_package(shell):
    shell.put("packages/sum/index.js", "module.exports = 1\n")
    shell.put("node_modules/plugin/index.js", "module.exports = require('sum')\n")
    shell.put("node_modules/plugin/package.json", '{"peerDependencies": {"sum": "*"}}')
    (shell.root / "node_modules/sum").symlink_to("../packages/sum")
    changed = change(shell, "packages/sum/index.js", "module.exports = 2\n")
    if shell.sandbox.relocation:
        with pytest.raises(UnusableCopy, match="would load the real sum"):
            await trial(shell, "node -p \"require('plugin')\"", changed)
    else:
        assert await output(shell, "node -p \"require('plugin')\"", changed) == "2"


async def test_a_package_of_a_workspace_can_cache_in_the_shared_node_modules(tmp_path):
    async with open_shell(tmp_path / "repository/packages/shop") as shell:
        if kind_of_copy(shell) != "overlay":
            pytest.skip("It takes overlays.")
        for name in (".git/HEAD", "node_modules/vite/index.js"):
            shell.put(f"../../{name}", "")
        await output(shell, "mkdir ../../node_modules/.vite-temp")
    assert not (tmp_path / "repository/node_modules/.vite-temp").exists()


async def test_a_change_outside_the_project_is_refused(shell):
    with pytest.raises(UnusableCopy, match="outside the project"):
        await trial(shell, "make", FileChange.whole(shell.root.parent / "x", None, b"x"))


async def test_a_trial_that_hangs_has_no_exit_code(shell):
    result = await shell.run(shell.runner.prepare(Command("sleep 600", 0.2, trial=())))
    assert result.ran.exit_code is None


async def test_discovered_tests_harm_no_ignored_file_unless_a_person_approves(shell):
    shell.put(".gitignore", "*.db\n")
    rows = shell.put("dev.db", "rows")
    shell.put("test.sh", ": > dev.db; echo passed\n")
    prepared = shell.runner.prepare(Command("sh test.sh", 30, source="discovered"))
    if shell.sandbox.state == "off":
        assert shell.guard.judge(prepared.action).decision == "ask"
    else:
        assert shell.guard.judge(prepared.action).decision == "allow"
        assert "passed" in (await shell.run(prepared)).text and rows.read_text() == "rows"


async def test_discovered_tests_that_cannot_have_a_copy_need_approval(tmp_path, monkeypatch):
    use_older_bubblewrap(tmp_path / "older", monkeypatch)
    monkeypatch.setattr(mirror, "MAX_BYTES", 3)
    async with open_shell(tmp_path / "shop") as shell:
        rows = shell.put("dev.db", "rows")
        result = await shell.run(shell.runner.prepare(Command("echo new > dev.db", 30, source="discovered")))
        assert result.ran is None and rows.read_text() == "rows"
        assert shell.guard.judge(shell.second_run.action).decision == "ask"
        assert (await shell.run(shell.second_run)).status == "ok" and rows.read_text() == "new\n"
