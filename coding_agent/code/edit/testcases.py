"""The single tests in a test file. They are found by their layout, since in JavaScript a test is no definition."""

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
    depth, last = len(indent_of(file.lines[first - 1])), first
    for number, line in enumerate(file.lines[first:], first + 1):
        if not line.strip():
            continue
        indent = len(indent_of(line))
        if indent < depth or (indent == depth and not _CLOSING.match(line)):
            break
        last = number
    return last
