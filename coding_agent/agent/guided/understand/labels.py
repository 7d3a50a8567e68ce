"""Making an intent of a request's labelled clauses."""

import re
from collections.abc import Sequence
from typing import cast

from coding_agent.agent.guided.intent import EDIT_KINDS, OTHER_KINDS, EditKind, Intent, Kind

_OPENS_THE_OTHER_CASE = re.compile(r"(?:otherwise|(?:or )?else|if not)\b,? ?", re.IGNORECASE)
_LEANS_BACK = re.compile(r"(?:and )?if (?:so|not|yes|(?:it|they) \S+)\W*$", re.IGNORECASE)
_STAYS_IN_THE_CASE = re.compile(r"\bif (?:so|yes|true|you|that|this|(?:it|they) \w+,)(?!.*(?:\bnot?|n['’]t)\b)", re.I)
_FOR_THE_TIME_BEING = re.compile(r"\b(?:yet|until|for now)\b", re.IGNORECASE)


def read_labels(text: str, labelled: Sequence[tuple[str, str]]) -> Intent:
    """Labels that make no sense give a question, which can do no harm."""

    def said(*wanted: str) -> list[str]:
        return [clause for label, clause in labelled if label in wanted]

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


def with_conditional_bans(labels: Sequence[str], clauses: Sequence[str]) -> list[str]:
    """In "If so, raise it. If not, change nothing", the ban is for one case, and does not forbid the other's edit."""
    return ["exclude" if _is_a_conditional_ban(labels, clauses, at) else label for at, label in enumerate(labels)]


def _is_a_conditional_ban(labels: Sequence[str], clauses: Sequence[str], at: int) -> bool:
    if labels[at] != "readonly" or at < 2 or _FOR_THE_TIME_BEING.search(clauses[at]):
        return False
    if _OPENS_THE_OTHER_CASE.match(clauses[at]):
        first_case = labels[:at]
    elif _leads_to_the_other_case(labels[at - 1], clauses[at - 1]):
        first_case = labels[: at - 1]
    else:
        return False
    return "precondition" in first_case and not set(first_case).isdisjoint(EDIT_KINDS)


def _leads_to_the_other_case(label: str, clause: str) -> bool:
    """Whether a clause is an "otherwise,", or a second condition that is more than an "if so,"."""
    if not clause.endswith(",") or _STAYS_IN_THE_CASE.search(clause):
        return False
    return label == "precondition" or _OPENS_THE_OTHER_CASE.fullmatch(clause) is not None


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
        is_a_question = label == "question" and (not clause.endswith(".") or _is_leant_on(labelled, index))
        if is_a_question or (label == "precondition" and not is_the_other_case):
            clauses.append(clause)
    return " ".join(clauses)


def _is_leant_on(labelled: Sequence[tuple[str, str]], index: int) -> bool:
    """Whether the next clause is a condition with no subject of its own, such as "If not,"."""
    return any(_LEANS_BACK.match(clause) for _, clause in labelled[index + 1 : index + 2])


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
    if not set(labels[condition:other]).isdisjoint(EDIT_KINDS):  # What comes before the condition is due in any case.
        start = condition
    end = min((stop for stop in stops if stop > other), default=len(labels))
    if set(labels[start:other]).isdisjoint(EDIT_KINDS) or set(labels[other:end]).isdisjoint(EDIT_KINDS):
        return ()
    return _without_clauses(labelled, range(other, end)), _without_clauses(labelled, range(start, other))


def _without_clauses(labelled: Sequence[tuple[str, str]], left_out: range) -> Intent:
    """An exclusion holds in either case, and so do the steps that close the request."""
    closing = len(labelled)
    while labelled[closing - 1][0] in ("docs", "unittest", "run", "commit"):
        closing -= 1
    kept = []
    for at, (label, clause) in enumerate(labelled):
        opening = _OPENS_THE_OTHER_CASE.match(clause)
        text = clause[opening.end() :] if opening else clause
        if text and (at not in left_out or label == "exclude" or at >= closing):
            kept.append((label, text))
    return read_labels(" ".join(text for _, text in kept), kept)
