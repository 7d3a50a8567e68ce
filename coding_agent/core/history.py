"""A conversation, as steps that every protocol, provider and front end understands."""

from dataclasses import dataclass, field
from typing import Literal

from coding_agent.core.messages import Image, Json, Message, ToolCall, Usage

# "refused" is a no from the guard or the user; "blocked" needed an approval that nobody could give.
Status = Literal["ok", "failed", "refused", "blocked", "cancelled"]
StopReason = Literal["answered", "blocked", "checks_failed", "step_limit", "stuck", "error", "interrupted"]
Standing = dict[str, str]  # What stays true for the rest of a conversation, by heading.


def standing_text(standing: Standing) -> str:
    return "\n".join(f"{heading}: {text}" for heading, text in standing.items())


@dataclass(frozen=True)
class CommandRun:
    command: str
    exit_code: int | None  # None if it timed out or is still running.


@dataclass(frozen=True)
class Todo:
    text: str
    status: Literal["pending", "in_progress", "completed"] = "pending"

    def __str__(self) -> str:
        mark = {"pending": " ", "in_progress": ">", "completed": "x"}[self.status]
        return f"[{mark}] {self.text}"


@dataclass(frozen=True)
class ToolResult:
    text: str  # For the model. The rest is for people and for our own records.
    status: Status = "ok"
    summary: str = ""
    diff: str = ""
    changed: tuple[str, ...] = ()
    ran: CommandRun | None = None
    objection: str = ""  # The reason that the user gave for refusing.
    read_only: bool = False  # The guard knew that the call could change nothing.
    images: tuple[Image, ...] = ()
    todos: tuple[Todo, ...] | None = None  # The whole to-do list, if the call set it.
    waiting: bool = False  # It reports on a job that is still running, so asking again is no repetition.
    partial: bool = False  # There was more than its share of the window could hold.
    silent: bool = False  # Its command printed nothing.


@dataclass(frozen=True)
class Exchange:
    """A request and its reply as they went over the wire, less the history that came before."""

    protocol: str
    provider: str
    tail: tuple[Message, ...]
    reply: Message
    usage: Usage = field(default_factory=Usage)


@dataclass(frozen=True)
class Step:
    """In order, and each optional: a message to the model, what it said, its calls, and their results."""

    task: str = ""  # The user's own words, on the step that opens a turn.
    prompt: str = ""  # The message as sent: the task with its attachments, or a note of ours.
    text: str = ""
    calls: tuple[ToolCall, ...] = ()
    results: tuple[ToolResult, ...] = ()  # One for each call, once the step is recorded.
    exchanges: tuple[Exchange, ...] = ()
    state: Json = field(default_factory=dict)  # A protocol's own plain data, such as its work list.
    hidden: bool = False  # Our own business, such as a check, which no model is shown.
    images: tuple[Image, ...] = ()  # They go with the prompt.
    correction: str = ""  # The user's own words, typed while the turn ran.
    standing: Standing = field(default_factory=dict)  # The parts of the prompt that outlive a compaction.
    plan: bool = False  # The text is a plan that the user asked for.
    planning: bool = False  # The task was given in plan mode.


@dataclass(frozen=True)
class Task:
    text: str
    notes: tuple[str, ...] = ()  # What the model must also know: the mode, an undo, piped input, attached files.
    images: tuple[Image, ...] = ()
    planning: bool = False  # It was given in plan mode.

    @property
    def prompt(self) -> str:
        return "\n\n".join([*self.notes, self.text])


@dataclass(frozen=True)
class CheckReport:
    command: str
    outcome: Literal["passed", "failed", "failed_as_before", "not_checked"]
    detail: str = ""
    reaches_change: bool | None = None  # Whether it runs the changed code. None if that is unknown.


@dataclass(frozen=True)
class Confidence:
    """How far a change is shown to be right."""

    level: Literal["tested", "likely", "unsure"]
    evidence: str  # What shows it, or for "unsure", what to look at.


@dataclass(frozen=True)
class Ending:
    """How a protocol ends a turn."""

    answer: str
    stop_reason: StopReason = "answered"
    check: CheckReport | None = None
    confidence: Confidence | None = None  # By the protocol's own evidence, apart from the check.
    keeps_behaviour: bool = False  # The change should alter nothing that a test could see.


@dataclass(frozen=True)
class FileReport:
    """What happened to files in a turn, by name."""

    changed: tuple[str, ...] = ()
    ignored: tuple[str, ...] = ()  # Ignored files that changed although no call named them.
    during_jobs: tuple[str, ...] = ()  # Those of `changed` that a background job, or the user, changed between calls.
    between_turns: tuple[str, ...] = ()  # What a job, or the user, changed since the turn before.
    earlier_versions: tuple[str, ...] = ()  # Where to find those as they were.
    unwatched: tuple[str, ...] = ()  # Folders in which the turn's commands may have changed files unseen.


@dataclass(frozen=True)
class TurnReport:
    """Our own record of a turn, whatever the model claims."""

    answer: str
    stop_reason: StopReason
    files_changed: tuple[str, ...] = ()
    commands: tuple[CommandRun, ...] = ()
    check: CheckReport | None = None
    usage: Usage = field(default_factory=Usage)
    session: str = ""
    error: str = ""
    checkpoints: tuple[int, ...] = ()  # The numbers under which its changes are kept for undo.
    files: FileReport = field(default_factory=FileReport)
    confidence: Confidence | None = None  # None if no file changed.
