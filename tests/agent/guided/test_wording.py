import pytest

from coding_agent.agent.guided import wording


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
