import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from coding_agent.core.actions import FileChange
from coding_agent.frontends.terminal.display.diffs import parse_diff, print_diff
from coding_agent.frontends.terminal.display.scrollback import Scrollback
from coding_agent.workspace.diffs import unified_diff


def diff(before, after, name="a.py"):
    return unified_diff(FileChange.whole(name, *(text and text.encode() for text in (before, after))), name)


@pytest.fixture
def rows():
    def rows(text, limit=None):
        scrollback, printed = Scrollback(), []
        scrollback.verbatim = printed.append
        print_diff(scrollback, text, limit)
        return printed

    return rows


def marked(row):
    return [row.plain[span.start : span.end] for span in row.spans if "reverse" in str(span.style)]


def test_each_file_has_a_heading_and_each_line_its_number(rows):
    text = diff("a\n-- b\nc\n", "a\nc\n++ d\n") + diff(None, "new", "b.txt") + diff("x\0", "y\0", "c.bin")
    assert [row.plain for row in rows(text)] == [
        "  a.py +1 -1",
        "  1  a",
        "  2 --- b",
        "  2  c",
        "  3 +++ d",
        "",
        "  b.txt +1 (new file)",
        "  1 +new",
        "    \\ No newline at end of file",
        "",
        "  Binary files a/c.bin and b/c.bin differ",
    ]


def test_changed_words_are_marked_only_in_lines_that_are_alike(rows):
    _, old, other, new = rows(diff("return total(price, 2)\n", "import os\nreturn total(cost, 2)\n"))
    assert (marked(old), marked(other), marked(new)) == (["price"], [], ["cost"])
    assert any("magenta" in str(span.style) for span in other.spans)


def test_a_long_line_wraps_beside_the_numbers_and_loses_nothing(rows):
    line = "names = [" + ", ".join(f"'名前{number}'" for number in range(30)) + "]" + "x" * 100
    _, first, *rest = rows(diff(None, line + "\n"))
    assert all(row.cell_len <= 80 for row in [first, *rest]) and all(row.plain.startswith("  ↪  ") for row in rest)
    assert "".join(row.plain[5:] for row in [first, *rest]).replace(" ", "") == line.replace(" ", "")


def test_a_limit_is_shared_among_the_files_and_says_what_is_hidden(rows):
    shown = [row.plain for row in rows("".join(diff(None, "x\n" * 50, name) for name in "abcd"), 24)]
    assert [row for row in shown if "new file" in row] == [f"  {name} +50 (new file)" for name in "abcd"]
    assert sum(row.endswith("+x") for row in shown) == 24 and "176 more lines" in shown[-1]


LINES = st.lists(st.sampled_from(["a", "", "-- a/x", "++ b/x", "@ -1 +1 @@", "\\ b", "\tc"]), min_size=1, max_size=20)


@settings(derandomize=True, max_examples=100, deadline=None)
@given(LINES, LINES, st.sampled_from(["", "\n"]))
def test_every_number_names_the_line_in_its_file(old, new, end):
    text = diff("\n".join([*old, "end"]) + end, "\n".join([*new, "last"]) + end)
    (file,) = parse_diff(text)
    for line in (line for hunk in file.hunks for line in hunk if line.number):
        assert line.text == ([*old, "end"] if line.sign == "-" else [*new, "last"])[line.number - 1]
    assert file.count("+") - file.count("-") == len(new) - len(old)
