import pytest

from coding_agent.agent.guided import wording


@pytest.mark.parametrize(
    ("task", "parts"),
    [
        ("Add a size() method, and also bump the limit to 9.", ["Add a size() method", "bump the limit to 9."]),
        ("rename foo to bar and remove the unused helper baz", ["rename foo to bar", "remove the unused helper baz"]),
        ("two things: save is slow, and Store needs a keys()", ["save is slow", "Store needs a keys()"]),
        ("1. fix the login bug\n2. add a logout method", ["fix the login bug", "add a logout method"]),
    ],
)  # fmt: skip
def test_separate_requests_are_split(task, parts):
    assert wording.parts(task) == parts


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
    assert wording.parts(task) == [task]


@pytest.mark.parametrize(
    ("task", "expected"),
    [
        ("replace every var with let", True),
        ("use the logger everywhere", True),
        ("add a timeout to all fetch calls", True),
        ("add a clear() method to drop all entries", False),
        ("add type hints to the functions in sums.py", True),
        ("add docstrings to lib/sums.py", True),
        ("add a docstring to sums.py", False),
        ("explain the functions in sums.py", False),
        ("make all tests pass", False),
        ("fix all failing tests", False),
        ("all prices are wrong", False),
    ],
)
def test_everywhere(task, expected):
    assert wording.says_everywhere(task) is expected


@pytest.mark.parametrize(
    ("task", "expected"),
    [
        ("hi", True),
        ("fix typo README header", True),
        ('the label "Größe über" is cut off', True),
        ("sửa lỗi tính tổng trong giỏ hàng", False),
        ("修复 total 的错误", False),
        ("el total sale mal cuando hay descuento", False),
    ],
)
def test_english(task, expected):
    assert wording.is_english(task) is expected
