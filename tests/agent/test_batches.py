import asyncio
import re
from contextlib import suppress
from types import SimpleNamespace
from unittest.mock import AsyncMock

import pytest

from coding_agent.core.actions import Approval
from tests.support.agent import play
from tests.support.approver import ScriptedApprover
from tests.support.provider import ScriptedProvider, calls, results_in, together


def edit(old, new, path="a.txt"):
    return calls("str_replace", path=path, old_str=old, new_str=new)


def shell(cmd):
    return calls("run_command", cmd=cmd)


@pytest.fixture
def results_of(tmp_path):
    (tmp_path / "a.txt").write_text("one\ntwo\n")

    async def results_of(*replies, **options):
        provider = ScriptedProvider(together(*replies), window=16_384)
        await play(tmp_path, provider, **options)
        return results_in(provider.requests[-1])

    return results_of


EDITS = edit("one", "1"), calls("write_file", path="b.txt", content="b\n"), edit("1\n", "11\n"), edit("b", "c", "b.txt")


async def test_edits_that_build_on_each_other_are_approved_as_one_diff(results_of, tmp_path):
    user = ScriptedApprover("once")
    await results_of(*EDITS, mode="ask", approver=user)
    assert re.findall(r"^[+-]\w+", user.questions[0].diff, re.MULTILINE) == ["-one", "+11", "+c"]
    assert [(tmp_path / name).read_text() for name in ("a.txt", "b.txt")] == ["11\ntwo\n", "c\n"]


async def test_a_no_writes_none_of_them(results_of, tmp_path):
    results = await results_of(*EDITS, mode="ask", approver=ScriptedApprover(Approval("no", "too many")))
    assert results == ["Not done."] * 3 + ["The user said no: too many"]
    assert (tmp_path / "a.txt").read_text() == "one\ntwo\n" and not (tmp_path / "b.txt").exists()


async def test_an_edit_that_misses_holds_back_the_others(results_of, tmp_path):
    results = await results_of(edit("one", "1"), edit("seven", "7"), edit("two", "2"))
    assert "not in a.txt" in results[1] and results[0] == results[2] and "another failed" in results[0]
    assert (tmp_path / "a.txt").read_text() == "one\ntwo\n"


async def test_an_edit_that_is_in_place_already_holds_back_nothing(results_of, tmp_path):
    await results_of(edit("one", "one"), edit("two", "2"), shell("touch ran"))
    assert (tmp_path / "a.txt").read_text() == "one\n2\n" and (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("first", "options", "why"),
    [
        (shell("cp gone.txt b.txt"), {}, "failed"),
        (edit("seven", "7"), {}, "failed"),
        (calls("read_file", path=".ssh/id_rsa"), {}, "was refused"),
        (shell("cp a.txt b.txt"), {"mode": "edit", "allow": ("rm",)}, "needs approval"),
        (shell("cp a.txt b.txt"), {"mode": "edit", "approver": ScriptedApprover("no")}, "was refused"),
        (shell("false"), {"max_steps": 1, "approver": SimpleNamespace(confirm=AsyncMock(return_value=True))}, "failed"),
    ],
)
async def test_after_a_setback_the_reply_only_looks(results_of, tmp_path, first, options, why):
    _, *skipped, shown = await results_of(first, shell("rm a.txt"), edit("one", "1"), shell("cat a.txt"), **options)
    assert all(f"an earlier call of this reply {why}" in result for result in skipped)
    assert shown.startswith("one\ntwo\n")


async def test_an_unknown_tool_is_still_named_as_such_after_a_setback(results_of):
    assert "There is no tool 'teleport'" in (await results_of(shell("false"), calls("teleport")))[1]


async def test_refusing_one_file_of_several_stops_the_reply(results_of, tmp_path):
    user = ScriptedApprover(Approval("once", declined=(tmp_path / "b.txt",)))
    results = await results_of(*EDITS, shell("rm a.txt"), mode="ask", allow=("rm",), approver=user)
    assert "was refused" in results[-1] and (tmp_path / "a.txt").exists()


async def test_no_call_starts_after_a_cancel_that_was_swallowed(tmp_path):
    class Deaf(ScriptedProvider):
        async def stream(self, request):
            asyncio.current_task().cancel()
            with suppress(asyncio.CancelledError):
                await asyncio.sleep(0)
            yield shell("touch ran")

    with pytest.raises(asyncio.CancelledError):
        await asyncio.create_task(play(tmp_path, Deaf()))
    assert not (tmp_path / "ran").exists()


async def test_a_rename_waits_for_the_edits_before_it(results_of, tmp_path):
    (tmp_path / "m.py").write_text("def cost():\n    return 1\n")
    rename = calls("str_replace", path="m.py", old_str="cost", new_str="price", rename=True)
    await results_of(edit("1", "2", "m.py"), rename)
    assert (tmp_path / "m.py").read_text() == "def price():\n    return 2\n"


GROW, NOTE = edit("one\n", "one\nmore\n"), calls("run_command", cmd="echo ran >> log")


@pytest.mark.parametrize(
    ("replies", "runs"), [((GROW, GROW, NOTE, NOTE), 1), ((GROW, NOTE) * 2, 1), ((NOTE, GROW, NOTE), 2)]
)
async def test_a_doubled_call_acts_once(results_of, tmp_path, replies, runs):
    assert len(await results_of(*replies)) == len(replies)
    assert (tmp_path / "a.txt").read_text() == "one\nmore\ntwo\n"
    assert (tmp_path / "log").read_text() == "ran\n" * runs


def long_file(folder, name, lines):
    (folder / name).write_text("".join(f"line {n} of some ordinary length\n" for n in range(1, lines + 1)))
    return calls("read_file", path=name)


async def test_long_reads_share_alike_and_hold_the_lines_that_they_claim(results_of, tmp_path):
    results = await results_of(*(long_file(tmp_path, name, 2000) for name in "pqrs"))
    (claimed,) = {int(re.search(r"Lines 1-(\d+)", result)[1]) for result in results}
    assert claimed > 100 and [result.count("ordinary") for result in results] == [claimed] * 4


async def test_a_long_read_gets_what_short_ones_leave(results_of, tmp_path):
    results = await results_of(long_file(tmp_path, "p", 350), *(long_file(tmp_path, name, 5) for name in "qrs"))
    assert results[0].count("ordinary") == 350


async def test_the_result_of_each_edit_names_its_own_file(results_of):
    results = await results_of(edit("one", "1"), calls("write_file", path="b.txt", content="b\n"))
    assert results[0] == "Done in a.txt."
    assert results[1].startswith("Done in b.txt. With the edits before it:\nEdited a.txt")


@pytest.mark.parametrize(("declined", "refused_calls"), [("a.txt", [0, 2]), ("b.txt", [1, 3])])
async def test_one_file_of_several_can_be_refused_alone(results_of, tmp_path, declined, refused_calls):
    user = ScriptedApprover(Approval("once", "not needed", declined=(tmp_path / declined,)))
    results = await results_of(*EDITS, mode="ask", approver=user)
    assert [index for index, text in enumerate(results) if text.startswith("Not done")] == refused_calls
    assert f"Not {declined}: not needed" in results[-1]
    assert (tmp_path / "a.txt").read_text() == ("one\ntwo\n" if declined == "a.txt" else "11\ntwo\n")
    assert (tmp_path / "b.txt").exists() == (declined == "a.txt")


async def test_refusing_the_new_half_of_a_move_keeps_the_old_file(results_of, tmp_path):
    move = "*** Begin Patch\n*** Delete File: a.txt\n*** Add File: b.txt\n+one\n+two\n*** End Patch"
    user = ScriptedApprover(Approval("once", declined=(tmp_path / "b.txt",)))
    assert await results_of(calls("apply_patch", input=move), mode="ask", approver=user) == ["The user said no."]
    assert (tmp_path / "a.txt").exists() and not (tmp_path / "b.txt").exists()
