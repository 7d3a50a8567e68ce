"""The project as text for the model, within a budget."""

import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress

from coding_agent.agent.guided.locate import Leads
from coding_agent.agent.guided.model import fence_for
from coding_agent.agent.guided.turn import GuidedTurn
from coding_agent.code.edit.document import Document
from coding_agent.code.edit.patch import Patch
from coding_agent.code.index.roles import is_own_code, is_test
from coding_agent.code.languages import language_for
from coding_agent.code.outline import Unit
from coding_agent.code.validate.losses import is_data
from coding_agent.core.errors import ToolError

_LISTED = 40
_NAMES_A_FILE = 8
_HEAD_LINES = 6


def shown(document: Document, text: str | None = None) -> str:
    code = document.folded(document.whole) if text is None else text
    return f"{document.path}:\n{fence_for(code)}{document.language}\n{code}\n{fence_for(code)}"


def readable(patch: Patch, paths: Sequence[str]) -> list[Document]:
    found = []
    for path in dict.fromkeys(paths):
        with suppress(ToolError):
            found.append(patch.document(path))
    return [document for document in found if document.text.strip()]


def is_program(document: Document) -> bool:
    language = language_for(document.path)
    is_marked = language and language.main and re.search(language.main, document.text, re.MULTILINE)
    is_named = document.is_code and re.search(r"(?:^|/)_*(?:main|cli|program)_*\.\w+$", document.path, re.IGNORECASE)
    return bool(is_marked or is_named) and not is_test(document.path)


def glimpse(turn: GuidedTurn, document: Document) -> str:
    """A small file whole, the first lines of data, and the signatures in other code."""
    code = document.folded(document.whole)
    if is_data(document) or (not document.is_code and turn.budget.tokens(code) > turn.budget.retrieved):
        head = "\n".join(document.lines[:_HEAD_LINES])[: turn.budget.size(turn.budget.retrieved // 3)]
        return shown(document, f"{head}\n..." if len(head) < len(code) else head)
    if turn.budget.tokens(code) > turn.budget.retrieved * 3 // 2:
        code = "\n".join(document.indent(unit) + unit.signature for unit in document.definitions[:_LISTED])
    return shown(document, code)


def outline(turn: GuidedTurn, leads: Leads) -> str:
    """A line for each file, or for the likeliest ones, with the names that it defines."""
    paths = leads.files if leads.is_small else [*leads.named_files, *(unit.path for unit in leads.ranked[:8])]
    lines = []
    for document in readable(turn.untouched, paths):
        ranked = [unit for unit in leads.ranked if unit.path == document.path and unit.kind != "window"]
        units = document.definitions if len(document.definitions) <= _NAMES_A_FILE else ranked[:_NAMES_A_FILE]
        names = [unit.name for unit in units if unit.name != "exports" and is_own_code(unit.path)]
        role = " (the program, with its commands)" if is_program(document) else ""
        lines.append(f"- {document.path}{role}: {', '.join(names)}".removesuffix(": "))
    return "The project's files:\n" + "\n".join(lines) if lines else "The project is empty."


def code_for(turn: GuidedTurn, leads: Leads, only_source: bool = False) -> tuple[str, list[Unit]]:
    """The likeliest code, and the definitions in it. The best comes last, where a small model looks first."""
    paths = [*leads.named_files, *(unit.path for unit in leads.ranked), *filter(is_own_code, leads.files[:_LISTED])]
    documents = readable(turn.untouched, [path for path in paths if is_own_code(path) or not only_source])
    room, parts, units = turn.budget.retrieved * 3 // 2, [], []
    for document in documents if leads.is_small else [d for d in documents if d.path in leads.named_files]:
        size = turn.budget.tokens(document.folded(document.whole))
        is_named = document.path in leads.named_files
        if is_data(document):
            parts += [glimpse(turn, document)] if is_named else []
        elif size <= (room * 2 if is_named and room > 0 else room):
            room -= size
            parts.append(shown(document))
            units += document.units
    for unit in leads.ranked:
        if any(other.path == unit.path and other.first <= unit.last and unit.first <= other.last for other in units):
            continue
        document = turn.untouched.original(unit.path)
        code = excerpt(document, unit)
        if (
            (is_own_code(unit.path) or not only_source)
            and not is_data(document)
            and (turn.budget.tokens(code) <= room - turn.budget.retrieved // 2 or not parts)
        ):
            room -= turn.budget.tokens(code)
            parts.append(shown(document, code[: turn.budget.size(turn.budget.result)]))
            units.append(unit)
    return "\n\n".join(reversed(parts)), units


def excerpt(document: Document, unit: Unit) -> str:
    """A function under the first lines of its classes. Of a long class, its fields, constructor and signatures."""
    heads = [document.lines[document.name_line(owner) - 1] for owner in document.owners(unit)]
    members = [member for member in document.members(unit) if member.kind == "method"]
    if not members or len(document.code_lines(unit)) <= _LISTED:
        return "\n".join([*heads, document.folded(unit)])
    signatures = [f"{document.indent(member)}{member.signature} ..." for member in members[1:_LISTED]]
    return "\n".join([*heads, document.folded(document.window(unit.first, members[0].last)), *signatures])


def listing(files: Sequence[str]) -> str:
    """Every file, or as deep into the folders as fits."""
    entries: Counter[str] = Counter()
    for depth in (99, 3, 2, 1):
        entries = Counter("/".join(path.split("/")[:depth]) + "/" * (path.count("/") >= depth) for path in files)
        if len(entries) <= _LISTED // 2:
            break
    names = [f"{name} ({count} files)" if name.endswith("/") else name for name, count in entries.items()]
    return f"The project's files: {', '.join(names[:_LISTED]) or 'none'}"
