import pytest

from coding_agent.agent.guided.understand.clauses import MAX_CLAUSES, menus_for, split_clauses
from coding_agent.agent.guided.understand.labels import read_labels
from tests.support.guided import files_in, guide, put, small_model

NOTES = "def count(notes):\n    return len(notes)\n"
ONCE = NOTES.replace("len(notes)", "len(set(notes))")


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
        ("Is it unused? Drop it if so", "question delete precondition", {"condition": "Is it unused? if so"}),
        ("We have grown. If N is 3, make it 5.", "detail precondition change", {"condition": "If N is 3,"}),
        (
            "See whether f runs. If not, drop it",
            "question precondition delete",
            {"condition": "See whether f runs. If not,"},
        ),
        ("Bump it. If f is unused, drop it", "change precondition delete", {"condition": "If f is unused,"}),
        ("remove it", "dance", {"kind": "question"}),
    ],
)
def test_the_labels_alone_decide(text, labels, fields):
    intent = read(text, labels)
    assert {name: getattr(intent, name) for name in fields} == fields


@pytest.mark.parametrize(
    ("labels", "sorted_as", "kept"),
    [
        ("question detail", "edit fix", ONCE),
        ("run question", "edit fix", ONCE),
        ("review detail", "edit fix", ONCE),
        ("question detail", "answer explain", NOTES),
    ],
    ids=["as a question", "as a command", "as a review", "no bug report"],
)
async def test_a_bug_report_is_fixed_even_if_its_clauses_are_mislabelled(tmp_path, labels, sorted_as, kept):
    put(tmp_path, {"notes.py": NOTES})
    model = small_model(labels, drafts=[ONCE], expects=sorted_as)
    report = await guide(tmp_path, "I saved one thing twice, and the count says 2", model)
    assert files_in(tmp_path) == {"notes.py": kept} and not report.commands


@pytest.mark.parametrize(("file", "made"), [("notes.py", {}), ("README.md", {"README.md": "Twins count once.\n"})])
async def test_a_clause_labelled_docs_makes_a_readme_only_if_its_file_is_one(tmp_path, file, made):
    put(tmp_path, {"notes.py": NOTES})
    model = small_model("change docs", parts=[file], drafts=[ONCE, "Twins count once."])
    await guide(tmp_path, "count each once, and make that clear", model)
    assert files_in(tmp_path) == {"notes.py": ONCE} | made


@pytest.mark.parametrize("otherwise", ["If not", "If twins are not counted"])
async def test_what_to_do_otherwise_is_no_part_of_the_condition(tmp_path, otherwise):
    put(tmp_path, {"notes.py": NOTES})
    model = small_model("precondition change precondition exclude", drafts=[ONCE], text="true")
    await guide(tmp_path, f"If twins are counted, count each once. {otherwise}, leave it", model)
    (verdict,) = (request.prefill for request in model.requests if "twins are counted" in request.prefill)
    assert files_in(tmp_path) == {"notes.py": ONCE} and "not counted" not in verdict


@pytest.mark.parametrize(
    ("text", "label"),
    [
        ("Fix it if it is simple, but don't change anything", "readonly"),
        ("It hangs. Don't modify any files until we have talked", "readonly"),
        ("Use logging, and leave legacy.py out of it", "exclude"),
        ("Mark it as deleted, and leave deleted ones out of the list", "change"),
    ],
)
def test_a_limit_can_be_labelled_as_what_it_is(text, label):
    assert label in menus_for(split_clauses(text))[-1]


def test_orders_around_two_cases_are_due_in_both():
    text = "Rename a to b, if N is below 8, set it to 8, otherwise set it to 16, and update the readme"
    if_true, if_false = read(text, "rename precondition change change docs").cases
    assert if_true.orders == ("Rename a to b,", "set it to 8,") and if_true.docs
    assert if_false.orders == ("Rename a to b,", "set it to 16,") and if_false.docs


def test_a_prohibition_in_the_middle_of_a_long_request_is_a_clause_of_its_own():
    assert "Do not touch rates.py." in split_clauses("More words. " * 9 + "Do not touch rates.py. " + "More. " * 9)


def test_a_condition_leans_on_its_question_across_a_remark():
    intent = read("Is `to_xml` unused? I have not checked. If so, delete it.", "question detail precondition delete")
    assert intent.condition == "Is `to_xml` unused? If so,"


def test_a_ban_on_every_edit_can_be_labelled_as_nothing_else():
    assert menus_for(split_clauses("The limit is too low. Don't change anything"))[-1] == ["readonly"]


@pytest.mark.parametrize(
    ("text", "labels", "edits"),
    [
        ("If N is 3, make it 5. If not, don't change anything.", "precondition change precondition readonly", True),
        ("If N is 3, make it 5. If it is 4, leave it.", "precondition change precondition readonly", True),
        ("If N is 3, make it 5. Otherwise change nothing.", "precondition change readonly", True),
        ("If N is 3, make it 5. Otherwise, change nothing.", "precondition change detail readonly", True),
        ("If N is 3, make it 5. Don't change anything yet.", "precondition change readonly", False),
        ("If N is 3, it should be 5. If so, change nothing.", "precondition change precondition readonly", False),
        ("If N is 3, make it 5. If you agree, change nothing.", "precondition change precondition readonly", False),
        ("If N is 3, make it 5. If N is odd, change nothing yet.", "precondition change precondition readonly", False),
        ("If N is 3, make it 5. If it is not, change nothing.", "precondition change precondition readonly", True),
        ("N is wrong. If you see why, don't change anything.", "fix precondition readonly", False),
        ("Make N 5 if it is 3, but don't change anything.", "change precondition readonly", False),
    ],
)
async def test_a_ban_for_the_other_case_does_not_forbid_the_edit(tmp_path, text, labels, edits):
    put(tmp_path, {"limits.py": "N = 3\n"})
    model = small_model(labels, "limits.py", ["N = 5"], " true", expects="edit change")
    assert bool((await guide(tmp_path, text, model)).files_changed) == edits
