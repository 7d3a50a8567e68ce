"""What code itself can tell of a condition."""

import pytest

from coding_agent.agent.guided.conditions import compares_as


@pytest.mark.parametrize(
    ("condition", "reason", "holds"),
    [
        (
            "the wait is under 10 seconds",
            "The relevant code is `WAITS = [2, 15]`. This means that it is 15 seconds.",
            False,
        ),
        ("the wait is under 10 seconds", "It is 5000 milliseconds.", None),
        ("the fee is over 10%", "It is 0.2.", None),
        ("the fee is more than 2.5", "It is 2.75, which is less than 2.5.", True),
        ("the fee is not over 2", "It is 1.", None),
        ("the fee is over 2", "It is 1, or else 3.", None),
        ("the fee is over 1,000", "It is 20.", None),
        ("the fee is at least 2", "It is 2.", None),
    ],
)
def test_code_compares_only_one_plain_value_with_one_plain_bound(condition, reason, holds):
    assert compares_as(condition, reason) is holds
