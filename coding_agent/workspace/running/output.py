"""A command's output, kept in bounded memory and shown as plain text."""

import re

_ESCAPES = re.compile(
    r"\x1b(\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(\x07|\x1b\\)|[()][0-B])?|[\x00-\x08\x0b\x0c\x0e-\x1f]"
)


class Output:
    """The start and the end of a stream."""

    def __init__(self, keep_bytes: int) -> None:
        self._half = max(keep_bytes // 2, 1)
        self._head = bytearray()
        self._tail = bytearray()
        self._size = self._breaks = 0

    def add(self, data: bytes) -> None:
        self._size += len(data)
        self._breaks += data.count(b"\n")
        room = self._half - len(self._head)
        self._head += data[:room]
        self._tail += data[room:]
        del self._tail[: -self._half]

    def text(self) -> str:
        head, tail = bytes(self._head), bytes(self._tail)
        if self._size > len(head) + len(tail):
            return _plain(_joined(head, tail, self._breaks))
        return _plain(head + tail)

    def end(self, size: int) -> str:
        """The last `size` bytes, which are cheap enough to draw many times a second."""
        return _plain(bytes(self._head[-size:] + self._tail[-size:])[-size:])


def shorten(text: str, size: int) -> str:
    """At most about `size` bytes. The end gets the most, since that is where a failure is summed up."""
    data = text.encode(errors="replace")
    if len(data) <= size:
        return text
    return _joined(data[: size // 3], data[-(2 * size // 3) :], data.count(b"\n")).decode(errors="replace")


def _joined(head: bytes, tail: bytes, breaks: int) -> bytes:
    """Cut at the ends of lines, where there are any nearby."""
    if (end := head.rfind(b"\n")) > len(head) // 2:
        head = head[:end]
    if 0 <= (start := tail.find(b"\n")) < len(tail) // 2:
        tail = tail[start + 1 :]
    lines = breaks - head.count(b"\n") - tail.count(b"\n") - 1
    count = f", {lines:,} lines" if lines > 1 else ""
    return b"\n".join([head, f"[output cut here{count}; narrow it with grep, head or tail]".encode(), tail])


def _plain(data: bytes) -> str:
    """Return output as text without colours, and with only the last state of each progress bar."""
    lines = _ESCAPES.sub("", data.decode(errors="replace")).split("\n")
    return "\n".join(line.rstrip("\r").rpartition("\r")[2] for line in lines)
