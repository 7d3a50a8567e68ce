"""Spotting a comment that stands in for code which a model did not write out."""

import re

from coding_agent.workspace.diffs import changed_part, line_changes

_COMMENT = re.compile(
    r"""(?:^|(?<=[\s{(\[]))(?://+|\#+|/\*+|<!--|--|;+|%+|\(\*|\{-|\"\"\"|''')\s*(.*?)[\s*/>})"'-]*$"""
    r"|^\s*((?:[\[(<]\s*)?(?:\.{3}|…)\s.*|[\[(<].*(?:\.{3}|…)[\])>])$"
)
_CODE = (
    r"(?:code|file|class|module|component|functions?|methods?|implementations?|logic|imports?|content|tests?|lines"
    r"|routes|handlers|fields|properties|body|script|styles|cases|definitions|sections?|config|configuration|rest)"
)
_SAME = (
    r"(?:unchanged|unmodified|omitted|truncated|elided|as (?:before|above|is|it was)|not shown|(?:goes? )?here"
    r"|(?:remains?|stays?|is|are) (?:the )?same|the same)"
)
_STAND_IN = re.compile(
    rf"(?:the )?(?:rest|remainder) of (?:the |your |this )?(?:\w+ ){{0,2}}{_CODE}"
    rf"|(?:keep |all |your |the )?(?:existing|previous|original|unchanged) (?:\w+ )?code"
    rf"|(?:keep |all |your |the )?(?:other|remaining|existing|previous|original|rest|everything else)"
    rf"(?: \w+){{0,5}} {_SAME}(?: \w+){{0,2}}"
    rf"|(?:\w+ ){{0,2}}{_CODE} (?:\w+ )?(?:unchanged|omitted|as before|(?:remains?|stays?) the same)"
    r"|(?:\w+ ){0,4}for brevity|same as before|unchanged|no changes?(?: needed)?(?: here| below| above)"
)
_HINT = re.compile(rf"\b(?:rest|remaining|existing|previous|other|original|same|more|{_SAME}|{_CODE})\b")
_ELLIPSIS = re.compile(r"\.{3}|…")
_MAX_LINE_LENGTH = 200

_ASIDE = re.compile(r"<!--.*|[*_]?[\[(][^\[\]()]+ [^\[\]()]+[\])][*_]?|(\.{3}|…) ?\w.*")
_REMARK = re.compile(r"""(pass +|\.{3} +)?(#+ |//|\{?/\*|<!--|-- |;+ |%+ |\(\*|\"\"\").*|.*\{ */\*.*\*/ *\}[;,]?""")
_FILLER = re.compile(r"pass|\.{3}|[\])};,]*")
_MIN_REPLACED_LINES = 4


def omission_comment(old: str, new: str, prose: bool = False) -> str | None:
    """A comment that `new` has where `old` had code. In prose, `#` starts a heading and an aside is in brackets."""
    old, new, _ = changed_part(old, new)
    return _in_place_of_lines(old, new, _ASIDE if prose else _REMARK) or _saying_so(old, new)


def _in_place_of_lines(old: str, new: str, comment: re.Pattern[str]) -> str | None:
    """Return a comment that stands in for lines.

    In any language and wording: several lines go, and a comment comes that has no code of its own below it.
    """
    old_lines = [line.strip() for line in old.splitlines() if line.strip()]
    spaced = [*(line.strip() for line in new.splitlines()), ""]
    places = [index for index, line in enumerate(spaced) if line]
    had, has = set(old_lines), set(spaced)
    for gone, come in _regions(old_lines, [spaced[place] for place in places]):
        lost = sum(old_lines[i] not in has and not comment.fullmatch(old_lines[i]) for i in gone)
        if lost < _MIN_REPLACED_LINES:
            continue
        for j in come:
            line = spaced[places[j]]
            is_last = j == come[-1]
            is_alone = _FILLER.fullmatch(spaced[places[j] + 1]) is not None
            shrinks = lost >= len(come) + 2
            if sum([is_last, is_alone, shrinks]) >= 2 and _is_new_comment(line, had, comment):
                return line
    return None


def _is_new_comment(line: str, had: set[str], comment: re.Pattern[str]) -> bool:
    if line in had or line.lstrip("#/-;% ") in had:  # Code that is commented out is still there.
        return False
    return len(line) <= _MAX_LINE_LENGTH and comment.fullmatch(line) is not None


def _regions(old: list[str], new: list[str]) -> list[tuple[list[int], list[int]]]:
    """The lines that go and come in each changed part. A stray `}` that matches by chance does not split one."""
    regions: list[tuple[list[int], list[int]]] = [([], [])]
    for tag, i, i_end, j, j_end in line_changes(old, new):
        if tag != "equal":
            regions[-1][0].extend(range(i, i_end))
            regions[-1][1].extend(range(j, j_end))
        elif i_end - i > 2:
            regions.append(([], []))
    return regions


def _saying_so(old: str, new: str) -> str | None:
    """Return a comment that says that lines are left out.

    Where too few lines go for the shape to tell, a comment such as "# ... rest unchanged" still does.
    """
    old_lines = {line.strip() for line in old.splitlines()}
    new_lines = dict.fromkeys(line.strip() for line in new.splitlines())
    if not old_lines - new_lines.keys() - {""}:
        return None
    shrinks = len(new) < len(old)
    return next((line for line in new_lines if line not in old_lines and _stands_in(line, shrinks)), None)


def _stands_in(line: str, shrinks: bool) -> bool:
    comment = _COMMENT.search(line) if len(line) <= _MAX_LINE_LENGTH else None
    if not comment:
        return False
    text = (comment[1] or comment[2] or "").lower().strip("[]()<> ")
    words = " ".join(re.findall(r"\w+", text))
    if _STAND_IN.fullmatch(words):
        return True
    if not words:
        return shrinks and bool(_ELLIPSIS.search(text))
    opens_with_ellipsis = bool(_ELLIPSIS.match(text))
    trails_off = shrinks and text.endswith(("...", "…"))
    return (opens_with_ellipsis or trails_off) and bool(_HINT.search(words))
