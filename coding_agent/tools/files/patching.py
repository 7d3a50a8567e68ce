"""apply_patch. It is not advertised, and serves the models that call it whatever they are offered."""

import asyncio
from collections.abc import Sequence
from pathlib import Path

from pydantic import AliasChoices, BaseModel, Field

from coding_agent.core.actions import FileChange
from coding_agent.core.errors import ToolError
from coding_agent.core.ports import Prepared
from coding_agent.guard.paths import PathPolicy
from coding_agent.tools.editor import Editor
from coding_agent.tools.files.finder import Finder
from coding_agent.tools.files.patch_format import Hunk, Section, parse_patch
from coding_agent.tools.files.pending import PendingEdits
from coding_agent.tools.seen import SeenFiles
from coding_agent.workspace.editing.matching import Range, locate
from coding_agent.workspace.encoding import require_text
from coding_agent.workspace.text import TextFile


class ApplyPatch(BaseModel):
    input: str = Field(validation_alias=AliasChoices("input", "patch", "patchText", "patch_text", "diff", "content"))
    workdir: str = Field(".", validation_alias=AliasChoices("workdir", "cwd", "directory"))


class Patcher:
    def __init__(
        self, paths: PathPolicy, finder: Finder, seen: SeenFiles, editor: Editor, pending: PendingEdits
    ) -> None:
        self._paths, self._finder, self._seen, self._editor, self._pending = paths, finder, seen, editor, pending

    async def plan(self, arguments: ApplyPatch) -> Prepared:
        require_text(arguments.input)
        patched = PendingEdits(under=self._pending)
        for section in parse_patch(arguments.input):
            patched.add(*await self._changes(section, Path(arguments.workdir), patched))
        return self._editor.prepare(patched.take())

    async def _changes(self, section: Section, folder: Path, patched: PendingEdits) -> list[FileChange]:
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
        change = file.replace(await asyncio.to_thread(_ranges, file, section.hunks))
        return self._moved(change, str(folder / section.move_to), patched) if section.move_to else [change]

    def _moved(self, change: FileChange, name: str, patched: PendingEdits) -> list[FileChange]:
        target = self._paths.writable(name)
        if target == change.path:
            return [change]
        if patched.load(target):
            raise ToolError(f"{name} exists already. Delete it first, or move to another name.")
        moved = FileChange.whole(target, None, change.after, patched.mode(change.path))
        return [moved, FileChange.whole(change.path, change.before, None)]


def _ranges(file: TextFile, hunks: Sequence[Hunk]) -> list[Range]:
    """Hunks come in the file's order. One that could mean two places is refused."""
    lines, ranges, position = [line.rstrip() for line in file.lines], list[Range](), 0
    for index, hunk in enumerate(hunks):
        if hunk.anchors and hunk.lines and not hunk.old:
            raise ToolError(f"Add a line of context to the hunk after `@@ {hunk.anchors[-1]}`, to show its place.")
        if not (places := _places(lines, hunk, position)):
            ranges += _loosely(file, hunk)  # Its indentation may differ. Otherwise the error shows the nearest text.
            continue
        first, *others = places
        if others and not hunk.anchors and _all_fit(lines, hunks[index + 1 :], others[0] + len(hunk.old)):
            where = f"{file.path.name} at lines {first + 1} and {others[0] + 1}"
            raise ToolError(f"A hunk matches {where}. Give more context, or its function's first line after @@.")
        ranges.append(_range(file, hunk, first))
        position = first + len(hunk.old)
    return ranges


def _places(lines: list[str], hunk: Hunk, start: int) -> list[int]:
    for anchor in hunk.anchors:
        named = [n for n in range(len(lines)) if lines[n].lstrip().startswith(anchor)]
        exact = [n for n in named if lines[n].lstrip() == anchor] or named
        if not exact:
            return []
        start = next((n for n in exact if n >= start), start)  # The hunk before may have had the same anchor.
    old = [line.rstrip() for line in hunk.old]
    last = len(lines) - len(old)
    candidates = range(max(start, last) if hunk.at_end or not old else start, last + 1)
    return [n for n in candidates if lines[n : n + len(old)] == old]


def _all_fit(lines: list[str], hunks: Sequence[Hunk], position: int) -> bool:
    for hunk in hunks:
        if not (places := _places(lines, hunk, position)):
            return False
        position = places[0] + len(hunk.old)
    return True


def _range(file: TextFile, hunk: Hunk, first: int) -> Range:
    """Context lines stay as the file has them, and so does a missing last line break."""
    real, new = iter(file.lines[first:]), []
    for line in hunk.lines:
        text = line[1:] if line[0] == "+" else next(real)
        new += [] if line[0] == "-" else [text]
    start, end = file.offset(first + 1), file.offset(first + len(hunk.old) + 1)
    if new and file.text and end == len(file.text) and not file.text.endswith("\n"):
        return start, end, "\n" * (start == end) + "\n".join(new)
    return start, end, "".join(f"{line}\n" for line in new)


def _loosely(file: TextFile, hunk: Hunk) -> list[Range]:
    try:
        ranges = locate(file, "\n".join(hunk.old), "\n".join(hunk.new))
    except ToolError as miss:
        raise ToolError(f"The patch was not applied. Taking a hunk's old lines as old_str: {miss}") from miss
    start, end, _ = ranges[0]
    if file.text[file.offset(file.line_at(start)) : start].strip() or file.text[end:].partition("\n")[0].strip():
        raise ToolError(f"A hunk has only a part of line {file.line_at(start)} of {file.path.name}. Give whole lines.")
    return ranges
