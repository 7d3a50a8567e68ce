"""The project as text for the model, within a budget."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress

from coding_agent.agent.guided.locate.ranking import Candidates
from coding_agent.agent.guided.model import fenced
from coding_agent.code.edit.document import Document
from coding_agent.code.edit.patch import Patch
from coding_agent.code.index.roles import is_test
from coding_agent.code.languages import language_for
from coding_agent.code.outline import Unit
from coding_agent.code.validate.losses import is_data
from coding_agent.core.errors import ToolError

MAX_LISTED = 24
DATA_LINES = 6
MAX_SAMPLE = 200  # Characters.

_PROGRAM_NAME = re.compile(r"(?:^|/)_*(?:main|cli|program)_*\.\w+$", re.IGNORECASE)


def shown(document: Document, text: str | None = None) -> str:
    """A file, or some text of it, under its path."""
    code = document.text.strip("\n") if text is None else text
    return f"{document.path}:\n{fenced(code, document.language)}"


def readable(patch: Patch, paths: Iterable[str]) -> list[Document]:
    """Those of the files that hold text which the model may see."""
    found = []
    for path in dict.fromkeys(paths):
        with suppress(ToolError):
            found.append(patch.document(path))
    return [document for document in found if document.text.strip()]


def reads_as_a_program(document: Document) -> bool:
    """Whether the code itself shows that it is run, such as by reading its arguments."""
    language = language_for(document.path)
    return bool(language and language.main and re.search(language.main, document.text, re.MULTILINE))


def is_program(document: Document) -> bool:
    if is_test(document.path) or not document.is_code:
        return False
    return reads_as_a_program(document) or _PROGRAM_NAME.search(document.path) is not None


def preview(document: Document, units: Sequence[Unit], size: int) -> str:
    """A file in about `size` characters, without its comments: whole if it fits, else its likeliest units."""
    if is_data(document):
        return shown(document, _head("\n".join(document.lines[:DATA_LINES]), size))
    code = document.folded(document.whole)
    if len(code) <= size or not units:
        return shown(document, _head(code, size))
    parts: list[str] = []
    for unit in units:
        part = _outlined(document, unit)
        if parts and len("".join(parts)) + len(part) > size:
            break
        parts.append(_head(part, size))
    return shown(document, "\n...\n".join(parts))


def previews(patch: Patch, candidates: Candidates, paths: Sequence[str], size: int) -> list[str]:
    """The files in `size` characters together. The first comes last, where a small model looks first."""
    documents, views = readable(patch, paths), []
    for place, document in enumerate(documents):
        share = size * 2 // (len(documents) - place + 1)  # The likelier file gets more.
        views.append(preview(document, candidates.units_in(document.path), share))
        size -= min(len(views[-1]), share)
    return views[::-1]


def data_sample(patch: Patch, candidates: Candidates) -> str:
    """The first records of the likeliest data file, if there is one."""
    data = filter(is_data, readable(patch, candidates.files[:MAX_LISTED]))
    return next((preview(document, (), MAX_SAMPLE) for document in data), "")


def listing(files: Sequence[str]) -> str:
    """Every file, or as deep into the folders as fits."""
    entries = Counter(sorted(files))
    for depth in (3, 2, 1):
        if len(entries) > MAX_LISTED:
            entries = Counter(_folder_at(path, depth) for path in sorted(files))
    names = [f"{name} ({count} files)" if name.endswith("/") else name for name, count in entries.items()]
    return f"The project's files: {', '.join(names[: MAX_LISTED * 2]) or 'none'}"


def _folder_at(path: str, depth: int) -> str:
    parts = path.split("/")
    return path if len(parts) <= depth else "/".join(parts[:depth]) + "/"


def _outlined(document: Document, unit: Unit) -> str:
    """A function under the first line of its class, or a class as the signatures of its members."""
    heads = [document.lines[document.name_line(owner) - 1] for owner in document.owners(unit)]
    if members := document.members(unit):
        signatures = [f"{document.indent(member)}{member.signature} ..." for member in members]
        return "\n".join([document.lines[document.name_line(unit) - 1], *signatures])
    return "\n".join([*heads, document.folded(unit)])


def _head(text: str, size: int) -> str:
    if len(text) <= size:
        return text
    return (text[:size].rpartition("\n")[0] or text[:size]) + "\n..."
