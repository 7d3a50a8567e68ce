"""Reading a request. Code cuts it into clauses, and the model gives each a label.

Asked to quote the parts of a request, a small model invents some. A clause is always the user's own words.
"""

import json
import re
from collections.abc import Sequence
from dataclasses import replace
from typing import cast

from coding_agent.agent.context.trimming import clip
from coding_agent.agent.guided.intent import EDIT_KINDS, EXEMPTION, EditKind, Intent, Kind
from coding_agent.agent.guided.locate.examples import twin_blocks
from coding_agent.agent.guided.locate.ranking import PROGRAM, paths_in
from coding_agent.agent.guided.model import Model, with_examples
from coding_agent.agent.guided.understand.clauses import (
    LABELS,
    OPENS_A_PROHIBITION,
    OTHER_SCRIPT,
    menus_for,
    split_clauses,
)
from coding_agent.agent.guided.understand.edit_or_answer import OPENS_A_QUESTION, kind_of_edit
from coding_agent.agent.guided.understand.labels import read_labels, with_conditional_bans
from coding_agent.agent.guided.understand.new_values import with_new_values
from coding_agent.agent.guided.understand.second_opinions import (
    is_a_bug_report,
    is_a_command,
    is_documentation,
    off_limits,
)
from coding_agent.agent.guided.understand.upkeep import with_kind_of_upkeep
from coding_agent.agent.guided.understand.whole import expected_kind
from coding_agent.code.index.words import Query, shares_a_word
from coding_agent.core.messages import Message

MAX_CLAUSE = 240  # Characters.
MIN_WISH = 6  # Words.
MAX_GO_AHEAD = 12

_SURE_ALONE = ("move", "rename", "delete", "unittest")  # As the label of a request's only clause.
_UPDATES_USES = re.compile(
    r"(?:and |then )?(?:update|fix|adjust) (?:\w+ ){0,3}"
    r"(?:uses|usages|callers|call sites|references|imports)(?: it| to match| accordingly| too)?\W*$",
    re.IGNORECASE,
)
_NEGATIVE = re.compile(r"\b(?:not?|never|nothing|but|leave|keep|skip|stays?|off|alone|unchanged)\b|n['’]t\b", re.I)
_EXCEPTS = re.compile(r"^but \S+$|\b(?:exception|stays?|off limits|alone|unchanged)\b", re.IGNORECASE)
# The model takes "we promised them" for a commit, in either reading. Any word of another script may be one.
_MAY_MEAN_A_COMMIT = re.compile(rf"comm?it|check|\bgit\b|repo|push|{OTHER_SCRIPT}", re.IGNORECASE)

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
        labels = await _relabelled(model, text, labels, clauses)
        labels = await _confirmed(model, text, labels, clauses)
        labels = with_conditional_bans(labels, clauses)
    intent = await _read_as_a_whole(model, text, labels, clauses)
    return await with_new_values(model, intent, labels, clauses)


async def _read_as_a_whole(model: Model, text: str, labels: list[str], clauses: Sequence[str]) -> Intent:
    intent = read_labels(text, list(zip(labels, clauses, strict=True)))
    if _needs_no_second_reading(labels, clauses):
        return intent if intent.kind in _SURE_ALONE else await with_kind_of_upkeep(model, intent, None)
    expected = await expected_kind(model, text)
    kind = await kind_of_edit(model, intent, expected, labels, clauses)
    if kind is None:
        return _without_an_edit(intent, expected)
    if kind != "fix":  # A bug report is full of "not".
        labels = await _with_missed_exclusion(model, text, labels, clauses)
    if _may_report_an_output(text, kind) and await is_a_bug_report(model, text):
        kind = "fix"
    labels = _for_an_edit(labels, clauses, kind)
    intent = _as_an_edit(read_labels(text, list(zip(labels, clauses, strict=True))), kind)
    return await with_kind_of_upkeep(model, intent, expected)


def names_a_place(reply: str) -> bool:
    """Whether a reply points at a file or a name, and neither asks nor forbids anything."""
    if reply.rstrip().endswith("?") or _NEGATIVE.search(reply):
        return False
    return bool(paths_in(reply) or Query.parse(reply).names)


def _needs_no_second_reading(labels: Sequence[str], clauses: Sequence[str]) -> bool:
    """True for the labels of a go-ahead, and for most of a single clause's."""
    if labels[0] == "agree" and set(labels) <= {"agree", "exclude", "readonly"}:
        return True
    if len(labels) > 1:
        return False
    if labels[0] in ("chat", "undo"):
        return len(clauses[0].split()) < MIN_WISH
    if labels[0] == "question":
        return OPENS_A_QUESTION.match(clauses[0]) is not None
    return labels[0] != "docs"


def _may_report_an_output(text: str, kind: Kind) -> bool:
    """A command and what it prints sway both readings."""
    if re.search(PROGRAM, text) is None:
        return False
    return kind == "change" or (kind == "add" and bool(twin_blocks(text)))


def _without_an_edit(intent: Intent, expected: Kind | None) -> Intent:
    """A command runs only if no reading takes the request for a question."""
    is_overruled = intent.kind in ("run", "commit", "undo", "agree") and expected == "question"
    if intent.edits or is_overruled:
        return Intent(intent.text, "question", exclusions=intent.exclusions)
    return intent


def _for_an_edit(labels: Sequence[str], clauses: Sequence[str], kind: Kind) -> list[str]:
    """A complaint before an order is its reason, a rename updates the uses, and a reported command is no new one."""
    mended = []
    first_order = labels.index(kind) if kind in labels else 0
    for at, (label, clause) in enumerate(zip(labels, clauses, strict=True)):
        is_a_reason = label == "fix" and at < first_order and not clause.lower().startswith("fix")
        shows_the_bug = kind == "fix" and label == "cli" and re.search(PROGRAM, clause)
        is_implied = kind in ("rename", "move") and _UPDATES_USES.match(clause)
        mended.append("detail" if is_a_reason or shows_the_bug or is_implied else label)
    return mended


def _as_an_edit(intent: Intent, kind: Kind) -> Intent:
    """No single clause of a symptom says that it is one, so there the whole reading counts before the labels."""
    if not intent.edits:
        return replace(intent, kind=kind, edit_kinds=(cast(EditKind, kind),), run="", commit="")
    if kind == "fix" and intent.kind in ("add", "change") and "cli" not in intent.edit_kinds and not intent.condition:
        return replace(intent, kind="fix", edit_kinds=("fix",))
    return intent


async def _with_missed_exclusion(model: Model, text: str, labels: list[str], clauses: Sequence[str]) -> list[str]:
    """A limit that does not open with "don't" or the like often gets the label of the order before it."""
    intent = read_labels(text, list(zip(labels, clauses, strict=True)))
    negative = [at for at in range(1, len(clauses)) if _may_be_a_limit(clauses[at], labels[at], intent)]
    if intent.exclusions or not negative:
        return labels
    limit = await off_limits(model, text)
    meant = [at for at in negative if _is_the_limit(clauses[at], limit)]
    mended = ["exclude" if at in meant[-1:] else label for at, label in enumerate(labels)]
    return labels if set(mended).isdisjoint(EDIT_KINDS) else mended


def _may_be_a_limit(clause: str, label: str, intent: Intent) -> bool:
    """Most clauses with a "not" say what the new code must do."""
    if label == "precondition":
        return False
    if intent.is_sweeping and EXEMPTION.match(clause):
        return True
    if _places_in(clause):
        return _NEGATIVE.search(clause) is not None
    return intent.is_sweeping and _EXCEPTS.search(clause) is not None


def _is_the_limit(clause: str, limit: str) -> bool:
    """A clause may name the file to change beside a limit within it. Excluded whole, that file would be off limits."""
    places = _places_in(clause)
    if places and not _EXCEPTS.search(clause):
        return shares_a_word(limit, " ".join(places))
    return shares_a_word(limit, clause)


def _places_in(clause: str) -> list[str]:
    return paths_in(clause) + [word for word in clause.split() if "/" in word]


async def _relabelled(model: Model, text: str, labels: list[str], clauses: Sequence[str]) -> list[str]:
    """Mend the labels that one clause has passed on to its neighbours."""
    if set(labels) == {"exclude"} and not OPENS_A_PROHIBITION.match(text):  # The order took its exemption's label.
        return [*await _label(model, clauses[:1], [list(LABELS)]), *labels[1:]]
    if _may_be_a_go_ahead(labels, clauses) and await _label(model, [text], [list(LABELS)]) == ["agree"]:
        # Cut from its "ok", a "go ahead" gets any label.
        return [label if label in ("exclude", "readonly") else "agree" for label in labels]
    return labels


def _may_be_a_go_ahead(labels: Sequence[str], clauses: Sequence[str]) -> bool:
    """The model takes any message that opens with "Great." for one. A real one is short, apart from its limits."""
    said = [clause for label, clause in zip(labels, clauses, strict=True) if label not in ("exclude", "readonly")]
    return labels[0] == "agree" and len(" ".join(said).split()) <= MAX_GO_AHEAD


async def _confirmed(model: Model, text: str, labels: Sequence[str], clauses: Sequence[str]) -> list[str]:
    """A label that leads to a command or to another file is asked for twice."""
    edits = not set(EDIT_KINDS).isdisjoint(labels)
    confirmed = []
    for label, clause in zip(labels, clauses, strict=True):
        if label == "commit":
            is_right = _MAY_MEAN_A_COMMIT.search(clause) is not None and await is_a_command(model, clause)
        elif label == "run" and edits:
            is_right = await is_a_command(model, clause)
        else:
            is_right = label != "docs" or await is_documentation(model, text, clause)
        confirmed.append(label if is_right else "detail")
    return confirmed


async def _label(model: Model, clauses: Sequence[str], menus: Sequence[list[str]]) -> list[str]:
    form = {str(number): {"type": "string", "enum": menu} for number, menu in enumerate(menus, 1)}
    filled = await replace(model, prefix=labelling_prefix()).fill(_numbered(clauses), form)
    return [str(filled.get(key)) for key in form]


def labelling_prefix() -> tuple[Message, ...]:
    """A small model takes nearly anything for a question until it has seen examples."""
    replies = {}
    for example in _EXAMPLES:
        replies[_numbered(list(example))] = json.dumps(dict(enumerate(example.values(), 1)), separators=(",", ":"))
    return with_examples(_ORDER, replies)


def _numbered(clauses: Sequence[str]) -> str:
    return "\n".join(f"{number} {clip(clause, MAX_CLAUSE)}" for number, clause in enumerate(clauses, 1))
