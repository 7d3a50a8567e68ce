"""What a task's English words say for certain. A small model misjudges these, and code does so for free."""

import re

from coding_agent.code.index.words import Query

_ADD = "add|create|write|implement|give|introduce|generate|support"
_REMOVE = "remove|delete|drop|strip|get rid of|take out"
FIX = "fix|repair|debug|correct|solve"
_CHANGE = (
    "change|make|set|update|replace|convert|switch|raise|lower|increase|decrease|reduce|bump|extend|allow|let|turn"
    "|refactor|simplify|rewrite|move|extract|swap|wrap|handle|validate|reject|enable|disable|limit|export|document"
)
EDIT = f"{_ADD}|{_REMOVE}|{FIX}|{_CHANGE}|rename"
_RUN = "run|execute|install|commit|start|build|launch|git"
_ASK = "what|what's|which|where|where's|why|how|who|explain|describe|summari[sz]e|tell me|walk me"
POLITE = (
    r"(?:(?:please|pls|sorry|oops|actually|no|ok|okay|now|also|then|and|just|hey|wait|(?:can|could|would|will) you"
    r"|let's|i(?: want| need|'d like| would like) you to|we (?:need|have) to|go)\b[\s,:!]*)*"
)
_LEADS = {"add": _ADD, "remove": _REMOVE, "fix": FIX, "change": _CHANGE, "rename": "rename", "run": _RUN, "ask": _ASK}
_QUOTED = re.compile(r"```.*?```|`[^`\n]+`|\"[^\"\n]+\"|(?<!\w)'[^'\n]+'(?!\w)", re.DOTALL)
_ENGLISH = re.compile(
    rf"\b(?:{EDIT}|{_RUN}|{_ASK}|the|is|are|and|it|that|this|with|when|should|from|does|not|you|of|to|thanks)\b", re.I
)


def matches(pattern: str, text: str) -> bool:
    return re.search(pattern, unquoted(text), re.IGNORECASE) is not None


def unquoted(text: str) -> str:
    """The text with whatever it quotes blanked, and every position kept."""
    return _QUOTED.sub(lambda match: "_" * len(match[0]), text)


def quoted(text: str) -> list[str]:
    return [match[0][1:-1] for match in _QUOTED.finditer(text) if not match[0].startswith("```")]


def is_english(text: str) -> bool:
    prose = unquoted(text)
    words = re.findall(r"(?<![\w./])[^\W\d_]+(?![\w(]|\.\w)", prose)
    foreign_letters = sum(not letter.isascii() for letter in "".join(words))
    if foreign_letters > 3:
        return len(_ENGLISH.findall(prose)) > len(words) / 5
    return len(words) < 4 or len(_ENGLISH.findall(prose)) > len(words) / 10


def lead(text: str) -> str:
    """The sort of verb that a request opens with, or "". In "find X and remove it", the second one counts."""
    opening = rf"^\s*{POLITE}(?:(?:find|search for|look for|go through)\b.*?\band )?"
    return next((sort for sort, verbs in _LEADS.items() if matches(rf"{opening}(?:{verbs})\b(?!\()", text)), "")


def orders_an_edit(text: str) -> bool:
    return matches(rf"(?:^|[,;.?!:]\s+|\band\s+|\n){POLITE}(?:{EDIT}|stop|prevent)\b(?!\()", text)


def says_everywhere(text: str) -> bool:
    every = rf"\b(?:{EDIT}|find|to|from|in)\s+(?:all|every|each)\b(?! (?:\w+ )?(?:tests|cases)\b)"
    anywhere = r"\b(?:everywhere|throughout|wherever|across the|(?:whole|entire) (?:project|code ?base|repo))\b"
    many = matches(every, text) or means_every_function(text)
    return matches(anywhere, text) or (bool(lead(text)) and many and not names_a_definition(text))


def says_rename(text: str) -> bool:
    return matches(r"\brenamed?\b|\b(?:call|name) it\b|\bbe (?:called|named)\b|\bchange the name\b", text)


def blames_the_checks(text: str) -> bool:
    """Whether the complaint is that the tests or the build fail."""
    subject = r"\b(?:tests?|test_\w+|pytest|specs?|suite|build|tsc|ci|checks?)\b"
    verdict = r"\b(?:fail\w*|red|green|pass|passes|passing|broke\w*|break\w*|errors?|fix)\b"
    return all(re.search(pattern, text, re.IGNORECASE) for pattern in (subject, verdict))


def says_only_that_tests_fail(text: str) -> bool:
    """Whether the task is too short to describe a fault of its own."""
    return matches(r"\b(?:tests?|pytest|suite)\b", text) and len(Query.parse(text).terms) < 9


def is_conditional(text: str) -> bool:
    """Whether the task allows that nothing may need to change."""
    return matches(
        r"\b(?:if (?:so|not|needed|necessary|it (?:does|is)(?:n't| not))|make sure|ensure|unless it)\b", text
    )


def is_about_prose(text: str) -> bool:
    return matches(r"\b(?:comments?|doc ?strings?|jsdoc|document\w*|typos?|spelling|todos?)\b", text)


def names_a_definition(text: str) -> bool:
    """Whether the task asks for a function, method or class that is not there yet."""
    filler = r"(?:(?!(?:to|in|into|for|of|on|from|the|parameter|argument|option|check)\b)\S+\s+){0,4}"
    wanted = r"(?:methods?|functions?|class|helper|property|getter|endpoint|tests?)\b"
    return matches(rf"\b(?:an?|new|another|add|two|three)\s+{filler}{wanted}", text)


def means_every_function(text: str) -> bool:
    every = r"\b(?:all|every|each) (?:the )?(?:public )?(?:function|method)s?\b"
    those_of = r"\bthe (?:public )?(?:functions|methods) (?:in|of)\b"
    for_a_file = r"\b(?:type hints|type annotations|docstrings) (?:to|in|for) [\w/]+\.(?:py|[jt]sx?)\W*$"
    return matches(every, text) or (lead(text) in ("add", "change") and matches(f"{those_of}|{for_a_file}", text))


def neighbour(text: str) -> str:
    """The name of what new code is to follow, or ""."""
    said = re.search(r"\b(?:next to|beside|after|below) (?:the )?`?(?:\w+\.)?(\w+)", text)
    return said[1] if said else ""


def refers_back(text: str) -> bool:
    """Whether the request corrects or extends the one before."""
    opening = r"^\s*(?:sorry|oops|actually|no|wait|hmm)\b"
    return matches(rf"{opening}|^\s*{POLITE}\w+ (?:it|that|them)\b|\b(?:to|in|from|for) (?:it|that)\W*$", text)


def wants_an_overview(text: str) -> bool:
    return matches(
        r"\b(?:files|folders|structure|layout|overview|architecture|this (?:project|repo\w*|code ?base))\b", text
    )


def function_name(text: str) -> str:
    """The first name that the text gives, or writes as a call, or ""."""
    said = re.findall(r"\b(?:called|named) `?(\w+)", text) or re.findall(r"(?<![\w.])(\w+)\(", text)
    return said[0] if said else ""


def new_name(text: str) -> str:
    """The name that the task gives to a new function, or ""."""
    return function_name(text) if names_a_definition(text) else ""


def may_be_a_question(text: str) -> bool:
    return not orders_an_edit(text) and bool(re.search(r"\?|^\s*(?:is|are|does|do|any|thanks?)\b", text, re.I))


def states_a_wish(text: str) -> bool:
    """Whether the text says how the code should be, and asks for no explanation."""
    wish = r"\b(?:I|we)(?: want| need|'d like| would like) (?!to |you ).* to |\bshould\b"
    return matches(wish, text) and not matches(rf"\?|\b(?:{_ASK}|I should|should I|help|explanation)\b", text)


def reports_a_fault(text: str) -> bool:
    contrast = r"\b(?:returns|gives|prints|shows|emits|says|I get)\b.*\b(?:instead of|should|expected|but)\b"
    return matches(rf"\b(?:fix|bug|crashes|wrong|broken|bogus|incorrect\w*)\b|{contrast}", text)


def may_want_a_file(text: str) -> bool:
    return matches(
        r"\b(?:an?|new|some)\s+(?:\S+\s+){0,2}(?:file|module|script|program|page|readme)\b|\btests for\b", text
    )


def wants_the_file(text: str, path: str) -> bool:
    """Whether a file that does not exist is to be made, and is not just mentioned."""
    name = rf"[`'\"]?(?:\./)?{re.escape(path)}"
    filler = r"me|an?|the|new|(?:\w+ )?(?:file|module|script)|called|named"
    made = rf"\b(?:{_ADD}|make|new|need)\s+(?:(?:{filler})\s+)*"
    home = lead(text) == "add" and re.search(
        rf"\b(?:in|to|as|at|file|module)\s+{name}(?<!\.json)(?<!\.txt)(?<!\.csv)", text
    )
    return bool(home or re.search(made + name, text, re.IGNORECASE))


def is_about_the_machine(text: str) -> bool:
    return matches(r"\b(?:git|commits?|branch|uncommitted|installed|running|disk|how many lines)\b", text)
