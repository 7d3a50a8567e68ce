"""Tying the model's loose quotes to the clauses that the user wrote."""

import re
from collections.abc import Sequence

from coding_agent.agent.guided.understand.intent import Part, stems

_BREAK = re.compile(
    r"[.;:!?,](?![^(]*\))\s+|\n|\s(?:and|also|plus|then|but|und|aber|y|pero|et|mais)\s|\s(?=except|apart from|without)"
)
_JOINABLE = ("add", "feature", "change", "fix", "create", "refactor")


def clauses(text: str) -> list[str]:
    return [clause.strip() for clause in _BREAK.split(text)]


def clause_of(said: str, among: Sequence[str]) -> str:
    """The clause that a quote shares the most words with, or ""."""
    spelled = set(re.findall(r"\w+", said))  # Stems leave out what tells get_user from delete_user.
    best = max(
        among,
        key=lambda clause: (len(stems(clause) & stems(said)), len(spelled.intersection(re.findall(r"\w+", clause)))),
        default="",
    )
    return best if stems(best) & stems(said) else ""


def joined(parts: Sequence[Part], text: str) -> list[Part]:
    """One part for each clause, of the kind that the model named first. A fragment would be drafted as a whole task."""
    found: dict[str | Part, Part] = {}
    for part in parts:
        clause = clause_of(part.text, clauses(text)) if part.kind in _JOINABLE else ""
        found[clause or part] = Part(found[clause].kind, clause) if clause in found else part
    return list(found.values())
