import asyncio
import random
import sqlite3
import time
from contextlib import closing

import pytest

from coding_agent.core.errors import AgentError
from coding_agent.storage.places import project_dir
from coding_agent.workspace.checkpoints import snapshots, store
from tests.support.files import open_desk


def store_file(desk):
    return project_dir(desk.root) / "checkpoints.sqlite"


async def undo_all(desk):
    count = 0
    with pytest.raises(AgentError, match="nothing to undo"):
        while not (await desk.checkpoints.undo()).conflicts:
            count += 1
    return count


async def test_old_turns_make_room_for_new_ones(desk, monkeypatch):
    monkeypatch.setattr(store, "MAX_BYTES", 400_000)
    contents = [random.Random(turn).randbytes(50_000) for turn in range(25)]
    for content in contents:
        desk.checkpoints.begin_turn("write")
        await desk.edit("a.bin", content)
    kept = await undo_all(desk)
    assert 3 <= kept < 8 and (desk / "a.bin").read_bytes() == contents[-kept - 1]
    with closing(sqlite3.connect(store_file(desk))) as db:
        db.execute("PRAGMA wal_checkpoint")
    assert store_file(desk).stat().st_size <= 400_000


async def test_the_number_of_turns_is_bounded(desk, monkeypatch):
    monkeypatch.setattr(store, "MAX_TURNS", 3)
    for turn in range(5):
        desk.checkpoints.begin_turn("write")
        await desk.edit("a.txt", b"%d" % turn)
    assert await undo_all(desk) == 3


async def test_a_warm_snapshot_reads_only_what_changed_and_never_a_secret(desk, monkeypatch):
    for name in ("a.txt", "b.txt", "src/c.txt", ".env"):
        desk.put(name, name)
    time.sleep(2 * snapshots.CLOCK_TICK / 1e9)
    kept, keep = [], store.CheckpointStore.keep
    monkeypatch.setattr(
        store.CheckpointStore, "keep", lambda self, content: kept.append(content) or keep(self, content)
    )
    await desk.shell("true")
    async with open_desk(desk.root) as later:
        await later.shell("printf new > a.txt")
    assert kept == [b"a.txt", b"b.txt", b"src/c.txt", b"new"]


async def test_past_the_limits_nothing_is_taken_for_created_or_deleted(desk, monkeypatch):
    monkeypatch.setattr(snapshots, "MAX_ENTRIES", 6)
    for name in ("a/1", "a/2", "a/3", "a/4", "b/1", "b/2", "b/3", "b/4", "b/5"):
        desk.put(name, name)
    before = desk.state()
    assert await desk.shell("rm -r a") == ["a/1", "a/2", "a/3", "a/4"]
    await desk.checkpoints.undo()
    assert desk.state() == before


async def test_a_cancelled_action_is_recorded(desk):
    async def work():
        async with desk.checkpoints.recording(None):
            desk.put("half.txt", "x")
            task.cancel()
            await asyncio.sleep(60)

    task = asyncio.create_task(work())
    await asyncio.wait([task])
    assert (await desk.checkpoints.undo()).restored == ("half.txt",)


async def test_two_agents_share_a_project(desk):
    async with open_desk(desk.root) as other:
        await other.edit("theirs.txt", b"x")
        async with desk.checkpoints.recording(None):
            with pytest.raises(AgentError, match="Another coding-agent"):
                await other.checkpoints.undo()
            desk.put("ours.txt", "x")
        assert [change.path.name for change in await desk.checkpoints.changes()] == ["ours.txt"]
        assert await undo_all(other) == 2 and desk.state() == {}


async def test_a_damaged_store_stops_the_edit_and_names_the_file(desk):
    store_file(desk).write_bytes(b"not a database" * 100)
    with pytest.raises(AgentError, match=r"delete .*checkpoints\.sqlite"):
        await desk.edit("a.txt", b"x")
    assert desk.state() == {}
    store_file(desk).unlink()
    await desk.edit("a.txt", b"x")
    assert await undo_all(desk) == 1


async def test_a_store_of_a_newer_version_is_left_alone(desk):
    with closing(sqlite3.connect(store_file(desk))) as db:
        db.execute(f"PRAGMA user_version = {store.VERSION + 1}")
    with pytest.raises(AgentError, match="newer coding-agent"):
        await desk.checkpoints.undo()


async def test_copies_that_no_undo_needs_are_freed_when_the_turn_ends(desk):
    def copies():
        with closing(sqlite3.connect(store_file(desk))) as db:
            return db.execute("SELECT count(*) FROM blobs").fetchone()[0]

    desk.put("a.txt", "first")
    desk.put("mine.bin", "soon deleted by the user")
    for draft in range(5):
        await desk.shell(f"echo {draft} > a.txt")
    (desk / "mine.bin").unlink()
    await desk.shell("true")
    assert copies() == 7
    await desk.checkpoints.end_turn()
    assert copies() == 2
    await desk.checkpoints.undo()
    assert (desk / "a.txt").read_text() == "first"
