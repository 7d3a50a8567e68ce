"""Calls that no longer match what they call: its parameters have changed, it has become async, or it is gone."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import TYPE_CHECKING

from coding_agent.code.edit.document import Document
from coding_agent.code.edit.modules import imports_in
from coding_agent.code.edit.patch import Patch
from coding_agent.code.grammars import descendants, field_text, line_range, parse, text_of, whole_name
from coding_agent.code.outline import Unit
from coding_agent.code.validate.problem import Problem

if TYPE_CHECKING:
    from tree_sitter import Node

_CONSTRUCTORS = ("__init__", "constructor", "initialize", "__construct")
_VARIADIC = re.compile(r"\*+\w|\.\.\.|params ")
_OPTIONAL = re.compile(r"=(?!>)|^[\w ]+\?")


@dataclass(frozen=True)
class _Parameters:
    names: tuple[str, ...]
    least: int
    most: float
    is_async: bool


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
    """What a function has become. Overloads are left out, since only types tell which of them a call means."""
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
    before, after = _parameters(patch.original(unit.path), unit), _parameters(patch.document(unit.path), now)
    name = unit.name.split(".")[-2] if unit.short_name in _CONSTRUCTORS and "." in unit.name else unit.short_name
    problems = []
    for user in await patch.mentioning(name, unit.path) if before != after else ():
        untouched = {text_of(call) for call in _calls(patch.original(user.path), name)}
        for call in _calls(user, name) if _may_mean(user, unit) else ():
            if _is_stale(call, before, after, text_of(call) in untouched):
                shown = text_of(call).partition("\n")[0][:100]
                text = f"`{name}` is now `{now.signature}`. Update every call of it, such as `{shown}`."
                problems.append(Problem(user.path, text, line_range(call)[0], repairable=True))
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


def _is_stale(call: Node, before: _Parameters, after: _Parameters, untouched: bool) -> bool:
    listed = call.child_by_field_name("arguments")
    arguments = [text_of(node) for node in listed.named_children if "comment" not in node.type] if listed else []
    if listed and listed.type == "generator_expression":
        arguments = [text_of(listed)]
    if any(argument.startswith(("*", "...")) for argument in arguments):
        return False
    keywords = {match[1] for argument in arguments if (match := re.match(r"(\w+)=(?![=>])", argument))}
    if before.least <= len(arguments) <= before.most and not after.least <= len(arguments) <= after.most:
        return True
    if not untouched:
        return not after.least <= len(arguments) <= after.most
    used = before.names[: len(arguments) - len(keywords)]
    is_reordered = any(name in after.names and after.names.index(name) != place for place, name in enumerate(used))
    return is_reordered or bool(keywords & set(before.names) - set(after.names)) or _lacks_await(call, before, after)


def _lacks_await(call: Node, before: _Parameters, after: _Parameters) -> bool:
    return after.is_async > before.is_async and not re.match(r"await|.*\.then\b", text_of(call.parent), re.DOTALL)


def _calls(document: Document, name: str) -> Iterator[Node]:
    tree = parse(document.path, document.text)
    for node in descendants(tree.root_node) if tree else ():
        if node.child_by_field_name("arguments"):
            callee = next(
                filter(None, (field_text(node, f) for f in ("function", "method", "name", "constructor", "type"))), ""
            )
            callee = field_text(node, "receiver") if callee == "new" else callee
            if re.split(r"\.|::|->", callee)[-1] == name:
                yield node


def _parameters(document: Document, unit: Unit) -> _Parameters:
    tree = parse(document.path, document.text)
    inside = (
        (node for node in descendants(tree.root_node) if unit.first <= line_range(node)[0] <= unit.last) if tree else ()
    )
    listed = next(filter(None, (node.child_by_field_name("parameters") for node in inside)), None)
    texts = [text_of(node) for node in listed.named_children if "comment" not in node.type] if listed else []
    if document.language == "go":  # `a, b int` is one node.
        texts = [part for text in texts for part in re.sub(r"\(.*\)", "", text).split(",")]
    if document.language == "ruby":  # `a: 1` is a default, and a block is no argument.
        texts = [re.sub(r":\s*(?=\S)", "=", text, count=1) for text in texts if not text.startswith("&")]
    texts = [text for text in texts if text != "/" and not re.match(r"&?(?:mut )?(?:self|cls)\b", text)]
    names = tuple(text if text == "*" else _name_in(text, document) for text in texts)
    plain = [text for text in texts if text != "*" and not _VARIADIC.match(text) and "..." not in text]
    most = len(plain) if len(plain) == len(texts) - texts.count("*") else float("inf")
    return _Parameters(names, sum(not _OPTIONAL.search(text) for text in plain), most, "async " in unit.signature)


def _name_in(parameter: str, document: Document) -> str:
    words = re.findall(r"\w+", re.split(r"[:=]", parameter)[0]) or [parameter]
    return str(words[0] if document.language == "go" else words[-1])
