"""Keeping a file's imports in step with its code. A model that writes one function forgets them, or invents them."""

import re
import sys
import typing
from collections.abc import Sequence
from posixpath import dirname

from coding_agent.code.edit.document import Document, Splice
from coding_agent.code.edit.modules import (
    Import,
    exporting,
    import_of,
    importing,
    imports_in,
    is_commonjs,
    module_name,
    unimporting,
)
from coding_agent.code.edit.patch import Patch
from coding_agent.code.edit.statements import Statement, statements
from coding_agent.code.grammars import family_of
from coding_agent.code.index.roles import is_own_code
from coding_agent.code.index.words import shares_a_word
from coding_agent.code.names import undefined_names

_MAX_LOOKUPS = 12
_PYTHON_HOMES = {
    **dict.fromkeys(typing.__all__, "typing"),
    **dict.fromkeys(("defaultdict", "Counter", "OrderedDict", "deque", "namedtuple"), "collections"),
    **dict.fromkeys(("date", "timedelta", "timezone"), "datetime"),
    **{"Path": "pathlib", "Decimal": "decimal", "dataclass": "dataclasses"},
}
_IMPLICITLY_USED = ("annotations", "readline", "React", "*")
_NODE_MODULES = ("assert", "fs", "os", "path", "readline", "util")
_GO_IMPORT = re.compile(r'\s*(?:import )?(?P<alias>[\w.]+ )?"(?P<path>[^"]+)"\s*(?://.*)?')
_GO_PACKAGES = (
    "bufio",
    "errors",
    "flag",
    "fmt",
    "math",
    "os",
    "slices",
    "sort",
    "strconv",
    "strings",
    "testing",
    "time",
)


async def with_imports(patch: Patch, path: str, examples: Sequence[Document] = ()) -> Patch:
    """Import each new name that has a clear origin, and drop the imports that the patch left unused.

    An import is copied from the `examples`, such as a draft, only where the project has no such definition.
    """
    old, new = patch.original(path), patch.document(path)
    if new.language == "go":
        return patch.with_files(_with_go_packages(new))
    if not (new.is_python or new.is_javascript):
        return patch
    for name in _imported(new):
        if not _uses(new, name) and _uses(old, name):
            patch = patch.with_files(unimporting(patch.document(path), name))
    known = undefined_names(old)
    for name in [name for name in undefined_names(new) if name not in known][:_MAX_LOOKUPS]:
        patch = await _importing(patch, path, name, examples)
    return patch


def without_unused_imports(patch: Patch, path: str, request: str) -> Patch:
    """Drop the new imports that nothing uses, unless they are asked for or may be there for their effect."""
    old, new = patch.original(path), patch.document(path)
    if path.endswith("__init__.py") or not (new.is_python or new.is_javascript):
        return patch
    for name in _imported(new) - _imported(old):
        if not _uses(new, name) and not shares_a_word(name, request) and name not in _IMPLICITLY_USED:
            patch = patch.with_files(unimporting(patch.document(path), name))
    return patch


def _imported(document: Document) -> set[str]:
    return {name for one in imports_in(document) for name in one.names}


async def _importing(patch: Patch, path: str, name: str, examples: Sequence[Document]) -> Patch:
    """Import a name from its one definition, else as the examples or nearby files do, else as a module."""
    user = patch.document(path)
    others = [other for other in await patch.mentioning(name, path) if other.path != path]
    home = _only_home(name, others, patch.changed)
    if home and (own := import_of(name, home, user)):
        return patch.with_files(importing(user, own), exporting(home, name, is_commonjs(user)))
    beside = [other for other in others if dirname(other.path) == dirname(path)]
    found = _copied_import(name, [*examples, *beside]) or await _of_a_module(patch, user, name)
    return patch.with_files(importing(user, found)) if found else patch


def _only_home(name: str, documents: Sequence[Document], changed: Sequence[str]) -> Document | None:
    """Return the one file that defines a name. Changed files are preferred to the rest."""
    homes = [document for document in documents if document.named(name) and is_own_code(document.path)]
    homes = [home for home in homes if home.path in changed] or homes
    return homes[0] if len(homes) == 1 else None


def _copied_import(name: str, examples: Sequence[Document]) -> Import | None:
    for example in examples:
        for one in imports_in(example):
            if name in one.names:
                return one.narrowed(name)
    return None


async def _of_a_module(patch: Patch, user: Document, name: str) -> Import | None:
    """The import of a module of the project or of the standard library, or of a well-known name from one."""
    if user.is_javascript:
        return _node_import(user, name) if name in _NODE_MODULES else None
    if name == "datetime" and re.search(r"(?<!\.)\bdatetime(?:\(|\.(?:now|strptime|from\w+|today))", user.text):
        return Import.read("from datetime import datetime")
    if name in _PYTHON_HOMES:
        return Import.read(f"from {_PYTHON_HOMES[name]} import {name}")
    if f"{name}." not in user.text:
        return None
    for path in await patch.files():
        if f"/{path}".endswith(f"/{name}.py") and family_of(path) == "python":
            package, dot, _ = module_name(path, user).rpartition(".")
            return Import.read(f"from {package or '.'} import {name}" if dot else f"import {name}")
    return Import.read(f"import {name}") if name in sys.stdlib_module_names or name == "pytest" else None


def _node_import(user: Document, name: str) -> Import:
    if is_commonjs(user):
        return Import.read(f'const {name} = require("node:{name}");')
    return Import.read(f'import {name} from "node:{name}";')


def _uses(document: Document, name: str) -> bool:
    imports = {line for one in imports_in(document) for line in range(one.first, one.last + 1)}
    # As in `__all__`, or in a type that is written as a string.
    is_quoted = document.is_python and re.search(rf"""["'](?:[\w.]+\[)*{name}(?:\]*| \| None)["']""", document.text)
    return bool(is_quoted) or not imports.issuperset(document.lines_using(name))


def _with_go_packages(document: Document) -> Document:
    """Add the missing imports, and drop those that are unused or repeated. Go refuses all three."""
    head = [one for one in statements(document) if one.is_import]
    needless = _needless_go_imports(document, head)
    missing = _missing_go_packages(document, head)
    if not (needless or missing):
        return document
    splices: list[Splice] = [(number, number, []) for number in needless]
    if block := next((one for one in head if one.code.startswith("import (\n")), None):
        splices.append((block.first + 1, block.first, [f'\t"{package}"' for package in missing]))
    elif head and missing:
        splices.append((head[0].last + 1, head[0].last, ["", *(f'import "{package}"' for package in missing)]))
    text = document.spliced(splices).text.replace("\nimport (\n)\n", "\n")
    return Document(document.path, re.sub(r"\n{3,}(?=import|func)", "\n\n", text))


def _needless_go_imports(document: Document, head: list[Statement]) -> list[int]:
    """Return the lines that import a package again, or a standard one that nothing uses."""
    seen = set()
    needless = []
    for number in (number for one in head for number in range(one.first, one.last + 1)):
        if spec := _GO_IMPORT.fullmatch(document.lines[number - 1]):
            is_unused = spec["path"] in _GO_PACKAGES and not spec["alias"] and not _go_uses(document, spec["path"])
            if is_unused or spec.groups() in seen:
                needless.append(number)
            seen.add(spec.groups())
    return needless


def _missing_go_packages(document: Document, head: list[Statement]) -> list[str]:
    imported = "\n".join(one.code for one in head)
    missing = []
    for package in _GO_PACKAGES:
        # Where the name is also used bare, it is a variable.
        is_used = 0 < len(document.lines_using(package)) == len(_go_uses(document, package))
        if is_used and not re.search(rf'["/]{package}(?:/v\d+)?"|\b{package} "', imported):
            missing.append(package)
    return missing


def _go_uses(document: Document, package: str) -> list[int]:
    member = re.compile(rf"(?<!\w)(?<![\w)\]]\.){package}\.[A-Z]")
    return [line for line in document.lines_using(package) if member.search(document.lines[line - 1])]
