"""What undo reaches beyond plain source: ignored files, large projects, jobs, and other agents."""

import os
from pathlib import Path

import pytest

from coding_agent.core.actions import Command, Verdict
from coding_agent.workspace.checkpoints import Checkpoints, kept, snapshots, targets
from tests.support.files import open_desk


@pytest.fixture(autouse=True)
def files(desk):
    desk.put(".gitignore", "*.db\ndata/\nbuild/\n*.log\n")
    for name in ("a.txt", "dev.db", "data/rows.csv", "build/notes.txt", "run.log"):
        desk.put(name, f"{name}\n")
    desk.checkpoints.begin_turn("the task")


@pytest.fixture
async def jobs(desk):
    """The names of the jobs that are running."""
    running = []
    await desk.checkpoints.close()
    desk.checkpoints = Checkpoints(desk.paths, lambda: bool(running))
    return running


async def script(desk, text):
    """Run commands that name no file."""
    (desk.root.parent / f"{desk.root.name}.sh").write_text(text)
    return await desk.shell(f"sh ../{desk.root.name}.sh")


@pytest.mark.parametrize(
    "command",
    [
        "rm dev.db build/notes.txt run.log",
        "cd build && : > notes.txt",
        "mv a.txt build/notes.txt",
        "cp a.txt notes.txt && cp notes.txt build",
        "env LC_ALL=C sh -c 'sed -i.bak s/run/ran/ *.log && rm run.log.bak'",
        "sort -o build/notes.txt a.txt",
        "sort -o data/rows.csv a.txt",
        """python3 -c "open('dev.db', 'w')" """,
    ],
)
async def test_an_ignored_file_that_a_command_names_comes_back(desk, command):
    before = desk.state()
    await desk.shell(command)
    assert desk.state() != before
    await desk.checkpoints.undo()
    assert desk.state() == before


async def test_ignored_data_that_a_script_wipes_comes_back_with_its_time_and_is_reported_apart(desk):
    os.utime(desk / "dev.db", ns=(10**18, 10**18))
    before = desk.state()
    assert await script(desk, ": > dev.db; rm -r data") == []
    report = await desk.checkpoints.end_turn()
    assert (report.changed, report.ignored, report.unwatched) == ((), ("data/rows.csv", "dev.db"), ("build",))
    await desk.checkpoints.undo(unsure="take")
    assert desk.state() == before and (desk / "dev.db").stat().st_mtime_ns == 10**18


async def test_unasked_undo_brings_back_deleted_data_but_overwrites_none(desk):
    await script(desk, ": > dev.db; rm -r data")
    undone = await desk.checkpoints.undo()
    assert (undone.restored, list(undone.left)) == (("data/rows.csv",), ["dev.db"])
    assert undone.withheld[0].read_text() == "dev.db\n"


async def test_an_open_database_is_not_swapped_under_its_log(desk):
    await desk.shell("echo rows > dev.db")
    desk.put("dev.db-wal", "pages")
    assert (await desk.checkpoints.undo()).left == {"dev.db": "the database is open"}


async def test_a_secret_file_is_copied_only_once_a_command_has_changed_it(desk, home):
    def copies():
        return [path for path in home.rglob("*") if path.is_file() and b"marmalade" in path.read_bytes()]

    desk.put(".env", "PASSWORD=marmalade\n")
    await desk.shell("true")
    assert copies() == []
    await script(desk, "rm .env")
    [place] = (await desk.checkpoints.end_turn()).earlier_versions
    assert copies() == [Path(place).expanduser()] and "marmalade" not in await desk.checkpoints.diff()


async def test_ignored_data_that_has_moved_on_stays_and_its_earlier_version_is_handed_over(desk):
    await script(desk, ": > dev.db; echo new > a.txt")
    desk.put("dev.db", "later rows")
    undone = await desk.checkpoints.undo()
    assert (undone.restored, undone.left) == (("a.txt",), {"dev.db": "changed since"})
    assert (desk / "dev.db").read_text() == "later rows" and undone.withheld[0].read_text() == "dev.db\n"


@pytest.mark.parametrize(
    ("command", "decision"),
    [
        ("rm big.db", "ask"),
        ("echo > big.db", "ask"),
        ("mv a.txt big.db", "ask"),
        ("cp data/big.db .", "ask"),
        ("mv big.db old.db", "allow"),
        ("python train.py big.db", "allow"),
        ("rm dev.db", "allow"),
    ],
)
async def test_destroying_a_file_too_large_to_save_asks_first(desk, monkeypatch, command, decision):
    monkeypatch.setattr(targets, "MAX_NAMED_BYTES", 100)
    desk.put("big.db", "x" * 101)
    verdict = desk.checkpoints.ask_before_loss(Command(command, 1), Verdict("allow"))
    assert verdict.decision == decision and ("big.db" in verdict.reason) == (decision == "ask")


@pytest.mark.parametrize(("limit", "value"), [("MAX_BYTES", 2000), ("MAX_ENTRIES", 40)])
async def test_data_never_takes_the_room_of_source_even_of_source_that_comes_later(desk, monkeypatch, limit, value):
    monkeypatch.setattr(snapshots, limit, value)
    for number in range(90):
        desk.put(f"assets{number % 3}/{number}.wav", f"{number:050}")
    await desk.shell("true")
    source = desk.put("src/deep/down/cart.py", "RATE = 1\n" * 30)
    assert await script(desk, "echo > src/deep/down/cart.py") == ["src/deep/down/cart.py"]
    assert not (await desk.checkpoints.undo()).left and source.read_text() == "RATE = 1\n" * 30


async def test_a_file_that_only_loses_or_gains_its_copy_has_not_changed(desk, monkeypatch):
    monkeypatch.setattr(snapshots, "MAX_BYTES", 1000)
    desk.put("x.wav", "x" * 800)
    assert await script(desk, "seq 100 > b.py") == ["b.py"]
    assert await script(desk, "rm b.py") == ["b.py"]


async def test_what_only_a_snapshot_ties_to_the_agent_can_be_asked_about_and_left(desk):
    await desk.edit("edited.txt", b"x")
    await desk.shell("echo x > named.txt")
    await script(desk, "echo mine > a.txt")
    assert (await desk.checkpoints.undo(unsure="ask")).unsure == ("a.txt",) and (desk / "named.txt").exists()
    assert (await desk.checkpoints.undo(unsure="leave")).restored == ("edited.txt", "named.txt")
    assert (desk / "a.txt").read_text() == "mine\n"


async def test_what_undo_replaces_outlasts_the_record_at_the_place_that_it_names(desk):
    await script(desk, "echo mine > a.txt")
    place = (await desk.checkpoints.undo()).describe().splitlines()[2].strip()
    desk.checkpoints.begin_turn("something else")
    await desk.edit("a.txt", b"other")
    await desk.checkpoints.end_turn()
    assert Path(place).expanduser().read_text() == "mine\n"


def test_kept_copies_go_when_old_or_too_many_but_not_on_their_first_day(tmp_path_factory, monkeypatch):
    monkeypatch.setattr(kept, "MAX_BYTES", 25)
    shelf = tmp_path_factory.mktemp("shelf")
    for name, days, size in [("1", 40, 0), ("2", 3, 10), ("3", 2, 10), ("4", 0, 10)]:
        (shelf / name).mkdir()
        (shelf / name / "file").write_bytes(bytes(size))
        os.utime(shelf / name, (0, (shelf / name).stat().st_mtime - days * 24 * 3600))
    kept.KeptFiles.new(shelf).folder.rmdir()
    assert sorted(folder.name for folder in shelf.iterdir()) == ["3", "4"]
    monkeypatch.setattr(kept, "MAX_BYTES", 0)
    kept.KeptFiles.new(shelf).folder.rmdir()
    assert [folder.name for folder in shelf.iterdir()] == ["4"]


async def start_job(desk, jobs):
    async with desk.checkpoints.recording(Command("serve", 1, background=True)):
        jobs.append("serve")


async def test_what_a_job_changes_during_the_turn_is_reported_and_undone_only_on_request(desk, jobs):
    await start_job(desk, jobs)
    await desk.edit("edited.txt", b"x")
    desk.put("a.txt", "later\n")
    jobs.clear()
    report = await desk.checkpoints.end_turn()
    assert (report.changed, report.during_jobs) == (("a.txt", "edited.txt"), ("a.txt",))
    undone = await desk.checkpoints.undo()
    assert (undone.restored, list(undone.left)) == (("edited.txt",), ["a.txt"])
    await desk.checkpoints.redo()
    await desk.checkpoints.undo(unsure="take")
    assert (desk / "a.txt").read_text() == "a.txt\n"


async def test_what_changes_between_turns_while_a_job_runs_is_reported_once_and_is_no_turns(desk, jobs):
    await start_job(desk, jobs)
    await desk.edit("edited.txt", b"x")
    await desk.checkpoints.end_turn()
    desk.put("a.txt", "later\n")
    await desk.checkpoints.undo()
    desk.checkpoints.begin_turn("a question")
    report = await desk.checkpoints.end_turn()
    assert (report.changed, report.between_turns) == ((), ("a.txt",))
    assert Path(report.earlier_versions[0]).expanduser().read_text() == "a.txt\n"
    desk.checkpoints.begin_turn("another")
    assert (await desk.checkpoints.end_turn()).between_turns == () and await desk.checkpoints.waiting() == {}


async def test_a_command_does_not_claim_what_another_agent_did_meanwhile(desk):
    async with open_desk(desk.root) as other:
        async with desk.checkpoints.recording(Command("make", 1)) as recorded:
            await other.edit("theirs.txt", b"x")
            await other.edit("a.txt", None)
            await other.edit("both.txt", b"theirs")
            desk.put("both.txt", "ours")
            desk.put("ours.txt", "x")
        assert [path.name for path in recorded.paths] == ["both.txt", "ours.txt"]
        undone = await desk.checkpoints.undo(number=desk.checkpoints.turn[0])
        assert undone.conflicts == {"both.txt": "another coding-agent changed it too"}


async def test_large_secret_and_linked_files_count_as_changed(desk, monkeypatch):
    monkeypatch.setattr(snapshots, "MAX_FILE_BYTES", 100)
    desk.put(".env", "A=1\n")
    await script(desk, "seq 100 > big.txt; echo B=2 >> .env; ln -s a.txt link; chmod +x a.txt")
    assert (await desk.checkpoints.end_turn()).changed == (".env", "a.txt", "big.txt", "link")
