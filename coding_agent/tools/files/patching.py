"""apply_patch. It is not advertised, and serves the models that call it whatever they are offered."""

import asyncio
import os
from pathlib import Path

from pydantic import AliasChoices, BaseModel, Field

from coding_agent.code.edit.patch import Patch
from coding_agent.core.actions import Edit, FileChange
from coding_agent.core.errors import ToolError
from coding_agent.core.ports import Prepared
from coding_agent.guard.paths import PathPolicy
from coding_agent.tools.editor import Editor, PendingEdits
from coding_agent.tools.files.finder import Finder
from coding_agent.tools.files.hunks import place_hunks
from coding_agent.tools.files.patch_format import Hunk, Section, parse_patch
from coding_agent.tools.seen import SeenFiles
from coding_agent.workspace.encoding import require_text
from coding_agent.workspace.text import TextFile


class ApplyPatch(BaseModel):
    input: str = Field(validation_alias=AliasChoices("input", "patch", "patchText", "patch_text", "diff", "content"))
    workdir: str = Field(".", validation_alias=AliasChoices("workdir", "cwd", "directory"))


class Patcher:
    def __init__(
        self, paths: PathPolicy, finder: Finder, seen: SeenFiles, editor: Editor, pending: PendingEdits
    ) -> None:
        self._paths = paths
        self._finder = finder
        self._seen = seen
        self._editor = editor
        self._pending = pending

    async def plan(self, arguments: ApplyPatch) -> Prepared:
        require_text(arguments.input)
        patched = Patch(self._paths, self._pending.patch.tree, under=self._pending.patch)
        for section in parse_patch(arguments.input):
            patched = patched.including(*await self._changes(section, Path(arguments.workdir), patched))
        return self._editor.prepare(Edit(patched.changes()))

    async def _changes(self, section: Section, folder: Path, patched: Patch) -> list[FileChange]:
        name = str(folder / section.path)
        path = self._paths.writable(name)
        file = patched.load(path)
        if section.verb == "Add":
            text = "".join(f"{line}\n" for hunk in section.hunks for line in hunk.new)
            if file is None:
                return [FileChange.whole(path, None, text.encode())]
            self._seen.require(path, name)
            return [file.rewrite(1, len(file.lines), text)]
        if file is None:
            raise await self._finder.missing(name)
        if (section.verb == "Delete" or section.move_to) and (self._paths.root / name).is_symlink():
            raise ToolError(f"{name} is a link. Remove or move it with a command.")
        if section.verb == "Delete":
            return [FileChange.whole(path, file.content, None)]
        change = await asyncio.to_thread(self._updated, file, section.hunks)
        return self._moved(change, str(folder / section.move_to), patched) if section.move_to else [change]

    def _updated(self, file: TextFile, hunks: list[Hunk]) -> FileChange:
        secrets = self._paths.secrets
        secrets.scan(file.text, self._paths.display(file.path))
        for hunk in hunks:
            hunk.anchors = [secrets.unmask(anchor, file.text) for anchor in hunk.anchors]
            hunk.lines = [secrets.unmask(line, file.text) for line in hunk.lines]
        return file.replace(place_hunks(file, hunks))

    def _moved(self, change: FileChange, name: str, patched: Patch) -> list[FileChange]:
        target = self._paths.writable(name)
        if target == change.path and target != Path(os.path.realpath(self._paths.root / name)):
            raise ToolError(f"This disk takes {name} for the same file. Change a name's case with a command: mv.")
        if target == change.path:
            return [change]
        if patched.load(target):
            raise ToolError(f"{name} exists already. Delete it first, or move to another name.")
        moved = FileChange.whole(target, None, change.after, patched.mode(change.path))
        return [moved, FileChange.whole(change.path, change.before, None)]
