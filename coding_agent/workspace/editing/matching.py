"""Finding the text that a model quotes. Layout may differ where the match is unique; the words never may."""

import re
import unicodedata
from collections import Counter
from dataclasses import replace
from difflib import get_close_matches
from itertools import islice

from coding_agent.core.errors import ToolError
from coding_agent.guard.masks import MASK
from coding_agent.workspace.diffs import line_changes
from coding_agent.workspace.editing.indentation import Reindenter, indent_of
from coding_agent.workspace.text import TextFile, with_lf

Range = tuple[int, int, str]

_LINE_NUMBER = re.compile(r" *(\d{1,9})(?:\t|→|: ?| ?\| ?)")
_LOOK_ALIKES = str.maketrans("‘’“”‐–—−аеорсхο", "''\"\"----aeopcxo")
_UNSEEN = ("Cf", "Cc", "Mn", "Zl", "Zp")  # Unicode's categories of format and control characters, accents and breaks.
_PLACES_NAMED = 6
_LINES_SHOWN = 12
_LINE_LENGTH = 200
_LINES_COMPARED = 20_000


def find_ranges(file: TextFile, old: str, new: str, everywhere: bool = False) -> list[Range]:
    """The ranges of the file's text to replace, each with its new text, or a ToolError that says how to do better."""
    old, new = with_lf(old).removeprefix("\ufeff"), with_lf(new)
    if not old:
        raise ToolError("old_str is empty. To add text, quote a line next to the place, and repeat it in new_str.")
    if not file.text:
        raise ToolError(f"{file.path.name} is empty. Use write_file.")
    if old in file.text:
        return _exact(file, old, new, everywhere)
    for quoted, wanted in _readings(old, new):
        if places := _whole_lines(file, quoted):
            if len(places) > 1 and not everywhere:
                raise _ambiguous([place + 1 for place in places])
            ranges = [_relaid(file, place, quoted, wanted) for place in places]
            if all(ranges):
                return [found for found in ranges if found]
    raise ToolError(explain_miss(file, old, new))


def loose_matches(file: TextFile, old: str, new: str) -> dict[range, Range]:
    """The indexes of each run of whole lines that differs from `old` only in layout, with its replacement."""
    quoted, wanted = _trimmed(old, new)
    matches = {}
    for place in _whole_lines(file, quoted):
        if replacement := _relaid(file, place, quoted, wanted):
            matches[range(place, place + len(quoted))] = replacement
    return matches


def _exact(file: TextFile, old: str, new: str, everywhere: bool) -> list[Range]:
    if everywhere:
        return [(*found.span(), new) for found in re.finditer(re.escape(old), file.text)]
    starts = [found.start() for found in islice(re.finditer(f"(?={re.escape(old)})", file.text), 1000)]
    if len(starts) > 1:
        raise _ambiguous([file.line_at(start) for start in starts])
    start, line = starts[0], file.line_at(starts[0])
    # A line quoted with too little indentation matches exactly, but the lines added after it would sit too far left.
    quoted, wanted = _trimmed(old, new)
    too_shallow = indent_of(old) and file.text[file.offset(line) : start].isspace()
    if too_shallow and len(wanted) > 1 and [text.strip() for text in quoted] == [file.lines[line - 1].strip()]:
        return [_relaid(file, line - 1, quoted, wanted) or (start, start + len(old), new)]
    return [(start, start + len(old), new)]


def _readings(old: str, new: str) -> list[tuple[list[str], list[str]]]:
    """The lines as given and, if each starts with a line number, without those."""
    quoted, wanted = _trimmed(old, new)
    numbers = [_LINE_NUMBER.match(line) for line in quoted]
    if not numbers or not numbers[0] or not all(numbers):
        return [(quoted, wanted)]
    nearby = range(int(numbers[0][1]), int(numbers[0][1]) + len(quoted) + len(wanted))

    def bare(line: str) -> str:
        number = _LINE_NUMBER.match(line)
        return line[number.end() :] if number and int(number[1]) in nearby else line

    return [(quoted, wanted), ([bare(line) for line in quoted], [bare(line) for line in wanted])]


def _trimmed(old: str, new: str) -> tuple[list[str], list[str]]:
    """The lines of both, less the blank ones around the quotation and their counterparts."""
    quoted = old.split("\n")
    wanted = new.split("\n") if new else []
    for end in (0, -1):
        while quoted and not quoted[end].strip():
            quoted.pop(end)
            if wanted and not wanted[end].strip():
                wanted.pop(end)
    return quoted, wanted


def _whole_lines(file: TextFile, quoted: list[str]) -> list[int]:
    words = [line.strip() for line in quoted]
    lines = [line.strip() for line in file.lines]
    if not any(words):
        return []
    return [i for i, line in enumerate(lines) if line == words[0] and lines[i : i + len(words)] == words]


def _relaid(file: TextFile, place: int, quoted: list[str], wanted: list[str]) -> Range | None:
    """The replacement of the lines from index `place`, laid out like them."""
    real = file.lines[place : place + len(quoted)]
    reindenter = Reindenter.learn(quoted, real, wanted, file.lines)
    later = [line for line in quoted[1:] + wanted[1:] if line.strip()]
    if not reindenter and not indent_of(quoted[0]) and all(map(indent_of, later)):
        # The quotation starts at its first word, so only its later lines show how the model indents.
        reindenter = Reindenter.learn(quoted[1:], real[1:], wanted[1:], file.lines)
        reindenter = reindenter and replace(reindenter, known={0: indent_of(real[0])} | reindenter.known)
    if not reindenter:
        return None
    lines: list[str] = []
    for tag, i, i_end, j, j_end in line_changes([*map(str.rstrip, quoted)], [*map(str.rstrip, wanted)]):
        lines += real[i:i_end] if tag == "equal" else map(reindenter.apply, wanted[j:j_end])
    start = file.offset(place + 1)
    end = start + len("\n".join(real)) if lines else file.offset(place + len(real) + 1)
    return start, end, "\n".join(lines)


def _ambiguous(lines: list[int]) -> ToolError:
    named = ", ".join(map(str, lines[:_PLACES_NAMED]))
    if len(lines) > _PLACES_NAMED:
        named += ", ..."
    return ToolError(f"old_str matches more than once (lines {named}). Quote more lines around it, or set all.")


def explain_miss(file: TextFile, old: str, new: str) -> str:
    """Why the quotation is not in the file, with the nearest text."""
    message = f"old_str is not in {file.path.name}."
    if "\\n" in old and old.replace("\\n", "\n") in file.text:
        return f"{message} It has \\n as two characters: send real line breaks."
    if (mask := MASK.search(old)) and mask[0] not in file.text:
        return f"{message} {mask[0]} stands for a hidden value: quote only the text before it or after it."
    if difference := _unseen_difference(file, old):
        return f"{message} {difference}"
    if len(new.strip()) > 8 and new.strip() not in old and new.strip() in file.text:
        message += f" new_str is already there, at line {file.line_at(file.text.index(new.strip()))}."
    quoted = [line.strip()[:_LINE_LENGTH] for line in old.strip().split("\n")]
    first = _nearest(file, quoted)
    if first is None:
        return f"{message} Nothing is like it. Read the file, and quote it exactly."
    real = file.lines[first : first + len(quoted)]
    differing = next((i for i, (a, b) in enumerate(zip(quoted, real, strict=False)) if a != b.strip()), 0)
    skipped = max(0, min(differing - 2, len(real) - _LINES_SHOWN))
    shown = [line[:_LINE_LENGTH] for line in real[skipped : skipped + _LINES_SHOWN]]
    return "\n".join([f"{message} The nearest text, from line {first + skipped + 1}:", *shown])


def _unseen_difference(file: TextFile, old: str) -> str:
    """Name the characters that keep the quotation from matching, if the eye cannot tell them."""
    text, quoted = _as_seen(file.text), _as_seen(old).strip("\n")
    if not quoted.strip() or quoted not in text:
        return ""
    first = text.count("\n", 0, text.index(quoted))
    real = "\n".join(file.lines[first : first + quoted.count("\n") + 1])
    clauses = [
        f"{owner} has {', '.join(map(_named, odd[:3]))}"
        for owner, own, other in ((f"Line {first + 1}", real, old), ("old_str", old, real))
        if (odd := [c for c in dict.fromkeys(own) if _as_seen(c) != c and own.count(c) > other.count(c)])
    ]
    shown = real[: _LINE_LENGTH * 2]
    return f"{'; '.join(clauses)}. Quote exactly, or only the text beside it:\n{shown}" if clauses else ""


def _as_seen(text: str) -> str:
    plain = unicodedata.normalize("NFKD", text).translate(_LOOK_ALIKES)
    return plain.translate({ord(c): None for c in set(plain) - set("\n\t") if unicodedata.category(c) in _UNSEEN})


def _named(character: str) -> str:
    return f"U+{ord(character):04X} ({unicodedata.name(character, 'a control character').lower()})"


def _nearest(file: TextFile, quoted: list[str]) -> int | None:
    """Where the quotation would start. Each of its lines votes for the places that hold it, or a line like it."""
    places: dict[str, list[int]] = {}
    for index, line in enumerate(file.lines):
        places.setdefault(line.strip()[:_LINE_LENGTH], []).append(index)
    places.pop("", None)
    matches = [(offset, line) for offset, line in enumerate(quoted) if line in places]
    if not any(len(places[line]) == 1 for _, line in matches):
        offset, longest = max(enumerate(quoted), key=lambda pair: len(pair[1]))
        candidates = list(islice(places, _LINES_COMPARED))
        matches += [(offset, line) for line in get_close_matches(longest, candidates, 1, 0.5)]
    votes: Counter[int] = Counter()
    for offset, line in matches:
        for index in places[line][:50]:
            votes[max(0, index - offset)] += 1 + 100 // len(places[line])
    return votes.most_common(1)[0][0] if votes else None
