"""Real checks on a real project, driven by a scripted model."""

import re
import sys
from pathlib import Path

import pytest

from coding_agent.core.events import CallFinished
from tests.support.agent import play, scripted_session
from tests.support.provider import ScriptedProvider, calls, says, text_of

# Each word in state.txt is a failing test.
CHECK = "for word in $(tail -n +2 state.txt); do echo FAILED $word; failed=1; done; exit ${failed:-0}"


def edit(old, new, path="state.txt"):
    return calls("str_replace", path=path, old_str=old, new_str=new)


@pytest.fixture
def checked(tmp_path):
    async def checked(state, *script, **options):
        (tmp_path / "state.txt").write_text(f"title\n{state}\n")
        (tmp_path / "check.sh").write_text(CHECK)
        provider, events = ScriptedProvider(*script), []
        report = await play(tmp_path, provider, events=events, **{"check": "sh check.sh"} | options)
        runs = sum(isinstance(event, CallFinished) and event.result.ran is not None for event in events)
        return report, text_of(provider.requests[-1]), runs

    return checked


@pytest.fixture
def discovered(checked, monkeypatch):
    """The same check as the project's own, approved by a rule since there is no sandbox."""
    monkeypatch.setattr("coding_agent.agent.verify.checks.find_test_command", lambda *_: "sh check.sh")
    return lambda state, *script: checked(state, *script, check=None, allow=("sh check.sh",))


async def test_a_turn_without_edits_runs_no_discovered_check(discovered):
    report, _, runs = await discovered("old", calls("read_file", path="state.txt"))
    assert (report.check, report.confidence, runs) == (None, None, 0)


@pytest.mark.parametrize(("state", "reason"), [("old", "checks_failed"), ("", "answered")])
async def test_the_users_check_must_pass_even_if_nothing_changed(checked, state, reason):
    report, _, _ = await checked(state, says("I found no cause."))
    assert (report.stop_reason, report.confidence) == (reason, None)


async def test_a_check_that_cannot_start_is_not_blamed_on_the_edit(checked):
    report, sent, _ = await checked("", edit("title", "Title"), check="./absent.sh")
    assert (report.stop_reason, report.check.outcome) == ("checks_failed", "not_checked") and "broke" not in sent


async def test_a_failure_goes_back_with_the_old_told_from_the_new(checked):
    script = edit("old", "old new"), says("There."), edit("old new", ""), says("There.")
    report, sent, runs = await checked("old", *script)
    assert re.search(r"broke.*: new\.\n.*before.*: old\.", sent)
    assert (report.stop_reason, report.check.outcome, runs) == ("answered", "passed", 3)


async def test_when_tries_run_out_the_best_is_left(checked, tmp_path):
    script = edit("a b", "a"), says("There."), edit("\na", "\na c"), says("There."), says("There.")
    report, _, runs = await checked("a b", *script)
    assert (report.stop_reason, (tmp_path / "state.txt").read_text(), runs) == ("checks_failed", "title\na\n", 3)
    assert "attempt 1 of 2" in report.answer and "broke" not in report.check.detail


@pytest.mark.parametrize(("later", "expected"), [([], 2), ([edit("Title", "TITLE")], 3)])
async def test_a_check_that_the_model_has_just_passed_is_not_run_again(checked, later, expected):
    report, _, runs = await checked("", edit("title", "Title"), calls("run_command", cmd="sh check.sh"), *later)
    assert (report.check.outcome, runs) == ("passed", expected)


async def test_the_users_own_check_must_pass(checked):
    report, _, _ = await checked("old", edit("title", "Title"))
    assert (report.stop_reason, report.check.outcome) == ("checks_failed", "failed")


async def test_of_discovered_tests_it_is_enough_to_break_none(discovered):
    report, _, _ = await discovered("old", edit("title", "Title"))
    assert (report.stop_reason, report.check.outcome) == ("answered", "failed_as_before")


async def test_discovered_tests_do_not_run_unasked_without_a_sandbox(checked, tmp_path):
    (tmp_path / "Makefile").write_text("test:\n\ttouch ran\n")
    report, _, runs = await checked("", edit("title", "Title"), check=None)
    assert (report.stop_reason, report.check.outcome, runs) == ("answered", "not_checked", 0)


async def test_a_test_file_that_cannot_be_imported_hides_nothing(checked, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=":")
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    (tmp_path / "src").mkdir()
    (tmp_path / "src/shop.py").write_text("RATE = 1\n")
    (tmp_path / "test_old.py").write_text("import long_gone\n")
    (tmp_path / "test_shop.py").write_text("import shop\ndef test_rate():\n    assert shop.RATE == 1\n")
    report, _, _ = await checked("", edit("1", "2", "src/shop.py"), check=None, allow=("pytest",))
    assert report.stop_reason == "checks_failed" and "broke: test_shop.py::test_rate." in report.check.detail


async def test_what_failed_before_an_edit_by_shell_is_not_blamed_on_it(discovered):
    report, _, _ = await discovered("old", calls("run_command", cmd="sed -i.bak s/title/Title/ state.txt"))
    assert (report.stop_reason, report.check.outcome) == ("answered", "failed_as_before")


async def test_a_file_that_a_command_left_behind_does_not_cost_the_baseline(discovered):
    report, _, _ = await discovered("old", calls("run_command", cmd="touch run.log"), edit("title", "Title"))
    assert report.check.outcome == "failed_as_before"


WORSE_SECOND_TRY = edit("a b", "a"), says("There."), edit("\na", "\na c"), says("There."), says("There.")


async def test_a_script_that_a_worse_attempt_deleted_comes_back_executable(checked, tmp_path):
    (tmp_path / "run.sh").write_text("true\n")
    (tmp_path / "run.sh").chmod(0o750)
    deletion = calls("apply_patch", input="*** Begin Patch\n*** Delete File: run.sh\n*** End Patch")
    _, sent, _ = await checked("a b", *WORSE_SECOND_TRY[:2], deletion, *WORSE_SECOND_TRY[2:])
    assert "Deleted run.sh" in sent and (tmp_path / "run.sh").stat().st_mode & 0o777 == 0o750


def saving(file):
    """A check during which, on the second try, the user saves a file."""
    return f"grep -q c state.txt && ! grep -q mine {file} && echo mine >> {file}; sh check.sh"


async def test_a_file_saved_during_the_check_is_not_taken_back_with_the_try(checked, tmp_path):
    (tmp_path / "notes.txt").write_text("")
    await checked("a b", *WORSE_SECOND_TRY, check=saving("notes.txt"))
    assert [(tmp_path / name).read_text() for name in ("notes.txt", "state.txt")] == ["mine\n", "title\na\n"]


async def test_a_try_stays_if_the_user_has_saved_its_file(checked, tmp_path):
    await checked("a b", *WORSE_SECOND_TRY, check=saving("state.txt"))
    assert (tmp_path / "state.txt").read_text() == "title\na c\nmine\n"


async def test_undo_asks_before_it_discards_what_was_saved_during_the_check(checked, tmp_path):
    (tmp_path / "notes.txt").write_text("")
    await checked("a b", *WORSE_SECOND_TRY, check=saving("notes.txt"))
    async with scripted_session(tmp_path, ScriptedProvider()) as session:
        assert list((await session.workbench.checkpoints.undo()).conflicts) == ["notes.txt"]


async def test_an_edit_that_makes_quick_tests_hang_is_not_waited_for(tmp_path, monkeypatch):
    monkeypatch.setattr("coding_agent.agent.verify.checks.find_test_command", lambda *_: "sh check.sh")
    monkeypatch.setattr("coding_agent.agent.verify.checks.MIN_TIMEOUT", 1)
    monkeypatch.setattr("coding_agent.agent.native.turn._CHECK_RETRIES", 0)
    (tmp_path / "check.sh").write_text("sleep $(cat state.txt); echo 1 passed")
    (tmp_path / "state.txt").write_text("0\n")
    report = await play(tmp_path, ScriptedProvider(edit("0", "60"), says("Done.")), check=None, allow=("sh check.sh",))
    assert (report.check.outcome, report.confidence.level) == ("not_checked", "unsure")
    assert report.commands[-1].exit_code is None
