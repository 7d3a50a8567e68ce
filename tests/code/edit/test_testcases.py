"""Finding and adding the single tests of a test file."""

import pytest

from coding_agent.code.edit.document import Document
from coding_agent.code.edit.testcases import cases_in, opening_of, with_cases, without_last_case

# A file's path, its head, a test with a gap for its name, what stands between tests, and its foot.
LAYOUTS = {
    "pytest functions": ("test_a.py", "import a\n\n\n", "def test_{}():\n    x = 1\n\n    assert x", "\n\n\n", "\n"),
    "a unittest class": (
        "test_a.py",
        "import unittest\n\n\nclass A(unittest.TestCase):\n    def setUp(self):\n        self.x = 1\n\n",
        "    def test_{}(self):\n        self.assertTrue(self.x)",
        "\n\n",
        '\n\n\nif __name__ == "__main__":\n    unittest.main()\n',
    ),
    "describe and it": (
        "a.test.js",
        'describe("a", () => {\n',
        '  it("{}", () => {{\n    a();\n  }});',
        "\n\n",
        "\n});\n",
    ),
    "a signature of several lines": (
        "test_a.py",
        "import a\n\n\n",
        "async def test_{}(\n    tmp_path,\n):\n    assert tmp_path",
        "\n\n\n",
        "\n\n\ndef helper():\n    return 1\n",
    ),
}
in_each_layout = pytest.mark.parametrize("layout", LAYOUTS.values(), ids=LAYOUTS)


def file_with(layout, *names):
    path, head, case, gap, foot = layout
    return Document(path, head + gap.join(map(case.format, names)) + foot)


@in_each_layout
def test_each_test_is_found_whole_and_nothing_else_is(layout):
    file = file_with(layout, "one", "two")
    assert [file.text_of(case) for case in cases_in(file)] == [layout[2].format(name) for name in ("one", "two")]


@in_each_layout
def test_an_opening_ends_where_the_name_starts(layout):
    file = file_with(layout, "one")
    assert opening_of(file, cases_in(file)[0]) == layout[2].partition("{}")[0]


@in_each_layout
def test_each_new_test_of_a_draft_goes_once_after_the_last_old_one(layout):
    merged = with_cases(file_with(layout, "one", "two"), file_with(layout, "new", "two", "new"))
    assert merged.text == file_with(layout, "one", "two", "new").text


@in_each_layout
def test_a_draft_that_is_cut_off_keeps_its_whole_tests(layout):
    path, head, case, gap, _ = layout
    whole, broken = head + case.format("one"), case.format("two")[:-8]
    assert without_last_case(Document(path, whole + gap + broken)).text.rstrip("\n") == whole
    assert not without_last_case(Document(path, head + broken)).text.strip()


def test_a_loose_function_does_not_join_a_class_of_tests():
    file = file_with(LAYOUTS["a unittest class"], "one")
    assert with_cases(file, file_with(LAYOUTS["pytest functions"], "new")).text == file.text
