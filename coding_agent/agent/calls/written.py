"""Calls written as text: whether the model meant them to run, or was only showing them."""

import re
from dataclasses import dataclass
from itertools import pairwise

from coding_agent.agent.calls.announcements import announces_a_call
from coding_agent.agent.calls.shapes import Found, find_calls

_TAGS = (
    r"</?tool_calls?>|</?tools>|</function>|\[TOOL_CALLS\]|<\|start\|>assistant|<\|\w+\|>|<\|tool_call>|<tool_call\|>"
    r"|</?(?:｜DSML｜)?function_calls>|</?minimax:tool_call>"
)
_WRAPPING = rf"(?:{_TAGS}|```\w*|[\s\[\],;])"
_WRAPPING_AHEAD = re.compile(rf"{_WRAPPING}*+")
_WRAPPING_BEHIND = re.compile(rf"(?:{_TAGS}|```\w*|[\s\[])*+\Z")
_ECHOED_SCHEMAS = re.compile(r'<tools>(?:(?!</tools>).)*?"description".*?</tools>', re.DOTALL)
_INVENTED_RESULT = re.compile(r"<tool_(?:response|result)>|\[TOOL_RESULTS\]|Result of \w+:")
_ONLY_SHOWING = re.compile(
    r"\b(?:for example|an example|example(?: call)?:|e\.g\.|for instance|would (?:look|be|call|use|send)|looks? like"
    r"|(?:not|n't|never|without)(?: \w+){0,2} (?:run|execut|call)\w* (?:it|this|that)|you (?:can|could|would))"
    r"|n't (?:run|execute) ",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class WrittenCalls:
    found: tuple[Found, ...] = ()
    prose: str = ""  # What comes before the calls.
    end: int = 0  # Where the calls end, with their wrapping.
    tagged: bool = False  # They carry a family's markers, outside any quotation.
    meant: bool = False  # Nothing suggests that they are only shown.
    certain: bool = False  # They stand alone, are tagged, or were announced.


def read_calls(text: str) -> WrittenCalls:
    """The first run of calls in a reply, and what its surroundings say about it."""
    found = _before_any_result(text)
    if not found:
        return WrittenCalls()
    prose, opening = _prose_and_opening(text[: found[0].start])
    end = _skip_wrapping(text, found[-1].end)
    after = "" if _INVENTED_RESULT.match(text, end) else text[end:]
    between = "".join(text[_skip_wrapping(text, one.end) : other.start] for one, other in pairwise(found))
    marked = text[found[0].start] != "{" or bool(re.search(_TAGS, opening))
    tagged = marked and not _is_quoted(prose, opening)
    deliberate = tagged or announces_a_call(prose)
    surrounded = bool(prose and after) and not deliberate
    meant = not surrounded and not _ONLY_SHOWING.search(f"{prose[-160:]} {after[:160]}")
    alone = not (prose or between)
    certain = not after and (deliberate or alone)
    return WrittenCalls(found, prose, end, tagged, meant, certain)


def _prose_and_opening(before: str) -> tuple[str, str]:
    """What precedes the first call: words, and then the tags or fence that wrap it."""
    before = _ECHOED_SCHEMAS.sub("", before)
    wrapping = _WRAPPING_BEHIND.search(before, max(0, len(before) - 200))
    if not wrapping:
        return before.strip(), ""
    return before[: wrapping.start()].strip(), wrapping[0]


def _is_quoted(prose: str, opening: str) -> bool:
    return "```" in opening or prose.endswith("`") or prose.count("```") % 2 == 1


def _before_any_result(text: str) -> tuple[Found, ...]:
    """A call that follows a result which the model made up rests on that invention."""
    found: list[Found] = []
    for call in find_calls(text):
        if found and _INVENTED_RESULT.search(text, found[-1].end, call.start):
            break
        found.append(call)
    return tuple(found)


def _skip_wrapping(text: str, position: int) -> int:
    wrapping = _WRAPPING_AHEAD.match(text, position)
    return wrapping.end() if wrapping else position
