"""The single tests in a test file. In JavaScript they are no definitions, so their layout tells."""

import re

from coding_agent.code.edit.document import Document
from coding_agent.code.outline import Unit
from coding_agent.workspace.editing.indentation import indent_of

_OPENING = re.compile(r"""\s*(?:(?:async )?def test_?|(?:test|it)[( ]["'`]|func Test|(?:public )?function test)""")
_CLOSING = re.compile(r"\s*(?:[)}\]]|end\b)")


def cases_in(file: Document) -> list[Unit]:
    starts = [number for number, line in enumerate(file.lines, 1) if _OPENING.match(line)]
    return [file.line_range(first, _last_line(file, first)) for first in starts]


def opening_of(file: Document, case: Unit) -> str:
    """A test's text up to its name."""
    found = _OPENING.match(file.lines[case.first - 1])
    return found[0] if found else ""


def without_last_case(file: Document) -> Document:
    """What is whole of a file that breaks off. It is empty if no test is."""
    cases = cases_in(file)
    return file.with_lines(file.lines[: cases[-2].last] if len(cases) > 1 else [])


def with_cases_skipped(file: Document, except_at: int = 0) -> Document:
    """A Python or JavaScript file in which no test runs, other than the one at a line."""
    lines = list(file.lines)
    for case in cases_in(file):
        if not case.first <= except_at <= case.last:
            opening = lines[case.first - 1].replace("def test", "def _test", 1)
            lines[case.first - 1] = re.sub(r"^(\s*(?:test|it))\(", r"\1.skip(", opening)
    return file.with_lines(lines)


def with_cases(file: Document, draft: Document) -> Document:
    """The file with a draft's new tests after its own last one."""
    last, added = cases_in(file)[-1], list[str]()
    depth = indent_of(file.lines[last.first - 1])
    for case in cases_in(draft):
        lines = draft.text_of(case).split("\n")
        if lines[0] not in (*file.lines, *added) and indent_of(lines[0]) == depth:
            added += [*([""] if depth else file.gap), *lines]
    return file.spliced([(last.last + 1, last.last, added)])


def _last_line(file: Document, first: int) -> int:
    """Without a definition's end, it is the line that closes the test, or the last one of a text that breaks off."""
    unit, opening = file.unit_at(first), file.lines[first - 1]
    if unit in file.functions and file.name_line(unit) == first:
        return unit.last
    if opening.rstrip().endswith((");", "})")):
        return first
    for number, line in enumerate(file.lines[first:], first + 1):
        if indent_of(line) == indent_of(opening) and _CLOSING.match(line):
            return number
        if _OPENING.match(line) and indent_of(line) == indent_of(opening):
            return number - 1
    return len(file.lines)
