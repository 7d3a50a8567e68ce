"""Diffs as reviewers know them: a heading for each file, line numbers, syntax colour, and changed words marked."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from itertools import accumulate, groupby

from rich.text import Text

from coding_agent.frontends.terminal.display.highlighting import highlight, language_of
from coding_agent.frontends.terminal.display.scrollback import Scrollback, more_lines
from coding_agent.frontends.text import printable

MIN_LINES_OF_A_FILE = 8
MAX_STYLED_LINES = 1500  # Of a hunk. Beyond this and the next, colouring would hold up the screen.
MAX_STYLED_LENGTH = 1000
MAX_PAIRED_LINES = 12  # A longer run of changed lines is a rewrite, in which marked words are noise.
MIN_SIMILARITY = 0.5

_HUNK = re.compile(r"@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@")
_WORD = re.compile(r"\w+|\s+|.")
_COLOURS = {"+": "green", "-": "red", " ": "dim", "\\": "dim"}


@dataclass(frozen=True)
class Line:
    sign: str
    number: int  # In the old file for a removed line, else in the new one. 0 for a remark.
    text: str


@dataclass
class FileDiff:
    name: str
    state: str = ""
    hunks: list[list[Line]] = field(default_factory=list)

    def count(self, sign: str) -> int:
        return sum(line.sign == sign for hunk in self.hunks for line in hunk)


def print_diff(scrollback: Scrollback, diff: str, limit: int | None = None) -> None:
    """Print about `limit` lines, shared among the files. The transcript gets them all."""
    files = parse_diff(printable(diff))
    with scrollback.folded(lambda: _render(files, scrollback, None)):
        for row in _render(files, scrollback, limit):
            scrollback.verbatim(row)


def parse_diff(diff: str) -> list[FileDiff]:
    """Read a unified diff. A line that fits nowhere, as for a binary file, becomes a heading, so none is hidden."""
    files: list[FileDiff] = []
    lines = iter(diff.removesuffix("\n").split("\n"))
    for line in lines:
        if line.startswith("--- "):
            files.append(_file_named(line[4:], next(lines, "")[4:]))
        elif files and (header := _HUNK.match(line)):
            files[-1].hunks.append(_read_hunk(header, lines))
        elif files and files[-1].hunks and line.startswith("\\"):
            files[-1].hunks[-1].append(Line("\\", 0, line[1:]))
        else:
            files.append(FileDiff(line))
    return files


def _file_named(old: str, new: str) -> FileDiff:
    if new == "/dev/null":
        return FileDiff(old.removeprefix("a/"), "deleted")
    return FileDiff(new.removeprefix("b/"), "new file" if old == "/dev/null" else "")


def _read_hunk(header: re.Match[str], lines: Iterator[str]) -> list[Line]:
    """The header's counts say where the hunk ends, since a removed line may itself start with dashes."""
    old, old_length, new, new_length = (int(number or 1) for number in header.groups())
    old_end, new_end = old + old_length, new + new_length
    hunk = []
    while (old < old_end or new < new_end) and (line := next(lines, None)) is not None:
        sign = line[:1] if line[:1] in _COLOURS else " "
        number = {"-": old, "\\": 0}.get(sign, new)
        hunk.append(Line(sign, number, line.removeprefix(sign)))
        old += sign in "- "
        new += sign in "+ "
    return hunk


def _render(files: list[FileDiff], scrollback: Scrollback, limit: int | None) -> Iterator[Text]:
    share = None if limit is None else max(limit // len(files), MIN_LINES_OF_A_FILE)
    shown = hidden = 0
    for file in files:
        if shown:
            yield Text()
        yield _heading(file)
        room = 0 if limit is not None and shown >= limit else share
        hunks = _first_lines(file.hunks, room)
        yield from _rows(hunks, language_of(file.name), scrollback)
        shown += sum(map(len, hunks))
        hidden += sum(map(len, file.hunks)) - sum(map(len, hunks))
    if hidden:
        yield more_lines(hidden)


def _heading(file: FileDiff) -> Text:
    heading = Text.assemble("  ", (file.name, "bold underline"))
    for sign in "+-":
        if number := file.count(sign):
            heading.append(f" {sign}{number}", _COLOURS[sign])
    if file.state:
        heading.append(f" ({file.state})", "dim")
    return heading


def _first_lines(hunks: list[list[Line]], room: int | None) -> list[list[Line]]:
    if room is None:
        return hunks
    starts = accumulate(map(len, hunks), initial=0)
    return [hunk[: room - start] for hunk, start in zip(hunks, starts, strict=False) if start < room]


def _rows(hunks: list[list[Line]], language: str, scrollback: Scrollback) -> Iterator[Text]:
    """A line that is too long goes on beside the numbers, and not under them."""
    last_number = max((line.number for hunk in hunks for line in hunk), default=0)
    margin = len(str(last_number)) + 2
    for index, hunk in enumerate(hunks):
        if index:
            yield Text("…".rjust(margin), "dim")
        for line, body in zip(hunk, _styled(hunk, language), strict=True):
            colour = _COLOURS[line.sign]
            gutter = Text(f"{line.number or '':>{margin}} {line.sign}", colour)
            body.style = "" if line.sign == " " else colour
            for piece in scrollback.wrap(body, gutter.cell_len):
                yield Text.assemble(gutter, piece)
                gutter = Text(f"{'↪':>{margin}}  ", colour)


def _styled(hunk: list[Line], language: str) -> list[Text]:
    """Removed lines get no syntax colour, so that they stand apart from the code as it will be."""
    bodies = [Text(line.text) for line in hunk]
    if len(hunk) > MAX_STYLED_LINES or any(len(line.text) > MAX_STYLED_LENGTH for line in hunk):
        return bodies
    kept = [index for index, line in enumerate(hunk) if line.sign in "+ "]
    texts = [hunk[index].text.expandtabs(4) for index in kept]
    for body in bodies:
        body.expand_tabs(4)
    for index, coloured in zip(kept, highlight(texts, language), strict=True):
        bodies[index] = coloured
    for is_change, run in groupby(zip(hunk, bodies, strict=True), lambda pair: pair[0].sign != " "):
        if is_change:
            _mark_run(list(run))
    return bodies


def _mark_run(run: list[tuple[Line, Text]]) -> None:
    """Pair each removed line with the next added one that is like it."""
    removed = [body for line, body in run if line.sign == "-"]
    added = [body for line, body in run if line.sign == "+"]
    if max(len(removed), len(added)) > MAX_PAIRED_LINES:
        return
    for old in removed:
        for index, new in enumerate(added):
            if _mark_words(old, new):
                del added[: index + 1]
                break


def _mark_words(old: Text, new: Text) -> bool:
    """Mark the words that differ, if the lines are alike. Return whether they are."""
    old_words = _WORD.findall(old.plain)
    new_words = _WORD.findall(new.plain)
    matcher = SequenceMatcher(None, old_words, new_words, autojunk=False)
    shared = "".join("".join(old_words[start : start + size]) for start, _, size in matcher.get_matching_blocks())
    if 2 * len(shared.strip()) < MIN_SIMILARITY * len(old.plain.strip() + new.plain.strip()):
        return False
    old_offsets = list(accumulate(map(len, old_words), initial=0))
    new_offsets = list(accumulate(map(len, new_words), initial=0))
    for tag, old_start, old_end, new_start, new_end in matcher.get_opcodes():
        if tag != "equal":
            old.stylize("red reverse", old_offsets[old_start], old_offsets[old_end])
            new.stylize("green reverse", new_offsets[new_start], new_offsets[new_end])
    return True
