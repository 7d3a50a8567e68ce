"""Cutting a result to its share of the window."""

from collections.abc import Iterable

from coding_agent.core.budget import Budget

_FOOTER_BYTES = 200
MAX_LINE_LENGTH = 400


def page_bytes(budget: Budget) -> int:
    return budget.size(budget.result) - _FOOTER_BYTES


def fitting(lines: Iterable[str], room: int) -> list[str]:
    """The first lines, as many as fit into so many bytes."""
    kept = []
    for line in lines:
        room -= len(line.encode(errors="replace")) + 1
        if room < 0:
            break
        kept.append(line)
    return kept


def split_long_lines(lines: Iterable[str], length: int = MAX_LINE_LENGTH) -> list[str]:
    """Break long lines, at a space where there is one, so that paging by lines reaches all of a text."""
    pieces = []
    for line in lines:
        start = 0
        while len(line) - start > length:
            end = line.rfind(" ", start + 1, start + length) + 1 or start + length
            pieces.append(line[start:end])
            start = end
        pieces.append(line[start:])
    return pieces


def fitted(lines: list[str], budget: Budget) -> str:
    """The first lines, and how many more there are."""
    kept = fitting(lines, page_bytes(budget))
    return "\n".join(kept if len(kept) == len(lines) else [*kept, f"[{len(lines) - len(kept)} more]"])


def printable(name: str) -> str:
    """A file's name may hold line breaks, or bytes that are not UTF-8."""
    return name if name.isprintable() else repr(name)
