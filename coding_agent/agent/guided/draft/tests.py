"""Drafting a test. It goes after the last one and opens as that does, so no existing test can change."""

import re
from dataclasses import replace

from coding_agent.agent.guided.draft.code import draft_code
from coding_agent.agent.guided.draft.writer import LONGEST_REWRITE, Writer
from coding_agent.agent.guided.locate.views import excerpt, glimpse, shown
from coding_agent.agent.guided.model import CodeForm
from coding_agent.agent.guided.plan.companions import subject_of_tests
from coding_agent.agent.guided.report import some, touched
from coding_agent.code.edit.document import Document
from coding_agent.code.edit.imports import with_imports
from coding_agent.code.edit.patch import Patch
from coding_agent.code.edit.prose import indentation
from coding_agent.code.languages import test_skeleton
from coding_agent.code.outline import Unit
from coding_agent.code.syntax import new_syntax_errors

_OPENING = re.compile(
    r"""\s*(?:(?:async )?def test|func Test|(?:test|it)[( ]["'`]|@Test\b"""
    r"""|#\[test\]|\[(?:Fact|Test)\]|public function test)"""
)
_LONGEST_TEST = 150
_MOST_TESTS = 3


async def draft_test(writer: Writer) -> Patch:
    subject = writer.patch.document(subject_of_tests(writer.turn, writer.patch, writer.leads) or writer.file.path)
    for target in _targets(writer, subject)[: _MOST_TESTS if writer.turn.intent.is_single else 1]:
        writer = replace(writer, patch=(await _one_test(writer, subject, target)))
    return writer.patch


def _targets(writer: Writer, subject: Document) -> list[Unit]:
    """What has just changed, else what the request or the last turn named, else all, unless one test is wanted."""
    named = [unit for unit in writer.leads.named if unit.path == subject.path]
    recent = [subject.named(name) for path, name in writer.turn.recent.places if path == subject.path]
    units = touched(writer.patch, subject.path) or named or list(filter(None, recent))
    if not units and not re.search(r"\b(?:an?|one) (?:\w+ )?test\b", writer.turn.intent.text, re.IGNORECASE):
        units = subject.functions
    return [unit for unit in units if unit.name != "main"] or [subject.whole]


def _subject_view(writer: Writer, subject: Document, target: Unit) -> tuple[str, ...]:
    if subject.path in writer.patch.changed:  # The model has just written it.
        return ()
    is_small = writer.tokens(subject.text) <= LONGEST_REWRITE
    return (glimpse(writer.turn, subject) if is_small else shown(subject, excerpt(subject, target)),)


async def _one_test(writer: Writer, subject: Document, target: Unit) -> Patch:
    file = writer.file
    starts = [number for number, line in enumerate(file.lines, 1) if _OPENING.match(line)]
    if starts:
        last, opening = _test_at(file, starts[-1]), _OPENING.findall(file.lines[starts[-1] - 1])[0]
        above, below = file.lines[: last.last], file.lines[last.last :]
    elif (not file.text or file.path == subject.path) and (
        skeleton := test_skeleton(file.path, subject.path, subject.text)
    ):
        head, opening, foot = skeleton
        above, below, last = [*file.lines, *head.splitlines()], foot.splitlines(), None
    else:
        return await draft_code(writer)
    text = "\n".join(above)
    if last and writer.tokens(text) > LONGEST_REWRITE // 2:
        text = file.text_of(last)
    stop = (f"\n{opening}", f"\n{indentation(opening)}def ", "\nif __name__")
    order = f"Write one short new test{_about(writer, target)}. Reply with that test only."
    form = CodeForm(file.language, _LONGEST_TEST, opening, stop)
    written = await writer.write(text, order, form, _subject_view(writer, subject, target))
    gap = [] if not above else ["", ""] if file.is_python and not indentation(opening) else [""]
    lines = _first_block(written.code.split("\n"), indentation(opening))
    if written.cut_off:  # It is piling up assertions, and the first are the best.
        lines = lines[: next((place for place, line in enumerate(lines[:-1], 1) if "assert" in line), 1)]
    new = Document(file.path, "\n".join([*above, *gap, *_with_a_free_name(lines, file), *below]) + "\n")
    if new_syntax_errors(file.path, file.text, new.text) or (written.cut_off and not file.is_python):
        return writer.patch
    return await with_imports(writer.patch.having(new), file.path)


def _about(writer: Writer, target: Unit) -> str:
    """Unless it is told of a new parameter, a model expects the new behaviour without it."""
    old = writer.patch.original(target.path).named(target.name)
    new = [name for name in re.findall(r"(\w+)[^,(]*=", target.signature) if old and name not in old.signature]
    passing = f" that passes {some(new)}" if new else ""
    return "" if target.kind == "window" else f" of {some([target.name])}{passing}"


def _test_at(file: Document, line: int) -> Unit:
    if (function := file.unit_at(line)) in file.functions:
        return function
    lines = _first_block(file.lines[line - 1 :], indentation(file.lines[line - 1]))
    return file.window(line, line + len(lines) - 1)


def _first_block(lines: list[str], indent: str) -> list[str]:
    """Up to the end of the first block that opens at this indentation."""
    is_inside = False
    for place, line in enumerate(lines[1:], 1):
        if line.strip() and len(indentation(line)) <= len(indent):
            closes = re.match(r"[})\]]|end\b", line.strip()) and len(indentation(line)) == len(indent)
            if is_inside or not re.match(r"\s*[@#\[]", lines[0]):
                lines = lines[: place + bool(closes)]
                break
        is_inside = is_inside or len(indentation(line)) > len(indent)
    return "\n".join(lines).rstrip().split("\n")


def _with_a_free_name(lines: list[str], file: Document) -> list[str]:
    """A second function of the same name would hide the first."""
    taken = {unit.short_name for unit in file.functions}
    return [
        re.sub(r"(?<=def )\w+|(?<=func )\w+|(?<=fn )\w+", lambda name: name[0] + "_again" * (name[0] in taken), line)
        for line in lines
    ]
