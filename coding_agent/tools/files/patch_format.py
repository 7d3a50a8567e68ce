"""The `*** Begin Patch` format, in which OpenAI's models were trained to edit."""

import re
from dataclasses import dataclass, field

from coding_agent.core.errors import ToolError
from coding_agent.workspace.text import with_lf

_HEADER = re.compile(r"\*\*\* (Add|Update|Delete) File: *(\S.*)")
_MOVE = re.compile(r"\*\*\* Move to: *(\S.*)")
_ANCHOR = re.compile(r"@@(?: *-(?P<number>\d{1,9})[\d,]* \+\d[\d,]*(?: @@)?)?(?P<line>.*)")
_NO_NEWLINE = "\\ No newline at end of file"
_PREFIXES = {"Add": ("+", ""), "Update": ("+", "-", " ", ""), "Delete": ()}
_FORM = "The form is:\n*** Begin Patch\n*** Update File: a.py\n@@\n kept\n-old\n+new\n*** End Patch"


@dataclass
class Hunk:
    anchors: list[str] = field(default_factory=list)  # Lines that come before it, such as its class and function.
    lines: list[str] = field(default_factory=list)  # Each starts with a space, + or -.
    at_end: bool = False
    number: int | None = None  # Its first line, if it has the header of a unified diff.

    @property
    def old(self) -> list[str]:
        return [line[1:] for line in self.lines if line[0] != "+"]

    @property
    def new(self) -> list[str]:
        return [line[1:] for line in self.lines if line[0] != "-"]


@dataclass
class Section:
    verb: str  # Add, Update or Delete.
    path: str
    move_to: str = ""
    hunks: list[Hunk] = field(default_factory=list)


def parse_patch(text: str) -> list[Section]:
    lines = with_lf(text).strip().split("\n")
    if len(lines) < 3 or (lines[0].strip(), lines[-1].strip()) != ("*** Begin Patch", "*** End Patch"):
        raise ToolError(f"The patch is empty, or lacks its first or last line. {_FORM}")
    bodies: list[tuple[Section, list[str]]] = []
    for line in lines[1:-1]:
        if header := _HEADER.fullmatch(line.rstrip()):
            bodies.append((Section(header[1], header[2]), []))
        elif bodies:
            bodies[-1][1].append(line)
        elif line.strip():
            raise _misplaced(line)
    for section, body in bodies:
        while body and not body[-1]:
            body.pop()
        for line in body:
            _add_line(section, line)
    return [section for section, _ in bodies]


def _add_line(section: Section, line: str) -> None:
    hunks, updates = section.hunks, section.verb == "Update"
    if updates and not hunks and (move := _MOVE.fullmatch(line.rstrip())):
        section.move_to = move[1]
    elif updates and (anchor := _ANCHOR.fullmatch(line)):
        if not hunks or hunks[-1].lines:
            hunks.append(Hunk())
        _add_anchor(hunks[-1], anchor)
    elif hunks and line.rstrip() in ("*** End of File", _NO_NEWLINE):
        hunks[-1].at_end = True
    elif line[:1] in _PREFIXES[section.verb]:
        if not hunks:
            hunks.append(Hunk())
        hunks[-1].lines.append(line or " ")
    else:
        raise _misplaced(line)


def _add_anchor(hunk: Hunk, header: re.Match[str]) -> None:
    if header["number"]:
        hunk.number = int(header["number"])
    if anchor := header["line"].strip().removesuffix("@@").strip(" .…"):
        hunk.anchors.append(anchor)


def _misplaced(line: str) -> ToolError:
    return ToolError(f"The patch cannot have this line where it is: {line[:120]!r}. {_FORM}")
