"""Differences between two versions of a file."""

from collections.abc import Callable, Iterator, Sequence
from difflib import SequenceMatcher
from itertools import pairwise
from typing import AnyStr, Generic, NamedTuple

from coding_agent.core.actions import FileChange
from coding_agent.workspace.encoding import encoding_of, is_binary

Opcode = tuple[str, int, int, int, int]

CONTEXT_LINES = 3
MAX_EXACT_LINES = 400  # Beyond this, frequent lines are no anchors, which keeps the comparison fast.
MAX_COMPARED_LINES = 20_000
MAX_WHOLE_SIZE = 500_000  # Of a larger file, only the part that changed is split into lines.
MAX_LINE_BYTES = 2_000  # Of a longer line, a diff leaves out long stretches that did not change.
CONTEXT_BYTES = 80

_WORD_BYTES = bytes(byte for byte in range(256) if byte not in b" \t,;\"'<>(){}[]")


class Excerpt(NamedTuple, Generic[AnyStr]):
    old: AnyStr
    new: AnyStr
    lines_above: int


def changed_part(old: AnyStr, new: AnyStr) -> Excerpt[AnyStr]:
    """Return two versions whole or, if they are large, from a few lines before they differ to a few lines after."""
    if max(len(old), len(new)) <= MAX_WHOLE_SIZE:
        return Excerpt(old, new, 0)
    newline = "\n" if isinstance(old, str) else b"\n"
    head, tail = _shared_ends(old, new)
    start, end = head, len(old) - tail
    for _ in range(CONTEXT_LINES + 1):
        start = max(old.rfind(newline, 0, start), 0)
        end = old.find(newline, end) + 1 or len(old)
    if start:
        start += 1
    return Excerpt(old[start:end], new[start : end + len(new) - len(old)], old.count(newline, 0, start))


def line_changes(old: Sequence[str], new: Sequence[str]) -> list[Opcode]:
    """Return the opcodes of difflib, found quickly for a small change in a large file."""
    head, tail = _shared_ends(list(old), list(new))
    old_end, new_end = len(old) - tail, len(new) - tail
    middle = _compare(old[head:old_end], new[head:new_end])
    opcodes = [
        ("equal", 0, head, 0, head),
        *((tag, head + i, head + i_end, head + j, head + j_end) for tag, i, i_end, j, j_end in middle),
        ("equal", old_end, len(old), new_end, len(new)),
    ]
    return [(tag, i, i_end, j, j_end) for tag, i, i_end, j, j_end in opcodes if i < i_end or j < j_end]


def unified_diff(change: FileChange, name: str) -> str:
    """Return a diff of the real bytes, so that it hides no change. Empty if there is none."""
    if change.before == change.after:
        return ""
    old_name = "/dev/null" if change.before is None else f"a/{name}"
    new_name = "/dev/null" if change.after is None else f"b/{name}"
    before = change.before or b""
    after = change.after or b""
    if is_binary(before) or is_binary(after):
        return f"Binary files {old_name} and {new_name} differ\n"
    part = changed_part(_as_utf8(before), _as_utf8(after))
    old = part.old.splitlines(keepends=True)
    new = part.new.splitlines(keepends=True)
    opcodes = line_changes([line.decode("latin-1") for line in old], [line.decode("latin-1") for line in new])
    hunks = (line for group in _hunks(opcodes) for line in _hunk_lines(group, old, new, part.lines_above))
    return f"--- {old_name}\n+++ {new_name}\n" + "".join(hunks)


def diff_size(diff: str) -> str:
    """Return the lines added and removed, as in "+3 -1"."""
    added, removed = diff.count("\n+"), diff.count("\n-")
    if diff.startswith("--- "):
        added -= 1  # The header.
    return f"+{added} -{removed}"


def _as_utf8(content: bytes) -> bytes:
    encoding, _ = encoding_of(content)
    return content if encoding == "utf-8" else content.decode(encoding).encode()


def _shared_ends(old: Sequence[object], new: Sequence[object]) -> tuple[int, int]:
    """Return how much is the same at the start, and how much of the rest at the end."""
    shorter = min(len(old), len(new))

    def same_from_start(start: int, end: int) -> bool:
        return old[start:end] == new[start:end]

    def same_from_end(start: int, end: int) -> bool:
        return old[len(old) - end : len(old) - start] == new[len(new) - end : len(new) - start]

    head = _shared_length(same_from_start, shorter)
    return head, _shared_length(same_from_end, shorter - head)


def _shared_length(same: Callable[[int, int], bool], limit: int) -> int:
    """Compare in blocks, which is far faster than item by item and copies little."""
    length = 0
    for block in (2**16, 2**8, 1):
        while length + block <= limit and same(length, length + block):
            length += block
    return length


def _compare(old: Sequence[str], new: Sequence[str]) -> Sequence[Opcode]:
    if len(new) <= MAX_EXACT_LINES:
        return SequenceMatcher(None, old, new, autojunk=False).get_opcodes()
    if len(old) == len(new):  # Such as a rename, whose many small changes are difflib's worst case.
        same = [a == b for a, b in zip(old, new, strict=True)]
        if sum(same) * 2 > len(same):
            return _line_by_line(same)
    if len(new) <= MAX_COMPARED_LINES:
        return SequenceMatcher(None, old, new).get_opcodes()
    return [("replace", 0, len(old), 0, len(new))]


def _line_by_line(same: list[bool]) -> list[Opcode]:
    edges = [0, *(i for i in range(1, len(same)) if same[i] != same[i - 1]), len(same)]
    return [("equal" if same[i] else "replace", i, end, i, end) for i, end in pairwise(edges)]


def _hunks(opcodes: list[Opcode]) -> Iterator[list[Opcode]]:
    """Yield the changes that lie close together."""
    group: list[Opcode] = []
    for opcode in opcodes:
        if opcode[0] == "equal":
            continue
        if group and opcode[1] - group[-1][2] > 2 * CONTEXT_LINES:
            yield group
            group = []
        group.append(opcode)
    if group:
        yield group


def _hunk_lines(group: list[Opcode], old: list[bytes], new: list[bytes], above: int) -> Iterator[str]:
    (_, old_start, _, new_start, _) = group[0]
    (_, _, old_end, _, new_end) = group[-1]
    lead = min(CONTEXT_LINES, old_start)
    trail = min(CONTEXT_LINES, len(old) - old_end)
    old_span = _span(above + old_start - lead, above + old_end + trail)
    new_span = _span(above + new_start - lead, above + new_end + trail)
    yield f"@@ -{old_span} +{new_span} @@\n"
    position = old_start - lead
    for _, i, i_end, j, j_end in group:
        removed, added = _shortened(old[i:i_end], new[j:j_end])
        yield from _marked(" ", _context(old[position:i]))
        yield from _marked("-", removed)
        yield from _marked("+", added)
        position = i_end
    yield from _marked(" ", _context(old[position : position + trail]))


def _span(start: int, end: int) -> str:
    first = start + 1 if end > start else start
    return f"{first},{end - start}"


def _context(lines: list[bytes]) -> list[bytes]:
    return [_without_middle(line) for line in lines]


def _shortened(removed: list[bytes], added: list[bytes]) -> tuple[list[bytes], list[bytes]]:
    """Leave out the long stretches that both sides have at their start and at their end."""
    if not removed or not added or max(map(len, removed)) <= MAX_LINE_BYTES:
        return removed, added
    if len(removed) == len(added) > 1:
        pairs = [_shortened([old], [new]) for old, new in zip(removed, added, strict=True)]
        return [old for (old,), _ in pairs], [new for _, (new,) in pairs]
    old, new = b"".join(removed), b"".join(added)
    head, tail = _shared_ends(old, new)
    head = min(head, len(removed[0].rstrip(b"\r\n")))
    tail = min(tail, len(removed[-1]))

    def shorten(text: bytes) -> list[bytes]:
        end = len(text) - tail
        return (_without_middle(text[:head]) + text[head:end] + _without_middle(text[end:])).splitlines(keepends=True)

    return shorten(old), shorten(new)


def _without_middle(text: bytes) -> bytes:
    """Keep both ends. The cuts split no word, since half of a secret would not be recognised as one."""
    body = text.rstrip(b"\r\n")
    if len(body) <= MAX_LINE_BYTES:
        return text
    opening = body[:CONTEXT_BYTES].rstrip(_WORD_BYTES)
    closing = body[-CONTEXT_BYTES:].lstrip(_WORD_BYTES)
    note = f"[… {len(body) - len(opening) - len(closing):,} bytes unchanged …]"
    return opening + note.encode() + closing + text[len(body) :]


def _marked(mark: str, lines: list[bytes]) -> Iterator[str]:
    for line in lines:
        body = line.rstrip(b"\r\n")
        yield f"{mark}{body.decode(errors='backslashreplace')}\n"
        if body == line:
            yield "\\ No newline at end of file\n"
