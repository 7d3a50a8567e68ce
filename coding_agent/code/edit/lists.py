"""Changing one entry of a list of names, such as an import's, with its layout and comments kept."""

import re

from coding_agent.workspace.editing.indentation import indent_of

_STRING_OR_COMMENT = re.compile(r"""("[^"\n]*"|'[^'\n]*')|(?:#|//).*|/\*(?s:.*?)\*/|\\$""", re.MULTILINE)
_ENTRY = re.compile(r"[^,\s](?:[^,]*[^,\s])?")


def uncommented(text: str) -> str:
    """Return the text with spaces for comments and line continuations, so that nothing moves."""
    return _STRING_OR_COMMENT.sub(lambda found: found[1] or re.sub(".", " ", found[0]), text)


def entries_in(listed: str) -> list[str]:
    return [" ".join(entry.split()) for entry in _ENTRY.findall(uncommented(listed))]


def with_entry(listed: str, entry: str) -> str:
    plain = uncommented(listed)
    last = next(reversed(list(_ENTRY.finditer(plain))), None)
    if last is None:
        return f" {entry}{listed or ' '}"
    line = _own_line(plain, last)
    if line is None:
        return f"{listed[: last.end()]}, {entry}{listed[last.end() :]}"
    has_comma = "," in plain[last.end() :]
    above = listed[: last.end()] + ("" if has_comma else ",") + listed[last.end() : line.stop]
    return f"{above}{indent_of(listed[line])}{entry}{',' if has_comma else ''}\n{listed[line.stop :]}"


def without_entry(listed: str, entry: str) -> str:
    plain = uncommented(listed)
    found = next(one for one in _ENTRY.finditer(plain) if one[0].split() == entry.split())
    if line := _own_line(plain, found):
        return listed[: line.start] + listed[line.stop :]
    before, after = listed[: found.start()], listed[found.end() :]
    if re.match(r" *,", after):
        after = re.sub(r"^ *, *", "", after)
        return (before.rstrip(" ") if after.startswith("\n") else before) + after
    return re.sub(r",[\s\\]*\Z", "", before) + after


def _own_line(plain: str, entry: re.Match[str]) -> slice | None:
    """The line of an entry that has one to itself."""
    start = plain.rfind("\n", 0, entry.start()) + 1
    stop = plain.find("\n", entry.end()) + 1
    if start and stop and plain[start:stop].strip(", \t\n") == entry[0]:
        return slice(start, stop)
    return None
