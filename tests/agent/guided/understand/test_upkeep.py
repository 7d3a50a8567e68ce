"""Telling a move, a rename and the like from a change of behaviour."""

import pytest

from tests.support.guided import drafts_asked_of, files_in, guide, put, replacing, small_model

FILES = {
    "sums.py": "def calc(n):\n    print(n)\n    return n * 2\n",
    "main.py": "from sums import calc\n\ncalc(1)\n",
    "test_sums.py": "from sums import calc\n\n\ndef test_calc():\n    assert calc(1) == 2\n",
}
RENAME = {"old_name": "calc", "new_name": "double"}


async def test_a_line_of_background_does_not_keep_a_rename_from_code(tmp_path):
    put(tmp_path, FILES)
    model = small_model("change change", work="rename code", **RENAME)
    await guide(tmp_path, "I keep misreading it. Give calc the name double", model)
    assert files_in(tmp_path)["main.py"] == "from sums import double\n\ndouble(1)\n"
    assert not drafts_asked_of(model)


@pytest.mark.parametrize(
    ("labels", "work"), [("rename rename", "rename code and change behaviour"), ("rename change", "rename code")]
)
async def test_a_second_change_that_either_reading_finds_is_left_to_the_model(tmp_path, labels, work):
    put(tmp_path, FILES)
    model = small_model(labels, work=work, drafts=[""], **RENAME)
    await guide(tmp_path, "rename calc to double and make it round up", model)
    assert drafts_asked_of(model) and files_in(tmp_path) == FILES


async def test_a_deletion_that_was_labelled_a_refactoring_is_made_by_code(tmp_path):
    put(tmp_path, FILES)
    model = small_model("refactor", work="delete code", delete="print", asks_to_delete="every print")
    await guide(tmp_path, "strip out all the print calls", model)
    assert files_in(tmp_path)["sums.py"] == "def calc(n):\n    return n * 2\n"


async def test_a_complaint_about_tests_puts_none_into_the_source(tmp_path):
    put(tmp_path, {"sums.py": FILES["sums.py"]})
    model = small_model("add unittest", "sums.py", [FILES["test_sums.py"].strip()], work="write tests")
    report = await guide(tmp_path, "sums.py has no tests at all. Write one", model)
    assert [path.rpartition("/")[2] for path in report.files_changed] == ["test_sums.py"]


async def test_background_does_not_send_a_request_for_a_readme_to_the_code(tmp_path):
    put(tmp_path, FILES | {"README.md": "# Sums\n"})
    model = small_model("move docs", "README.md", [replacing("# Sums", "# Sums\n\nRun main.py.")], work="write docs")
    report = await guide(tmp_path, "I am handing this over. Say in the README how to run it", model)
    assert list(report.files_changed) == ["README.md"]


@pytest.mark.parametrize("task", ["make calc round up", "the total is too low. Make calc round up"])
async def test_a_plain_change_is_not_slowed_by_the_question(tmp_path, task):
    put(tmp_path, FILES)
    model = small_model("change change", "sums.py", [replacing("n * 2", "n * 3")], work="delete code")
    await guide(tmp_path, task, model)
    assert "n * 3" in files_in(tmp_path)["sums.py"]
