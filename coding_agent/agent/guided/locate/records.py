"""The shape of the records that some code handles. A model that is not shown their fields invents them."""

import re
from collections.abc import Iterator, Sequence

from coding_agent.agent.guided.locate import Leads
from coding_agent.agent.guided.locate.views import readable, shown
from coding_agent.code.edit.document import Document
from coding_agent.code.edit.patch import Patch
from coding_agent.code.index.roles import is_own_code, is_test
from coding_agent.code.validate.losses import is_data

_MOST_SHOWN = 2
_LONGEST = 500  # Characters.
_BUILDS = re.compile(r"""\{\s*["']?\w+["']?:[^{}]+,\s*["']?\w+["']?:""")  # A dictionary or an object, with its keys.
_TABLE = re.compile(r"^create table (?:if not exists )?\W?(\w+)[^;]+;", re.IGNORECASE | re.MULTILINE)


def data_files(patch: Patch, leads: Leads) -> list[str]:
    """Those of a small project, which is what its scripts are most likely to read."""
    return [document.path for document in readable(patch, leads.files if leads.is_small else []) if is_data(document)]


def records_in(text: str, project: Sequence[Document]) -> list[str]:
    """The classes, tables, data files and makers of records that a text speaks of, each with its fields."""
    words = {word.lower() for word in re.findall(r"[A-Za-z]\w*", text)}
    found = ((document, "\n".join(_shapes(document, words))) for document in project if not is_test(document.path))
    return [shown(document, shapes) for document, shapes in found if 0 < len(shapes) <= _LONGEST][:_MOST_SHOWN]


def _shapes(document: Document, words: set[str]) -> Iterator[str]:
    if is_own_code(document.path):
        for unit in (unit for unit in document.definitions if unit.name.lower() in words):
            if unit.kind in ("class", "constant") and unit.name.istitle():
                methods = [member for member in document.members(unit) if member.kind == "method"]
                yield document.folded(document.window(unit.first, methods[0].last if methods else unit.last))
            elif unit.kind == "function" and _BUILDS.search(document.folded(unit)):
                yield document.folded(unit)
            elif unit.kind == "function" and re.search(r"\([^)]*=", unit.signature):
                yield f"{unit.signature} ..."  # Its calls need not show its optional parameters.
    elif document.path.endswith(".sql"):
        yield from (table[0] for table in _TABLE.finditer(document.text) if table[1].lower() in words)
    elif is_data(document):
        record = re.search(r"\{[^{}]*\}", document.text[:_LONGEST])
        first = " ".join(record[0].split()) if record else "\n".join(document.lines[:2])
        fields = re.findall(r'"(\w+)":', first) if record else re.split(r"[,;\t]", document.lines[0])
        if sum(field.lower() in words for field in fields) > 1:
            yield first
