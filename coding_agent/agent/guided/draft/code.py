"""Drafting source code. A small file is rewritten whole, and of a large one, a function at a time."""

import re
from dataclasses import replace
from functools import partial

from coding_agent.agent.guided.draft.flags import switched_function
from coding_agent.agent.guided.draft.keeping import keep, spare_the_exception
from coding_agent.agent.guided.draft.whole import draft_whole
from coding_agent.agent.guided.draft.writer import LONGEST_REWRITE, ROOM_TO_GROW, Writer
from coding_agent.agent.guided.locate.views import excerpt, glimpse, is_program
from coding_agent.agent.guided.model import CodeForm, fence_for
from coding_agent.code.edit.blend import blend
from coding_agent.code.edit.document import Document
from coding_agent.code.edit.imports import with_imports
from coding_agent.code.edit.patch import Patch
from coding_agent.code.grammars import whole_name
from coding_agent.code.index.roles import is_own_code
from coding_agent.code.outline import Unit
from coding_agent.core.moves import Moves, wait

_QUICK_REWRITE = 180  # Tokens. Past this, one new function is not worth copying the file for.
_MOST_FUNCTIONS = 40
_MOST_LINES_OFFERED = 80
_LONGEST_EXPLANATION = 60


def draft_code(writer: Writer) -> Moves[Patch]:
    file, step = writer.file, writer.step
    if step.was_raised and (faulty := file.unit_at(step.line)) in file.functions:
        return (yield from rewrite(writer, faulty, "Fix that error in", explained=True))
    if switched := switched_function(writer):
        return (yield from rewrite(writer, switched[0], opening=switched[1]))
    named = [unit for unit in file.functions if unit.name in step.focus and writer.turn.intent.names(unit.short_name)]
    if (
        len(named) == len(step.focus) == 1
        and step.has("change")
        and not step.has("refactor", "feature")
        and not step.note
    ):
        users = yield from wait(writer.patch.mentioning(named[0].short_name, file.path))
        is_called_elsewhere = any(user.path != file.path and is_own_code(user.path) for user in users)
        order = "The callers come later, so leave their part to them. Change" if is_called_elsewhere else "Change"
        return (yield from rewrite(writer, named[0], order))
    size = writer.tokens(writer.view(file.whole))
    is_one_function = step.only("add") and any(re.search(r"\b(?:method|func\w*)\b", part.text) for part in step.parts)
    if size <= (_QUICK_REWRITE if is_one_function and len(step.parts) == 1 and not step.note else LONGEST_REWRITE):
        return (yield from draft_whole(writer))
    targets = _targets(writer)
    if not step.note and (is_one_function or (not named and step.has("add", "feature") and not is_program(file))):
        classes = [one for unit in targets for one in (unit, *file.owners(unit)) if one.kind == "class"]
        wants_a_function = file.is_python and re.search(r"\bfunction\b", writer.turn.intent.text)
        return (yield from _add(writer, None if wants_a_function else next(iter(classes), None)))
    for target in sorted(targets[:_MOST_FUNCTIONS], key=lambda unit: -unit.first):
        writer = replace(writer, patch=(yield from rewrite(writer, writer.current(target))))
    return writer.patch


def rewrite(
    writer: Writer, unit: Unit, order: str = "Change", explained: bool = False, opening: str = ""
) -> Moves[Patch]:
    file, code = writer.file, writer.view(unit)
    if writer.tokens(code) > LONGEST_REWRITE:
        return (yield from _lines(writer, (yield from _statement_to_change(writer, unit))))
    if unit.kind == "window":
        return (yield from _lines(writer, unit))
    heads = "".join(f"{head}\n" for head in heads_of(file, unit))
    opening = opening or _opening(writer, unit)
    stop = () if writer.step.has("refactor") else end_of_function(file, file.indent(unit))
    ask, above = (
        partial(writer.write, heads + code, f"{order} `{unit.short_name}`. Reply with its new code only."),
        heads,
    )
    if not writer.step.has("fix") and not writer.turn.intent.is_about_comments:
        above += writer.reminder(file.indent(unit))
    if explained:
        with writer.turn.model.aside():
            start = heads + writer.comment(file.indent(unit), "Fixed:")
            said = (yield from ask(CodeForm(file.language, _LONGEST_EXPLANATION, start, ("\n",), fence_for(code)))).code
        above = f"{said}\n" if said.count("\n") == heads.count("\n") else heads
    written = yield from ask(
        CodeForm(file.language, writer.tokens(code) + ROOM_TO_GROW, above + opening, stop, fence_for(code))
    )
    if not (draft := writer.parsed(written)) or not draft.named(unit.name):
        return writer.patch
    return (yield from wait(keep(replace(writer, step=replace(writer.step, focus=(unit.name,))), draft, False)))


def heads_of(file: Document, unit: Unit) -> list[str]:
    """The first line of each class around a definition."""
    opener = ":" if file.is_python else " {" if file.block_end == "}" else ""
    return [f"{file.indent(owner)}{owner.signature}{opener}" for owner in file.owners(unit)]


def end_of_function(file: Document, indent: str) -> tuple[str, ...]:
    if file.is_python:
        return (f"\n{indent}def ", f"\n{indent}@", "\nclass ", "\n\n\n")
    return (f"\n{indent}{file.block_end}\n",)


def _opening(writer: Writer, unit: Unit) -> str:
    """As much of a function's first line as must stay. Given that, a model cannot write another function instead."""
    line, intent = writer.file.lines[writer.file.name_line(unit) - 1], writer.turn.intent
    name = re.search(whole_name(unit.short_name), line)
    if not name or not line.endswith((":", "{", ")")) or re.search(r"\basync\b", intent.wanted):
        return ""
    if writer.step.only("fix") and "=" not in line:  # Otherwise the fault may be a default.
        return f"{line}\n"
    parameters = line[name.end() : line.rfind(")")]
    is_about_them = any(map(intent.names, re.findall(r"\w{3,}", parameters))) or re.search(
        "first|before|=|\\*", intent.wanted + parameters
    )
    return line[: name.end()] + parameters * (
        not is_about_them and not intent.says_to_delete and not writer.step.has("refactor")
    )


def _targets(writer: Writer) -> list[Unit]:
    file, step = writer.file, writer.step
    if step.line:
        return [file.unit_at(min(step.line, len(file.lines)))]
    terms = [re.compile(whole_name(part.text)) for part in step.parts if part.kind == "everywhere"]
    if swept := [n for n in file.code_lines(file.whole) if any(term.search(file.lines[n - 1]) for term in terms)]:
        return list(dict.fromkeys(map(file.unit_at, swept)))
    if step.has("everywhere", "docs") and not step.focus:
        return file.functions
    found = [unit for name in step.focus if (unit := file.named(name))]
    ranked = [unit for unit in writer.leads.ranked if unit.path == file.path and unit.kind != "class"]
    inside = [next((best for best in ranked if unit.contains(best)), unit) for unit in found]
    return inside or ranked[:1] or file.units[-1:]


def _add(writer: Writer, owner: Unit | None) -> Moves[Patch]:
    file = writer.file
    siblings = [
        unit
        for unit in (file.members(owner) if owner else file.definitions)
        if unit.kind in ("method" if owner else "function",)
    ]
    indent = file.indent(siblings[-1]) if siblings else ""
    heads = "".join(f"{head}\n" for head in heads_of(file, siblings[-1])) if siblings else ""
    opening = heads + writer.reminder(indent) + f"{indent}def" * file.is_python
    form = CodeForm(file.language, LONGEST_REWRITE, opening, end_of_function(file, indent))
    text, beside = (excerpt(file, owner), ()) if owner else ("", (glimpse(writer.turn, file),))
    written = yield from writer.write(text, f"Write only the new {'method' if owner else 'function'}.", form, beside)
    draft = writer.parsed(written)
    return (yield from wait(keep(writer, draft, False))) if draft else writer.patch


def _statement_to_change(writer: Writer, unit: Unit) -> Moves[Unit]:
    file, line = writer.file, writer.step.line
    if not line:
        numbers = [number for number in file.code_lines(unit) if re.search(r"\w", file.lines[number - 1])]
        lines = {file.lines[number - 1].strip()[:120]: number for number in numbers[:_MOST_LINES_OFFERED][::-1]}
        code = file.folded(file.window(unit.first, max(lines.values())))
        seen = "" if writer.turn.model.has_seen(code) else f"{code}\n\n"
        question = f"{seen}{writer.turn.task}\nWhich line of `{unit.short_name}` must change?"
        line = lines[(yield from writer.turn.model.choose(question, "line", list(lines)[::-1]))]
    return file.statement_at(line)


def _lines(writer: Writer, passage: Unit) -> Moves[Patch]:
    file, code = writer.file, writer.view(passage)
    form = CodeForm(file.language, writer.tokens(code) + ROOM_TO_GROW // 2, fence=fence_for(code))
    written = yield from writer.write(code, "Rewrite these lines. Reply with only what replaces them.", form)
    if written.cut_off or not written.code.strip():
        return writer.patch
    new = file.spliced([(passage.first, passage.last, blend(file, passage, written.code.split("\n")))])
    return (yield from wait(with_imports(writer.patch.having(spare_the_exception(writer, new)), file.path)))
