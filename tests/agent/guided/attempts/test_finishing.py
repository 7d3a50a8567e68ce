"""The tests and documentation that go with a change."""

import pytest

from tests.support.guided import drafts_asked_of, files_in, guide, put, small_model

NOTES = "def count(notes):\n    return len(notes)\n"
BOTH = f"{NOTES}\n\ndef first(notes):\n    return notes[0]\n"
TESTS = "import notes\n\n\ndef test_count():\n    assert notes.count([1])==1  # One.\n"
RIGHT = "\n\ndef test_first():\n    assert notes.first([3]) == 3\n"
WRONG_LINE = "assert notes.first([3, 4]) == 4"
WRONG = f"\n\ndef test_first_of_two():\n    {WRONG_LINE}\n"
PROJECT = {"notes.py": NOTES, "test_notes.py": TESTS}

JS = "exports.count = (notes) => notes.length;\n"
JS_BOTH = f"{JS}exports.first = (notes) => notes[0];\n"
JS_TESTS = """\
const assert = require("node:assert");
const { test } = require("node:test");
const notes = require("./notes");

test("count", () => {
  assert.equal(notes.count([1]),1); // One.
});
"""
JS_RIGHT = '\ntest("first", () => {\n  assert.equal(notes.first([3]), 3);\n});\n'


async def add_first(project, drafts, path="notes.py", **options):
    model = small_model("add unittest", names=path, drafts=drafts)
    return await guide(project, "add a first function with a test", model, **options)


@pytest.mark.parametrize("newline", ["\n", "\r\n"], ids=["LF", "CRLF"])
@pytest.mark.parametrize(
    ("path", "old", "new", "test_path", "tests", "added"),
    [
        ("notes.py", NOTES, BOTH, "test_notes.py", TESTS, RIGHT),
        ("notes.js", JS, JS_BOTH, "notes.test.js", JS_TESTS, JS_RIGHT),
    ],
    ids=["Python", "JavaScript"],
)
async def test_a_new_test_is_appended_and_the_old_ones_stay_byte_for_byte(
    tmp_path, path, old, new, test_path, tests, added, newline
):
    put(tmp_path, {path: old, test_path: tests.replace("\n", newline)})
    await add_first(tmp_path, [new, tests.replace("[1]", "[2]") + added], path)
    assert files_in(tmp_path) == {path: new, test_path: (tests + added).replace("\n", newline)}


async def test_a_new_test_that_keeps_failing_is_left_out_and_the_code_still_lands(tmp_path):
    put(tmp_path, PROJECT)
    report = await add_first(tmp_path, [BOTH, TESTS + WRONG], sandbox="on", check=None)
    assert files_in(tmp_path) == PROJECT | {"notes.py": BOTH}
    assert "left out" in report.answer and "test_notes.py" in report.answer
    assert (report.stop_reason, report.confidence.level) == ("stuck", "unsure")


async def test_of_two_new_tests_only_the_one_that_fails_is_left_out_and_quoted(tmp_path):
    put(tmp_path, PROJECT)
    report = await add_first(tmp_path, [BOTH, TESTS + RIGHT + WRONG], sandbox="on", check=None)
    assert files_in(tmp_path) == {"notes.py": BOTH, "test_notes.py": TESTS + RIGHT} and WRONG_LINE in report.answer


async def test_the_readme_is_drafted_once_after_the_code_is_settled(tmp_path):
    put(tmp_path, {"notes.py": NOTES, "README.md": "# Notes\n"})
    broken = BOTH.replace("first(notes)", "first(items)")
    readme = "# Notes\n\n`first` gives the first.\n"
    model = small_model("add docs", names="notes.py", drafts=[broken, BOTH, readme])
    await guide(tmp_path, "add a first function and put it in the readme", model)
    assert files_in(tmp_path) == {"notes.py": BOTH, "README.md": readme}
    (prompt,) = (prompt for prompt in drafts_asked_of(model) if "# Notes" in prompt)
    assert "first(notes)" in prompt and "first(items)" not in prompt
