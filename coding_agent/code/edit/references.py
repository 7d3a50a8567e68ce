"""Where a file's names come from, and what uses a definition or imports a file."""

import ast
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import PurePosixPath

from coding_agent.code.definitions import LINE_RANGE
from coding_agent.code.edit.document import Document
from coding_agent.code.edit.modules import Import, imports_in
from coding_agent.code.edit.patch import MAX_HITS, Patch
from coding_agent.code.edit.statements import Statement
from coding_agent.code.grammars import whole_name
from coding_agent.code.names import bound_names
from coding_agent.code.outline import Unit
from coding_agent.core.errors import ToolError

_SPECIFIER = re.compile(r"""(?:\bfrom |\bimport ?\(?|\brequire\()['"](\.[^'"]*)['"]""")
_REEXPORT = re.compile(r"""\bexport (?:type )?\{([^}]*)\} from ['"]([^'"]+)""")


def may_refer_to(user: Document, path: str) -> bool:
    """Whether a file is worth parsing for imports of a module. A package can be reached by dots alone."""
    stem = PurePosixPath(path).stem
    return stem in ("__init__", "index") or stem in user.text


def refers_to(user: Document, path: str, name: str = "") -> bool:
    """Whether a file imports the module at a path, or, given a name, takes that from it, in any form or scope."""
    if user.is_python:
        modules = [module for module, taken in _references(_nodes(user)) if not name or taken == name]
    elif name:
        modules = [module for names, module in _REEXPORT.findall(user.text) if re.search(whole_name(name), names)]
    else:
        modules = _SPECIFIER.findall(user.text)
    return any(Import(module, "").leads_to(path, user.path) for module in modules)


def source_of(name: str, user: Document, path: str) -> str:
    """Where a file gets a name from: itself, the file at `path`, or some module. "" if it has no such name."""
    return user.path if user.named(name) else _imported_from(name, user, path)


def surely_uses(user: Document, statement: Statement, unit: Unit) -> bool:
    """Whether a statement uses this definition, and no namesake such as `ast.parse` for a `parse` of ours."""
    if _imported_from(unit.name, user, unit.path) not in ("", unit.path):
        return False
    module = re.escape(PurePosixPath(unit.path).stem)
    code = user.text_of(user.line_range(statement.first, statement.last))
    return re.search(rf"(?:(?<!\.)|\b{module}\.){whole_name(unit.name)}", code) is not None


def _imported_from(name: str, user: Document, path: str) -> str:
    """The module that a top-level import takes a name from, or "". The one at `path` is given as that path."""
    for one in imports_in(user):
        if name not in one.names:
            continue
        if one.leads_to(path, user.path):
            return path
        if not one.module.startswith("."):
            return one.module
        return os.path.normpath(PurePosixPath(user.path).parent / one.module)
    return ""


def has_inner_relative_import(document: Document) -> bool:
    """Whether a file has a relative import besides the plain ones at its top level."""
    plain = sum(one.module.startswith(".") for one in imports_in(document))
    if not document.is_python:
        return document.is_javascript and len(_SPECIFIER.findall(document.text)) > plain
    return sum(isinstance(node, ast.ImportFrom) and node.level > 0 for node in _nodes(document)) > plain


def own_names(user: Document) -> set[str]:
    """The names of a file's functions, classes, parameters and variables, in any scope."""
    if not user.is_python:
        return bound_names(user) - {name for one in imports_in(user) for name in one.names}
    names = set()
    for node in _nodes(user):
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            names.add(node.name)
        elif isinstance(node, ast.arg):
            names.add(node.arg)
        elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            names.add(node.id)
    return names


def _nodes(document: Document) -> list[ast.AST]:
    try:
        return list(ast.walk(ast.parse(document.text)))
    except (SyntaxError, ValueError):  # It could not run before either.
        return []


def _references(nodes: list[ast.AST]) -> Iterator[tuple[str, str]]:
    """Each module that may be meant, with a name that is taken from it, or with ""."""
    modules: dict[str, str] = {}  # By the name that the file has for each.
    for node in nodes:
        if isinstance(node, ast.Import):
            modules |= {alias.asname or alias.name: alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            source = "." * node.level + (node.module or "")
            prefix = f"{source}." if node.module else source
            modules |= {alias.asname or alias.name: prefix + alias.name for alias in node.names}
            yield from ((source, name) for name in _imported_names(node, nodes))
    yield from ((module, "") for module in modules.values())
    for node in nodes:
        if isinstance(node, ast.Attribute) and (module := modules.get(ast.unparse(node.value))):
            yield module, node.attr


def _imported_names(statement: ast.ImportFrom, nodes: list[ast.AST]) -> list[str]:
    if statement.names[0].name == "*":
        return ["", *(node.id for node in nodes if isinstance(node, ast.Name))]
    return [alias.name for alias in statement.names]


async def users_of(patch: Patch, unit: Unit) -> list[str]:
    """Each place as a path, with the definition that it is in. Exporting a name is no use of it."""
    places = []
    for user in await patch.mentioning(unit.short_name, unit.path):
        for around in map(user.unit_at, user.lines_using(unit.short_name)):
            if around.kind == LINE_RANGE:
                places.append(user.path)
            elif around != unit and around.name not in ("exports", "__all__"):
                places.append(f"{user.path} ({around.name})")
    return list(dict.fromkeys(places))


async def importers_of(patch: Patch, path: str) -> list[str]:
    hits = await patch.tree.search(PurePosixPath(path).stem, literal=True, word=True, limit=MAX_HITS)
    importers = []
    for other in sorted({hit.path for hit in hits} - {path}):
        with suppress(ToolError):
            if refers_to(patch.document(other), path):
                importers.append(other)
    return importers
