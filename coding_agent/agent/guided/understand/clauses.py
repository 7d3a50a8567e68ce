"""Cutting a request into clauses, and the labels that each may get."""

import re
from collections.abc import Sequence
from itertools import pairwise

from coding_agent.agent.guided.intent import EDIT_KINDS, EXCEPT, OTHER_KINDS

LABELS = (*EDIT_KINDS, *OTHER_KINDS, "runtime", "exclude", "readonly", "detail")
MAX_CLAUSES = 7
MAX_PROHIBITIONS = 4  # In the middle of a long request.
OTHER_SCRIPT = r"[^\x00-\x7f\u2010-\u2027]"  # Beyond ASCII, and no dash or curly quote.
_CONJUNCTIONS = f"and|{EXCEPT}|but|then|only if|if|provided|as long as|unless|without|with (?:a )?tests?"
_BREAK = re.compile(
    rf"(?<=[.;:!?,])\s+|(?<=[，。；！？])|(?<!\s)\s*\n\s*|(?<!\s)(?<!only)(?<!even)(?<!and)(?<!but)(?!(?<=\ball)\s+but\b)\s+(?=(?:{_CONJUNCTIONS})\b)",
    re.IGNORECASE,
)
_CONDITIONAL = re.compile(
    r"\b(?:(?<!even )if|unless|provided|assuming|whether|in case|as long as|only when|wenn|falls|sofern|si|se|als|om)\b"
    rf"|^should\b|{OTHER_SCRIPT}",  # Any word of another script may be one.
    re.IGNORECASE,
)
_OPENS_A_CONDITION = re.compile(
    r"(?:but |and )?(?:only if|if|unless|provided|assuming|in case|(?:as|so) long as|wenn|falls|si)\b", re.IGNORECASE
)
OPENS_A_FURTHER_ORDER = re.compile(r"(?:and|also|then|plus)\b", re.IGNORECASE)
OPENS_A_PROHIBITION = re.compile(
    rf"(?:but |and )?(?:please )?(?:{EXCEPT}|skip\b|leave\b|not in"
    r"|(?:don['’]?t|do not|never|without) (?:touch|chang|modif|edit|add|delet|remov|renam|run|fix))",
    re.IGNORECASE,
)
_OMITS = re.compile(
    r"^(?:and )?leave [\w ]{1,60} out of (?!it|this|that|here)", re.IGNORECASE
)  # It reads like "leave it alone".
_FORBIDS_ALL = re.compile(r"(?:n['’]?t|not) (?:touch|chang|modif|edit)\w* anything(?: yet)?\W*$", re.IGNORECASE)
_QUOTED = re.compile(r"```.*?```|`[^`]*`|\"[^\"\n]*\"|\([^()]*\)|\[[^\[\]]*\]|\{[^{}]*\}", re.DOTALL)


def split_clauses(text: str) -> list[str]:
    """Nothing in quotes or brackets is cut. The middle of a long request is cut only around prohibitions."""
    text = text.strip()
    masked = _QUOTED.sub(lambda quoted: "x" * len(quoted[0]), text)
    cuts = [found.end() for found in _BREAK.finditer(masked) if 0 < found.end() < len(text)]
    if len(cuts) >= MAX_CLAUSES:
        cuts = sorted({*cuts[: MAX_CLAUSES // 2], *_around_prohibitions(text, cuts), *cuts[-(MAX_CLAUSES // 2) :]})
    clauses = (text[start:end].strip() for start, end in zip([0, *cuts], [*cuts, len(text)], strict=True))
    return [clause for clause in clauses if clause] or [text]


def _around_prohibitions(text: str, cuts: Sequence[int]) -> list[int]:
    spans = [(start, end) for start, end in pairwise(cuts) if OPENS_A_PROHIBITION.match(text, start)]
    return [cut for span in spans[:MAX_PROHIBITIONS] for cut in span]


def menus_for(clauses: Sequence[str]) -> list[list[str]]:
    """The labels that each clause may get. From all of them, a small model misses conditions and limits."""
    return [_menu_for(clause, clauses) for clause in clauses]


def _menu_for(clause: str, clauses: Sequence[str]) -> list[str]:
    if len(clauses) == 1:
        return list(LABELS)
    if _OPENS_A_CONDITION.match(clause) and _is_dependent(clause, clauses):
        return ["precondition", "runtime"]
    if _OMITS.search(clause):
        return ["change", "runtime"]
    if OPENS_A_PROHIBITION.match(clause):
        return ["readonly"] if _FORBIDS_ALL.search(clause) else ["exclude", "runtime", "readonly"]
    return [*LABELS, "precondition"] if _CONDITIONAL.search(clause) else list(LABELS)


def _is_dependent(clause: str, clauses: Sequence[str]) -> bool:
    """Whether an "if" clause stands apart from its order. One that opens a request does only before a comma."""
    return clause != clauses[0] or clause.endswith(",")
