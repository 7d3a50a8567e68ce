"""Joining the parts that are only fragments of one order. Each would be planned and drafted as a task of its own."""

import re
from collections.abc import Sequence

from coding_agent.agent.guided.understand.intent import Part, stems

_BREAK = re.compile(r"[.;:!?,](?![^(]*\))\s+|\n|\s(?:and|also|plus|then|but|und|y|et|e)\s")
_JOINABLE = ("add", "feature", "change", "fix", "create", "refactor")


def joined(parts: Sequence[Part], text: str) -> list[Part]:
    """One part for each clause, of the kind that the model named first."""
    clauses = _BREAK.split(text)
    found: dict[str | Part, Part] = {}
    for part in parts:
        clause = max(clauses, key=lambda clause: len(stems(clause) & stems(part.text)))
        key = clause if part.kind in _JOINABLE and stems(clause) & stems(part.text) else part
        found[key] = Part(found[key].kind, clause.strip()) if key in found else part
    return list(found.values())
