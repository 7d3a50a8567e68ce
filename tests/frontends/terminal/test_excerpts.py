import pytest

from coding_agent.frontends.terminal.display.excerpts import excerpt

NOISE = "".join(f"step {number}\n" for number in range(20))


@pytest.mark.parametrize(
    "error",
    [
        "E       assert 3 == 6",
        "ModuleNotFoundError: No module named 'flask'",
        "src/a.ts(3,7): error TS2322: Type 'string' is not assignable to type 'number'.",
        "error[E0308]: mismatched types",
        "./main.go:9:2: undefined: total",
        "not ok 3 - totals the cart",
        "  AssertionError [ERR_ASSERTION]: Expected values to be strictly equal:",
        "    Received: 3",
        "  12:5  error  'x' is not defined  no-undef",
        "sh: 1: vite: not found",
    ],
)
def test_an_error_in_the_middle_is_shown_with_the_end(error):
    lines, hidden = excerpt(f"{NOISE}{error}\n{NOISE}", failed=True)
    assert (lines, hidden) == ([error, "step 16", "step 17", "step 18", "step 19"], 36)


def test_a_passing_run_is_its_summary():
    output = "a.py:1: Warning: old\n..\n===== 2 passed in 0.1s =====\n"
    assert excerpt(output, failed=False) == (["2 passed in 0.1s"], 2)


def test_the_counts_of_a_run_are_shown_in_place_of_its_last_lines():
    output = f"{NOISE}not ok 1 - adds\n  error: |-\n# pass 4\n# fail 1\n# skipped 0\n# todo 0\n# duration_ms 41\n"
    assert excerpt(output, failed=True)[0] == ["not ok 1 - adds", "# pass 4", "# fail 1"]


def test_warnings_and_pytests_working_are_left_out():
    output = f"a.py:3: DeprecationWarning: old\n{NOISE}E   assert 3 == 6\nE    +  where 3 = total()\n1 failed in 1s\n"
    assert excerpt(output, failed=True)[0] == ["E   assert 3 == 6", "1 failed in 1s"]


def test_a_stack_gives_way_to_its_error():
    output = "TypeError: x is null\n" + "    at load (node:internal/loader:1:2)\n" * 9 + "Node.js v20\n"
    assert excerpt(output, failed=True) == (["TypeError: x is null", "Node.js v20"], 9)


def test_a_short_output_is_whole():
    assert excerpt("one\n\ntwo\n", failed=True) == (["one", "two"], 0)
