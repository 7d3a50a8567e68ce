"""A part of a file that is too large to rewrite, and putting its new version back."""

import textwrap
from collections.abc import Collection
from dataclasses import dataclass

from coding_agent.code.definitions import LINE_RANGE
from coding_agent.code.edit.document import Document, Splice
from coding_agent.code.edit.statements import statements
from coding_agent.code.outline import Unit
from coding_agent.workspace.editing.indentation import indent_of

CONTEXT_LINES = 8


@dataclass(frozen=True)
class Excerpt:
    document: Document
    unit: Unit

    @property
    def head(self) -> str:
        """The first line of each class around it, so that a rewrite parses and keeps its indentation."""
        opener = ""
        if self.document.is_python:
            opener = ":"
        elif self.document.block_end == "}":
            opener = " {"
        return "".join(f"{self.document.indent(owner)}{owner.signature}{opener}\n" for owner in self._owners)

    @property
    def text(self) -> str:
        ends = [] if self.document.is_python else [self.document.lines[owner.last - 1] for owner in self._owners]
        return "\n".join([self.head + self.document.text_of(self.unit), *reversed(ends)])

    def replaced(self, rewrite: str) -> Document:
        """The whole file, with a rewrite in the excerpt's place. A rewrite that defines nothing changes nothing."""
        document, unit = self.document, self.unit
        if unit.kind == LINE_RANGE:
            return document.spliced([(unit.first, unit.last, _indented_like(rewrite, document.text_of(unit)))])
        if document.language == "php" and "<?php" not in rewrite:
            rewrite = f"<?php\n{rewrite}"
        draft = Document(document.path, rewrite)
        namesakes = {one.name for one in draft.definitions if document.named(one.name)}
        if self._owners or namesakes != {unit.name} or not (document.is_python or document.is_javascript):
            return with_definitions(document, draft, [unit]) or document
        # Its imports belong at the top of the file.
        imports: list[Splice] = [(one.first, one.last, []) for one in statements(draft) if one.is_import]
        return document.spliced([(unit.first, unit.last, draft.spliced(imports).text.strip("\n").split("\n"))])

    @property
    def _owners(self) -> list[Unit]:
        return [] if self.unit.kind == LINE_RANGE else self.document.owners(self.unit)


def excerpt_around(document: Document, line: int, size: int) -> Excerpt:
    """The innermost definition at a line, or the lines around it if that is over `size` characters."""
    unit = document.unit_at(line)
    if members := document.members(unit):
        unit = min(members, key=lambda member: abs(member.first - line))
    if len(document.text_of(unit)) > size:
        unit = document.line_range(max(unit.first, line - CONTEXT_LINES), min(unit.last, line + CONTEXT_LINES))
    return Excerpt(document, unit)


def with_definitions(document: Document, draft: Document, replaceable: Collection[Unit]) -> Document | None:
    """The file with a draft's definitions: each in the place of its namesake, or else after its siblings.

    None if the draft has nothing to take. A namesake that is not `replaceable` is left, as the model never saw it.
    """
    splices: list[Splice] = []
    for unit in draft.definitions:
        owner = unit.name.rpartition(".")[0]
        namesakes = document.all_named(unit.name)
        if (owner and not document.named(owner)) or (namesakes and draft.members(unit)):
            continue  # It comes with its class, or its members come one by one.
        lines = draft.text_of(unit).split("\n")
        if old := next((one for one in namesakes if one in replaceable), None):
            if unit == draft.all_named(unit.name)[-1]:
                splices.append((old.first, old.last, lines))
        elif not namesakes:
            splices.append(_insertion(document, unit, lines, replaceable))
    return document.spliced(splices) if splices else None


def _insertion(document: Document, unit: Unit, lines: list[str], near: Collection[Unit]) -> Splice:
    """Place a new definition: a constant above the code in hand, and anything else below it, in its own class."""
    owner = unit.name.rpartition(".")[0]
    siblings = [one for one in document.definitions if one.name.rpartition(".")[0] == owner]
    beside = [one for one in siblings if one in near or any(map(one.contains, near))] or siblings
    beside = [one for one in beside if one.name != "exports"]
    gap = [""] if owner else document.gap
    if not beside:
        holder = document.named(owner) or document.whole
        last = holder.last if document.is_python or not owner else holder.last - 1
        return last + 1, last, [*gap, *lines]
    if unit.kind == "constant":
        first = document.start_of_comment(beside[0].first)
        return first, first - 1, [*lines, *gap]
    return beside[-1].last + 1, beside[-1].last, [*gap, *lines]


def _indented_like(rewrite: str, original: str) -> list[str]:
    """Return the rewrite's lines at the original's indentation, since a model moves them to the margin."""
    margin = min((indent_of(line) for line in original.split("\n") if line.strip()), default="")
    return textwrap.indent(textwrap.dedent(rewrite), margin).split("\n")
