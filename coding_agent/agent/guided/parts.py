"""Splitting a task into its separate requests."""

import re

from coding_agent.agent.guided.wording import EDIT, POLITE, lead, matches, unquoted

_PRONOUN = r"(?:it|them|that|this|those|these|sure|the (?:bug|problem|issue|error|cause)s?(?! in \w))\b"
_JOINT = re.compile(
    r"(?:[,;.]\s+(?:and\s+)?|\s+and\s+|\n+)(?:(also|then|plus|secondly|finally|separately)\b,?\s*)?", re.I
)
_BULLET = re.compile(r"(?:^|(?<=\s))(?:\(?\d[.)])\s+|^[-*]\s+", re.MULTILINE)
_SEVERAL = re.compile(r"\s*(?:two|three|four|[2-4]|a few|a couple of) (?:\w+ )?\w+s\s*[:.,-]\s*", re.I)


def parts(text: str) -> list[str]:
    """The separate requests in a task."""
    plain = unquoted(text)
    bullets = list(_BULLET.finditer(plain))
    if len(bullets) > 1 and not lead(text[: bullets[0].start()]):
        ends = [bullet.start() for bullet in bullets[1:]] + [len(text)]
        listed = [text[bullet.end() : end].strip(" ,;\n") for bullet, end in zip(bullets, ends, strict=True)]
        if _SEVERAL.match(plain) or all(map(_is_request, listed)):
            return listed
    announced = _SEVERAL.match(plain)
    found: list[str] = []
    start = announced.end() if announced else 0
    for joint in _JOINT.finditer(plain, start):
        left, right = text[start : joint.start()], text[joint.end() :]
        nested = plain.count("(", 0, joint.start()) > plain.count(")", 0, joint.start())
        if not nested and _are_separate(left, joint, right, bool(announced) and not found):
            found.append(left)
            start = joint.end()
    return [*found, text[start:]]


def _are_separate(left: str, joint: re.Match[str], right: str, announced: bool) -> bool:
    if min(len(left.split()), len(right.split())) < 3 or matches(rf"^{POLITE}(?:(?:{EDIT}) )?{_PRONOUN}", right):
        return False
    if announced and re.match(r", and|[;.\n]", joint[0]):
        return True
    if joint[1]:
        return joint[1].lower() != "then" or (_is_request(left) and _is_request(right))
    clause = re.split(r"[,;]|\.\s", right)[0]
    return _is_request(left) and _is_request(clause) and not matches(r"^(?:raise \w+Error|which|so|if|when)\b", right)


def _is_request(text: str) -> bool:
    return lead(text) not in ("", "ask") or matches(r"\bneeds? an?\b", text)
