"""A reply to an answer, which may lean on the question."""

import pytest

from tests.support.guided import drafts_asked_of, files_in, guide, put, small_model

OLD, NEW = {"notes.py": "LIMIT = 3\n"}, {"notes.py": "LIMIT = 5\n"}
QUESTION = "why is my fourth note refused?"
ORDERS, DECLINES, REPLIES = "orders a change", "declines", "only replies"


async def reply_to(project, first, first_labels, reply, label, stance, wish=" accept the fourth note"):
    put(project, OLD)
    asked = await guide(project, first, small_model(first_labels))
    labels = {first: first_labels, reply: label, wish.strip(): "fix"}
    model = small_model(labels, drafts=[NEW["notes.py"]], text=wish, **{"the user": stance})
    await guide(project, reply, model, resume=asked.session)
    return model


@pytest.mark.parametrize(("reply", "label"), [("go ahead", "agree"), ("put it right", "change"), ("do it", "create")])
async def test_a_go_ahead_is_drafted_with_the_question(tmp_path, reply, label):
    model = await reply_to(tmp_path, QUESTION, "question", reply, label, ORDERS)
    assert files_in(tmp_path) == NEW and f"{QUESTION}\n{reply}" in drafts_asked_of(model)[0]


async def test_a_new_order_is_drafted_without_the_question(tmp_path):
    model = await reply_to(tmp_path, QUESTION, "question", "set LIMIT to 5", "change", ORDERS, wish=" set the limit")
    assert files_in(tmp_path) == NEW and QUESTION not in drafts_asked_of(model)[0]


@pytest.mark.parametrize(
    ("reply", "label", "stance"),
    [("ok", "agree", REPLIES), ("never mind", "agree", DECLINES), ("no need to fix it", "fix", DECLINES)],
)
async def test_a_reply_that_orders_nothing_changes_nothing(tmp_path, reply, label, stance):
    await reply_to(tmp_path, QUESTION, "question", reply, label, stance)
    assert files_in(tmp_path) == OLD


@pytest.mark.parametrize(("reply", "stance", "files"), [("ok", REPLIES, NEW), ("not now", DECLINES, OLD)])
async def test_a_plan_goes_ahead_unless_it_is_declined(tmp_path, reply, stance, files):
    await reply_to(tmp_path, "raise the limit. plan only", "change readonly", reply, "agree", stance)
    assert files_in(tmp_path) == files


async def test_thanks_for_an_answer_about_a_bug_changes_nothing(tmp_path):
    first = "The limit is wrong. Why is that? Don't change anything."
    await reply_to(tmp_path, first, "fix question readonly", "ok thanks", "agree", REPLIES)
    assert files_in(tmp_path) == OLD


@pytest.mark.parametrize("label", ["question", "fix"])
async def test_what_the_question_put_off_limits_stays_so(tmp_path, label):
    first = "The fourth note is refused. Why is that? Don't touch notes.py"
    await reply_to(tmp_path, first, f"{label} question exclude", "mend it", "fix", ORDERS)
    assert files_in(tmp_path) == OLD


async def test_a_plan_keeps_its_condition(tmp_path):
    first = "if LIMIT is below 2, accept a fourth note. plan only"
    model = await reply_to(tmp_path, first, "precondition change readonly", "do it", "create", ORDERS)
    assert files_in(tmp_path) == OLD and "Is it true or false" in model.requests[-1].messages[-1].content
