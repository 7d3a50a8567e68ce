"""Telling a request that only gives numbers new values. It may be plain news, with no order in it."""

import re
from collections.abc import Sequence
from dataclasses import replace

from coding_agent.agent.guided.intent import Intent
from coding_agent.agent.guided.locate.ranking import PROGRAM
from coding_agent.agent.guided.model import Model
from coding_agent.agent.guided.understand.edit_or_answer import asks_something
from coding_agent.agent.guided.understand.second_opinions import gives_a_new_value

_FIGURE = re.compile(r"(?<![\w.])\d")
_AMOUNT = re.compile(rf"{_FIGURE.pattern}|\b(?:double|twice|half|halve|triple)\b", re.IGNORECASE)
_KINDS = {"change", "add", "fix", "everywhere"}


async def with_new_values(model: Model, intent: Intent, labels: Sequence[str], clauses: Sequence[str]) -> Intent:
    """The question takes seconds, so a request with no amount, or with a command to run, goes without."""
    amount = _FIGURE if intent.kind == "fix" else _AMOUNT  # In a bug report, "twice" is the symptom.
    if not amount.search(intent.text) or re.search(PROGRAM, intent.text):
        return intent
    is_a_plain_edit = intent.kind in _KINDS and _KINDS.issuperset(intent.edit_kinds) and not _has_more(intent)
    is_a_statement = intent.kind in ("question", "chat") and _asks_and_forbids_nothing(labels, clauses)
    if not (is_a_plain_edit or is_a_statement) or not await gives_a_new_value(model, intent.text):
        return intent
    if is_a_statement:
        intent = replace(intent, kind="change", edit_kinds=("change",), orders=tuple(clauses), is_news=True)
    return replace(intent, sets_numbers=True)


def _has_more(intent: Intent) -> bool:
    return bool(intent.test or intent.docs or intent.cases)


def _asks_and_forbids_nothing(labels: Sequence[str], clauses: Sequence[str]) -> bool:
    has_a_question_mark = any("?" in clause for clause in clauses)
    return {"readonly", "precondition"}.isdisjoint(labels) and not has_a_question_mark and not asks_something(clauses)
