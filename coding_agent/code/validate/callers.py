"""Calls that no longer match what they call: its parameters have changed, it has become async, or it is gone."""

from __future__ import annotations

import re
from pathlib import PurePosixPath
from typing import TYPE_CHECKING

from coding_agent.code.edit.calls import Call, Parameters, calls_in, parameters_of
from coding_agent.code.edit.document import Document
from coding_agent.code.edit.modules import imports_in
from coding_agent.code.edit.patch import Patch
from coding_agent.code.grammars import text_of, whole_name
from coding_agent.code.outline import Unit
from coding_agent.code.validate.problem import Problem

if TYPE_CHECKING:
    from tree_sitter import Node

_CONSTRUCTORS = ("__init__", "constructor", "initialize", "__construct")
_AWAITED = re.compile(r"await|.*\.(?:then|catch)\b", re.DOTALL)
_RUNNERS = re.compile(r"(?:asyncio|anyio|trio|Promise)\.\w+\(|.*\.(?:run_until_complete|create_task)\(")


async def stale_callers(patch: Patch) -> list[Problem]:
    defined = {unit.short_name for path in patch.changed for unit in patch.document(path).definitions}
    problems: list[Problem] = []
    for path in patch.changed:
        old, new = patch.original(path), patch.document(path)
        imported = {name for one in imports_in(new) for name in one.names}
        for unit in old.definitions:
            if unit.short_name not in defined and unit.name not in imported:
                for user in await patch.mentioning(unit.short_name, path):
                    problems += _uses_of_the_missing(user, unit)
            elif now := _with_a_new_signature(old, new, unit):
                problems += await _mismatches(patch, unit, now)
    return problems


def _with_a_new_signature(old: Document, new: Document, unit: Unit) -> Unit | None:
    """Return what a function has become. Overloads are left out, since only types tell which of them a call means."""
    now = new.all_named(unit.name)
    if unit.kind not in ("function", "method") or len(now) != 1 or len(old.all_named(unit.name)) != 1:
        return None
    return now[0] if now[0].signature != unit.signature else None


def _uses_of_the_missing(user: Document, unit: Unit) -> list[Problem]:
    is_a_local = unit.kind == "constant" and not unit.short_name.isupper()
    if is_a_local or not _may_mean(user, unit):
        return []
    lines = user.lines_using(unit.short_name)
    if unit.kind == "method":
        lines = [line for line in lines if f"{unit.short_name}(" in user.lines[line - 1]]
    elif user.path == unit.path and "." not in unit.name:  # After a dot, the name is something else's.
        bare = re.compile(rf"(?<![^.]\.){whole_name(unit.name)}")
        lines = [line for line in lines if bare.search(user.lines[line - 1])]
    return [
        Problem(user.path, f"`{unit.short_name}` no longer exists, and is still used.", line, repairable=True)
        for line in lines[-1:]
    ]


async def _mismatches(patch: Patch, unit: Unit, now: Unit) -> list[Problem]:
    before = parameters_of(patch.original(unit.path), unit)
    after = parameters_of(patch.document(unit.path), now)
    if before == after:
        return []
    name = unit.name.split(".")[-2] if unit.short_name in _CONSTRUCTORS and "." in unit.name else unit.short_name
    problems = []
    for user in await patch.mentioning(name, unit.path):
        if not _may_mean(user, unit):
            continue
        untouched = {text_of(call.node) for call in _calls(patch.original(user.path), name)}
        for call in _calls(user, name):
            if _is_stale(call, before, after, text_of(call.node) in untouched):
                shown = text_of(call.node).partition("\n")[0][:100]
                text = f"`{name}` is now `{now.signature}`. Update every call of it, such as `{shown}`."
                problems.append(Problem(user.path, text, call.line, repairable=True))
    return problems


def _may_mean(user: Document, unit: Unit) -> bool:
    """Whether the name in this file may be that definition, and no namesake."""
    if user.path == unit.path:
        return True
    if any(other.short_name == unit.short_name for other in user.definitions):
        return False
    file = PurePosixPath(unit.path)
    needs_an_import = user.is_python or user.is_javascript
    return not needs_an_import or any(word and word in user.text for word in (file.stem, file.parent.name))


def _is_stale(call: Call, before: Parameters, after: Parameters, untouched: bool) -> bool:
    arguments, keywords = call.arguments, set(call.keywords)
    if any(argument.startswith(("*", "...")) for argument in arguments):
        return False
    if not untouched:
        return not after.accepts(len(arguments))
    if before.accepts(len(arguments)) and not after.accepts(len(arguments)):
        return True
    removed = set(before.names) - set(after.names)
    used = before.names[: len(arguments) - len(keywords)]
    is_reordered = any(name in after.names and after.names.index(name) != place for place, name in enumerate(used))
    return is_reordered or bool(keywords & removed) or _lacks_await(call.node, before, after)


def _lacks_await(call: Node, before: Parameters, after: Parameters) -> bool:
    """Whether a call's result is now lost. A script may start its JavaScript `main` and leave it to run."""
    if not after.is_async or before.is_async or call.parent is None:
        return False
    holder = call.parent.parent
    if holder and call.parent.type == "expression_statement" and holder.type == "program":
        return False
    return not _AWAITED.match(text_of(call.parent)) and not _RUNNERS.match(text_of(holder))


def _calls(document: Document, name: str) -> list[Call]:
    return [call for call in calls_in(document) if call.name == name]
