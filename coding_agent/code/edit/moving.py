"""Moving and removing definitions and files. Each stops wherever the code could change its meaning."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import PurePosixPath
from typing import TYPE_CHECKING

from coding_agent.code.edit.document import Document, Splice
from coding_agent.code.edit.imports import with_imports
from coding_agent.code.edit.modules import (
    Import,
    exporting,
    import_of,
    importing,
    imports_in,
    is_commonjs,
    module_name,
    unexporting,
    unimporting,
)
from coding_agent.code.edit.patch import Patch
from coding_agent.code.edit.references import has_inner_relative_import, may_refer_to, own_names, refers_to, source_of
from coding_agent.code.grammars import (
    family_of,
    field_text,
    line_range,
    nodes_in,
    text_of,
    whole_name,
)
from coding_agent.code.names import undefined_names
from coding_agent.code.outline import Unit
from coding_agent.core.errors import ToolError
from coding_agent.workspace.editing.indentation import indent_of

if TYPE_CHECKING:
    from tree_sitter import Node

_MEMBERS = ("attribute", "member_expression", "nested_type_identifier")


def without(document: Document, unit: Unit) -> Document:
    """Remove a definition, with its comment and its export."""
    for other in document.definitions:
        if unit.first <= other.first <= unit.last and not f"{other.name}.".startswith(f"{unit.name}."):
            raise ToolError(f"`{unit.name}` shares a line with `{other.name}`. Give each its own lines first.")
    return unexporting(document.spliced([document.removal(unit.first, unit.last)]), unit.name)


def without_calls(document: Document, callee: str) -> Document:
    """Remove each statement that is only a call of this function, and has its lines to itself."""
    splices: list[Splice] = []
    for block in nodes_in(document.path, document.text):
        if re.search("block|module|program|compound|list|case", block.type):
            splices += _call_removals(document, block, callee)
    return document.spliced(splices)


def _call_removals(document: Document, block: Node, callee: str) -> Iterator[Splice]:
    inside = [node for node in block.named_children if not node.type.endswith("comment")]
    calls = [node for node in inside if node.type == "expression_statement" and _callee(node) == callee]
    needs_pass = document.is_python and block.type == "block" and calls == inside
    for node in calls:
        first, last = line_range(node)
        if document.text_of(document.line_range(first, last)).strip() != text_of(node):
            continue
        if needs_pass and node == calls[0]:
            yield first, last, [f"{indent_of(document.lines[first - 1])}pass"]
        else:
            yield first, last, []


def _callee(statement: Node) -> str:
    """What a statement calls last, with all that leads to it: `log(x).then` for `log(x).then(y)`."""
    call = statement.children[0]
    arguments = field_text(call, "arguments") if statement.named_child_count == 1 else ""
    return text_of(call).removesuffix(arguments) if arguments else ""


async def move_definitions(patch: Patch, units: Sequence[Unit], path: str) -> Patch:
    """Move some definitions to one file, in the order that they have, so that each still follows what it needs."""
    units = sorted(units, key=lambda unit: (unit.path, unit.first))
    for unit in units:
        patch = await _move_definition(patch, patch.document(unit.path).named(unit.name) or unit, path)
    for origin in dict.fromkeys(unit.path for unit in units):
        if _imports_from(patch.document(path), origin) and _imports_from(patch.document(origin), path):
            raise ToolError(f"{origin} and {path} would import each other.")
    return patch


async def _move_definition(patch: Patch, unit: Unit, path: str) -> Patch:
    origin = patch.document(unit.path)
    target = patch.document(path)
    _check_movable(unit, origin, target)
    users = [user for user in await patch.mentioning(unit.name, path) if user.path not in (origin.path, path)]
    target = unimporting(target, unit.name)
    target = _appended(target, origin.lines[origin.start_of_comment(unit.first) - 1 : unit.last])
    target = exporting(target, unit.name, is_commonjs(origin))
    patch = patch.with_files(without(origin, unit), target)
    for user in users:
        patch = patch.with_files(_redirected(user, unit, target))
    for changed in (path, origin.path, *(user.path for user in users)):
        patch = await with_imports(patch, changed, [origin] if changed == path else [])
    if not any(unit.name in one.names for one in imports_in(patch.document(origin.path))):
        _check_redirected(patch, [user.path for user in users], origin.path, unit.name)
    return patch


def _check_redirected(patch: Patch, users: Sequence[str], path: str, name: str = "") -> None:
    """Only the usual forms of import are rewritten. Any other would be left to fail when it runs."""
    for user in map(patch.document, users):
        if refers_to(user, path, name):
            raise ToolError(f"{user.path} imports from {path} in a way that I cannot rewrite. Change that by hand.")


def _check_movable(unit: Unit, origin: Document, target: Document) -> None:
    path = target.path
    is_top_level = "." not in unit.name and not origin.indent(unit)
    if not (origin.is_python or origin.is_javascript) or family_of(path) != family_of(unit.path) or not is_top_level:
        raise ToolError("I can move only top-level definitions, between Python modules or JavaScript modules.")
    elsewhere = [one for one in imports_in(target) if not one.leads_to(origin.path, path)]
    if target.named(unit.name) or any(unit.name in one.names for one in elsewhere):
        raise ToolError(f"{path} has a `{unit.name}` already.")
    alone = Document(path, origin.text_of(unit) + "\n")
    if origin.is_python and (shared := re.search(r"^\s+global (\w+)", alone.text, re.MULTILINE)):
        raise ToolError(f"`{unit.name}` sets the global `{shared[1]}`, which would be another variable in {path}.")
    _check_same_names(unit, undefined_names(alone), origin, target)


def _check_same_names(unit: Unit, used: Iterable[str], origin: Document, target: Document) -> None:
    for name in used:
        here, there = source_of(name, origin, target.path), source_of(name, target, origin.path)
        if here and there and here != there:
            raise ToolError(f"`{unit.name}` uses `{name}`, which means something else in {target.path}.")


async def move_file(patch: Patch, old: str, new: str) -> Patch:
    if not patch.is_new(new):
        raise ToolError(f"{new} exists already.")
    moved = patch.moving(old, new).with_files(_relocated(patch.document(old), new))
    if family_of(old) not in ("python", "typescript"):
        return moved
    others = [path for path in await patch.files() if path != old and family_of(path) == family_of(old)]
    users = [path for path in others if may_refer_to(patch.document(path), old)]
    for user in map(patch.document, users):
        if (renamed := _renaming_module(user, old, new)) != user:
            moved = moved.with_files(renamed)
    _check_redirected(moved, users, old)
    return moved


def _relocated(document: Document, path: str) -> Document:
    """Return the file at another path, with its relative imports leading where they did."""
    was = PurePosixPath(document.path).parent
    folder = PurePosixPath(path).parent
    if was == folder:
        return Document(path, document.text)
    if has_inner_relative_import(document):
        raise ToolError(f"{document.path} has a relative import that I cannot rewrite. Change that by hand.")
    for one in imports_in(document):
        if one.module.startswith(".") and document.is_javascript:
            relative = os.path.relpath(was / one.module, folder)
            document = _with_module(document, one, relative if relative.startswith("..") else f"./{relative}")
        elif one.module.startswith(".") and document.is_python:
            named = one.module.lstrip(".")
            package = was.joinpath(*[".."] * (len(one.module) - len(named) - 1), *named.split("."))
            document = _with_module(document, one, _importable(os.path.normpath(package / "__init__.py"), path))
    return Document(path, document.text)


def _importable(path: str, importer: str, text: str = "") -> str:
    if module := module_name(path, Document(importer, text)):
        return module
    raise ToolError(f"{importer} would have no way to import {path}.")


def _with_module(document: Document, one: Import, module: str) -> Document:
    before = r"(?<=from )|(?<=import )" if document.is_python else r"""(?<=['"])"""
    text = document.text_of(document.line_range(one.first, one.last))
    text = re.sub(rf"(?:{before}){re.escape(one.module)}", lambda _: module, text, count=1)
    return document.spliced([(one.first, one.last, text.split("\n"))])


def _appended(document: Document, lines: list[str]) -> Document:
    """Add a definition after the last one, and so above the exports and the main block."""
    if not document.text.strip():
        return document.with_lines(lines)
    ends = [unit.last for unit in document.definitions if unit.name != "exports"]
    last = max(ends, default=len(document.lines))
    return document.spliced([(last + 1, last, [*document.gap, *lines])])


def _redirected(user: Document, unit: Unit, target: Document) -> Document:
    """Take the definition from its new home, whether it was imported by name or reached through its module."""
    for one in imports_in(user):
        entry = next((entry for entry in one.entries if re.match(whole_name(unit.name), entry)), None)
        if entry and one.leads_to(unit.path, user.path):
            new = import_of(unit.name, target, user)
            bound = replace(one, entries=(entry,)).names[0]
            return importing(unimporting(user, bound), replace(new, entries=(entry,))) if new else user
        modules = one.names if one.leads_to(unit.path, user.path) else _taken_from_package(one, unit.path, user)
        for module in modules:
            user = _unqualified(user, module, unit.name)
    return user


def _taken_from_package(one: Import, path: str, user: Document) -> list[str]:
    """The names that an import such as `from shop import cart` gives the Python module at a path."""
    stem = PurePosixPath(path).stem
    if not user.is_python or not replace(one, module=f"{one.module.removesuffix('.')}.{stem}").leads_to(
        path, user.path
    ):
        return []
    return [entry.split()[-1] for entry in one.entries if entry.split()[0] == stem]


def _unqualified(user: Document, module: str, name: str) -> Document:
    """Write `module.name` as `name`, in code and not in strings."""
    members = [node for node in nodes_in(user.path, user.text) if node.type in _MEMBERS]
    starts = {node.start_byte for node in members if text_of(node) == f"{module}.{name}"}
    if starts:
        _check_unhidden(user, name, module)
    return _replaced_at(user, starts, f"{module}.{name}", name)


def _replaced_at(document: Document, starts: set[int], old: str, new: str) -> Document:
    """Replace the text that begins at each of these byte offsets."""
    data = document.text.encode()
    for start in sorted(starts, reverse=True):
        data = data[:start] + new.encode() + data[start + len(old.encode()) :]
    return Document(document.path, data.decode())


def _renaming_module(user: Document, old: str, new: str) -> Document:
    from_package = []
    for one in imports_in(user):
        if one.leads_to(old, user.path):
            module = _importable(new, user.path, user.text)
            user = _with_module(user, one, module)
            if user.is_python and one.opening.startswith("import ") and " as " not in one.opening:
                user = _requalified(user, one.module, module)
        else:
            from_package += _taken_from_package(one, old, user)
    for bound in from_package:  # As in `from shop import cart`. The code keeps its name for the module.
        package, dot, name = _importable(new, user.path, user.text).rpartition(".")
        statement = f"from {package or '.'} import {name}" if dot else f"import {name}"
        alias = f" as {bound}" if bound != name else ""
        user = importing(unimporting(user, bound), Import.read(statement + alias))
    return user


def _requalified(user: Document, old: str, new: str) -> Document:
    """Write `old.name` as `new.name`, in code and not in strings."""
    _check_unhidden(user, old.partition(".")[0], new.partition(".")[0])
    dotted = filter(_is_dotted, nodes_in(user.path, user.text))
    starts = {node.start_byte for node in dotted if text_of(node).startswith(f"{old}.")}
    return _replaced_at(user, starts, old, new)


def _is_dotted(node: Node) -> bool:
    """Whether a node is Python's `a.b`, in an expression or in the pattern of a `case`."""
    if node.type == "dotted_name" and node.parent:
        return node.parent.type.endswith("pattern")
    return node.type == "attribute"


def _check_unhidden(user: Document, *names: str) -> None:
    """A variable with the name of a module or of the moved definition would be taken for it."""
    own = own_names(user)
    for name in names:
        if name in own:
            raise ToolError(f"{user.path} has a `{name}` of its own, which I could mix up. Rename that first.")


def _imports_from(document: Document, path: str) -> bool:
    return any(one.leads_to(path, document.path) for one in imports_in(document))
