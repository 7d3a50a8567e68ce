"""Reading a request. Code cuts it into clauses, and the model gives each a label.

Asked to quote the parts of a request, a small model invents some. A clause is always the user's own words.
"""

import json
import re
from collections.abc import Sequence
from dataclasses import replace
from typing import cast

from coding_agent.agent.context.trimming import clip
from coding_agent.agent.guided.clauses import FORBIDS_ALL, LABELS, OPENS_A_PROHIBITION, menus_for, split_clauses
from coding_agent.agent.guided.intent import EDIT_KINDS, EditKind, Intent
from coding_agent.agent.guided.labels import read_labels
from coding_agent.agent.guided.model import Model
from coding_agent.agent.guided.second_opinions import (
    is_a_bug_report,
    is_a_command,
    is_documentation,
    restated_kind,
    wants_an_edit,
)
from coding_agent.core.messages import Message

MAX_CLAUSE = 240  # Characters.
MIN_WISH = 6  # Words.

_ASKS_FOR_A_REPLY = re.compile(r"[?？]|(?:^|[,.:;] |just |please )(?:review|run|explain|tell|look|check)\b", re.I)
_OPENS_A_QUESTION = re.compile(
    r"(?:and |but |so )?(?:how|what|why|where|which|who|should|would it|is|are|does|do (?:i|we|you)|did)\b",
    re.IGNORECASE,
)
_NAMES_A_TEXT = re.compile(r"\bdo[ck]|readme|changelog|comment|\.\w{2,3}\b", re.IGNORECASE)

_ORDER = (
    "Label each numbered part of a request to a coding agent. Other labels: move, commit, undo, review, agree, chat."
)
# They are model-written, and share no subject with an eval task.
_EXAMPLES = (
    {"can you add a loop command?": "cli", "with a test": "unittest", "and put it in the readme": "docs"},
    {"Deck needs a shuffle method.": "add", "how would you do it?": "question", "no code yet": "readonly"},
    {"the map dies": "fix", "if I drop 4 pins": "runtime"},
    {"if the pool is still below 8,": "precondition", "set it to 8": "change"},
    {"Modify it to find the longest run.": "change", "Return None": "change", "if there is none": "runtime"},
    {"swap all var for let,": "everywhere", "don't touch old.js": "exclude"},
    {"write a script that counts photos": "create", "and run it": "run"},
    {"call getUsr loadUser": "rename"},
    {"is to_xml used?": "question", "if not,": "precondition", "drop it": "delete"},
    {"split up render()": "refactor"},
    {"write tests for zoom": "unittest", "and pan in map.py": "unittest"},
    {"find all places that sort": "question"},
    {"Ensure it keeps empty rows.": "change"},
    {"make it better": "unclear"},
)


async def understand(model: Model, text: str) -> Intent:
    clauses = split_clauses(text)
    labels = await _label(model, clauses, menus_for(clauses))
    if len(clauses) > 1:
        labels = await _confirmed(model, text, await _relabelled(model, text, labels, clauses), clauses)
    if await _limits_only_a_part(model, text, labels, clauses):
        labels = ["runtime" if label == "readonly" else label for label in labels]
    intent = read_labels(text, list(zip(labels, clauses, strict=True)))
    if _may_be_a_bug_report(intent, labels) and await is_a_bug_report(model, text):
        return replace(intent, kind="fix", edit_kinds=("fix",), run=intent.run if intent.edits else "")
    if _may_be_an_order(intent, labels) and await wants_an_edit(model, text):
        return replace(intent, kind="change", edit_kinds=("change",), condition="")
    if _may_be_only_talk(intent, labels) and not await wants_an_edit(model, text):
        return replace(intent, kind="question")
    return await _as_restated(model, intent, labels, clauses)


async def _as_restated(model: Model, intent: Intent, labels: Sequence[str], clauses: Sequence[str]) -> Intent:
    """A clause of background gets any label. Where the labels leave a doubt, the whole request is read once more."""
    if intent.edits:
        is_mixed = not {"question", "review"}.isdisjoint(labels) and not intent.condition
        may_be_an_explanation = intent.kind == "docs" and not _NAMES_A_TEXT.search(intent.text)
        is_talk = (is_mixed or may_be_an_explanation) and await restated_kind(model, intent.text) == "question"
        return Intent(intent.text, "question") if is_talk else intent
    if intent.kind not in ("question", "undo", "chat") or "readonly" in labels or len(intent.text.split()) < MIN_WISH:
        return intent
    if any(map(_OPENS_A_QUESTION.match, clauses)):
        return intent
    kind = await restated_kind(model, intent.text)
    if kind not in EDIT_KINDS:
        return intent
    return replace(intent, kind=kind, edit_kinds=(cast(EditKind, kind),), condition="")


async def _limits_only_a_part(model: Model, text: str, labels: Sequence[str], clauses: Sequence[str]) -> bool:
    """Whether a "no" beside an order, as in "no migration needed", was taken to forbid every edit."""
    if "readonly" not in labels or set(labels).isdisjoint(EDIT_KINDS) or not {"question", "review"}.isdisjoint(labels):
        return False
    if any(map(FORBIDS_ALL.search, clauses)):
        return False
    return await restated_kind(model, text) in EDIT_KINDS and await wants_an_edit(model, text)


async def _relabelled(model: Model, text: str, labels: list[str], clauses: Sequence[str]) -> list[str]:
    """Mend the labels that one clause has passed on to its neighbours."""
    if set(labels) == {"exclude"} and not OPENS_A_PROHIBITION.match(text):  # The order took its exception's label.
        return [*await _label(model, clauses[:1], [list(LABELS)]), *labels[1:]]
    if labels[0] == "agree" and await _label(model, [text], [list(LABELS)]) == ["agree"]:
        # Cut from its "ok", a "go ahead" gets any label.
        return [label if label in ("exclude", "readonly") else "agree" for label in labels]
    return labels


async def _confirmed(model: Model, text: str, labels: Sequence[str], clauses: Sequence[str]) -> list[str]:
    """A label that leads to a command or to another file is asked for twice. A wrong one hides its clause too."""
    edits = not set(EDIT_KINDS).isdisjoint(labels)
    confirmed = []
    for label, clause in zip(labels, clauses, strict=True):
        if label == "commit" or (label == "run" and edits):
            is_right = await is_a_command(model, clause)
        else:
            is_right = label != "docs" or await is_documentation(model, text, clause)
        confirmed.append(label if is_right else "detail")
    return confirmed


def _may_be_a_bug_report(intent: Intent, labels: Sequence[str]) -> bool:
    """No single clause of a symptom says that it is one, so each gets any label."""
    if len(labels) < 2 or "readonly" in labels or intent.condition:
        return False
    if intent.kind in ("question", "review", "run"):
        return not intent.exclusions and not _ASKS_FOR_A_REPLY.search(intent.text)
    return intent.kind in ("add", "change", "undo")


def _may_be_an_order(intent: Intent, labels: Sequence[str]) -> bool:
    """Whether it was taken for a question without asking one. The model gives vague orders that label too."""
    return intent.kind == "question" and "readonly" not in labels and not intent.text.rstrip().endswith(("?", "？"))


def _may_be_only_talk(intent: Intent, labels: Sequence[str]) -> bool:
    """Whether a wish is followed by a question about it, as in "I want X. how would you do it?"."""
    if not intent.edit_kinds or intent.kind == "fix" or intent.condition:
        return False
    return "question" in labels[labels.index(intent.edit_kinds[0]) :] and "?" in intent.text


async def _label(model: Model, clauses: Sequence[str], menus: Sequence[list[str]]) -> list[str]:
    form = {str(number): {"type": "string", "enum": menu} for number, menu in enumerate(menus, 1)}
    filled = await replace(model, prefix=labelling_prefix()).fill(_numbered(clauses), form)
    return [str(filled.get(key)) for key in form]


def labelling_prefix() -> tuple[Message, ...]:
    """A small model takes nearly anything for a question until it has seen examples."""
    messages = [Message("system", _ORDER)]
    for example in _EXAMPLES:
        labels = json.dumps(dict(enumerate(example.values(), 1)), separators=(",", ":"))
        messages += [Message("user", _numbered(list(example))), Message("assistant", labels)]
    return tuple(messages)


def _numbered(clauses: Sequence[str]) -> str:
    return "\n".join(f"{number} {clip(clause, MAX_CLAUSE)}" for number, clause in enumerate(clauses, 1))
