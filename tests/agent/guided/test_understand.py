import pytest

from coding_agent.agent.guided.understand import MAX_CLAUSES, read_labels, split_clauses


def read(text, labels):
    return read_labels(text, list(zip(labels.split(), split_clauses(text), strict=True)))


@pytest.mark.parametrize(
    ("text", "clauses"),
    [
        ("add a flag with a test, and run it", ["add a flag", "with a test,", "and run it"]),
        ("bump it, but only if tests pass", ["bump it,", "but only if tests pass"]),
        ('make f(a, b) print "yes, and no"', ['make f(a, b) print "yes, and no"']),
        ("fix cart.py:\n```\nx = 1, 2\n```", ["fix cart.py:", "```\nx = 1, 2\n```"]),
        ("把 var 改成 let，不要动 old.js", ["把 var 改成 let，", "不要动 old.js"]),
    ],
)
def test_a_request_is_cut_between_its_clauses(text, clauses):
    assert split_clauses(text) == clauses


def test_a_long_request_keeps_its_first_and_last_clauses_apart():
    clauses = split_clauses("Fix it. " + "More words. " * 500 + "Keep the tests.")
    assert (len(clauses), clauses[0], clauses[-1]) == (MAX_CLAUSES, "Fix it.", "Keep the tests.")


@pytest.mark.parametrize(
    ("text", "labels", "fields"),
    [
        ("set RETRIES to 5 if it is more than 5", "change precondition", {"condition": "if it is more than 5"}),
        ("return None if it is empty", "change runtime", {"condition": "", "edits": True}),
        (
            "add delete_comment and put it in the readme",
            "add docs",
            {"kind": "add", "docs": "and put it in the readme"},
        ),
        ("fix the total, don’t touch the tests", "fix exclude", {"wanted": "fix the total,"}),
        ("I want paging. no code yet", "add readonly", {"kind": "question", "edits": False}),
        ("run the tests, fix nothing", "run readonly", {"kind": "run"}),
        (
            "rename a to b and make it async",
            "rename change",
            {"edit_kinds": ("rename", "change"), "keeps_behaviour": False},
        ),
        ("remove it", "dance", {"kind": "question"}),
    ],
)
def test_the_labels_alone_decide(text, labels, fields):
    intent = read(text, labels)
    assert {name: getattr(intent, name) for name in fields} == fields
