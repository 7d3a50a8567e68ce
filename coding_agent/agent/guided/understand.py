"""Reading a request. Code cuts it into clauses, and the model gives each a label.

Asked to quote the parts of a request, a small model invents some. A clause is always the user's own words.
"""

import json
import re
from collections.abc import Sequence
from dataclasses import replace
from typing import cast

from coding_agent.agent.context.trimming import clip
from coding_agent.agent.guided.intent import EDIT_KINDS, OTHER_KINDS, EditKind, Intent, Kind
from coding_agent.agent.guided.model import Model
from coding_agent.agent.guided.second_opinions import (
    is_a_bug_report,
    is_a_command,
    is_documentation,
    restated_kind,
    wants_an_edit,
)
from coding_agent.core.messages import Message

LABELS = (*EDIT_KINDS, *OTHER_KINDS, "runtime", "exclude", "readonly", "detail")

MAX_CLAUSES = 7
MAX_CLAUSE = 240  # Characters.
MIN_WISH = 6  # Words.

_CONJUNCTIONS = "and|all but|but|then|only if|if|provided|as long as|unless|except|without|with (?:a )?tests?"
_BREAK = re.compile(
    rf"(?<=[.;:!?,])\s+|(?<=[，。；！？])|\s*\n\s*|(?<!only)(?<!and)(?<!but)(?!(?<=\ball)\s+but\b)\s+(?=(?:{_CONJUNCTIONS})\b)",
    re.IGNORECASE,
)
_CONDITIONAL = re.compile(
    r"\b(?:if|unless|provided|assuming|whether|in case|as long as|only when|wenn|falls|sofern|si|se|als|om)\b"
    r"|^should\b|[^\x00-\x7f\u2010-\u2027]",  # Any word of another script may be one.
    re.IGNORECASE,
)
_OPENS_A_CONDITION = re.compile(
    r"(?:but |and )?(?:only if|if|unless|provided|assuming|in case|as long as|wenn|falls|si)\b", re.IGNORECASE
)
_OPENS_A_PROHIBITION = re.compile(
    r"(?:but |and )?(?:please )?(?:except|all but|apart from|skip\b|leave\b|not in"
    r"|(?:don['’]?t|do not|never|without) (?:touch|chang|modif|edit|add|delet|remov|renam|run|fix))",
    re.IGNORECASE,
)
_OPENS_THE_OTHER_CASE = re.compile(r"(?:otherwise|(?:or )?else|if not)\b,? ?", re.IGNORECASE)
_OMITS = re.compile(r"^(?:and )?leave \w.* out of\b", re.IGNORECASE)  # It reads like "leave it alone".
_POINTS_BACK = re.compile(r"\b(?:them|those|these|it)\W*$", re.IGNORECASE)
_OPENS_WITH_TESTS = re.compile(r"(?:with|plus) (?:a |some |unit )*tests?\b", re.IGNORECASE)
_ASKS_FOR_A_REPLY = re.compile(r"[?？]|(?:^|[,.:;] |just |please )(?:review|run|explain|tell|look|check)\b", re.I)
_OPENS_A_QUESTION = re.compile(
    r"(?:and |but |so )?(?:how|what|why|where|which|who|should|would it|is|are|does|do (?:i|we|you)|did)\b",
    re.IGNORECASE,
)
_NAMES_A_TEXT = re.compile(r"\bdo[ck]|readme|changelog|comment|\.\w{2,3}\b", re.IGNORECASE)
_FORBIDS_ALL = re.compile(r"(?:n['’]?t|not) (?:touch|chang|modif|edit)\w* anything(?: yet)?\W*$", re.IGNORECASE)
_NAMES_NOTHING = re.compile(r"\b(?:anything|it|yet|code|files?)\W*$", re.IGNORECASE)
_QUOTED = re.compile(r"```.*?```|`[^`]*`|\"[^\"\n]*\"|\([^()]*\)|\[[^\[\]]*\]|\{[^{}]*\}", re.DOTALL)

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
    labels = await _label(model, clauses, _menus(clauses))
    if len(clauses) > 1:
        labels = await _confirmed(model, text, await _relabelled(model, text, labels, clauses), clauses)
    if await _limits_only_a_part(model, text, labels):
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


async def _limits_only_a_part(model: Model, text: str, labels: Sequence[str]) -> bool:
    """Whether a "no" beside an order, as in "no migration needed", was taken to forbid every edit."""
    if "readonly" not in labels or set(labels).isdisjoint(EDIT_KINDS) or not {"question", "review"}.isdisjoint(labels):
        return False
    if any(map(_FORBIDS_ALL.search, split_clauses(text))):
        return False
    return await restated_kind(model, text) in EDIT_KINDS and await wants_an_edit(model, text)


async def _relabelled(model: Model, text: str, labels: list[str], clauses: Sequence[str]) -> list[str]:
    """Mend the labels that one clause has passed on to its neighbours."""
    if set(labels) == {"exclude"} and not _OPENS_A_PROHIBITION.match(text):  # The order took its exception's label.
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


def split_clauses(text: str) -> list[str]:
    """Nothing in quotes or brackets is cut. The middle of a long request stays in one piece."""
    text = text.strip()
    masked = _QUOTED.sub(lambda quoted: "x" * len(quoted[0]), text)
    cuts = [found.end() for found in _BREAK.finditer(masked) if 0 < found.end() < len(text)]
    if len(cuts) >= MAX_CLAUSES:
        cuts = cuts[: MAX_CLAUSES // 2] + cuts[-(MAX_CLAUSES // 2) :]
    clauses = (text[start:end].strip() for start, end in zip([0, *cuts], [*cuts, len(text)], strict=True))
    return [clause for clause in clauses if clause] or [text]


def read_labels(text: str, labelled: Sequence[tuple[str, str]]) -> Intent:
    """Labels that make no sense give a question, which can do no harm."""

    def said(*wanted: str) -> list[str]:
        return [clause for label, clause in labelled if label in wanted]

    labelled = _with_background(_with_questions(labelled))
    labels = [label for label, _ in labelled]
    edits = [cast(EditKind, label) for label in labels if label in EDIT_KINDS]
    allowed = [kind for kind in (*edits, *OTHER_KINDS) if kind in labels]
    first_edit = labels.index(edits[0]) if edits else 0  # A command before it shows the fault.
    if "readonly" in labels:
        allowed = [kind for kind in allowed if kind in ("run", "review")]
    return Intent(
        text,
        cast(Kind, next(iter(allowed), "question")),
        orders=tuple(said(*EDIT_KINDS)),
        edit_kinds=tuple(edits),
        condition=_condition(labelled),
        cases=_cases(labelled),
        exclusions=tuple(said("exclude")),
        test=" ".join(said("unittest")),
        docs=" ".join(said("docs")),
        run=" ".join(clause for label, clause in labelled[first_edit:] if label == "run"),
        commit=" ".join(said("commit")),
    )


def _condition(labelled: Sequence[tuple[str, str]]) -> str:
    """The conditions, with any question that they lean on. A later one that leads to no edit says what to do else."""
    labels = [label for label, _ in labelled]
    if "precondition" not in labels:
        return ""
    clauses = []
    for index, (label, clause) in enumerate(labelled):
        leads_to_no_edit = labels[index + 1 : index + 2] == ["exclude"]
        is_the_other_case = "precondition" in labels[:index] and (
            leads_to_no_edit or _OPENS_THE_OTHER_CASE.match(clause)
        )
        if label == "question" or (label == "precondition" and not is_the_other_case):
            clauses.append(clause)
    return " ".join(clauses)


def _cases(labelled: Sequence[tuple[str, str]]) -> tuple[Intent, ...]:
    """A request with one order for when its condition holds and another for when not, as two requests."""
    labels = [label for label, _ in labelled]
    if "precondition" not in labels:
        return ()
    condition = labels.index("precondition")
    others = [at for at, (_, clause) in enumerate(labelled) if at > condition and _OPENS_THE_OTHER_CASE.match(clause)]
    if not others:
        return ()
    stops = [at + 1 for at, (_, clause) in enumerate(labelled) if clause.endswith(".")]
    start, other = max((stop for stop in stops if stop <= condition), default=0), others[0]
    end = min((stop for stop in stops if stop > other), default=len(labels))
    if set(labels[start:other]).isdisjoint(EDIT_KINDS) or set(labels[other:end]).isdisjoint(EDIT_KINDS):
        return ()
    return _without_clauses(labelled, range(other, end)), _without_clauses(labelled, range(start, other))


def _without_clauses(labelled: Sequence[tuple[str, str]], left_out: range) -> Intent:
    """An exclusion holds in either case."""
    kept = []
    for at, (label, clause) in enumerate(labelled):
        opening = _OPENS_THE_OTHER_CASE.match(clause)
        text = clause[opening.end() :] if opening else clause
        if text and (at not in left_out or label == "exclude"):
            kept.append((label, text))
    return read_labels(" ".join(text for _, text in kept), kept)


def _with_questions(labelled: Sequence[tuple[str, str]]) -> list[tuple[str, str]]:
    """In "Can X happen? If so, stop it", the first clause is the condition, whatever its verb."""
    labels = [label for label, _ in labelled]
    if labels[1:2] == ["precondition"] and labelled[0][1].endswith("?") and set(labels[2:]) & set(EDIT_KINDS):
        return [("question", labelled[0][1]), *labelled[1:]]
    return list(labelled)


def _with_background(labelled: Sequence[tuple[str, str]]) -> list[tuple[str, str]]:
    """In "there are prints all over, remove them", the complaint is no order of its own."""
    if [label for label, _ in labelled] == ["fix", "delete"] and _POINTS_BACK.search(labelled[1][1]):
        return [("detail", labelled[0][1]), labelled[1]]
    return list(labelled)


def _menus(clauses: Sequence[str]) -> list[list[str]]:
    """The labels that each clause may get. From all of them, a small model misses or invents conditions and limits."""
    menus, is_first_sentence = [], True  # A later sentence with "if" is mostly part of a specification.
    for clause in clauses:
        if len(clauses) == 1:
            menus.append(list(LABELS))
        elif is_first_sentence and _OPENS_A_CONDITION.match(clause) and _is_dependent(clause, clauses):
            menus.append(["precondition", "runtime"])
        elif _OPENS_WITH_TESTS.match(clause):
            menus.append(["unittest", "detail"])
        elif _OMITS.search(clause):
            menus.append(["change", "runtime"])
        elif _OPENS_A_PROHIBITION.match(clause):
            menus.append(_menu_of_a_prohibition(clause, is_conditional=bool(menus) and "precondition" in menus[-1]))
        else:
            menus.append([*LABELS, "precondition"] if _CONDITIONAL.search(clause) else list(LABELS))
        is_first_sentence = is_first_sentence and not clause.endswith(".")
    return menus


def _menu_of_a_prohibition(clause: str, is_conditional: bool) -> list[str]:
    """One that `is_conditional`, as in "If not, leave it", does not forbid the edit of the other case."""
    if is_conditional or not _NAMES_NOTHING.search(clause):
        return ["exclude", "runtime"]
    if _FORBIDS_ALL.search(clause):
        return ["readonly"]
    return ["readonly", "exclude"]


def _is_dependent(clause: str, clauses: Sequence[str]) -> bool:
    """Whether an "if" clause stands apart from its order. One that opens a request does only before a comma."""
    return clause != clauses[0] or clause.endswith(",")


def _numbered(clauses: Sequence[str]) -> str:
    return "\n".join(f"{number} {clip(clause, MAX_CLAUSE)}" for number, clause in enumerate(clauses, 1))
