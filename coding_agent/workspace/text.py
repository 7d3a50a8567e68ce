"""A text file as a model sees it, and edits of that view which keep every other byte."""

import re
import stat
from array import array
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate
from pathlib import Path

from coding_agent.core.actions import FileChange, Replacement
from coding_agent.core.errors import ToolError
from coding_agent.workspace.diffs import line_changes
from coding_agent.workspace.encoding import decode, encode, encoding_of, is_binary, masked, unmasked

MAX_FILE_BYTES = 16 * 2**20
TOO_LARGE = f"over the limit of {MAX_FILE_BYTES // 2**20} MB"

_NEWLINE = re.compile(r"(\r?\n)")
_OLD_MAC_NEWLINE = re.compile(r"(\r)")


def read_bytes(path: Path) -> bytes:
    """The content of a regular file within the size limit."""
    try:
        status = path.stat()
        if stat.S_ISDIR(status.st_mode):
            raise ToolError(f"{path.name} is a folder. Use list_dir.")
        if not stat.S_ISREG(status.st_mode):
            raise ToolError(f"{path.name} is a pipe, socket or device, not a file.")
        if status.st_size > MAX_FILE_BYTES:
            raise ToolError(f"{path.name} is {TOO_LARGE}. Use search_code, head or tail.")
        return path.read_bytes()
    except OSError as error:
        raise ToolError(f"Cannot read {path.name}: {error.strerror}.") from error


def lines_of(text: str) -> list[str]:
    return text.removesuffix("\n").split("\n") if text else []


def with_lf(text: str) -> str:
    return text.replace("\r\n", "\n")


@dataclass(frozen=True)
class TextFile:
    path: Path
    content: bytes

    @classmethod
    def load(cls, path: Path) -> "TextFile":
        content = read_bytes(path)
        if is_binary(content):
            raise ToolError(f"{path.name} is binary ({len(content):,} bytes), so it cannot be shown or edited.")
        return cls(path, content)

    @cached_property
    def text(self) -> str:
        """The text without a BOM, with LF line endings, and with U+FFFD for each byte that is not UTF-8."""
        return masked(self._raw.replace("\r\n" if "\n" in self._raw else "\r", "\n"))

    @cached_property
    def lines(self) -> list[str]:
        return lines_of(self.text)

    def offset(self, line: int) -> int:
        """Where a line starts in `text`. The line after the last starts at the end."""
        return min(self._starts[line - 1], len(self.text))

    def line_at(self, offset: int) -> int:
        return bisect_right(self._starts, offset)

    def rewrite(self, first: int, last: int, new_text: str) -> FileChange:
        """Replace lines `first` to `last`, counted from 1. With `last` = `first` - 1, insert before `first`."""
        if not 0 <= first - 1 <= last <= len(self.lines):
            raise ToolError(f"{self.path.name} has no lines {first}-{last}; it has {len(self.lines)}.")
        if self._lacks_last_newline and first == 1 and with_lf(new_text) == f"{self.text}\n":
            return self.replace([(len(self.text), len(self.text), "\n")])  # Nothing else differs, so it is meant.
        return self.replace([self.line_range(first, last, new_text)])

    def line_range(self, first: int, last: int, new_text: str) -> tuple[int, int, str]:
        """The range of `text` that puts whole lines in place of others. A file without a last newline gets none."""
        body = with_lf(new_text).removesuffix("\n")
        if not new_text:
            block = ""
        elif last < len(self.lines) or not self._lacks_last_newline:
            block = body + "\n"
        elif first <= last:
            block = body
        else:
            block = "\n" + body
        return self.offset(first), self.offset(last + 1), block

    def replace_spans(self, spans: Sequence[tuple[int, int, int, str]]) -> FileChange:
        """Replace parts of lines, each given as (line, start column, end column, new text)."""
        return self.replace([(self.offset(n) + start, self.offset(n) + end, new) for n, start, end, new in spans])

    def replace(self, ranges: Sequence[tuple[int, int, str]]) -> FileChange:
        """Replace ranges of `text`, each given as (start, end, new text)."""
        replacements = []
        position = 0
        byte = len(self._bom)
        for start, end, new in sorted(ranges):
            raw_start = self._raw_offset(start)
            raw_end = self._raw_offset(end)
            if raw_start < position:
                raise ToolError(f"Two edits of {self.path.name} overlap at line {self.line_at(start)}.")
            old = self._raw[raw_start:raw_end]
            new = new.removeprefix("\ufeff") if start == 0 and self._bom else new
            first_byte = byte + len(encode(self._raw[position:raw_start], self._encoding))
            position = raw_end
            byte = first_byte + len(encode(old, self._encoding))
            data = encode(self._blend(old, new, self._ending_at(start)), self._encoding)
            replacements.append(Replacement(first_byte, byte, data))
        return FileChange(self.path, self.content, tuple(replacements))

    def _blend(self, old: str, new: str, ending: str) -> str:
        """The new text in the file's form: lines that stay keep their bytes, and others end like their neighbours."""
        pieces = self._newline.split(old)
        old_lines, old_endings = pieces[::2], pieces[1::2]
        new_lines = with_lf(new).split("\n")
        lines: list[str] = []
        endings: list[str] = []
        for tag, i, i_end, j, j_end in line_changes([masked(line) for line in old_lines], new_lines):
            was = old_lines[i:i_end]
            lines += was if tag == "equal" else unmasked(new_lines[j:j_end], was, self._raw)
            for source in range(i, i + j_end - j):
                ending = old_endings[source] if source < min(i_end, len(old_endings)) else ending
                endings.append(ending)
        return "".join(line + end for line, end in zip(lines, [*endings[:-1], ""], strict=True))

    def _ending_at(self, offset: int) -> str:
        return self._endings[min(self.line_at(offset), len(self._endings)) - 1] if self._endings else "\n"

    def _raw_offset(self, offset: int) -> int:
        return offset + self._dropped[min(self.line_at(offset) - 1, len(self._endings))]

    @property
    def _lacks_last_newline(self) -> bool:
        return bool(self.text) and not self.text.endswith("\n")

    @cached_property
    def _bom(self) -> bytes:
        return encoding_of(self.content)[1]

    @cached_property
    def _encoding(self) -> str:
        return encoding_of(self.content)[0]

    @cached_property
    def _raw(self) -> str:
        return decode(self.content.removeprefix(self._bom), self._encoding)

    @cached_property
    def _newline(self) -> re.Pattern[str]:
        return _NEWLINE if "\n" in self._raw else _OLD_MAC_NEWLINE

    @cached_property
    def _endings(self) -> list[str]:
        return self._newline.findall(self._raw)

    @cached_property
    def _starts(self) -> Sequence[int]:
        """Found without `lines`, and packed, since a file may have millions."""
        starts = array("L", [0])
        starts.extend(newline.end() for newline in re.finditer("\n", self.text))
        if self.text and not self.text.endswith("\n"):
            starts.append(len(self.text) + 1)
        return starts

    @cached_property
    def _dropped(self) -> list[int]:
        """For each line, how many carriage returns before it are missing from `text`."""
        return list(accumulate((len(ending) - 1 for ending in self._endings), initial=0))
