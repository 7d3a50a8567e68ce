"""Putting calls and turns into words, the same in every front end."""

import json

from coding_agent.core.history import CheckReport, ToolResult, TurnReport
from coding_agent.core.messages import ToolCall
from coding_agent.frontends.text import count, one_line

_ENDINGS = {
    "blocked": "Not finished: a call needed an approval that nobody could give.",
    "checks_failed": "Not finished: the check still fails.",
    "step_limit": "Not finished: the step limit was reached (--max-steps).",
    "stuck": "Not finished: the model made no progress.",
    "interrupted": "Interrupted.",
}
_CHECKS = {"passed": "Check passed", "failed": "Check failed", "failed_as_before": "Check fails as it did before"}
FILES_NAMED = 12


def describe_subject(call: ToolCall) -> str:
    """What a call is about: its command, query or file."""
    subject = next((call.arguments[key] for key in ("cmd", "query", "path") if key in call.arguments), None)
    if subject is None:
        subject = json.dumps(call.arguments, ensure_ascii=False) if call.arguments else ""
    return one_line(str(subject))


def describe_result(result: ToolResult) -> str:
    if result.status == "ok":
        return one_line(result.summary)
    words = one_line(result.summary or result.text, 300)
    return words if words.lower().startswith(result.status) else f"{result.status}: {words}"


def describe_work(report: TurnReport) -> list[str]:
    """What we saw happen, whatever the model claims."""
    changed = report.files_changed
    more = f" and {len(changed) - FILES_NAMED:,} more" if len(changed) > FILES_NAMED else ""
    files = f"Changed {count(len(changed), 'file')}: {', '.join(changed[:FILES_NAMED])}{more}"
    lines = [files if changed else "No files changed"]
    if changed or report.check:
        lines.append(_describe_check(report.check))
    return lines


def describe_ending(report: TurnReport) -> str:
    """Why the turn fell short, or nothing if it did not."""
    return report.error or _ENDINGS.get(report.stop_reason, "")


def describe_no_sandbox(problem: str) -> str:
    return (
        f"There is no sandbox, so auto mode runs the model's commands unasked, with all your rights. {problem}".strip()
    )


def _describe_check(check: CheckReport | None) -> str:
    if check is None:
        return "Not checked"
    if check.outcome == "not_checked":
        return f"Not checked: {one_line(check.detail or check.command, 200)}"
    return f"{_CHECKS[check.outcome]}: {one_line(check.command)}"
