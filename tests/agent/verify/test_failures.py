import pytest

from coding_agent.agent.verify.failures import UNNAMED, complaint, failing, never_ran, report_on, trim_output


@pytest.mark.parametrize(
    ("line", "name"),
    [
        ("FAILED tests/test_a.py::test_sum - assert 1 == 2", "tests/test_a.py::test_sum"),
        ("FAIL: test_sum (a.Sums.test_sum)\nFAILED (failures=1)", "test_sum (a.Sums.test_sum)"),
        ("    not ok 3 - adds up", "adds up"),
        ("✖ adds up (1.52ms)\n✖ failing tests:", "adds up"),
        ("--- FAIL: TestSum (0.00s)", "TestSum"),
        ("test sums::adds ... FAILED", "sums::adds"),
        ("src/a.ts(12,5): error TS2304: Cannot find name 'x'.", "TS2304: Cannot find name 'x'."),
        ("Segmentation fault", UNNAMED),
    ],
)
def test_a_failure_is_named_without_what_varies_between_runs(line, name):
    assert failing(f"starting\n{line}\n[exit code 1]") == {name}


@pytest.mark.parametrize(
    ("output", "succeeded", "expected"),
    [
        ("bash: line 1: jest: command not found", False, True),
        ("no tests ran in 0.01s", False, True),
        ("Ran 0 tests in 0.000s\n\nOK", True, True),
        ("# tests 0\n# pass 0", True, True),
        ("user: not found\n3 passed", True, False),
        ("user: not found\nFAILED test_a.py::test_user", False, False),
    ],
)
def test_a_missing_runner_is_told_from_a_verdict(output, succeeded, expected):
    assert never_ran(output, succeeded) == expected


def test_the_excerpt_is_the_first_failure_in_whole_lines():
    output = "..F.   [100%]\n=== FAILURES ===\ntest_a.py:3: in test_sum\nE   assert 1 == 2\n" + "more of it\n" * 50
    assert trim_output(output, 50) == "test_a.py:3: in test_sum\nE   assert 1 == 2"


def test_the_complaint_is_about_the_failure_that_is_meant():
    output = (
        "FF\n=== FAILURES ===\n____ test_old ____\nt.py:2: in test_old\n    assert old()\nE   assert False\n"
        "____ TestCart.test_sum[a] ____\nt.py:5: in test_sum\n    assert add(x) == 2\nE   <Cart at 0x7f3a> is 1\n"
        "=== short test summary info ===\nFAILED t.py::test_old\nFAILED t.py::TestCart::test_sum[a]\n"
    )
    meant = report_on(output, frozenset(["t.py::TestCart::test_sum[a]"]))
    assert "test_old" not in meant
    assert complaint(meant, 500) == "    assert add(x) == 2\nE   <Cart> is 1"
    assert report_on("not ok 1 - sums", frozenset(["sums"])) == "not ok 1 - sums"


@pytest.mark.parametrize(
    "passed", [" ✓ a.test.ts (3 tests) 1ms", "PASS a.test.js", "ok  \tshop\t0.1s", "test a ... ok"]
)
def test_passes_do_not_crowd_out_the_failure(passed):
    assert trim_output(f"{passed}\n" * 99 + "expected 1 to be 2", 100) == "expected 1 to be 2"


@pytest.mark.parametrize("error", ["AssertionError: '1:48' != '0:48'", "clock.RangeError"])
def test_the_complaint_about_a_long_traceback_has_its_error(error):
    frames = '  File "/home/ann/projects/clock/clock.py", line 26, in check\n    check(seconds)\n    ^^^^^\n' * 9
    output = (
        f"FAIL: test_time (test_clock.Tests.test_time)\nTraceback (most recent call last):\n{frames}{error}\n\nRan 5"
    )
    assert complaint(output, 300) == f"    check(seconds)\n{error}"
