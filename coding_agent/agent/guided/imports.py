"""Imports: a model that writes one function forgets them, or puts them in the middle of the file."""

import builtins
import re
import symtable
import sys
import typing
import warnings
from collections.abc import Iterator, Sequence

from coding_agent.agent.guided.modules import import_statement, joined
from coding_agent.agent.guided.project import Project, is_own_code
from coding_agent.agent.guided.source import Source
from coding_agent.code.grammars import line_range, parse
from coding_agent.code.outline import Unit

_IMPORT = re.compile(r"import\s.*[^({,]$|from\s+\S+\s+import\s.*[^(,]$|use\s.*;$|#include\s")
_NAME = re.compile(r"(?<![\w$.'\"])[A-Za-z_$][\w$]*")
_MOST_LOOKUPS = 12
_WELL_KNOWN = {
    **dict.fromkeys(("defaultdict", "Counter", "OrderedDict", "deque", "namedtuple"), "collections"),
    **dict.fromkeys(("date", "timedelta", "timezone"), "datetime"),
    **dict.fromkeys(typing.__all__, "typing"),
    **{"Path": "pathlib", "Decimal": "decimal", "dataclass": "dataclasses", "Counter": "collections"},
}


def split_imports(lines: Sequence[str]) -> tuple[list[str], list[str]]:
    """A reply's one-line imports at the margin, and its other lines."""
    return [line for line in lines if _IMPORT.match(line)], [line for line in lines if not _IMPORT.match(line)]


async def with_imports(project: Project, source: Source, lines: list[str], offered: Sequence[str]) -> list[str]:
    """The file's new lines, with an import for each new name that needs one and has a clear origin."""
    text = "\n".join(lines)
    if source.is_python:
        needed = undefined_names(text) - undefined_names(source.file.text)
    else:
        new_words = set(_NAME.findall(text)) - set(_NAME.findall(source.file.text))
        needed = {
            name
            for name in new_words
            if not re.search(
                rf"(?:import\b.*|(?:const|let|var|function|class|interface|type) ){re.escape(name)}\b", text
            )
        }
    statements = []
    for name in sorted(needed, key=lambda name: (name.islower(), name))[:_MOST_LOOKUPS]:
        homes = [unit for unit in await project.index.named(name) if unit.name == name and is_own_code(unit.path)]
        own = _import_of(project, homes[0], source) if len(homes) == 1 and homes[0].path != source.path else None
        given = next((line for line in offered if name in _NAME.findall(line.rpartition("import")[2] or line)), None)
        statements.append(own or given or _standard_import(name, text, source))
    return imported(source, lines, list(dict.fromkeys(filter(None, statements)))) if any(statements) else lines


def imported(source: Source, lines: list[str], statements: list[str]) -> list[str]:
    """The lines with these imports among the others."""
    after = last_import(source.path, "\n".join(lines))
    head = lines[:after]
    for statement in statements:
        if shared := {number: line for number, old in enumerate(head) if (line := joined(old, statement))}:
            head[min(shared)] = shared[min(shared)]
        else:
            head += [""] * (bool(head) and head[-1].endswith(('"""', "'''"))) + [statement]
    gap = [] if after or not "".join(lines[:1]).strip() else [""] * (1 + source.is_python)
    return [*head, *gap, *lines[after:]]


def undefined_names(python: str) -> set[str]:
    """The global names that a module uses and never binds. None, if we cannot tell."""
    try:
        with warnings.catch_warnings(action="ignore"):
            symbols = list(_symbols(symtable.symtable(python, "module", "exec")))
    except (SyntaxError, ValueError, RecursionError):
        return set()
    if re.search(r"^from \S+ import \*", python, re.MULTILINE):
        return set()
    bound = {symbol.get_name() for symbol in symbols if symbol.is_assigned() or symbol.is_imported()}
    at_top = {
        s.get_name() for s in symbols if s.is_global() and s.get_name() in bound and (s.is_local() or s.is_assigned())
    }
    used = {symbol.get_name() for symbol in symbols if symbol.is_global() and symbol.is_referenced()}
    return {name for name in used - at_top if not hasattr(builtins, name) and not name.startswith("__")}


def _symbols(table: symtable.SymbolTable) -> Iterator[symtable.Symbol]:
    yield from table.get_symbols()
    for child in table.get_children():
        yield from _symbols(child)


def _standard_import(name: str, text: str, source: Source) -> str | None:
    if not source.is_python:
        return None
    if name == "datetime" and re.search(r"(?<!\.)\bdatetime(?:\(|\.(?:now|strptime|from\w+|utcnow))", text):
        return "from datetime import datetime"
    if name in _WELL_KNOWN:
        return f"from {_WELL_KNOWN[name]} import {name}"
    return f"import {name}" if name in sys.stdlib_module_names and f"{name}." in text else None


def _import_of(project: Project, unit: Unit, source: Source) -> str | None:
    is_exported = source.is_python or re.match(r"export (?!default)", project.source(unit.path).lines[unit.first - 1])
    return import_statement(unit.path, unit.name, source) if is_exported else None


def last_import(path: str, text: str) -> int:
    """The last line of the imports that open a file, else of its docstring or its shebang."""
    tree, last = parse(path, text), int(text.startswith("#!"))
    for node in tree.root_node.named_children if tree else ():
        is_docstring = node.type == "expression_statement" and node.children[0].type == "string"
        if is_docstring or re.search("import|use_decl|include|package", node.type):
            last = line_range(node)[1]
        elif not node.type.endswith(("comment", "hash_bang_line")):
            break
    return last
