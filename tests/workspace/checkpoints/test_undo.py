import os
import subprocess
import time

import pytest

from coding_agent.core.errors import AgentError
from coding_agent.workspace.checkpoints import restore, snapshots, targets
from tests.support.files import open_desk

COMMANDS = [
    "echo ONE > a.txt",
    "cp -p a.txt kept; echo ONE > a.txt; touch -r kept a.txt; rm kept",
    "rm a.txt src/deep/b.bin",
    "mv src lib",
    "mv a.txt src/deep/b.bin",
    "mkdir -p new/empty; rmdir empty",
    "chmod 700 a.txt",
    "ln -sf src/ link",
    "rm link; echo x > link",
    "ln -sf src a.txt",
    "ln -f a.txt src/deep/b.bin",
    "rm a.txt; mkdir a.txt; echo x > a.txt/inner",
    "mv src lib; echo x > src",
    "mv src lib; ln -s lib src",
    "echo x > 'odd\nname é'",
]


@pytest.fixture(autouse=True)
def files(desk):
    desk.put("a.txt", "one\n")
    desk.put("src/deep/b.bin", b"\0\xff\r\n").chmod(0o755)
    (desk / "link").symlink_to("a.txt")
    (desk / "empty").mkdir()
    desk.checkpoints.begin_turn("the task")


def aged(path):
    os.utime(path, (1e9, 1e9))
    return path


@pytest.mark.parametrize("command", COMMANDS)
async def test_what_a_command_did_is_undone_and_redone(desk, command):
    time.sleep(2 * snapshots.CLOCK_TICK / 1e9)  # So that the files' stamps are trusted.
    before = desk.state()
    await desk.shell(command)
    after = desk.state()
    undone = await desk.checkpoints.undo()
    assert (desk.state(), undone.left, undone.conflicts) == (before, {}, {})
    await desk.checkpoints.redo()
    assert desk.state() == after != before


async def test_turns_are_undone_one_by_one_also_by_a_later_run(desk):
    states = [desk.state()]
    await desk.edit("a.txt", b"two\n")
    await desk.edit("a.txt", b"three\n")
    await desk.edit("x/y/z.txt", b"new\n")
    states.append(desk.state())
    desk.checkpoints.begin_turn("changes nothing")
    await desk.shell("true")
    desk.checkpoints.begin_turn("delete \udce9")
    await desk.edit("src/deep/b.bin", None)
    async with open_desk(desk.root) as later:
        assert (await later.checkpoints.undo()).restored == ("src/deep/b.bin",) and desk.state() == states[1]
        assert (await later.checkpoints.undo()).describe().startswith('Undid "the task": a.txt, x/y/z.txt.\n')
        assert desk.state() == states[0]
        with pytest.raises(AgentError, match="nothing to undo"):
            await later.checkpoints.undo()
    assert (await desk.checkpoints.redo()).task == "the task" and desk.state() == states[1]
    desk.checkpoints.begin_turn("another way")
    await desk.edit("a.txt", b"four\n")
    with pytest.raises(AgentError, match="nothing to redo"):
        await desk.checkpoints.redo()


async def test_changes_and_diffs_are_net_and_leave_out_the_users_work(desk):
    await desk.edit("a.txt", b"two\n")
    desk.put("mine.txt", "mine\n")
    assert await desk.shell("echo three > a.txt; touch b c") == ["a.txt", "b", "c"]
    await desk.edit("b", None)
    changes = {change.path.name: (change.before, change.after) for change in await desk.checkpoints.changes()}
    assert changes == {"a.txt": (b"one\n", b"three\n"), "c": (None, b"")}
    desk.checkpoints.begin_turn("next")
    assert await desk.checkpoints.diff() == ""
    await desk.edit("a.txt", b"four\n")
    assert "-three\n+four\n" in await desk.checkpoints.diff()
    assert "-one\n+four\n" in await desk.checkpoints.diff(session=True)
    await desk.checkpoints.undo()
    assert "-one\n+three\n" in await desk.checkpoints.diff(session=True)


async def test_a_later_edit_is_discarded_only_by_force_and_redo_brings_it_back(desk):
    await desk.edit("a.txt", b"two\n")
    await desk.edit("new.txt", b"new\n")
    desk.put("a.txt", "mine\n")
    before = desk.state()
    assert "a.txt (changed since)" in (await desk.checkpoints.undo()).describe() and desk.state() == before
    await desk.checkpoints.undo(force=True)
    assert (desk / "a.txt").read_text() == "one\n" and not (desk / "new.txt").exists()
    await desk.checkpoints.redo()
    assert desk.state() == before


async def test_an_edit_between_two_of_the_agents_is_a_conflict_too(desk):
    await desk.edit("a.txt", b"two\n")
    desk.put("a.txt", "two\nmine\n")
    await desk.edit("a.txt", b"three\nmine\n")
    assert list((await desk.checkpoints.undo()).conflicts) == ["a.txt"]


async def test_later_files_permissions_and_hard_links_stay(desk):
    os.link(desk / "a.txt", desk / "twin.txt")
    await desk.edit("a.txt", b"two\n")
    await desk.edit("new/a.txt", b"new\n")
    (desk / "a.txt").chmod(0o600)
    mine = desk.put("new/mine.txt", "mine\n")
    assert list((await desk.checkpoints.undo()).left) == ["new"]
    assert mine.exists() and (desk / "twin.txt").read_text() == "one\n"
    assert (desk / "a.txt").stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize("command", ["rm .gitignore", "echo '*' > .gitignore", "echo src > .ignore"])
async def test_a_change_of_ignore_rules_neither_creates_nor_deletes(desk, command):
    desk.put(".gitignore", "out/\n*.csv\n")
    desk.put("out/deep/results.txt", "1,2\n")
    desk.put("data.csv", "1,2\n")
    before = desk.state()
    assert set(await desk.shell(command)) <= {".gitignore", ".ignore"}
    await desk.checkpoints.undo()
    assert desk.state() == before


async def test_a_file_moved_out_of_an_unwatched_folder_is_not_deleted_unasked(desk):
    desk.put(".gitignore", "build/\n")
    aged(desk.put("build/runs/results.csv", "1,2\n"))
    await desk.shell("find build -type f | while read name; do mv $name .; done")
    assert (await desk.checkpoints.undo()).conflicts == {"results.csv": "it may be the only copy"}


async def test_undo_says_what_it_has_no_copy_of(desk, home, monkeypatch):
    monkeypatch.setattr(snapshots, "MAX_FILE_BYTES", 100)
    monkeypatch.setattr(targets, "MAX_NAMED_BYTES", 100)
    desk.put(".gitignore", "dist/\n")
    for name in ("dist/data", "big.bin", ".env"):
        desk.put(name, "x" * (500 if name == "big.bin" else 5))
    await desk.shell("mv dist .venv; mv big.bin moved.bin; echo y >> .env; mkfifo pipe; rm a.txt")
    undone = await desk.checkpoints.undo()
    assert undone.restored == ("a.txt",) and (desk / "moved.bin").exists()
    assert undone.left == {
        ".env": "may hold secrets",
        "big.bin": "too large to save",
        "moved.bin": "too large to save",
        "dist": "ignored",
        "pipe": "not a regular file",
    }
    assert "dist (ignored)" in undone.describe() and "outside the project" in undone.describe()


async def test_an_edit_of_an_ignored_file_is_undone(desk):
    path = desk.put("node_modules/a.js", "one\n")
    await desk.edit("node_modules/a.js", b"two\n")
    await desk.checkpoints.undo()
    assert path.read_text() == "one\n"


async def test_undo_does_not_write_through_a_link_that_replaced_a_folder(desk, tmp_path_factory):
    outside = tmp_path_factory.mktemp("outside")
    await desk.edit("src/deep/b.bin", None)
    (desk / "src/deep").rmdir()
    (desk / "src/deep").symlink_to(outside)
    assert list((await desk.checkpoints.undo(force=True)).left) == ["src/deep/b.bin"]
    assert not list(outside.iterdir())


async def test_an_undo_that_fails_can_be_run_again(desk, monkeypatch):
    def full_disk(*arguments):
        raise OSError(28, "No space left on device")

    before = desk.state()
    await desk.shell("echo two > a.txt; touch new")
    with monkeypatch.context() as patch, pytest.raises(AgentError, match=r"a\.txt: No space left"):
        patch.setattr(restore, "write", full_disk)
        await desk.checkpoints.undo()
    await desk.checkpoints.undo()
    assert desk.state() == before


async def test_git_is_left_alone_whatever_its_variables_say(desk, tmp_path_factory, monkeypatch):
    subprocess.run("git init -q && git add a.txt", shell=True, cwd=desk.root, check=True)
    elsewhere = tmp_path_factory.mktemp("elsewhere")
    for variable in ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"):
        monkeypatch.setenv(variable, str(elsewhere / variable))
    before = desk.state()
    await desk.shell("mv a.txt b.txt")
    await desk.checkpoints.undo()
    assert desk.state() == before and not list(elsewhere.iterdir())
