"""Cutting a result to its share of the window."""

from collections.abc import Iterable, Iterator

from coding_agent.core.budget import Budget
from coding_agent.core.errors import ToolError

_FOOTER_BYTES = 200
MAX_LINE_LENGTH = 200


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


class PagedText:
    """Prose that is read a page at a time. A long line counts as several, so that no part of it is out of reach."""

    def __init__(self, text: str) -> None:
        self._lines = [piece for line in text.splitlines(keepends=True) for piece in _pieces(line)]

    def __len__(self) -> int:
        return len(self._lines)

    def page(self, first: int, room: int, last: int = 0) -> tuple[str, int]:
        """Return what fits into `room` bytes from line `first` on, and the number of its last line."""
        if first > max(len(self), 1):
            raise ToolError(f"There are only {len(self)} lines.")
        wanted = self._lines[first - 1 : max(last or len(self), first)]
        shown = fitting(wanted, room) or wanted[:1]
        return "".join(shown).rstrip("\n"), first + len(shown) - 1


def _pieces(line: str) -> Iterator[str]:
    start = 0
    while len(line) - start > MAX_LINE_LENGTH:
        end = line.rfind(" ", start, start + MAX_LINE_LENGTH) + 1 or start + MAX_LINE_LENGTH
        yield line[start:end]
        start = end
    yield line[start:]


def fitted(lines: list[str], budget: Budget) -> str:
    """Return the first lines that fit, and how many more there are."""
    kept = fitting(lines, page_bytes(budget))
    return "\n".join(kept if len(kept) == len(lines) else [*kept, f"[{len(lines) - len(kept)} more]"])


def printable(name: str) -> str:
    """Quote a name if need be. A file's name may hold line breaks, or bytes that are not UTF-8."""
    return name if name.isprintable() else repr(name)
