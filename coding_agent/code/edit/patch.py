"""Changes to several files, held in memory until all of them are applied at once."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import lru_cache

from coding_agent.code.edit.document import Document
from coding_agent.code.grammars import family_of
from coding_agent.core.actions import FileChange
from coding_agent.core.errors import ToolError
from coding_agent.guard.paths import PathPolicy
from coding_agent.workspace.text import TextFile
from coding_agent.workspace.tree import ProjectTree
from coding_agent.workspace.writes import mode_of

_MOST_HITS = 2000

_document = lru_cache(maxsize=128)(Document)  # By content, so that each version of a file is parsed once.


@dataclass(frozen=True)
class Patch:
    """Every file is read through the path policy, so no secret is, and only once, so a later edit is a conflict."""

    paths: PathPolicy
    tree: ProjectTree
    texts: Mapping[str, str | None] = field(default_factory=dict)  # None deletes the file.
    originals: dict[str, TextFile | None] = field(default_factory=dict, compare=False)
    moves: Mapping[str, str] = field(default_factory=dict)  # The old path of each moved file, by its new one.

    def original(self, path: str) -> Document:
        file = self._file(path)
        return _document(path, file.text if file else "")

    def document(self, path: str) -> Document:
        return _document(path, self.texts[path] or "") if path in self.texts else self.original(path)

    def is_new(self, path: str) -> bool:
        return self._file(path) is None

    def deletes(self, path: str) -> bool:
        return self.texts.get(path, "") is None

    @property
    def changed(self) -> list[str]:
        return list(self.texts)

    def having(self, *documents: Document) -> "Patch":
        texts = dict(self.texts)
        for document in documents:
            self.paths.writable(document.path)
            texts[document.path] = document.text
            if document.text == self.original(document.path).text and document.path not in self.moves:
                del texts[document.path]
        return replace(self, texts=texts)

    def without_file(self, path: str) -> "Patch":
        self.paths.writable(path)
        return replace(self, texts={**self.texts, path: None})

    def moving(self, old: str, new: str) -> "Patch":
        moved = replace(self.without_file(old), moves={**self.moves, new: self.moves.get(old, old)})
        return moved.having(Document(new, self.document(old).text))

    def including(self, change: FileChange) -> "Patch":
        """With a change that was worked out from the bytes of a file, which may have been applied since."""
        path = self.paths.display(change.path)
        self.originals.setdefault(path, None if change.before is None else TextFile(change.path, change.before))
        text = None if change.after is None else TextFile(change.path, change.after).text
        return replace(self, texts={**self.texts, path: text})

    def changes(self) -> tuple[FileChange, ...]:
        return tuple(self._change(path, text) for path, text in self.texts.items())

    async def files(self) -> list[str]:
        return sorted(path for path in {*await self.tree.files(), *self.texts} if not self.deletes(path))

    async def mentioning(self, name: str, near: str) -> list[Document]:
        """The files, in the same family of languages as `near`, whose code has a name."""
        hits = await self.tree.search(name, literal=True, word=True, limit=_MOST_HITS)
        found = []
        for path in sorted({hit.path for hit in hits} | set(self.texts)):
            with suppress(ToolError):
                if family_of(path) == family_of(near) and self.document(path).lines_using(name):
                    found.append(self.document(path))
        return found

    def _file(self, path: str) -> TextFile | None:
        if path not in self.originals:
            resolved = self.paths.readable(path)
            self.originals[path] = TextFile.load(resolved) if resolved.exists() else None
        return self.originals[path]

    def _change(self, path: str, text: str | None) -> FileChange:
        file = self._file(path)
        if file is None and text is not None and path in self.moves and (source := self._file(self.moves[path])):
            content = source.replace([(0, len(source.text), text)]).after  # In its own encoding and line endings.
            return FileChange.whole(self.paths.writable(path), None, content, mode_of(source.path))
        if file is None:
            return FileChange.whole(self.paths.writable(path), None, (text or "").encode(errors="replace"))
        if text is None:
            return FileChange.whole(file.path, file.content, None)
        return file.replace([(0, len(file.text), text)])
