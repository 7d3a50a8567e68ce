"""Correcting a part's kind. The model mixes up neighbouring kinds, and its own quote often shows which is meant."""

import re

from coding_agent.agent.guided.understand.intent import EDIT_KINDS, Kind, Part

_TOOLING = r"(?:github actions?|ci|workflow|dockerfile|docker.compose|makefile|\w+ignore|pre-commit|pyproject)\b"
_QUALIFIER = r"(?!run|skip|(?:with|and|plus|for|to|that|in|the|make|npm)\b)\w+"
_DOCUMENTS = r"document (?:(?:the|all|each|every|this|that|it|how|what)\b|\W|\w+[_(])"  # And not "document upload".
_BY_QUOTE: dict[Kind, re.Pattern[str]] = {
    "docs": re.compile(rf"{_DOCUMENTS}|(?:\S+ ){{0,7}}(?:readme|changelog)(?:\.md)?(?: \w+)?$", re.IGNORECASE),
    "test": re.compile(rf"(?:with )?(?:{_QUALIFIER} ){{0,4}}tests?(?: (?:for|of) .*| too| as well)?$", re.IGNORECASE),
    "create": re.compile(r".*\bnew (?:\w+ )?(?:file|script|module|page|migration)\b|.*\b" + _TOOLING, re.IGNORECASE),
}
_DEFINITION = re.compile(r"(?!.*(?:\w\.\w|script|file|module))(?:\S+ ){0,4}(?:func\w*|method|helper|command|flag)\b")
_REACHES_THE_PROGRAM = re.compile(r"\b(?:(?:sub)?command|cli|(?:in|from) main)\b|(?<![\w-])--\w", re.IGNORECASE)
_NAMES_CODE = re.compile(r"\b(?:method|function|class|[A-Z][a-z]+[A-Z][a-z]\w*)\b")
_ORDERS = ("fix", "add", "change", "update", "modify", "implement")
_RESTRUCTURES = ("inline", "extract", "refactor", "split", "dedupe", "deduplicate", "consolidate", "simplify")


def corrected(kind: Kind, said: str, verb: str, text: str) -> Part:
    if kind == "question" and verb in _ORDERS and "?" not in text:
        return Part("fix" if verb == "fix" else "change", said)
    if kind not in EDIT_KINDS or "->" in said:
        return Part(kind, said)
    if verb == "test" and kind in ("add", "create", "change"):
        return Part("test", said)
    if kind in ("move", "rename") and (both := re.fullmatch(r"(\S+) (?:to|into|as) (\S+)", said)):
        return Part(kind, f"{both[1]} -> {both[2]}")
    if kind not in ("fix", "remove") and not (kind == "refactor" and verb in _RESTRUCTURES):
        kind = next((shown for shown, pattern in _BY_QUOTE.items() if pattern.match(said)), kind)
    if kind == "create" and _DEFINITION.match(said):
        kind = "add"
    if kind in ("move", "rename") or (kind in ("everywhere", "change", "remove") and verb in _RESTRUCTURES):
        kind = "refactor"
    if kind in ("add", "feature") and (_REACHES_THE_PROGRAM.search(text) or _NAMES_CODE.search(text)):
        kind = "feature" if _REACHES_THE_PROGRAM.search(text) else "add"
    if kind == "fix" and re.match("(?:all|every) ", said) and not re.search("test|error|bug", said):
        return Part("everywhere", said)
    return Part("fix" if (verb, kind) == ("fix", "change") else kind, said)
