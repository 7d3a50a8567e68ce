"""Placing a patch's hunks in a file. Each lands at the one place that it can mean, or the patch is refused."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from coding_agent.core.errors import ToolError
from coding_agent.tools.files.patch_format import Hunk
from coding_agent.workspace.editing.indentation import indent_of
from coding_agent.workspace.editing.matching import Range, explain_miss, loose_matches
from coding_agent.workspace.text import TextFile

_HEADING = re.compile(r"#+ |\[+(?=.*\]$)")  # As in Markdown, and in INI and TOML.
_BRACKETS = ("{", "}", ")", "]")


@dataclass(frozen=True)
class _Place:
    first: int  # The index of the hunk's first old line.
    end: int  # That of the line after its last.
    edit: Range


def place_hunks(file: TextFile, hunks: Sequence[Hunk]) -> list[Range]:
    """The ranges to replace. Hunks may come in any order, unless only their order tells where one belongs."""
    hunks = [hunk for hunk in hunks if hunk.lines]
    choices = [_places(file, hunk, is_last=hunk is hunks[-1]) for hunk in hunks]
    if all(len(places) == 1 for places in choices):
        return [places[0].edit for places in choices]
    ordered = _only_ordering(choices)
    if ordered and not any(map(_contradicts_number, hunks, choices, ordered)):
        return [place.edit for place in ordered]
    first, second, *_ = next(places for places in choices if len(places) > 1)
    raise ToolError(
        f"A hunk matches {file.path.name} at lines {first.first + 1} and {second.first + 1}. "
        "Give more context, or the first lines of its class and function, each after @@."
    )


def _only_ordering(choices: list[list[_Place]]) -> list[_Place] | None:
    """A place for each hunk, if there is just one way to have them follow each other."""
    earliest: list[_Place] = []
    for places in choices:
        start = earliest[-1].end if earliest else 0
        fitting = [place for place in places if place.first >= start]
        if not fitting:
            return None
        earliest.append(fitting[0])
    for index, places in enumerate(choices):
        later = [place for place in places if place.first > earliest[index].first]
        if later and all(later[0].end <= following.first for following in earliest[index + 1 :]):
            return None
    return earliest


def _contradicts_number(hunk: Hunk, places: list[_Place], chosen: _Place) -> bool:
    """Models miscount, so a line number never places a hunk. It can only cast doubt on a place."""
    return any(place.first + 1 == hunk.number for place in places if place != chosen)


def _places(file: TextFile, hunk: Hunk, is_last: bool) -> list[_Place]:
    """Every place that fits both the hunk's lines and its anchors. There is at least one."""
    if not hunk.old:
        return [_exact_place(file, hunk, _insertion_point(file, hunk, is_last))]
    exact = _exact_places(file, hunk)
    if anchored := _anchored(file, hunk, exact):
        return anchored
    loose = _loose_places(file, hunk)
    if anchored := _anchored(file, hunk, loose):
        return anchored
    raise ToolError(f"The patch was not applied. {_why_no_place(file, hunk, exact or loose)}")


def _insertion_point(file: TextFile, hunk: Hunk, is_last: bool) -> int:
    """Where a hunk goes that only adds lines. If it names no place at all, the format has it appended."""
    if not file.lines or hunk.number == 0:
        return 0
    names_no_place = hunk.number is None and not hunk.anchors
    if hunk.at_end or (is_last and names_no_place):
        return len(file.lines)
    raise ToolError("A hunk only adds lines. Give it a line of context from the file, to show its place.")


def _exact_places(file: TextFile, hunk: Hunk) -> list[_Place]:
    lines = [line.rstrip() for line in file.lines]
    old = [line.rstrip() for line in hunk.old]
    starts = [n for n, line in enumerate(lines) if line == old[0] and lines[n : n + len(old)] == old]
    return [_exact_place(file, hunk, start) for start in starts]


def _exact_place(file: TextFile, hunk: Hunk, first: int) -> _Place:
    """Context lines stay as the file has them."""
    end, new = first, []
    for line in hunk.lines:
        if line[0] == "+":
            new.append(line[1:])
            continue
        if line[0] == " ":
            new.append(file.lines[end])
        end += 1
    only_ends_lines = hunk.old == hunk.new and any(line[0] == "+" for line in hunk.lines)
    text = "".join(f"{line}\n" for line in new)
    if only_ends_lines:  # To replace the last line with itself is how a patch adds the last newline.
        return _Place(first, end, (file.offset(first + 1), file.offset(end + 1), text))
    return _Place(first, end, file.line_range(first + 1, end, text))


def _loose_places(file: TextFile, hunk: Hunk) -> list[_Place]:
    """Where the lines stand with other indentation."""
    matches = loose_matches(file, "\n".join(hunk.old), "\n".join(hunk.new))
    return [_Place(lines.start, lines.stop, edit) for lines, edit in matches.items()]


def _anchored(file: TextFile, hunk: Hunk, places: list[_Place]) -> list[_Place]:
    """Those of the places that agree with what the hunk says of its surroundings."""
    if hunk.at_end:
        text_end = file.text.rstrip().count("\n") + 1
        places = [place for place in places if place.end >= text_end]
    if not hunk.anchors:
        return places
    found: list[_Place] = []
    for scope in _scopes(file.lines, hunk.anchors):
        inside = [place for place in places if place.end > scope.start and place.first <= scope.stop]
        adjacent = [place for place in inside if place.first <= scope.start + 1]
        found += adjacent or inside
    return sorted(set(found), key=lambda place: place.first)


def _scopes(lines: list[str], anchors: Sequence[str]) -> list[range]:
    """The lines that the last anchor heads, for each way to find every anchor under the one before it."""
    scopes = [range(len(lines))]
    for anchor in anchors:
        headers = _lines_named(lines, anchor)
        nested = [header for header in headers if any(header in scope for scope in scopes)]
        scopes = [range(header, _scope_end(lines, header)) for header in nested]
    return scopes


def _lines_named(lines: list[str], anchor: str) -> list[int]:
    """The lines that start with the anchor or, failing that, hold it. `def a` does not name `def ab`."""
    whole_words = re.escape(anchor)
    if re.match(r"\w", anchor[-1]):
        whole_words += r"\b"
    for pattern in (rf"^\s*{whole_words}", rf"(?<!\w){whole_words}"):
        if found := [n for n, line in enumerate(lines) if re.search(pattern, line)]:
            return found
    return []


def _scope_end(lines: list[str], header: int) -> int:
    """The line where the next definition or section begins. An ordinary line heads all that follows it."""
    later = range(header + 1, len(lines))
    if heading := _HEADING.match(lines[header]):
        peers = (n for n in later if (peer := _HEADING.match(lines[n])) and len(peer[0]) <= len(heading[0]))
        return next(peers, len(lines))
    if not _opens_block(lines, header):
        return len(lines)
    depth = len(indent_of(lines[header]))
    peers = (n for n in later if len(indent_of(lines[n])) <= depth and _opens_block(lines, n))
    return next(peers, len(lines))


def _opens_block(lines: list[str], index: int) -> bool:
    line = lines[index]
    if not line.strip() or line.lstrip().startswith(_BRACKETS):
        return False
    following = next((lines[n] for n in range(index + 1, len(lines)) if lines[n].strip()), "")
    return following.strip() == "{" or len(indent_of(following)) > len(indent_of(line))


def _why_no_place(file: TextFile, hunk: Hunk, elsewhere: list[_Place]) -> str:
    name, old = file.path.name, "\n".join(hunk.old)
    if not elsewhere and old in file.text:
        return f"A hunk has only a part of line {file.line_at(file.text.index(old))} of {name}. Give whole lines."
    if not elsewhere:
        return "Taking a hunk's old lines as old_str: " + explain_miss(file, old, "\n".join(hunk.new))
    for anchor in hunk.anchors:
        if not _lines_named(file.lines, anchor):
            return f"{name} has no line `{anchor}`. After @@, quote a line that comes before the hunk, or nothing."
    claimed = "at the end" if hunk.at_end else f"under `{hunk.anchors[-1]}`"
    return f"A hunk's old lines are at line {elsewhere[0].first + 1} of {name}, and not {claimed}."
