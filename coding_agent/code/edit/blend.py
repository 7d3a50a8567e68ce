"""Putting a model's rewrite in the place of the old lines, with everything that it did not mean to change kept."""

import re
from collections.abc import Iterator, Sequence

from coding_agent.code.edit.document import Document
from coding_agent.code.edit.prose import find_prose, indentation, string_spans
from coding_agent.code.languages import LANGUAGES, language_for
from coding_agent.code.outline import Unit
from coding_agent.workspace.diffs import line_changes

_LONGEST_WRAP = 12
_STRING = r"""`[^`]*`|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'"""
_COMMENT_MARKS = {language.comment for language in LANGUAGES}
_TOKEN = {mark: re.compile(rf"(?<=\s){re.escape(mark)}(?:\s.*|$)|(\w+|{_STRING}|\S)") for mark in _COMMENT_MARKS}
_SIGNATURE = re.compile(r"\s*(?:async def|def|class) ")


def reindented(lines: Sequence[str], indent: str, like: Document) -> list[str]:
    """The lines with their first at `indent`, in tabs if that is how the file is indented. Strings keep their text."""
    strings = string_spans(like.path, _snippet(lines, like))
    inside = {line - 2 for first, last in strings for line in range(first + 1, last + 1)}
    code = [line for index, line in enumerate(lines) if index not in inside]
    moved = list(lines)
    if like.uses_tabs and not any(line.startswith("\t") for line in code):
        widths = [len(indentation(line)) for line in code if line.strip()[:1] not in ("", "*")]
        step = min(filter(None, widths), default=4)
        moved = [re.sub(rf"^(?: {{{step}}})+", lambda run: "\t" * (len(run[0]) // step), line) for line in lines]
    moved = _shifted(moved, next((indentation(line) for line in moved if line.strip()), ""), indent)
    for first, last in strings:
        rest = slice(first - 1, last - 1)
        # A model may have shifted one of the file's strings along with the code. Then the file's own lines come back.
        if _count_known(moved[rest], like) <= _count_known(lines[rest], like):
            moved[rest] = lines[rest]
    return moved


def _count_known(lines: Sequence[str], document: Document) -> int:
    inside = {line for first, last in document.strings for line in document.lines[first:last]}
    return sum(line in inside for line in lines)


def _snippet(lines: Sequence[str], like: Document) -> str:
    """The lines as text to parse, in which they start at line 2. Without its opening, PHP is only text."""
    return "\n".join(["<?php" if like.language == "php" else "", *lines, ""])


def _shifted(lines: Sequence[str], was: str, indent: str) -> list[str]:
    if was == indent:
        return list(lines)
    return [indent + line[min(len(was), len(indentation(line))) :] if line.strip() else "" for line in lines]


def blend(document: Document, unit: Unit, rewrite: Sequence[str]) -> list[str]:
    """What takes the unit's place. Comments, blank lines, wrapping and quotes stay wherever the code does."""
    new = reindented(rewrite, document.indent(unit), document)
    new_prose = find_prose(document.path, _snippet(new, document)).lines
    new = [line for number, line in enumerate(new, 2) if number not in new_prose]
    old_at, new_at = document.code_lines(unit), [index for index, line in enumerate(new) if line.strip()]
    old_keys = [style_free(document.lines[number - 1], document) for number in old_at]
    new_keys = [style_free(new[index], document) for index in new_at]
    # Each line of code brings along the comments and blank lines above it. A docstring stays with the signature.
    starts = [unit.first, *(min(_docstring_end(document, number + 1), unit.last + 1) for number in old_at)]
    lines: list[str] = []
    for same, i, i_end, j, j_end in _pairs(old_keys, new_keys):
        if same:
            lines += document.lines[starts[i] - 1 : starts[i_end] - 1]
            continue
        written = new[new_at[j] : new_at[j_end - 1] + 1] if j < j_end else []
        if i < i_end and len(written) == 1 and old_keys[i].strip() == new_keys[j].strip():
            moved = document.lines[starts[i] - 1 : starts[i_end] - 1]
            lines += _shifted(moved, indentation(old_keys[i]), indentation(new_keys[j]))
            continue
        above = document.lines[starts[i] - 1 : old_at[i] - 1] if written and i < i_end else []
        docstring = document.lines[old_at[i] : starts[i_end] - 1] if i < i_end else []
        lines += above + written + docstring
    return lines + document.lines[starts[-1] - 1 : unit.last]


def _pairs(old: Sequence[str], new: Sequence[str]) -> Iterator[tuple[bool, int, int, int, int]]:
    """Ranges of old and new lines that say the same, and each other old line with what takes its place."""
    for tag, i, i_end, j, j_end in line_changes(old, new):
        if tag == "equal":
            yield True, i, i_end, j, j_end
            continue
        while i < i_end or j < j_end:
            wrapped = _rewrapped(old[i:i_end], new[j:j_end])
            taken, given = wrapped or _next_pair(old[i:i_end], new[j:j_end])
            yield wrapped is not None, i, i + taken, j, j + given
            i, j = i + taken, j + given


def _next_pair(old: Sequence[str], new: Sequence[str]) -> tuple[int, int]:
    """How many of the new lines stand for how many of the old, which is one or none."""
    if not old or not new:
        return min(1, len(old)), len(new)
    bare = [key.strip() for key in new]
    if re.search(r"\w", old[0]) and old[0].strip() in bare:  # It has only moved into a block, or out of one.
        ahead = bare.index(old[0].strip())
        return (0, ahead) if ahead else (1, 1)
    # A docstring follows the line that ends a signature, so those lines must pair up.
    old_end, new_end = (next((n for n, key in enumerate(keys, 1) if key.endswith(":")), 0) for keys in (old, new))
    if old_end == 1:
        return 1, new_end or 1
    if new_end == 1 and old_end and _SIGNATURE.match(new[0]):
        return 1, 0
    return 1, len(new) if len(old) == 1 else 1


def _docstring_end(document: Document, line: int) -> int:
    """The line after a docstring that comes before any more code, or this line."""
    for first in range(line, len(document.lines) + 1):
        if first in document.prose.summaries:
            return document.prose.docstring_ends[first] + 1
        if first not in document.prose.lines and document.lines[first - 1].strip():
            break
    return line


def style_free(line: str, document: Document) -> str:
    """What is left of a line when its comment and differences of style are taken out."""
    mark = language.comment if (language := language_for(document.path)) else "//"
    tokens = list(filter(None, _TOKEN[mark].findall(line)))
    if document.is_python or document.is_javascript:
        tokens = [f'"{token[1:-1]}"' if len(token) > 1 and token[0] == "'" else token for token in tokens]
    return indentation(line) + " ".join(tokens)


def _rewrapped(old: Sequence[str], new: Sequence[str]) -> tuple[int, int] | None:
    """How many lines at the start of each differ only in where they break."""

    def joined(keys: Sequence[str]) -> str:
        return re.sub(r" ,(?= [)\]}])| ;$", "", " ".join([*keys[:1], *(key.strip() for key in keys[1:])]))

    new_sizes = {joined(new[:size]): size for size in range(1, min(len(new), _LONGEST_WRAP) + 1)}
    sizes = ((size, new_sizes.get(joined(old[:size]), size)) for size in range(1, min(len(old), _LONGEST_WRAP) + 1))
    return next(((taken, given) for taken, given in sizes if taken != given), None)
