"""The one way by which edits reach the disk, under either protocol."""

import logging
import os
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from coding_agent.code.edit.patch import Patch
from coding_agent.core.actions import Edit, FileChange, Verdict, digest
from coding_agent.core.errors import ToolError
from coding_agent.core.history import ToolResult
from coding_agent.core.ports import Prepared
from coding_agent.guard.paths import PathPolicy
from coding_agent.tools.hazards import Inspection, with_secrets_restored
from coding_agent.tools.seen import SeenFiles
from coding_agent.workspace.diffs import diff_size, unified_diff
from coding_agent.workspace.encoding import readable_text
from coding_agent.workspace.formatters import Formatters
from coding_agent.workspace.text import read_bytes
from coding_agent.workspace.writes import apply_changes

Reviewer = Callable[[FileChange], Awaitable[str]]  # Says what a change broke, or nothing.

NO_CHANGE = "That changes nothing: the file already has this text."

_FILES_NAMED = 12
_SHRINK_LINES = 40
MAX_FORMATTER_BYTES = 1500  # Of what the model is told about one file's formatting.

log = logging.getLogger(__name__)


@dataclass
class PendingEdits:
    """The edits of one reply that are prepared but not yet written, so that the next one can build on them."""

    patch: Patch

    def add(self, edit: Edit) -> None:
        self.patch = self.patch.including(*edit.changes)

    def take(self) -> Edit:
        """All of them as one edit. None is pending afterwards."""
        edit = Edit(self.patch.changes())
        self.patch = replace(self.patch, edits={})
        return edit


@dataclass
class _Formatting:
    """What the formatters did to an edit."""

    remarks: list[str] = field(default_factory=list)
    untold: set[Path] = field(default_factory=set)  # Files that changed more than the model is shown.
    failed: bool = False


class Editor:
    def __init__(
        self, paths: PathPolicy, seen: SeenFiles, reviewer: Reviewer, formatters: Formatters | None = None
    ) -> None:
        self._formatters = formatters
        self._paths = paths
        self._seen = seen
        self._reviewer = reviewer
        self._sent_back: set[object] = set()
        self._doubts: dict[FileChange, str] = {}  # About the edits that were sent again, for their results.

    def prepare(self, edit: Edit, written_out: bool = False) -> Prepared:
        """Prepare an edit that a model wrote. `written_out` says that it gave the whole new content, and so knows it.

        An edit that looks mistaken is sent back. If the model means it, the same edit goes through the next time.
        """
        edit = with_secrets_restored(edit, self._paths)
        leaving = frozenset(change.path for change in edit.changes if change.deletes)
        inspections = [Inspection(self._paths, change, leaving) for change in edit.changes if not change.deletes]
        fingerprint = tuple((change.path, digest(change.before), digest(change.after)) for change in edit.changes)
        if hazard := next((hazard for inspection in inspections for hazard in inspection.hazards()), None):
            if fingerprint not in self._sent_back:
                self._sent_back.add(fingerprint)
                raise ToolError(f"Not written: {hazard} If it is meant just so, send the same call again.")
            self._doubts[edit.changes[0]] = hazard
        return self.prepare_as_is(edit, written_out)

    def prepare_checked(self, edit: Edit) -> Prepared:
        """Prepare an edit that a protocol has worked out and checked by itself."""
        if edit.restores:
            return replace(self.prepare_as_is(edit), action=edit, finalize=None)
        return self.prepare_as_is(with_secrets_restored(edit, self._paths))

    def prepare_as_is(self, edit: Edit, written_out: bool = False) -> Prepared:
        """Give an edit its diff and the function that writes it. All its changes are approved and written as one."""
        changes = _effective(edit.changes)
        if not changes:
            raise ToolError(NO_CHANGE)
        prepared = self._prepared(changes, written_out, _Formatting())
        return replace(prepared, finalize=partial(self._formatted, prepared, changes, written_out))

    def _prepared(self, changes: tuple[FileChange, ...], written_out: bool, formatting: _Formatting) -> Prepared:
        diffs = [unified_diff(change, self._paths.display(change.path)) for change in changes]
        return Prepared(Edit(changes), partial(self._write, changes, diffs, written_out, formatting), "".join(diffs))

    async def _formatted(self, plain: Prepared, changes: Sequence[FileChange], written_out: bool) -> Prepared:
        formatting = _Formatting()
        formatted = _effective([await self._format(change, formatting) for change in changes])
        if not formatting.remarks:
            return plain
        if not formatted:
            raise ToolError("That changes nothing: the project's formatter turns it back into the present text.")
        return self._prepared(formatted, written_out, formatting)

    async def _format(self, change: FileChange, formatting: _Formatting) -> FileChange:
        """A formatter that fails costs the edit nothing: it is written as it is."""
        if change.after is None or not self._formatters or not self._formatters.command_for(change.path):
            return change
        name = self._paths.display(change.path)
        try:
            content = await self._formatters.format(change.path, change.after)
        except ToolError as error:
            formatting.remarks.append(f"The formatter failed on {name}: {str(error)[:MAX_FORMATTER_BYTES]}")
            formatting.failed = True
            return change
        if content == change.after:
            return change
        hunks = unified_diff(FileChange.whole(change.path, change.after, content), name).partition("\n@@")[2]
        if len(hunks) > MAX_FORMATTER_BYTES:
            formatting.remarks.append(f"The formatter then changed much of {name}. Read it before the next edit.")
            formatting.untold.add(change.path)
        else:
            formatting.remarks.append(f"The formatter then changed {name}:\n@@{hunks.rstrip()}")
        formatted = FileChange.whole(change.path, change.before, content, change.mode)
        if change in self._doubts:
            self._doubts[formatted] = self._doubts.pop(change)
        return formatted

    async def _write(
        self, changes: Sequence[FileChange], diffs: list[str], written_out: bool, formatting: _Formatting, _: Verdict
    ) -> ToolResult:
        names = tuple(self._paths.display(change.path) for change in changes)
        for name, change in zip(names, changes, strict=True):
            self._require_unchanged(name, change)
        try:
            apply_changes(changes)  # Not on a thread: a cancel must not come between the check and the write.
        except OSError as error:
            raise ToolError(f"Cannot write {', '.join(names)}: {error.strerror}. Nothing was changed.") from error
        for change in changes:
            self._note_written(change, written_out, formatting)
        done = [_describe_change(*parts) for parts in zip(names, changes, diffs, strict=True)]
        if len(done) > _FILES_NAMED:
            done[_FILES_NAMED:] = [f"And {len(done) - _FILES_NAMED} more files."]
        summary = diff_size(diffs[0]) if len(changes) == 1 else f"{len(changes)} files"
        if formatting.failed:
            summary += ", but the formatter failed"
        done += formatting.remarks[:_FILES_NAMED]
        done += [f"Written, though {self._doubts.pop(change)}" for change in changes if change in self._doubts]
        problems = await self._review(changes)
        text = "\n".join([*done, *problems])
        return ToolResult(text, summary=summary, diff="".join(diffs), changed=names)

    def _note_written(self, change: FileChange, written_out: bool, formatting: _Formatting) -> None:
        self._paths.note_written(change.path, change.after or b"")
        if change.after is None or change.path in formatting.untold:
            return
        if written_out or change.before is None or self._seen.has(change.path, change.before):
            self._seen.note(change.path, change.after)

    def _require_unchanged(self, name: str, change: FileChange) -> None:
        """Raise if a file is no longer as the edit found it.

        An approval can take minutes, in which the user may save the file or a job may replace it with a link.
        """
        now = read_bytes(change.path) if os.path.lexists(change.path) else None
        if self._paths.resolve(change.path) != change.path or now != change.before:
            raise ToolError(f"{name} has just been changed by someone else, so nothing was written. Read it again.")
        if change.before is not None and not os.access(change.path, os.W_OK):
            raise ToolError(f"{name} is write-protected. Ask the user.")

    async def _review(self, changes: Sequence[FileChange]) -> list[str]:
        remarks = []
        for change in [change for change in changes if not change.deletes][:_FILES_NAMED]:
            try:
                remarks.append(await self._reviewer(change))
            except Exception:  # The edit is made, and its result must say so.
                log.exception("Reviewing %s failed", change.path)
        return [remark for remark in remarks if remark]


def _effective(changes: Sequence[FileChange]) -> tuple[FileChange, ...]:
    return tuple(change for change in changes if change.before != change.after)


def _describe_change(name: str, change: FileChange, diff: str) -> str:
    if change.after is None:
        return f"Deleted {name}."
    if change.before is None:
        return f"Created {name}."
    had, has = (_line_count(content) for content in (change.before, change.after))
    shrunk = f" It had {had} lines and now has only {has}." if had >= _SHRINK_LINES and has * 3 < had else ""
    return f"Edited {name} ({diff_size(diff)}).{shrunk}"


def _line_count(content: bytes) -> int:
    text = readable_text(content)
    return text.removesuffix("\n").count("\n") + 1 if text else 0
