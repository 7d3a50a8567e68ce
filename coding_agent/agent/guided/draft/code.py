"""Choosing how to draft source code: a small file whole, and of a large one, a function at a time."""

import re
from dataclasses import replace

from coding_agent.agent.guided.draft.flags import switched_function
from coding_agent.agent.guided.draft.functions import add_function, rewrite
from coding_agent.agent.guided.draft.whole import draft_whole
from coding_agent.agent.guided.draft.writer import LONGEST_REWRITE, Writer
from coding_agent.agent.guided.locate.views import is_program
from coding_agent.code.edit.patch import Patch
from coding_agent.code.grammars import whole_name
from coding_agent.code.index.roles import is_own_code
from coding_agent.code.outline import Unit

_QUICK_REWRITE = 180  # Tokens. Past this, one new function is not worth copying the file for.
_MOST_FUNCTIONS = 40


async def draft_code(writer: Writer) -> Patch:
    file, step = writer.file, writer.step
    if step.was_raised and (faulty := file.unit_at(step.line)) in file.functions:
        return await rewrite(writer, faulty, "Fix that error in", explained=True)
    if switched := switched_function(writer):
        return await rewrite(writer, switched[0], opening=switched[1])
    named = [unit for unit in file.functions if unit.name in step.focus and writer.turn.intent.names(unit.short_name)]
    is_a_plain_change = step.has("change") and not step.has("refactor", "feature") and not step.note
    if is_a_plain_change and len(named) == len(step.focus) == 1:
        return await _change_one(writer, named[0])
    if is_a_plain_change and [unit.name for unit in file.definitions] == ["main"]:
        return await _change_one(writer, file.definitions[0])
    is_one_function = step.only("add") and any(re.search(r"\b(?:method|func\w*)\b", part.text) for part in step.parts)
    longest = _QUICK_REWRITE if is_one_function and len(step.parts) == 1 and not step.note else LONGEST_REWRITE
    if writer.tokens(writer.view(file.whole)) <= longest:
        return await draft_whole(writer)
    if not step.note and (is_one_function or (not named and step.has("add", "feature") and not is_program(file))):
        return await add_function(writer, _owner(writer))
    for target in sorted(_targets(writer)[:_MOST_FUNCTIONS], key=lambda unit: -unit.first):
        writer = replace(writer, patch=(await rewrite(writer, writer.current(target))))
    return writer.patch


async def _change_one(writer: Writer, function: Unit) -> Patch:
    users = await writer.patch.mentioning(function.short_name, function.path)
    is_called_elsewhere = any(user.path != function.path and is_own_code(user.path) for user in users)
    order = "The callers come later, so leave their part to them. Change" if is_called_elsewhere else "Change"
    return await rewrite(writer, function, order)


def _owner(writer: Writer) -> Unit | None:
    """The class that a new function belongs in."""
    if writer.file.is_python and re.search(r"\bfunction\b", writer.turn.intent.text):
        return None
    around = (one for unit in _targets(writer) for one in (unit, *writer.file.owners(unit)))
    return next((one for one in around if one.kind == "class"), None)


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
