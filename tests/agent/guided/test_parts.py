import pytest

from coding_agent.agent.guided.parts import parts


@pytest.mark.parametrize(
    ("task", "expected"),
    [
        ("Add a size() method, and also bump the limit to 9.", ["Add a size() method", "bump the limit to 9."]),
        ("rename foo to bar and remove the unused helper baz", ["rename foo to bar", "remove the unused helper baz"]),
        ("two things: save is slow, and Store needs a keys()", ["save is slow", "Store needs a keys()"]),
        ("Add a test for parse and fix the bug in split", ["Add a test for parse", "fix the bug in split"]),
        ("1. fix the login bug\n2. add a logout method", ["fix the login bug", "add a logout method"]),
    ],
)  # fmt: skip
def test_separate_requests_are_split(task, expected):
    assert parts(task) == expected


@pytest.mark.parametrize(
    "task",
    [
        "find all console.log and remove them",
        "list all files in src and explain the project structure",
        "the import fails, please find the bug and fix it",
        "add a pop method and raise KeyError if it is empty",
        "parse crashes on an empty list. Make it return zero instead.",
        'change the message to "add salt and remove the lid"',
        "To reproduce:\n1. open the cart\n2. click on pay\nThe total is wrong",
        "fix f(a, b and add c d) in the parser",
    ],
)
def test_one_request_stays_whole(task):
    assert parts(task) == [task]
