import pytest

from coding_agent.agent.native.claims import Record, contradiction

NOTHING = Record(changed=False, tested=False)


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
