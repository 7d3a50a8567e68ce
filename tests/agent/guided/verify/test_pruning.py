"""New tests for code that stays as it is."""

import pytest

from tests.support.guided import files_in, guide, put, small_model

TESTS = "import notes\n\n\ndef test_one():\n    assert notes.count([1]) == 1\n"
PROJECT = {"notes.py": "def count(notes):\n    return len(notes)\n", "test_notes.py": TESTS}
RIGHT = "\n\ndef test_none():\n    assert notes.count([]) == 0\n"
WRONG_LINE = "    assert notes.count([1, 1]) == 1\n"
WRONG = f"\n\ndef test_twins():\n{WRONG_LINE}"


async def write_tests(project, draft):
    put(project, PROJECT)
    model = small_model("unittest", drafts=[draft])
    return await guide(project, "write tests for count()", model, sandbox="on", check=None)


@pytest.mark.parametrize("wrong", [WRONG, WRONG_LINE], ids=["a whole test", "one assertion of several"])
async def test_a_new_test_that_fails_is_pruned_and_the_user_is_told(tmp_path, wrong):
    report = await write_tests(tmp_path, TESTS + RIGHT + wrong)
    assert files_in(tmp_path) == PROJECT | {"test_notes.py": TESTS + RIGHT}
    assert WRONG_LINE.strip() in report.answer and report.check.outcome == "passed"


async def test_nothing_is_written_if_every_new_test_fails(tmp_path):
    report = await write_tests(tmp_path, TESTS + WRONG)
    assert files_in(tmp_path) == PROJECT and report.stop_reason == "stuck"
