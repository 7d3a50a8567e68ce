"""Whether a request is for an edit. The labels of its clauses and the readings of the whole settle that together."""

import re
from collections.abc import Sequence
from itertools import pairwise

from coding_agent.agent.guided.intent import EDIT_KINDS, Intent, Kind
from coding_agent.agent.guided.model import Model
from coding_agent.agent.guided.understand.second_opinions import is_a_bug_report, order_beside_a_question
from coding_agent.agent.guided.understand.whole import restated_kind

_ASKS_FOR_A_REPLY = re.compile(r"[?？]|(?:^|[,.:;] |just |please )(?:review|run|explain|tell|look|check)\b", re.I)
OPENS_A_QUESTION = re.compile(
    r"(?:and |but |so )?(?:how|what|why|where|which|who|should|would it|is|are|does|do (?:i|we|you)|did)\b",
    re.IGNORECASE,
)


async def kind_of_edit(
    model: Model, intent: Intent, expected: Kind | None, labels: Sequence[str], clauses: Sequence[str]
) -> Kind | None:
    """None if no edit is wanted."""
    if intent.kind == "commit" or "readonly" in labels:
        return None
    if kind := await _by_the_readings(model, intent, expected, labels, clauses):
        return kind
    may_hide_an_order = len(clauses) > 1 and expected != "run"
    return await order_beside_a_question(model, intent.text) if may_hide_an_order else None


async def _by_the_readings(
    model: Model, intent: Intent, expected: Kind | None, labels: Sequence[str], clauses: Sequence[str]
) -> Kind | None:
    """Beside a question, the labels and the whole reading must both find an edit. In doubt, the restatement decides."""
    is_expected = expected in EDIT_KINDS
    has_a_question = not intent.condition and not {"question", "review"}.isdisjoint(labels)
    is_asking = not intent.condition and asks_something(clauses)
    if is_asking and not (is_expected and intent.edits):
        return None
    if _is_an_order(intent, expected, has_a_question):
        return expected if is_expected else intent.kind
    restated = await restated_kind(model, intent.text)
    if restated == "question":
        return None
    if is_expected:
        is_doubtful = restated is None and is_asking
        return None if is_doubtful else expected
    return await _overlooked_edit(model, intent, expected, restated)


def _is_an_order(intent: Intent, expected: Kind | None, has_a_question: bool) -> bool:
    """Whether the labels leave no doubt. Documentation that is not expected may only be an explanation."""
    if not intent.edits or has_a_question:
        return False
    return expected in EDIT_KINDS or (intent.kind != "docs" and "?" not in intent.text)


async def _overlooked_edit(model: Model, intent: Intent, expected: Kind | None, restated: Kind | None) -> Kind | None:
    """Both readings take some wishes for questions, and some reports of a bug, which ask for nothing in words."""
    if intent.edits:
        return restated or intent.kind
    if restated and expected != "run":
        return restated
    if intent.exclusions or _ASKS_FOR_A_REPLY.search(intent.text):
        return None
    return "fix" if await is_a_bug_report(model, intent.text) else None


def asks_something(clauses: Sequence[str]) -> bool:
    """In the middle of a sentence with no question mark, "where" and "which" only describe."""
    for before, clause in pairwise([".", *clauses]):
        if OPENS_A_QUESTION.match(clause) and (before.endswith((".", "!", "?", ":")) or "?" in clause):
            return True
    return False
