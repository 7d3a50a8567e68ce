"""Bytes as text. Those that are not UTF-8 survive an edit, though a model sees only U+FFFD in their place."""

import codecs
import re

from coding_agent.core.errors import ToolError

_MARKS = {
    "utf-8": codecs.BOM_UTF8,
    "utf-32-le": codecs.BOM_UTF32_LE,  # Before UTF-16, whose mark is the start of this one.
    "utf-32-be": codecs.BOM_UTF32_BE,
    "utf-16-le": codecs.BOM_UTF16_LE,
    "utf-16-be": codecs.BOM_UTF16_BE,
}
_SURROGATE = re.compile("[\ud800-\udfff]")
_DECODED_NON_ASCII = re.compile("[^\0-\x7f\ud800-\udfff]")
_WORD = re.compile("[\\w\ufffd\ud800-\udfff]+")


def decode(content: bytes, encoding: str) -> str:
    return content.decode(encoding, "surrogateescape" if encoding == "utf-8" else "replace")


def encode(text: str, encoding: str) -> bytes:
    return text.encode(encoding, "surrogateescape")


def is_binary(content: bytes) -> bool:
    name, _ = encoding_of(content)
    try:
        return b"\0" in content if name == "utf-8" else "\0" in content.decode(name)
    except UnicodeDecodeError:
        return True


def encoding_of(content: bytes) -> tuple[str, bytes]:
    """The encoding that a file's byte order mark names, and that mark."""
    return next(((name, mark) for name, mark in _MARKS.items() if content.startswith(mark)), ("utf-8", b""))


def readable_text(content: bytes) -> str:
    name, mark = encoding_of(content)
    return content[len(mark) :].decode(name, errors="replace")


def masked(text: str) -> str:
    """Text of the same length that can be sent and printed."""
    return text if text.isascii() else _SURROGATE.sub("\ufffd", text)


def require_text(text: str) -> None:
    if _SURROGATE.search(text) or "\0" in text:
        raise ToolError("The new text holds a NUL or half of a surrogate pair. Write it as an escape sequence.")


def unmasked(new_lines: list[str], old_lines: list[str], source: str) -> list[str]:
    """The lines that replace `old_lines` in the decoded file `source`, with each U+FFFD turned back into its byte."""
    new = "\n".join(new_lines)
    require_text(new)
    if new.isascii() or not _SURROGATE.search(source):
        return new_lines
    if not new.replace("\ufffd", "").isascii() and not _DECODED_NON_ASCII.search(source):
        raise ToolError("This file is not UTF-8, so new text must be ASCII. Copy each \ufffd as it is shown.")
    if "\ufffd" not in new:
        return new_lines
    originals = _masked_words("\n".join(old_lines))
    if _masked_words(new) != [masked(word) for word in originals]:
        raise ToolError(
            "\ufffd stands for a byte that is not UTF-8. Keep the words that have one in their order, "
            "or edit only the text beside them."
        )
    remaining = iter(originals)
    return _WORD.sub(lambda word: next(remaining) if "\ufffd" in word[0] else word[0], new).split("\n")


def _masked_words(text: str) -> list[str]:
    return [word for word in _WORD.findall(text) if "\ufffd" in masked(word)]
