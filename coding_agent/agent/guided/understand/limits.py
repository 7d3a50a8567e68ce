"""A request's condition and exceptions. The model marks them, and where the words are plain English, they decide."""

import re
from collections.abc import Sequence

from coding_agent.agent.guided.understand.clauses import clause_of, clauses
from coding_agent.agent.guided.understand.intent import is_quoted, stems

Marked = Sequence[tuple[str, str]]  # Each part's label, and the model's quote of it.

_CLAUSE = r"(.+?)(?=[,;:!?]|\.(?:\s|$)|$"
_ENGLISH = re.compile(r"\b(?:the|and|it|of|to|with|please|that)\b", re.IGNORECASE)
_MAY_LIMIT = re.compile(
    r"n['’]t\b|\b(?:no|not|dont|never|except|leave|keep|without|but|stays?|apart|besides|skip|than)\b", re.I
)
_MAY_DEPEND = re.compile(r"\?|\b(?:if|unless|case|whether|provided|assuming|long as)\b", re.IGNORECASE)
_PROHIBITION = re.compile(
    r"\b(?:(?:do not|don['’]?t|never|without) (?:touch|chang|modify|edit|add|writ|delet|remov|renam)\w*"
    rf"|except(?: for)?(?= the | in | \S*[._]\w)) {_CLAUSE}| and | but )",
    re.IGNORECASE,
)
_STRICT_CONDITION = re.compile(rf"\b(unless|only if) {_CLAUSE})", re.IGNORECASE)
_ABOUT_THE_PROJECT = re.compile(r"^(?:it|we|there|that|they)\b.*\b(?:already|yet|still)\b")
_TRAILING_IF = re.compile(rf"(?<!\band)(?<!\bbut)(?<=[\w)`'\"]) (?:if|when) {_CLAUSE})")
_SCENARIO = re.compile(
    r"\bif (?:i|we|someone|somebody|(?:a|the) user) (?!have|has|don|do not|already|still|never)", re.I
)
_OTHERWISE = re.compile(
    r"\b(?:otherwise|else|if not)\b,? (?!(?:just )?(?:leave|do nothing|don|keep|tell|let|say))(.+)", re.I
)
_ONLY_ASKS = re.compile(
    r"(?:\W*(?:what|why|how|where|which|who|is|are|does|should|would(?! you))\b(?:[^.!?]|\.\w)*\?)+\W*", re.I
)
_HANDS_OFF = re.compile(
    r"(?:not|n['’]?t|without) (?:chang|edit|modify|touch)\w* (?:anything|any \w+)(?: yet)?(?=[,.;!]|$)", re.I
)
_LONGEST_CONDITIONAL = 400  # Characters. In a longer request, an "if" is part of a specification.


def forbids_edits(text: str) -> bool:
    return bool(_ONLY_ASKS.fullmatch(text) or _HANDS_OFF.search(text))


def alternative_in(text: str) -> str:
    """What to do if the condition fails."""
    found = _OTHERWISE.search(text)
    return found[1] if found and re.search(r"\bif\b", text[: found.start()], re.IGNORECASE) else ""


def condition_in(text: str, marked: Marked) -> tuple[str, bool]:
    """What must hold first, and whether it must not. A plain "if" after the order says how the code is to behave."""
    if len(text) > _LONGEST_CONDITIONAL:
        return "", False
    limits = [said for kind, said in marked if kind in ("if", "except")]
    strict = _STRICT_CONDITION.search(text)
    if strict and (_ABOUT_THE_PROJECT.search(strict[2]) or any(is_quoted(said, strict[2]) for said in limits)):
        return strict[2], strict[1].lower() == "unless"
    condition = next((said for kind, said in marked if kind == "if" and is_quoted(said, text)), "")
    is_behaviour = any(stems(condition) <= stems(clause) for clause in _TRAILING_IF.findall(text))
    return "" if is_behaviour or _SCENARIO.search(text) or _lacks(_MAY_DEPEND, text) else condition, False


def exceptions_in(text: str, marked: Marked, condition: str) -> tuple[str, ...]:
    """A prohibition that the model overlooks still binds."""
    quotes = [
        said for kind, said in marked if kind == "except" and is_quoted(said, text) and not is_quoted(said, condition)
    ]
    limiting = list(filter(_MAY_LIMIT.search, clauses(text)))
    # A paraphrase cannot be taken out of the request, and the user's own clause can.
    quotes = [said if said.lower() in text.lower() else _own_words(said, text, limiting) for said in quotes]
    return (*([] if _lacks(_MAY_LIMIT, text) else quotes), *_PROHIBITION.findall(text))


def _own_words(said: str, text: str, limiting: Sequence[str]) -> str:
    clause = clause_of(said, limiting)
    return clause if clause and clause != text.strip() else said


def _lacks(words: re.Pattern[str], text: str) -> bool:
    return _ENGLISH.search(text) is not None and words.search(text) is None
