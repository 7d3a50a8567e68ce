import pytest

from coding_agent.agent.native.claims import Record, contradiction
from coding_agent.core.history import CommandRun, ToolResult

NOTHING = Record()
EDIT = ToolResult("", changed=("a.py",))
FAILED_EDIT = ToolResult("", status="failed")


def ran(command, exit_code=0, **fields):
    return ToolResult("", ran=CommandRun(command, exit_code), **fields)


@pytest.mark.parametrize(
    ("results", "answer", "stands"),
    [
        ([ran("ls", read_only=True)], "I've created todo.md.", False),
        ([ran("git branch next")], "I've created the branch.", True),
        ([ran("git branch next", 1)], "I've created the branch.", False),
        ([FAILED_EDIT], "The port was changed to 9000.", False),
        ([FAILED_EDIT], "The task is complete.", False),
        ([FAILED_EDIT], "The port was not changed: the file is missing.", True),
        ([FAILED_EDIT, EDIT], "The port was changed to 9000.", True),
        ([ran("pytest")], "I fixed the bug.", False),
        ([EDIT, ran("pytest"), ran("ruff check", 1)], "Fixed. The tests pass.", True),
        ([EDIT, ran("./verify")], "The tests pass.", True),
        ([EDIT, ran("cat test_a.py", read_only=True)], "The tests pass.", False),
        ([ran("pytest"), EDIT], "The tests pass.", False),
        ([EDIT, ran("pytest", 1), ran("make")], "The tests pass.", False),
    ],
)
def test_what_a_claim_can_rest_on(results, answer, stands):
    record = Record()
    for result in results:
        record.add(result, edits=result in (EDIT, FAILED_EDIT))
    assert (not contradiction(answer, record)) == stands


@pytest.mark.parametrize(
    "answer",
    ["I've updated the port.", "todo.md has been created.", "Fixed.", "Added `total`.", "Good. All tests pass now."],
)
def test_a_claim_needs_a_record(answer):
    assert contradiction(answer, NOTHING)
    assert not contradiction(answer, Record(changed=True, tested=True))


@pytest.mark.parametrize(
    "answer",
    [
        "Done.",
        "I changed nothing.",
        "No files have been modified.",
        "The row is saved by `flush`, and was added in 2.0.",
        "It returns true when the file has been saved.",
        "Run it to see whether the tests pass.",
        "The test passes a mock to the client.",
        "Fixed-width fonts are assumed.",
        "It prints:\n```\nI have saved the file\n```",
    ],
)
def test_what_claims_nothing(answer):
    assert not contradiction(answer, NOTHING)
