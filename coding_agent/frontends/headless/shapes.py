"""The JSON that scripts rely on. Each field is spelled out, so that no change inside can alter it by accident."""

from coding_agent.core import events
from coding_agent.core.history import TurnReport
from coding_agent.core.messages import Json, ToolCall, Usage

VERSION = 1


def report_json(report: TurnReport) -> Json:
    check, confidence = report.check, report.confidence
    return {
        "version": VERSION,
        "answer": report.answer,
        "stop_reason": report.stop_reason,
        "files_changed": list(report.files_changed),
        "commands": [{"command": run.command, "exit_code": run.exit_code} for run in report.commands],
        "check": {"command": check.command, "outcome": check.outcome} if check else None,
        "confidence": confidence.level if confidence else None,
        "evidence": confidence.evidence if confidence else None,
        "usage": _usage_json(report.usage),
        "session": report.session or None,
        "error": report.error or None,
    }


def event_json(event: events.Event, parent: ToolCall | None) -> Json | None:
    """An event's line in the stream, or None if it is our own business."""
    match event:
        case events.TurnStarted(task):
            return {"type": "start", "version": VERSION, "task": task}
        case events.Waiting(on):
            return {"type": "waiting", "on": on}
        case events.TextStreamed(text, thinking):
            return {"type": "thinking" if thinking else "text", "text": text}
        case events.ReplyFinished(usage):
            return {"type": "reply_end", "usage": _usage_json(usage)}
        case events.CallStarted(call):
            within = {"parent": parent.id} if parent else {}
            return {"type": "tool_call", "id": call.id, "name": call.name, "arguments": call.arguments, **within}
        case events.CallFinished(call, result):
            outcome = {"status": result.status, "text": result.text, "files_changed": list(result.changed)}
            return {"type": "tool_result", "id": call.id, "name": call.name, **outcome}
        case events.Compacted(_, before, after):
            return {"type": "compacted", "tokens_before": before, "tokens_after": after}
        case events.TodosChanged(todos):
            return {"type": "todos", "items": [{"text": todo.text, "status": todo.status} for todo in todos]}
        case events.Notice(text, warning):
            return {"type": "notice", "text": text, "warning": warning}
    return None


def _usage_json(usage: Usage) -> Json:
    return {
        "prompt_tokens": usage.prompt_tokens,
        "output_tokens": usage.output_tokens,
        "prompt_seconds": round(usage.prompt_seconds, 3),
        "output_seconds": round(usage.output_seconds, 3),
    }
