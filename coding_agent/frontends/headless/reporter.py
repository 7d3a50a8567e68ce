"""What a run without the REPL writes: its result on stdout, and its progress on stderr."""

import json
import sys
from collections.abc import Callable
from dataclasses import dataclass, field

from coding_agent.core.events import CallFinished, CallStarted, Compacted, Event, Notice, TodosChanged, TurnEnded
from coding_agent.core.history import TurnReport
from coding_agent.core.messages import Json
from coding_agent.frontends.headless.shapes import event_json, report_json
from coding_agent.frontends.plain import say, show, write
from coding_agent.frontends.record import (
    SubTask,
    describe_ending,
    describe_result,
    describe_subject,
    describe_trial,
    describe_work,
    is_trial,
)
from coding_agent.guard.masks import Secrets


@dataclass
class Reporter:
    form: str
    on_closed_pipe: Callable[[], None] = lambda: None
    report: TurnReport | None = None
    secrets: Secrets = field(default_factory=Secrets)
    _sub_task: SubTask = field(default_factory=SubTask)

    def __call__(self, event: Event) -> None:
        self._sub_task(event)
        indent = "  " if self._sub_task.parent else ""
        if self.form == "stream-json" and (line := event_json(event, self._sub_task.parent)):
            self._write_json(line)
        match event:
            case CallFinished(call, result) if is_trial(call):
                say(f"  {describe_trial(call, result)}")
            case CallStarted(call) if not is_trial(call):
                say(f"{indent}> {call.name} {describe_subject(call)}")
            case CallFinished(_, result) if outcome := describe_result(result):
                say(f"{indent}  {outcome}")
            case TodosChanged(todos) if todos:
                say("\n".join(f"  {todo}" for todo in todos))
            case Compacted(_, before, after) if before:
                say(f"Compacted the conversation from {before:,} to {after:,} tokens.")
            case Notice(text):
                say(text)
            case TurnEnded(report):
                self.report = report

    def finish(self, report: TurnReport) -> None:
        if self.form == "json":
            self._write_json(report_json(report))
        elif self.form == "stream-json":
            self._write_json({"type": "result", **report_json(report)})
        elif report.answer:
            show(self.secrets.mask_known(report.answer))
        if report.files_changed or report.stop_reason != "error":
            say("\n".join(describe_work(report)))
        if ending := describe_ending(report):
            say(f"coding-agent: {ending}")

    def _masked(self, data: object) -> object:
        match data:
            case str():
                return self.secrets.mask_known(data)
            case list():
                return [self._masked(item) for item in data]
            case dict():
                return {key: self._masked(value) for key, value in data.items()}
        return data

    def _write_json(self, fields: Json) -> None:
        if not write(sys.stdout, json.dumps(self._masked(fields)) + "\n"):
            self.on_closed_pipe()
