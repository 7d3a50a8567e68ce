import pytest

from coding_agent.core.actions import Approval
from coding_agent.core.events import CallFinished, CallStarted
from coding_agent.tools.files.listing import Lister
from tests.support.agent import play
from tests.support.approver import ScriptedApprover
from tests.support.provider import ScriptedProvider, calls

WRITE = calls("write_file", path="a.txt", content="new\n")


@pytest.fixture
def results_of(tmp_path):
    async def results_of(*script, **options):
        events = []
        await play(tmp_path, ScriptedProvider(*script), events=events, **options)
        started = [event.call for event in events if isinstance(event, CallStarted)]
        finished = [event for event in events if isinstance(event, CallFinished)]
        assert started == [event.call for event in finished]
        return [event.result for event in finished]

    return results_of


@pytest.mark.parametrize(("mode", "status"), [("plan", "refused"), ("ask", "blocked"), ("edit", "ok")])
async def test_with_nobody_to_ask_the_mode_decides(results_of, tmp_path, mode, status):
    (result,) = await results_of(WRITE, mode=mode)
    assert (result.status, (tmp_path / "a.txt").exists()) == (status, status == "ok")
    assert ("--mode edit" in result.summary) == (status == "blocked")


async def test_the_user_sees_the_diff_before_anything_is_written(results_of, tmp_path):
    def answer(question):
        return "once" if "+new" in question.diff and not (tmp_path / "a.txt").exists() else "no"

    (result,) = await results_of(WRITE, mode="ask", approver=ScriptedApprover(answer))
    assert result.changed == ("a.txt",) and (tmp_path / "a.txt").read_text() == "new\n"


async def test_the_reason_for_a_no_reaches_the_model(results_of, tmp_path):
    (result,) = await results_of(WRITE, mode="ask", approver=ScriptedApprover(Approval("no", "use b.txt")))
    assert (result.status, result.objection) == ("refused", "use b.txt") and "use b.txt" in result.text
    assert not (tmp_path / "a.txt").exists()


async def test_a_file_saved_during_the_question_is_not_overwritten(results_of, tmp_path):
    def answer(_):
        (tmp_path / "a.txt").write_text("mine\n")
        return "once"

    (result,) = await results_of(WRITE, mode="ask", approver=ScriptedApprover(answer))
    assert result.status == "failed" and (tmp_path / "a.txt").read_text() == "mine\n"


@pytest.mark.parametrize(("answer", "questions"), [("once", 2), ("always", 1)])
async def test_only_always_outlasts_the_session(results_of, answer, questions):
    user = ScriptedApprover(answer, answer)
    for _ in range(2):
        (result,) = await results_of(calls("run_command", cmd="touch made"), mode="edit", approver=user)
        assert result.status == "ok"
    assert len(user.questions) == questions


async def test_what_a_command_changes_is_in_its_result(results_of):
    (result,) = await results_of(calls("run_command", cmd="echo x > made.txt"))
    assert (result.changed, result.ran.exit_code) == (("made.txt",), 0)


async def test_slips_and_bugs_become_results(results_of, monkeypatch, caplog):
    async def broken(self, arguments):
        raise ZeroDivisionError

    monkeypatch.setattr(Lister, "plan", broken)
    script = calls("teleport"), calls("read_file", path="../outside.txt"), calls("list_dir", path=".")
    unknown, outside, bug = await results_of(*script)
    assert unknown.status == "failed" and "read_file" in unknown.text
    assert outside.status == "refused"
    assert bug.status == "failed" and "internal error" in bug.text and "Traceback" in caplog.text


async def test_each_command_has_the_diff_of_its_own_step(results_of, tmp_path):
    (tmp_path / "n.txt").write_text("1\n")
    script = [calls("run_command", cmd=f"echo {number} > n.txt") for number in (2, 3, 1)]
    diffs = [result.diff.split("\n")[3:5] for result in await results_of(*script)]
    assert diffs == [["-1", "+2"], ["-2", "+3"], ["-3", "+1"]]


@pytest.mark.parametrize(("agreed", "status"), [(True, "ok"), (False, "refused")])
@pytest.mark.parametrize("name", ["lib/b.txt", "b.txt"])
async def test_a_neighbour_of_the_project_is_asked_about_once(tmp_path, name, agreed, status):
    for folder in ("app", "lib"):
        (tmp_path / folder).mkdir()
    (tmp_path / name).write_text("plum\n")
    user, events = ScriptedApprover(confirmations=[agreed]), []
    script = calls("read_file", path=f"../{name}"), calls("str_replace", path=f"../{name}", old_str="l", new_str="")
    await play(tmp_path / "app", ScriptedProvider(*script), events=events, approver=user)
    assert [event.result.status for event in events if isinstance(event, CallFinished)] == [status, status]
    assert (tmp_path / name).read_text() == ("pum\n" if agreed else "plum\n")
    assert len(user.questions) == 1 and str(tmp_path / name.partition("/")[0]) in user.questions[0]
