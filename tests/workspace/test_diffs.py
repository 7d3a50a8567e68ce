from pathlib import Path
from unittest.mock import patch

from hypothesis import given
from hypothesis import strategies as st

from coding_agent.core.actions import FileChange
from coding_agent.workspace import diffs
from coding_agent.workspace.diffs import diff_size, unified_diff

LONG = ", ".join(f'"café{number}"' for number in range(20_000))


def diff(old, new):
    return unified_diff(FileChange.whole(Path("a"), old.encode(), new.encode()), "a")


@given(st.integers(0, 30), st.integers(0, 30), st.text("xy\n", max_size=6), st.sampled_from(["\n", "\r\n"]))
def test_the_diff_of_a_large_file_is_that_of_a_small_one(above, below, new, ending):
    head = "".join(f"above {number}{ending}" for number in range(above))
    tail = "".join(f"{ending}below {number}" for number in range(below))
    whole = diff(f"{head}old{tail}", f"{head}{new}{tail}")
    with patch.object(diffs, "MAX_WHOLE_SIZE", 0):
        assert diff(f"{head}old{tail}", f"{head}{new}{tail}") == whole


def test_a_small_change_in_a_long_line_gives_a_small_diff():
    text = diff(f"{LONG}\n{LONG}, one, {LONG}\n", f"{LONG}\n{LONG}, two, {LONG}\n")
    _, _, header, context, removed, added = text.splitlines()
    assert (header, diff_size(text)) == ("@@ -1,2 +1,2 @@", "+1 -1") and len(text) < 1500 and "\\x" not in text
    assert '"café19999", one, "café0"' in removed and added == "+" + removed[1:].replace("one", "two")
    assert "bytes unchanged" in context


def test_no_change_in_a_long_line_is_left_out():
    old = f"{LONG}, one, {LONG}, one, {LONG}"
    assert diff(old, old.replace("one", "two")).count("two") == 2
    assert LONG in diff("short\n", f"{LONG}\n") and LONG in diff(f"{LONG}\n", "short\n")
    assert diff_size(diff(old, old.replace("one", "split\nhere"))) == "+3 -1"


def test_a_cut_leaves_no_half_of_a_token():
    token = "ghp_" + "a1B2" * 9
    assert "a1B2" not in diff(f"{'x ' * 30}{token} {LONG} one", f"{'x ' * 30}{token} {LONG} two")
