"""The labels, the reading of the whole request and its restatement settle together whether to edit."""

import pytest

from coding_agent.agent.guided.understand.clauses import menus_for, split_clauses
from tests.support.guided import files_in, guide, put, small_model

OLD, NEW = {"notes.py": "LIMIT = 3\n"}, {"notes.py": "LIMIT = 5\n"}
ANSWER, EDIT = "answer explain", "edit change"


@pytest.mark.parametrize(
    ("task", "labels", "expects", "restated", "files"),
    [
        ("can we have a limit of five notes?", "question", ANSWER, " implement a", NEW),
        ("can we have a limit of five notes?", "question", ANSWER, " explain the", OLD),
        ("how would I get a limit of five notes?", "question", EDIT, " implement a", OLD),
        ("The limit is to be 5", "question", EDIT, " bump the", NEW),
        ("list the limits", "question", ANSWER, " list the", OLD),
        ("I want a higher limit. what would you do?", "change question", ANSWER, " increase the", OLD),
        ("I want a higher limit. would you do that?", "change question", EDIT, " increase the", NEW),
        ("I have five notes. Which line cuts them off?", "question question", EDIT, " remove the", OLD),
        ("Use a new limit, which is 5", "change question", ANSWER, " increase the", NEW),
        ("I take this over soon. Walk me through it", "change review", ANSWER, " provide a", OLD),
        ("The limit is wrong. Tell me why, no edits please", "fix question readonly", EDIT, " fix the", OLD),
        ("I want a higher limit. How would you do it?", "add question", EDIT, " explain how", OLD),
        ("Make it list five notes. Count them.", "change change", ANSWER, " list five", NEW),
        ("describe the limit", "docs", ANSWER, " describe the", OLD),
        ("I want five notes. No edits for now", "change readonly", EDIT, " increase the", OLD),
        ("The limit is wrong. Change nothing until I have read NOTES.md", "fix readonly", EDIT, " fix the", OLD),
        ("The limit is too low. Don't change anything", "change readonly", EDIT, " increase the", OLD),
    ],
)
async def test_whether_a_request_is_for_an_edit(tmp_path, task, labels, expects, restated, files):
    put(tmp_path, OLD)
    model = small_model(labels, names="notes.py", drafts=[NEW["notes.py"]], text=restated, expects=expects)
    await guide(tmp_path, task, model)
    assert files_in(tmp_path) == files


async def test_background_that_is_labelled_as_a_commit_runs_nothing(tmp_path):
    put(tmp_path, OLD)
    model = small_model("commit review", expects="answer review", I="run a command", text="It looks safe.")
    report = await guide(tmp_path, "This goes out tomorrow. Is anything risky?", model)
    assert not report.commands and report.answer == "It looks safe."


async def test_a_symptom_that_both_readings_take_for_a_question_is_fixed(tmp_path):
    put(tmp_path, OLD)
    model = small_model("question question", drafts=[NEW["notes.py"]], expects=ANSWER, type="bug report")
    await guide(tmp_path, "I pay for five notes, and the fourth is refused", model)
    assert files_in(tmp_path) == NEW


async def test_updating_the_uses_is_part_of_a_rename_by_code(tmp_path):
    put(tmp_path, OLD | {"app.py": "from notes import LIMIT\n\nprint(LIMIT)\n"})
    model = small_model("rename change", expects="edit rename", old_name="LIMIT", new_name="MAX_NOTES")
    await guide(tmp_path, "rename LIMIT to MAX_NOTES and update all the callers", model)
    assert files_in(tmp_path)["app.py"] == "from notes import MAX_NOTES\n\nprint(MAX_NOTES)\n"


@pytest.mark.parametrize(
    ("labels", "wish", "kind", "files"),
    [
        ("question question", "orders a change", "bug report", NEW),
        ("question question", "only asks", "bug report", OLD),
        ("question question", "orders a change", "question", OLD),
        ("question readonly", "orders a change", "bug report", OLD),
    ],
)
async def test_an_order_beside_a_question_takes_two_opinions(tmp_path, labels, wish, kind, files):
    put(tmp_path, OLD)
    model = small_model(labels, drafts=[NEW["notes.py"]], expects=ANSWER, type=kind, **{"the user": wish})
    await guide(tmp_path, "Why is my fourth note refused? See to that", model)
    assert files_in(tmp_path) == files


async def test_a_request_that_opens_with_praise_is_no_go_ahead(tmp_path):
    put(tmp_path, OLD)
    model = small_model("agree change", drafts=[NEW["notes.py"]], expects=EDIT)
    await guide(tmp_path, "Great. Now people want more notes so let the limit for each of them be five", model)
    assert files_in(tmp_path) == NEW


def test_even_if_sets_no_condition():
    clauses = split_clauses("People take notes even if they never read them. Raise the limit")
    assert len(clauses) == 2 and "precondition" not in menus_for(clauses)[0]


async def test_a_claim_of_an_edit_is_contradicted_after_an_earlier_edit_too(tmp_path):
    put(tmp_path, OLD)
    first = await guide(tmp_path, "set the limit to 5", small_model("change", drafts=[NEW["notes.py"]]))
    report = await guide(tmp_path, "thanks", small_model("chat", text="I've added a filter."), resume=first.session)
    assert report.answer.endswith("No file was changed in this turn.")
