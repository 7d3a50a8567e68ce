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
