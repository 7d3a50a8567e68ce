"""Changes to several files, held in memory until all of them are applied at once."""

import os
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from pathlib import Path

from coding_agent.code.edit.document import Document
from coding_agent.code.grammars import family_of
from coding_agent.code.outline import Unit
from coding_agent.core.actions import Edit, FileChange
from coding_agent.core.errors import ToolError
from coding_agent.guard.paths import PathPolicy
from coding_agent.workspace.text import TextFile
from coding_agent.workspace.tree import ProjectTree
from coding_agent.workspace.writes import mode_of

MAX_HITS = 2000

_document = lru_cache(maxsize=128)(Document)  # By content, so that each version of a file is parsed once.


@dataclass(frozen=True)
class Patch:
    """Tools work on it in bytes, by path. Validators and drafts work on it as documents, by name."""

    paths: PathPolicy
    tree: ProjectTree
    edits: Mapping[Path, FileChange] = field(default_factory=dict)
    under: "Patch | None" = None  # What it builds on, if that is not the disk.
    moves: Mapping[str, str] = field(default_factory=dict)  # The old name of each moved file, by its new one.
    # A document is read only once, so that a later edit by the user is a conflict and is not overwritten.
    _originals: dict[str, TextFile | None] = field(default_factory=dict, compare=False)

    def changes(self) -> tuple[FileChange, ...]:
        return tuple(self.edits.values())

    def load(self, path: Path) -> TextFile | None:
        """The file as it will be, or None if there will be none."""
        if change := self.edits.get(path):
            return None if change.after is None else TextFile(path, change.after)
        if self.under:
            return self.under.load(path)
        return TextFile.load(path) if os.path.lexists(path) else None

    def mode(self, path: Path) -> int | None:
        """The file's permissions as they will be."""
        if (change := self.edits.get(path)) and change.mode:
            return change.mode
        return self.under.mode(path) if self.under else mode_of(path)

    def is_base_of(self, edit: Edit) -> bool:
        """Return whether an edit builds on this patch.

        False for an edit that was worked out from the disk, where this patch changes the same file.
        """
        overlapping = [change for change in edit.changes if change.path in self.edits]
        return all(self.edits[change.path].after == change.before for change in overlapping)

    def including(self, *changes: FileChange) -> "Patch":
        edits = dict(self.edits)
        for change in changes:
            if earlier := edits.get(change.path):
                change = FileChange.whole(change.path, earlier.before, change.after, change.mode or earlier.mode)
            edits[change.path] = change
        return replace(self, edits=edits)

    @property
    def changed(self) -> list[str]:
        return list(self._by_name)

    def original(self, name: str) -> Document:
        file = self._original(name)
        return _document(name, file.text if file else "")

    def document(self, name: str) -> Document:
        return self._documents.get(name) or self.original(name)

    def is_new(self, name: str) -> bool:
        return self._original(name) is None

    def deletes(self, name: str) -> bool:
        return name in self._by_name and self._by_name[name].deletes

    def touched(self, name: str) -> list[Unit]:
        """The innermost definitions of a file that are new or differ."""
        old, new = self.original(name), self.document(name)
        were = set(map(old.text_of, old.definitions))
        found = [unit for unit in new.definitions if new.text_of(unit) not in were]
        return [unit for unit in found if unit.name != "exports" and not any(map(unit.contains, found))]

    def with_files(self, *documents: Document) -> "Patch":
        """Return the patch with these new texts.

        Each file keeps its encoding and line endings. One that is as it was leaves the patch.
        """
        patch = self
        for document in documents:
            path = self.paths.writable(document.path)
            old = self.original(document.path).text
            document = replace(document, text=self.paths.secrets.unmask(document.text, old))
            if document.text == old and document.path not in self.moves:
                patch = replace(patch, edits={other: one for other, one in patch.edits.items() if other != path})
                continue
            file = self._original(document.path) or patch.load(path) or TextFile(path, b"")
            patch = patch.including(self._rewriting(file, document))
        return patch

    def without_file(self, name: str) -> "Patch":
        path, file = self.paths.writable(name), self._original(name)
        return self.including(FileChange.whole(path, file.content if file else None, None))

    def moving(self, old: str, new: str) -> "Patch":
        source = self.paths.writable(old)
        file = self.load(source)
        arrival = FileChange.whole(self.paths.writable(new), None, file.content if file else b"", self.mode(source))
        return replace(self.without_file(old).including(arrival), moves={**self.moves, new: self.moves.get(old, old)})

    async def files(self) -> list[str]:
        return sorted(name for name in {*await self.tree.files(), *self.changed} if not self.deletes(name))

    async def mentioning(self, word: str, near: str) -> list[Document]:
        """The files, in the same family of languages as `near`, whose code has a name."""
        hits = await self.tree.search(word, literal=True, word=True, limit=MAX_HITS)
        found = []
        for name in sorted({hit.path for hit in hits} | set(self.changed)):
            with suppress(ToolError):
                if family_of(name) == family_of(near) and self.document(name).lines_using(word):
                    found.append(self.document(name))
        return found

    @cached_property
    def _by_name(self) -> dict[str, FileChange]:
        return {self.paths.display(path): change for path, change in self.edits.items()}

    @cached_property
    def _documents(self) -> dict[str, Document]:
        files = {name: TextFile(change.path, change.after or b"") for name, change in self._by_name.items()}
        return {name: _document(name, file.text) for name, file in files.items()}

    def _original(self, name: str) -> TextFile | None:
        """Return a file as it was before the patch. It is read through the path policy, so no secret file is."""
        if name not in self._originals:
            if change := self._by_name.get(name):
                self._originals[name] = None if change.before is None else TextFile(change.path, change.before)
            else:
                path = self.paths.readable(name)
                self._originals[name] = file = TextFile.load(path) if path.exists() else None
                self.paths.secrets.scan(file.text if file else "", name)  # An excerpt alone may not show its secret.
        return self._originals[name]

    def _rewriting(self, file: TextFile, document: Document) -> FileChange:
        change = file.replace([(0, len(file.text), document.text)])
        return FileChange.whole(file.path, None, change.after) if self.is_new(document.path) else change
