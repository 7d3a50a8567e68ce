"""Approvals, as the editor's permission requests."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from acp import schema

from coding_agent.core.actions import Approval, Command, Edit, ExternalCall, Fetch, Question
from coding_agent.frontends.acp.calls import CallContent, diff_content, locations_of, text_content, verbatim_content
from coding_agent.frontends.acp.outbox import Outbox
from coding_agent.frontends.acp.updates import UpdateWriter, new_call_id
from coding_agent.frontends.record import describe_always, describe_reason, is_ordinary_edit
from coding_agent.frontends.text import printable

_ONCE = schema.PermissionOption(option_id="once", name="Allow", kind="allow_once")
_NO = schema.PermissionOption(option_id="no", name="Refuse", kind="reject_once")
_NEITHER = schema.PermissionOption(option_id="no", name="None of these", kind="reject_once")


@dataclass
class EditorApprover:
    outbox: Outbox
    writer: UpdateWriter
    allow_edits: Callable[[], None] = lambda: None

    async def approve(self, question: Question) -> Approval:
        options = [_ONCE, _NO]
        if always := describe_always(question):
            name = f"Always allow {printable(always)}"
            options.insert(1, schema.PermissionOption(option_id="always", name=name, kind="allow_always"))
        chosen = await self._ask(_shown(question), options, self.writer.current_call)
        if chosen == "always" and is_ordinary_edit(question):
            self.allow_edits()
        if chosen == "always":
            return Approval("always")
        return Approval("once" if chosen == "once" else "no")

    async def confirm(self, question: str) -> bool:
        return await self._ask(schema.ToolCallUpdate(tool_call_id="", title=question), [_ONCE, _NO], None) == "once"

    async def choose(self, question: str, options: Sequence[str]) -> int | None:
        offered = [
            schema.PermissionOption(option_id=str(index), name=printable(option), kind="allow_once")
            for index, option in enumerate(options)
        ]
        shown = schema.ToolCallUpdate(tool_call_id="", title=printable(question))
        chosen = await self._ask(shown, [*offered, _NEITHER], None)
        return None if chosen is None or chosen == _NEITHER.option_id else int(chosen)

    async def _ask(
        self, shown: schema.ToolCallUpdate, options: list[schema.PermissionOption], call_id: str | None
    ) -> str | None:
        """Ask the editor, and return the chosen option.

        A request is always about a call, so a question outside any gets one of its own.
        """
        shown.tool_call_id = call_id or new_call_id()
        shown.status = "pending"
        chosen = None
        if not call_id:
            self.writer.end_message()
            self.outbox.put(schema.ToolCallStart(tool_call_id=shown.tool_call_id, title=shown.title or ""))
        try:
            chosen = await self.outbox.ask(shown, options)
        finally:
            progress = schema.ToolCallProgress(tool_call_id=shown.tool_call_id, status="failed")
            if chosen not in (None, "no"):
                progress.status = "in_progress" if call_id else "completed"
            self.outbox.put(progress)
        return chosen


def _shown(question: Question) -> schema.ToolCallUpdate:
    """All of the action, and why it asks."""
    shown = schema.ToolCallUpdate(tool_call_id="")
    content: list[CallContent] = [text_content(reason)] if (reason := describe_reason(question)) else []
    match question.action:
        case Edit(changes):
            verbs = [f"{'Delete' if change.deletes else 'Edit'} {change.path.name}" for change in changes]
            shown.title = printable(", ".join(verbs))
            shown.kind = "edit"
            shown.locations = locations_of(changes)
            content += diff_content(changes)
        case Command(text, background=background, folder=folder):
            where = "Outside the sandbox: " if question.verdict.outside else ""
            shown.title, shown.kind = where + printable(text), "execute"
            content.append(verbatim_content(printable(text)))
            if folder:
                shown.title += printable(f" (in {folder})")
            if background:
                content.append(text_content("It keeps running in the background."))
        case Fetch(url, host):
            shown.title = printable(f"Read a page from {host}")
            shown.kind = "fetch"
            content.append(verbatim_content(printable(url)))
        case ExternalCall(server, tool, arguments):
            shown.title = printable(f"{tool} on the MCP server {server}")
            content.append(verbatim_content(printable(json.dumps(arguments, indent=2, ensure_ascii=False))))
    shown.content = content
    return shown
