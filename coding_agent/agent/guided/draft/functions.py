"""Drafting one function: a new one, a new version of one, or a few lines of one that is too long to write again."""

import re
from dataclasses import replace
from functools import partial

from coding_agent.agent.guided.draft.keeping import keep, spare_the_exception
from coding_agent.agent.guided.draft.writer import LONGEST_REWRITE, ROOM_TO_GROW, Writer
from coding_agent.agent.guided.locate.views import excerpt, glimpse
from coding_agent.agent.guided.model import CodeForm, fence_for
from coding_agent.code.edit.blend import blend
from coding_agent.code.edit.document import Document
from coding_agent.code.edit.imports import with_imports
from coding_agent.code.edit.patch import Patch
from coding_agent.code.grammars import whole_name
from coding_agent.code.outline import Unit

_MOST_LINES_OFFERED = 80
_LONGEST_EXPLANATION = 60


async def rewrite(
    writer: Writer, unit: Unit, order: str = "Change", explained: bool = False, opening: str = ""
) -> Patch:
    """With `explained`, the model first writes its fix as a comment."""
    file, code = writer.file, writer.view(unit)
    if writer.tokens(code) > LONGEST_REWRITE:
        return await _lines(writer, (await _statement_to_change(writer, unit)))
    if unit.kind == "window":
        return await _lines(writer, unit)
    above = heads = _heads(file, unit)
    ask = partial(writer.write, heads + code, f"{order} `{unit.short_name}`. Reply with its new code only.")
    if explained:
        with writer.turn.model.aside():
            start = heads + writer.comment(file.indent(unit), "Fixed:")
            said = (await ask(CodeForm(file.language, _LONGEST_EXPLANATION, start, ("\n",), fence_for(code)))).code
        above = f"{said}\n" if said.count("\n") == heads.count("\n") else heads
    elif not writer.step.has("fix") and not writer.turn.intent.is_about_comments:
        above += writer.reminder(file.indent(unit))
    start = above + (opening or _opening(writer, unit))
    stop = () if writer.step.has("refactor") else _end_of_function(file, file.indent(unit))
    written = await ask(CodeForm(file.language, writer.tokens(code) + ROOM_TO_GROW, start, stop, fence_for(code)))
    if not (draft := writer.parsed(written)) or not draft.named(unit.name):
        return writer.patch
    focused = replace(writer, step=replace(writer.step, focus=(unit.name,)))
    return await keep(focused, draft, is_whole=False)


async def add_function(writer: Writer, owner: Unit | None) -> Patch:
    file, kind = writer.file, "method" if owner else "function"
    siblings = [unit for unit in (file.members(owner) if owner else file.definitions) if unit.kind == kind]
    indent, heads = (file.indent(siblings[-1]), _heads(file, siblings[-1])) if siblings else ("", "")
    opening = heads + writer.reminder(indent) + (f"{indent}def" if file.is_python else "")
    form = CodeForm(file.language, LONGEST_REWRITE, opening, _end_of_function(file, indent))
    text, beside = (excerpt(file, owner), ()) if owner else ("", (glimpse(writer.turn, file),))
    draft = writer.parsed(await writer.write(text, f"Write only the new {kind}.", form, beside))
    return (await keep(writer, draft, is_whole=False)) if draft else writer.patch


def _heads(file: Document, unit: Unit) -> str:
    """The first line of each class around a definition."""
    opener = ":" if file.is_python else " {" if file.block_end == "}" else ""
    return "".join(f"{file.indent(owner)}{owner.signature}{opener}\n" for owner in file.owners(unit))


def _end_of_function(file: Document, indent: str) -> tuple[str, ...]:
    if file.is_python:
        return (f"\n{indent}def ", f"\n{indent}@", "\nclass ", "\n\n\n")
    return (f"\n{indent}{file.block_end}\n",)


def _opening(writer: Writer, unit: Unit) -> str:
    """As much of a function's first line as must stay. Given that, a model cannot write another function instead."""
    line, intent = writer.file.lines[writer.file.name_line(unit) - 1], writer.turn.intent
    name = re.search(whole_name(unit.short_name), line)
    if not name or not line.endswith((":", "{", ")")) or re.search(r"\basync\b", intent.wanted):
        return ""
    if unit.name == "main" or (writer.step.only("fix") and "=" not in line):  # The fault may be a default.
        return f"{line}\n"
    parameters = line[name.end() : line.rfind(")")]
    is_about_them = any(map(intent.names, re.findall(r"\w{3,}", parameters)))
    may_go_between = re.search(r"first|before|=|\*", intent.wanted + parameters)
    if is_about_them or may_go_between or intent.says_to_delete or writer.step.has("refactor"):
        return line[: name.end()]
    return line[: name.end()] + parameters


async def _statement_to_change(writer: Writer, unit: Unit) -> Unit:
    file, line = writer.file, writer.step.line
    if not line:
        numbers = [number for number in file.code_lines(unit) if re.search(r"\w", file.lines[number - 1])]
        lines = {file.lines[number - 1].strip()[:120]: number for number in numbers[:_MOST_LINES_OFFERED][::-1]}
        code = file.folded(file.window(unit.first, max(lines.values())))
        seen = "" if writer.turn.model.has_seen(code) else f"{code}\n\n"
        question = f"{seen}{writer.turn.task}\nWhich line of `{unit.short_name}` must change?"
        line = lines[(await writer.turn.model.choose(question, "line", list(lines)[::-1]))]
    return file.statement_at(line)


async def _lines(writer: Writer, passage: Unit) -> Patch:
    file, code = writer.file, writer.view(passage)
    form = CodeForm(file.language, writer.tokens(code) + ROOM_TO_GROW // 2, fence=fence_for(code))
    written = await writer.write(code, "Rewrite these lines. Reply with only what replaces them.", form)
    if written.cut_off or not written.code.strip():
        return writer.patch
    new = file.spliced([(passage.first, passage.last, blend(file, passage, written.code.split("\n")))])
    return await with_imports(writer.patch.having(spare_the_exception(writer, new)), file.path)
