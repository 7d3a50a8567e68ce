"""Requests with a set form, for which code has a procedure of its own."""

import re

from coding_agent.agent.guided.wording import FIX, POLITE, matches


def only_acknowledges(text: str) -> bool:
    """Such as a key that was meant for an approval. It must not be taken for an order to edit something."""
    return re.fullmatch(r"\s*(?:[a-z]|no|ok(?:ay)?|thanks|thank you|good|great|nice)[\s.!]*", text, re.I) is not None


def wants_an_undo(text: str) -> bool:
    what = r"(?: (?:that|this|it|(?:the|your|that) (?:last )?(?:changes?|edits?|turn)))?"
    return matches(
        rf"^\s*{POLITE}(?:(?:undo|revert|roll back){what}|(?:take|put|roll){what} back)[ ,]*(?:please)?\W*$", text
    )


def asks_what_changed(text: str) -> bool:
    asking = r"(?:what|which files)(?:'s| has| have| did)?(?: you| we| i)? changed?"
    return matches(rf"^\s*{POLITE}{asking}(?: so far| until now)?\W*$", text)


def wants_all_committed(text: str) -> bool:
    what = r"(?: (?:this|that|it|everything|all|(?:all )?(?:the|my|these|your) (?:changes|work)))?"
    return matches(rf"^\s*{POLITE}commit{what}(?:,? (?:as|with (?:the )?message):? _+)?(?: please)?\W*$", text)


def blames_the_types(text: str) -> bool:
    """Whether all that the task says is that a type checker complains."""
    checker = r"(?:type|typing|pyright|mypy|typescript)"
    return matches(rf"^\s*{POLITE}(?:{FIX}) (?:all )?(?:the )?{checker} errors?(?: in \S+)?\W*$", text)


def wants_a_test(text: str) -> bool:
    purpose = r"for|that|of|which|where|when|covering|showing|checking|to (?:cover|check|verify|make)"
    sequel = rf"(?: cases?)?(?:[.!]?$|:| (?:{purpose})\b| (?:to|in) \S*(?:test|spec))"
    filler = r"(?:(?:me|an?|some|one|two|three|few|more|another|new|unit|regression|quick|simple|pytest|jest) )*"
    return matches(rf"^\s*{POLITE}(?:add|write|create|generate) {filler}tests?{sequel}", text)


def what_to_move(text: str) -> tuple[str, str, str]:
    """The name, the file and what else is said in "move NAME to FILE", or empty texts."""
    sort = r"(?:function|class|constant|helper|interface|type)"
    said = re.search(
        rf"^\s*{POLITE}move (?:the )?(?:{sort} )?`?(\w+)(?:\(\))?`?(?: {sort})?(?: (?:from|out of) \S+)? (?:in)?to "
        r"(?:(?:a new|its own|the) (?:file|module)[,:]? (?:called |named )?)?`?([\w./-]+\.\w+)",
        text,
        re.IGNORECASE,
    )
    rest = text[said.end() :].strip("`.,! ") if said else ""
    is_implied = re.fullmatch(r"please|and (?:update|fix) (?:the |all |its )?(?:imports|callers|references)", rest)
    return (said[1], said[2], "" if is_implied else rest) if said else ("", "", "")
