"""A turn's events, as updates for the editor."""

import secrets
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from acp import schema

from coding_agent.core import events
from coding_agent.core.actions import FileChange
from coding_agent.core.history import Step, Todo, ToolResult, TurnReport
from coding_agent.core.messages import ToolCall
from coding_agent.frontends.acp.calls import diff_content, locations_of, start_of, verbatim_content
from coding_agent.frontends.acp.outbox import Outbox
from coding_agent.frontends.record import (
    SubTask,
    describe_ending,
    describe_trial,
    describe_work,
    is_trial,
    unstreamed_part,
    went_well,
)
from coding_agent.frontends.text import well_formed


@dataclass
class UpdateWriter:
    outbox: Outbox
    root: Path
    turn_edits: Callable[[], Sequence[FileChange]] = tuple
    _sub_task: SubTask = field(default_factory=SubTask)
    _ids: dict[int, str] = field(default_factory=dict)  # Ours for each open call, since some servers repeat theirs.
    _edits_shown: int = 0
    _reply: str = ""
    _last_reply: str = ""
    _mid_text: bool = False  # The editor joins text to the text before it, unless a call came between.

    @property
    def current_call(self) -> str | None:
        return next(reversed(self._ids.values()), None)

    def __call__(self, event: events.Event) -> None:
        self._sub_task(event)
        match event:
            case events.TurnStarted():
                self._edits_shown, self._last_reply = 0, ""
            case events.TextStreamed(text, thinking):
                self._stream(text, thinking)
            case events.ReplyFinished():
                self._end_reply()
            case events.CallStarted(call):
                self._start_call(call)
            case events.CallFinished(call, result):
                edits = self.turn_edits()[self._edits_shown :] if result.diff else []  # The last of a batch has it.
                self._edits_shown += len(edits)
                self._finish_call(call, result, edits)
            case events.TodosChanged(todos):
                self.show_todos(todos)
            case events.Notice(text):
                self.say(text)
            case events.TurnEnded(report):
                self._end_turn(report)

    def say(self, text: str) -> None:
        """A paragraph of its own."""
        self._end_reply()
        self._stream(text, thinking=False)
        self._reply = ""

    def end_message(self) -> None:
        self._mid_text = False

    def show_todos(self, todos: Sequence[Todo]) -> None:
        entries = [
            schema.PlanEntry(content=well_formed(todo.text), priority="medium", status=todo.status) for todo in todos
        ]
        self.outbox.put(schema.AgentPlanUpdate(entries=entries))

    def replay(self, steps: Sequence[Step]) -> None:
        for step in (step for step in steps if not step.hidden):
            if said := step.task or step.correction:
                self.outbox.put(schema.UserMessageChunk(content=schema.TextContentBlock(text=well_formed(said))))
                self.end_message()
            if step.text:
                self.say(step.text)
            for call, result in zip(step.calls, step.results, strict=False):
                self._start_call(call)
                self._finish_call(call, result, ())

    def _stream(self, text: str, thinking: bool) -> None:
        if thinking:
            self.outbox.put(schema.AgentThoughtChunk(content=schema.TextContentBlock(text=well_formed(text))))
            return
        gap = "\n\n" if self._mid_text and not self._reply else ""
        self.outbox.put(schema.AgentMessageChunk(content=schema.TextContentBlock(text=gap + well_formed(text))))
        self._reply, self._mid_text = self._reply + text, True

    def _end_reply(self) -> None:
        self._last_reply = self._reply if self._reply.strip() else self._last_reply
        self._reply = ""

    def _start_call(self, call: ToolCall) -> None:
        self._end_reply()
        self.end_message()
        self._ids[id(call)] = new_call_id()
        self.outbox.put(start_of(call, self._ids[id(call)], self.root, self._sub_task.parent))

    def _finish_call(self, call: ToolCall, result: ToolResult, edits: Sequence[FileChange]) -> None:
        progress = schema.ToolCallProgress(tool_call_id=self._ids.pop(id(call)), status="completed")
        if is_trial(call):
            progress.title = well_formed(describe_trial(call, result))
        else:
            progress.status = "completed" if went_well(result) else "failed"
            shown = result.diff if result.diff and not result.ran else result.text
            progress.content = diff_content(edits) or [verbatim_content(shown)]
            progress.locations = locations_of(edits) or None
        self.outbox.put(progress)

    def _end_turn(self, report: TurnReport) -> None:
        self._end_reply()
        while self._ids:  # Those that were interrupted.
            self.outbox.put(schema.ToolCallProgress(tool_call_id=self._ids.popitem()[1], status="failed"))
        if unseen := unstreamed_part(report, self._last_reply):
            self.say(unseen)
        if report.stop_reason not in ("interrupted", "error") and (ending := describe_ending(report)):
            self.say(ending)
        if report.files_changed:
            self.say(" · ".join(describe_work(report)))


def new_call_id() -> str:
    return f"call_{secrets.token_hex(6)}"
