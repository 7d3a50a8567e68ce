"""Tool calls in the protocol's terms: a kind, the places that they touch, and diffs."""

import os
import re
from collections.abc import Sequence
from itertools import zip_longest
from pathlib import Path
from typing import Literal

from acp import schema

from coding_agent.core.actions import FileChange
from coding_agent.core.messages import ToolCall
from coding_agent.frontends.record import describe_subject
from coding_agent.frontends.text import well_formed

Kind = Literal["read", "edit", "search", "execute", "think", "fetch", "other"]
CallContent = (
    schema.ContentToolCallContent
    | schema.FileEditToolCallContent
    | schema.TerminalToolCallContent
    | schema.ToolCallContentSession
)

_KINDS: dict[str, Kind] = {
    "read_file": "read",
    "list_dir": "read",
    "skill": "read",
    "search_code": "search",
    "glob": "search",
    "write_file": "edit",
    "str_replace": "edit",
    "apply_patch": "edit",
    "run_command": "execute",
    "web_fetch": "fetch",
    "explore": "think",
}


def start_of(call: ToolCall, call_id: str, root: Path, parent: ToolCall | None) -> schema.ToolCallStart:
    title = (f"{parent.name}: " if parent else "") + f"{call.name} {describe_subject(call)}"
    path = str(call.arguments.get("path") or "")
    line = call.arguments.get("start_line")
    place = well_formed(os.path.normpath(root / path)) if _is_file(path) else None
    number = line if isinstance(line, int) and line > 0 else None
    return schema.ToolCallStart(
        tool_call_id=call_id,
        title=well_formed(title).strip(),
        kind=_KINDS.get(call.name, "other"),
        status="in_progress",
        locations=[schema.ToolCallLocation(path=place, line=number)] if place else None,
    )


def _is_file(path: str) -> bool:
    return bool(path) and "://" not in path


def text_content(text: str) -> CallContent:
    return schema.ContentToolCallContent(content=schema.TextContentBlock(text=well_formed(text)))


def verbatim_content(text: str) -> CallContent:
    """Put text in a fence that it cannot close, since the editor takes text for Markdown."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return text_content(f"{fence}\n{text}\n{fence}")


def diff_content(changes: Sequence[FileChange]) -> list[CallContent]:
    return [
        schema.FileEditToolCallContent(
            path=well_formed(str(change.path)),
            old_text=None if change.before is None else change.before.decode(errors="replace"),
            new_text=(change.after or b"").decode(errors="replace"),
        )
        for change in changes
    ]


def locations_of(changes: Sequence[FileChange]) -> list[schema.ToolCallLocation]:
    return [
        schema.ToolCallLocation(path=well_formed(str(change.path)), line=_first_changed_line(change))
        for change in changes
        if not change.deletes
    ]


def _first_changed_line(change: FileChange) -> int:
    pairs = zip_longest((change.before or b"").split(b"\n"), (change.after or b"").split(b"\n"))
    return next((number for number, (old, new) in enumerate(pairs, 1) if old != new), 1)
