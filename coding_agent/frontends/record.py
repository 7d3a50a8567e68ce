"""Putting calls and turns into words, the same in every front end."""

import json
from dataclasses import dataclass

from coding_agent.core import events
from coding_agent.core.actions import Command, Edit, Question
from coding_agent.core.history import CheckReport, FileReport, ToolResult, TurnReport
from coding_agent.core.messages import ToolCall
from coding_agent.core.settings import Mode
from coding_agent.frontends.text import count, one_line

_ENDINGS = {
    "blocked": "Not finished: a call needed an approval that nobody could give.",
    "checks_failed": "Not finished: the check does not pass.",
    "step_limit": "Not finished: the step limit was reached (--max-steps).",
    "stuck": "Not finished: the model made no progress.",
    "interrupted": "Interrupted.",
}
_CHECKS = {"passed": "Check passed", "failed": "Check failed", "failed_as_before": "Check fails as it did before"}
_SUBJECTS = ("cmd", "command", "question", "query", "pattern", "path", "file_path", "url", "name")
FILES_NAMED = 12
MODE_MEANINGS: dict[Mode, str] = {
    "plan": "changes nothing",
    "ask": "asks before edits and commands",
    "edit": "edits freely, asks before commands",
    "auto": "asks only before what is destructive or leaves the sandbox",
}


@dataclass
class SubTask:
    """A listener that knows whether a call is made inside a sub-task."""

    parent: ToolCall | None = None  # The sub-task around the latest call.
    _running: ToolCall | None = None

    def __call__(self, event: events.Event) -> None:
        match event:
            case events.CallStarted(call):
                self.parent = self._running
                self._running = self._running or (call if call.name == "explore" else None)
            case events.CallFinished(call) if call is self._running:
                self.parent = self._running = None
            case events.TurnEnded():
                self.parent = self._running = None


def describe_subject(call: ToolCall) -> str:
    """What a call is about: its command, query or file."""
    subject = next((call.arguments[key] for key in _SUBJECTS if key in call.arguments), None)
    if subject is None:
        subject = json.dumps(call.arguments, ensure_ascii=False) if call.arguments else ""
    return one_line(str(subject))


def went_well(result: ToolResult) -> bool:
    return result.status == "ok" and not (result.ran and result.ran.exit_code)


def describe_result(result: ToolResult) -> str:
    if result.status == "ok":
        return one_line(result.summary)
    words = one_line(result.summary or result.text, 300)
    return words if words.lower().startswith(result.status) else f"{result.status}: {words}"


def is_ordinary_edit(question: Question) -> bool:
    """Return whether only the mode holds an edit back. Any other asks in every mode, so "always" could not cover it."""
    return isinstance(question.action, Edit) and bool(question.verdict.remedy)


def describe_always(question: Question) -> str:
    """What the answer "always" would allow, or nothing if it is not on offer."""
    return "all edits" if is_ordinary_edit(question) else ", ".join(question.verdict.rules)


def describe_reason(question: Question) -> str:
    """Why it asks, or nothing if that is just what the mode does."""
    verdict = question.verdict
    is_ordinary_command = isinstance(question.action, Command) and verdict.rules and not verdict.outside
    return "" if is_ordinary_command or is_ordinary_edit(question) else verdict.reason


def is_trial(call: ToolCall) -> bool:
    """A check of a draft, on a copy of the project. That it fails is ordinary, and no news for the user."""
    return call.arguments.get("trial") is True


def describe_trial(call: ToolCall, result: ToolResult) -> str:
    return " · ".join(filter(None, [f"Tried on a copy: {describe_subject(call)}", describe_result(result)]))


def describe_work(report: TurnReport) -> list[str]:
    """What we saw happen, whatever the model claims."""
    changed = report.files_changed
    lines = [_describe_files(changed, report.files), *_describe_jobs(report.files)]
    if changed or report.check:
        lines.append(_describe_check(report.check))
    if report.confidence:
        lines.append(f"Confidence: {report.confidence.level}. {one_line(report.confidence.evidence, 400)}")
    return lines


def unstreamed_part(report: TurnReport, last_reply: str) -> str:
    """Return the part of the answer that is yet to be shown.

    An answer may be the streamed reply with words of ours after it, or not have been streamed at all.
    """
    return report.answer.strip().removeprefix(last_reply.strip()).strip()


def describe_ending(report: TurnReport) -> str:
    """Why the turn fell short, or nothing if it did not."""
    return report.error or _ENDINGS.get(report.stop_reason, "")


def describe_no_sandbox(problem: str) -> str:
    return (
        f"There is no sandbox, so auto mode runs the model's commands unasked, with all your rights. {problem}".strip()
    )


def _describe_files(changed: tuple[str, ...], files: FileReport) -> str:
    if changed and files.ignored:
        return f"Changed {count(len(changed), 'file')}: {_some(changed)}. Ignored ones too: {_some(files.ignored)}"
    if changed:
        return f"Changed {count(len(changed), 'file')}: {_some(changed)}"
    if files.ignored:
        return f"Changed only ignored files: {_some(files.ignored)}"
    if files.unwatched:
        return f"No files changed (not watched: {_some(files.unwatched)})"
    return "No files changed"


def _describe_jobs(files: FileReport) -> list[str]:
    lines = []
    if files.during_jobs:
        lines.append(f"By a background job, or by you: {_some(files.during_jobs)}")
    if files.between_turns:
        lines.append(f"Since the turn before, by a background job or by you: {_some(files.between_turns)}")
    if files.earlier_versions:
        lines.append(f"Earlier versions: {_some(files.earlier_versions)}")
    return lines


def _some(names: tuple[str, ...]) -> str:
    more = f" and {len(names) - FILES_NAMED:,} more" if len(names) > FILES_NAMED else ""
    return ", ".join(names[:FILES_NAMED]) + more


def _describe_check(check: CheckReport | None) -> str:
    if check is None:
        return "Not checked"
    if check.outcome == "not_checked":
        return f"Not checked: {one_line(check.detail or check.command, 200)}"
    if check.outcome == "passed" and check.reaches_change is False:
        return f"Not checked: {one_line(check.command)} passes. {one_line(check.detail, 200)}"
    covered = f" ({one_line(check.detail, 200)})" if check.outcome == "passed" and check.detail else ""
    return f"{_CHECKS[check.outcome]}: {one_line(check.command)}{covered}"
