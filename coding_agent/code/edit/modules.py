"""The imports and exports of Python and JavaScript modules, as data.

`rope` is not used: it knows only Python, and its moves break relative imports.
"""

import os
import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial, reduce
from pathlib import PurePosixPath

from coding_agent.code.edit.document import Document
from coding_agent.code.edit.lists import entries_in, uncommented, with_entry, without_entry
from coding_agent.code.edit.statements import statements
from coding_agent.code.grammars import family_of, whole_name

# Each has the text before a list of names, the list, and the text after it.
_LISTS = (
    re.compile(r"(from (?P<module>[\w.]+) import )\(?(?P<names>[\w\s,]+?)\)?()"),
    re.compile(r"""(import (?:type |[\w$]+, ?)?\{ ?)(?P<names>[^}]*?)( ?\} from ['"](?P<module>[^'"]+)['"];?)"""),
    re.compile(r"""((?:const|let|var) \{ ?)(?P<names>[^}]*?)( ?\} = require\(['"](?P<module>[^'"]+)['"]\);?)"""),
)
_LIST_AS_WRITTEN = re.compile(r"(?:^from\s+\S+\s+import\s*\(?|\{)(?P<names>[^)}]*)")
_DEFAULT = re.compile(r"(?<=^import )[\w$]+, ?(?=\{)")
_FILE_HEADER = re.compile(r"^#!|coding[:=]|copyright|licen[cs]e|@ts-|@flow|eslint|<reference", re.IGNORECASE)
_QUOTED_MODULE = re.compile(r"""['"]([^'"]+)['"]""")
_PYTHON_MODULE = re.compile(r"^(?:from|import) ([\w.]+)")
_BOUND = re.compile(r"\bas ([\w$]+)|^import (?!type )([\w$]+)(?![\w.]* as)|^(?:const|let|var) ([\w$]+)")
_EXPORT_LIST = re.compile(r"^(?:module\.exports = |export )\{(?P<names>[^{}]*)\}(?! from)", re.MULTILINE)
_ALL = re.compile(r"^__all__ = \[(?P<names>[^\]]*)\]", re.MULTILINE)
_MAX_LINE_LENGTH = 100


@dataclass(frozen=True)
class Import:
    module: str
    opening: str  # The whole statement, if it has no list of names.
    entries: tuple[str, ...] = ()  # Such as "total" and "total as sum".
    closing: str = ""
    first: int = 0
    last: int = 0

    @classmethod
    def read(cls, text: str, first: int = 0, last: int = 0) -> "Import":
        plain = " ".join(uncommented(text).split())
        if match := next(filter(None, (pattern.fullmatch(plain) for pattern in _LISTS)), None):
            entries = tuple(entries_in(match["names"]))
            return cls(match["module"], match[1], entries, match[4] if "{" not in match[1] else match[3], first, last)
        module = _QUOTED_MODULE.search(plain) or _PYTHON_MODULE.match(plain)
        return cls(module[1] if module else "", text, first=first, last=last)

    @property
    def names(self) -> list[str]:
        """Those that it binds."""
        return [*map(_bound_by, self.entries), *map("".join, _BOUND.findall(uncommented(self.opening)))]

    @property
    def lines(self) -> list[str]:
        line = f"{self.opening}{', '.join(self.entries)}{self.closing}"
        if len(line) <= _MAX_LINE_LENGTH or not self.entries:
            return line.split("\n")
        if self.closing:
            return [self.opening.rstrip(), *(f"  {entry}," for entry in self.entries), self.closing.lstrip()]
        return [f"{self.opening}(", *(f"    {entry}," for entry in self.entries), ")"]

    def narrowed(self, name: str) -> "Import":
        entries = tuple(entry for entry in self.entries if _bound_by(entry) == name)
        if self.entries and not entries:  # It is the default export, before the list.
            return Import.read(f"import {name}{self.closing.partition('}')[2]}")
        return replace(self, opening=_DEFAULT.sub("", self.opening), entries=entries) if entries else self

    def leads_to(self, path: str, importer: str) -> bool:
        folder = PurePosixPath(importer).parent
        file = PurePosixPath(path).with_suffix("")
        is_python = family_of(importer) == "python"
        names = {str(file)}
        if file.name == ("__init__" if is_python else "index"):
            names.add(str(file.parent))
        if not is_python:
            bare = re.sub(r"\.[cm]?[jt]sx?$", "", self.module)
            return self.module.startswith(".") and os.path.normpath(folder / bare) in names
        dots = len(self.module) - len(self.module.lstrip("."))
        named = self.module.lstrip(".").replace(".", "/")
        roots = [folder.joinpath(*[".."] * (dots - 1))] if dots else [PurePosixPath(), PurePosixPath("src"), folder]
        return any(os.path.normpath(root / named) in names for root in roots)


def _bound_by(entry: str) -> str:
    return re.split(r"[\s:]", entry)[-1]


def imports_in(document: Document) -> list[Import]:
    found = (document.line_range(one.first, one.last) for one in statements(document) if one.is_import)
    return [Import.read(document.text_of(unit), unit.first, unit.last) for unit in found]


def import_of(name: str, home: Document, user: Document) -> Import | None:
    """How one file imports a name from another, in the way that it imports already."""
    known = next((one for one in imports_in(user) if one.entries and one.leads_to(home.path, user.path)), None)
    if known and "type" not in known.opening.split():
        return replace(known, opening=_DEFAULT.sub("", known.opening), entries=(name,))
    module = module_name(home.path, user)
    if user.is_python:
        return Import.read(f"from {module} import {name}") if module else None
    quote = "'" if user.text.count("'") > user.text.count('"') else '"'
    if is_commonjs(user) or (is_commonjs(home) and not imports_in(user)):
        return Import.read(f"const {{ {name} }} = require({quote}{module}{quote});")
    return Import.read(f"import {{ {name} }} from {quote}{module}{quote};")


def module_name(path: str, user: Document) -> str:
    """What a file calls the module at a path, or "" if it cannot import it."""
    home = PurePosixPath(path)
    folder = PurePosixPath(user.path).parent
    if user.is_python:
        if home.parent == folder and re.search(r"^from \.\w", user.text, re.MULTILINE):
            return f".{home.stem}"
        parts = [part for part in home.with_suffix("").parts if part != "__init__"]
        if parts[:1] == ["src"]:
            del parts[0]
        return ".".join(parts) if all(map(str.isidentifier, parts)) else ""
    endings = re.findall(r"""['"]\.\.?/[^'"]*?(\.[cm]?[jt]s)?['"]""", user.text)
    if endings:
        ending = endings[0]
    elif is_commonjs(user) or "ts" in home.suffix:
        ending = ""
    else:
        ending = home.suffix
    relative = os.path.relpath(home.with_suffix(""), folder)
    return f"{'' if relative.startswith('.') else './'}{relative}{ending}"


def is_commonjs(document: Document) -> bool:
    is_an_es_module = re.search(r"^(?:import|export) ", document.text, re.MULTILINE)
    return not is_an_es_module and bool(re.search(r"\brequire\(|\bmodule\.exports\b|\bexports\.\w+ =", document.text))


def importing(document: Document, new: Import) -> Document:
    """Add an import: to one from the same module if there is one, else beside the others."""
    present = _imports_in_time_for(document, new)
    if not present:
        return _with_first_import(document, new)
    for one in present:
        if one.entries and new.entries and (one.module, _form(one)) == (new.module, _form(new)):
            return _joined(document, one, [entry for entry in new.entries if entry not in one.entries])
    is_standard = new.opening.startswith("import ") and document.is_python and "__future__" not in document.text
    after = present[0].first - 1 if is_standard else present[-1].last
    return document.spliced([(after + 1, after, new.lines)])


def _imports_in_time_for(document: Document, new: Import) -> list[Import]:
    """Return the imports that take effect before the new names are used. Python's and CommonJS's run in order."""
    present = imports_in(document)
    if not (document.is_python or is_commonjs(document)):
        return present
    uses = (line for name in new.names for line in document.lines_using(name))
    first_use = min(uses, default=len(document.lines))
    return [one for one in present if one.first <= first_use]


def _with_first_import(document: Document, new: Import) -> Document:
    after = _end_of_header(document)
    lines = ["", *new.lines] if after else new.lines
    is_above_code = "".join(document.lines[after : after + 1]).strip()
    if is_above_code:
        lines = [*lines, *document.gap]
    return document.spliced([(after + 1, after, lines)])


def _form(one: Import) -> str:
    return _DEFAULT.sub("", one.opening).strip()


def _joined(document: Document, one: Import, entries: list[str]) -> Document:
    joined = replace(one, entries=(*one.entries, *entries)).lines
    if len(joined) > 1 and document.lines[one.first - 1 : one.last] == one.lines:
        return document.spliced([(one.first, one.last, joined)])
    return _with_list(document, one, lambda listed: reduce(with_entry, entries, listed))


def _with_list(document: Document, one: Import, change: Callable[[str], str]) -> Document:
    text = document.text_of(document.line_range(one.first, one.last))
    listed = _LIST_AS_WRITTEN.search(uncommented(text))
    assert listed
    return document.spliced([(one.first, one.last, _relisted(text, listed, change).split("\n"))])


def _end_of_header(document: Document) -> int:
    """The last line of the docstring and comments that open a file, less a comment on its first statement."""
    code = next((one.first - 1 for one in statements(document)), len(document.lines))
    end = code
    while end and document.lines[end - 1].strip() and end not in document.prose.docstring_ends.values():
        end -= 1
    if _FILE_HEADER.search("\n".join(document.lines[end:code])):
        return code
    while end and not document.lines[end - 1].strip():
        end -= 1
    return end


def unimporting(document: Document, name: str) -> Document:
    """Remove the import of a name.

    A statement that does more than import this name, and has no list to take it from, stays.
    """
    for one in imports_in(document):
        if one.names == [name] and (one.entries or not re.search(r",|;\s*\S", uncommented(one.opening))):
            left = document.spliced([(one.first, one.last, [])])
            return Document(left.path, left.text.lstrip("\n"))
        if entry := next((entry for entry in one.entries if _bound_by(entry) == name), None):
            return _with_list(document, one, partial(without_entry, entry=entry))
    return document


def exporting(document: Document, name: str, commonjs: bool) -> Document:
    """Open a top-level definition to other files."""
    unit = document.named(name)
    if not document.is_javascript or unit is None or is_exported(document, name):
        return document
    if listed := _EXPORT_LIST.search(document.text):
        return Document(document.path, _relisted(document.text, listed, partial(with_entry, entry=name)))
    if commonjs or is_commonjs(document):
        line = f"module.exports.{name} = {name};" if "exports" in document.text else f"module.exports = {{ {name} }};"
        return document.with_lines([*document.lines, "", line])
    number = document.name_line(unit)
    return document.spliced([(number, number, [f"export {document.lines[number - 1]}"])])


def unexporting(document: Document, name: str) -> Document:
    if listed := _EXPORT_LIST.search(document.text) or _ALL.search(document.text):
        for entry in entries_in(listed["names"]):
            if _bound_by(entry.partition(" as ")[0]).strip("'\"") == name:
                return Document(document.path, _relisted(document.text, listed, partial(without_entry, entry=entry)))
    assigned = re.compile(rf"(?:module\.)?exports\.[\w$]+ = {re.escape(name)};?")
    return document.spliced((n, n, []) for n, line in enumerate(document.lines, 1) if assigned.fullmatch(line))


def is_exported(document: Document, name: str) -> bool:
    pattern = rf"^export [\w* ]*{whole_name(name)}|(?:^export|exports =) \{{[^}}]*{whole_name(name)}|exports\.{name}\b"
    return re.search(pattern, document.text, re.MULTILINE) is not None


def _relisted(text: str, listed: re.Match[str], change: Callable[[str], str]) -> str:
    start, end = listed.span("names")
    return text[:start] + change(text[start:end]) + text[end:]
