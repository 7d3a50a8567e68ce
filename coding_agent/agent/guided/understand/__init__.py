"""Reading the user's words. The model labels them, and code holds the label to what was really said."""

import re
from dataclasses import replace
from itertools import dropwhile

from coding_agent.agent.guided.model import Model
from coding_agent.agent.guided.understand.clauses import joined
from coding_agent.agent.guided.understand.examples import ORDER
from coding_agent.agent.guided.understand.intent import KINDS, Intent, Part, is_quoted, stems
from coding_agent.agent.guided.understand.kinds import corrected
from coding_agent.agent.guided.understand.limits import alternative_in, condition_in, exceptions_in, forbids_edits
from coding_agent.core.history import Task
from coding_agent.core.messages import Json

_PART = [
    {"type": "object", "properties": {kind: {"type": "string"}}, "required": [kind], "additionalProperties": False}
    for kind in ("if", "except", *KINDS)
]
# Asked outright whether a request is for an edit, a small model says no. Its own verb for the request is reliable.
_LABEL = {"do": {"type": "string"}, "parts": {"type": "array", "items": {"anyOf": _PART}, "minItems": 1, "maxItems": 6}}
_TALKS = re.compile(r"(?:explain|review|plan|nothing|ask|answer|suggest|describe|tell|discuss|advise|propose|think)\b")
# "List the files" only looks, and "list should sort by date" does not.
_LOOKS = re.compile(r"(?:list|find|search|look|check|compare|summari|read$|inspect|analy|identify|locate|investigate)")
_ASKS_FOR_A_CHANGE = re.compile(
    r"\b(?:add|fix|change|update|remove|delete|replace|rename|make|write|create|raise|throw|return|should|must|instead)\b"
    r"|\b(?:and|then) (?!tell|show|list|explain|summari|describe|count|give|report|print)\w+ (?:them|it|those)\b",
    re.IGNORECASE,
)
_THEN_ACTS = re.compile(
    r"(?!.*\b(?:how|would|should|plan)\b).* (?:and|then) (?:fix|add|change|update|remove) [^?]*", re.I
)
_WANTS_A_TEST = re.compile(r"\b(?:add|write|with|include|plus|and) (?:\w+ ){0,3}tests?\b", re.IGNORECASE)
_THE_CALLERS = re.compile(
    r"(?:(?:update|fix|adjust|adapt|change|all|every|of|the|its|their) )*"
    r"(?:callers?|call ?sites?|calls|usages|uses|references|imports)(?: too| accordingly| everywhere)?"
)
_OWN_WORDS = {
    "commit": re.compile("commit", re.IGNORECASE),
    "test": re.compile("test|spec|cover|prueb", re.IGNORECASE),
    "docs": re.compile(r"do[ck]|readme|changelog|[ck]omm?ent|note|\.md|help|manual|guide|usage", re.IGNORECASE),
    "run": re.compile("run|e[xj]ecu|try|start|tell|show|output|print", re.IGNORECASE),
}


async def understand(task: Task, model: Model, proposed: Intent | None) -> Intent:
    """`proposed` is what the last turn talked about and did not do, which this one may agree to."""
    with model.aside():
        intent = read_label((await model.fill(ORDER, _LABEL)), task.text, "\n".join(task.notes))
    if not intent.of("agree"):
        return intent
    further = tuple(part for part in intent.parts if part.kind != "agree")
    if proposed is None:
        return replace(intent, parts=further or (Part("chat", ""),))
    agreed = tuple(part for part in proposed.parts if part.is_edit) or (Part("change", proposed.text),)
    text, exceptions = f"{proposed.text}\n{task.text}", proposed.exceptions + intent.exceptions
    return replace(intent, text=text, parts=agreed + further, edits=True, exceptions=exceptions)


def read_label(label: Json, text: str, notes: str = "") -> Intent:
    """A label that makes no sense is a question, which can do no harm."""
    verb, entries = str(label.get("do", "explain")).lower(), label.get("parts")
    entries = [entry for entry in entries if isinstance(entry, dict)] if isinstance(entries, list) else []
    pairs = list(dict.fromkeys((kind, str(said)) for entry in entries for kind, said in entry.items()))
    condition, negated = condition_in(text, pairs)
    intent = Intent(text, (), False, condition, negated, exceptions_in(text, pairs, condition), verb, notes)
    parts = [corrected(kind, said, verb, text) for kind, said in pairs if kind in KINDS]
    parts = [part for part in parts if _is_asked(part, intent, is_first=part == parts[0])]
    parts = joined(parts, text)
    acts = _is_an_order(verb, text, "if" in dict(pairs)) and not forbids_edits(text)
    edits = acts and any(part.is_edit for part in parts)
    if not acts:
        parts = [part for part in parts if part.kind != "commit" and not (part.kind == "run" and "?" in text)]
    if edits:  # A command that is named before the change is what the change is about.
        parts = list(dropwhile(lambda part: part.kind == "run", parts))
    return replace(
        intent, parts=tuple(parts) or (Part("chat" if intent.exceptions else "question", text),), edits=edits
    )


async def amended(intent: Intent, objection: str, model: Model) -> Intent:
    """With the user's reason for refusing. What code does unaided would come out the same, so that is read again."""
    text, objections = f"{intent.text}\n{objection}", (*intent.objections, objection)
    if intent.of("rename", "move", "remove"):
        with model.aside():
            intent = read_label((await model.fill(f"{text}\n\n{ORDER}", _LABEL)), text, intent.notes)
    return replace(intent, text=text, objections=objections)


def settled(intent: Intent, holds: bool) -> Intent | None:
    """What is left of a request once its condition has been checked."""
    other = alternative_in(intent.text)
    if holds != intent.negated:
        return (
            replace(intent, text=intent.text.removesuffix(other).rstrip(", ").rpartition(" ")[0]) if other else intent
        )
    return (
        replace(intent, text=f"{intent.text}\n(It is not so. Do only this: {other})", parts=(Part("change", other),))
        if other
        else None
    )


def _is_an_order(verb: str, text: str, is_conditional: bool) -> bool:
    if _LOOKS.match(verb) and not is_conditional:
        return _ASKS_FOR_A_CHANGE.search(text) is not None
    return not _TALKS.match(verb) or _THEN_ACTS.fullmatch(text) is not None


def _is_asked(part: Part, intent: Intent, is_first: bool) -> bool:
    """A model sometimes copies a part from an example, or takes what was forbidden for an order."""
    if part.kind == "test" and intent.verb == "fix":  # A test that fails is no order to write one.
        return _WANTS_A_TEST.search(intent.wanted) is not None
    if (word := _OWN_WORDS.get(part.kind)) and (part.kind == "commit" or not is_first):
        return bool(word.search(part.text) and word.search(intent.wanted)) or (
            part.kind != "commit" and not intent.text.isascii()
        )
    if not is_first and part.kind == "refactor" and part.text.lower().startswith(("keep ", "leave ")):
        return False
    if not is_first and _THE_CALLERS.fullmatch(part.text):  # Validation finds those.
        return False
    if not is_first and re.fullmatch(r"[\w/]+\.\w+", part.text) and not intent.names(part.text):
        return False
    if stems(part.text) and stems(part.text) <= stems(" ".join(intent.exceptions)) - stems(intent.wanted):
        return False
    return is_first or (is_quoted(part.text, intent.wanted) and (bool(stems(part.text)) or not part.is_main))
