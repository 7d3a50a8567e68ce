"""Claims of work that our own record contradicts."""

import re
from dataclasses import dataclass

_DONE = (
    r"(?:fixed|updated|changed|modified|edited|created|written|wrote|saved|added|removed|deleted|renamed|replaced"
    r"|implemented|refactored|applied|corrected)"
)
_ADVERBS = r"(?: (?:now|just|also|already|successfully))*"
_CHANGED = re.compile(
    rf"\bI(?:['’]ve| have)?{_ADVERBS} {_DONE}\b(?! (?:no|nothing|none)\b)"
    rf"|\b(?:has|have){_ADVERBS} been{_ADVERBS} {_DONE}\b|\b(?:is|are) now fixed\b|\b(?:bug|issue) is fixed\b"
    rf"|^(?:Successfully {_DONE}|{_DONE}(?: it| the\b| `|[.!]?$| \S+\.\w))",
    re.IGNORECASE,
)
_PASSED = re.compile(
    r"\btests?(?: (?:now|all|are|still))* pass(?:es|ed|ing)?\b(?! (?:a|an|the|in|it)\b)", re.IGNORECASE
)
_HEDGE = re.compile(
    r"\b(?:if|once|when|whether|until|after|before|unless|ensure|sure|check|checks|verify|make|should|would|could"
    r"|not|no|none|nothing|earlier|previously|since)\b|n['’]t\b|\?",
    re.IGNORECASE,
)
_SENTENCE_BREAK = re.compile(r"(?<=[.!?])\s+|\n+")


@dataclass(frozen=True)
class Record:
    """What really happened, as far as a claim could rest on it."""

    changed: bool
    tested: bool


def claims_success(answer: str) -> bool:
    """Whether the answer says that something was changed or that tests pass."""
    return bool(contradiction(answer, Record(changed=False, tested=False)))


def contradiction(answer: str, record: Record) -> str:
    """The fact that the answer contradicts, or "" if there is none."""
    prose = "\n".join(answer.split("```")[::2])
    sentences = [sentence for sentence in _SENTENCE_BREAK.split(prose) if not _HEDGE.search(sentence)]
    if not record.changed and any(map(_CHANGED.search, sentences)):
        return "No file was changed in this turn."
    if not record.tested and any(map(_PASSED.search, sentences)):
        return "No test run has passed since the last change."
    return ""
