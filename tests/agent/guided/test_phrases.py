import pytest

from coding_agent.agent.guided import phrases


@pytest.mark.parametrize(
    ("task", "expected"),
    [
        ("write tests", True),
        ("Please add a regression test for parse().", True),
        ("add a test case that an empty cart costs nothing", True),
        ("add a test to tests/test_cart.py", True),
        ("Add tests/ to .gitignore", False),
        ("add tests to .gitignore", False),
        ("add a test step to the CI workflow", False),
        ("Create a test user in seed.py", False),
    ],
)
def test_a_request_for_a_test(task, expected):
    assert phrases.wants_a_test(task) is expected
