"""What happens in a turn. Front ends and the conversation log listen; none can steer."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from coding_agent.core.history import Step, Todo, ToolResult, TurnReport
from coding_agent.core.messages import ToolCall, Usage


@dataclass(frozen=True)
class TurnStarted:
    task: str


@dataclass(frozen=True)
class Waiting:
    on: Literal["loading", "reading", "thinking", "writing"]


@dataclass(frozen=True)
class TextStreamed:
    text: str
    thinking: bool = False


@dataclass(frozen=True)
class ReplyFinished:
    usage: Usage


@dataclass(frozen=True)
class CallStarted:
    """Sent before the call is judged or run."""

    call: ToolCall
    is_check: bool = False  # It runs the turn's check, and the model did not ask for it.


@dataclass(frozen=True)
class CallFinished:
    call: ToolCall
    result: ToolResult


@dataclass(frozen=True)
class StepRecorded:
    step: Step


@dataclass(frozen=True)
class Compacted:
    steps: tuple[Step, ...]  # The whole history from now on.
    tokens_before: int
    tokens_after: int


@dataclass(frozen=True)
class TodosChanged:
    todos: tuple[Todo, ...]  # The whole list.


@dataclass(frozen=True)
class Steered:
    """A message that was typed during the turn now goes to the model."""

    text: str


@dataclass(frozen=True)
class Notice:
    text: str
    warning: bool = False


@dataclass(frozen=True)
class TurnEnded:
    """Always sent, on errors and interruptions too. The answer may or may not have been streamed."""

    report: TurnReport


Event = (
    TurnStarted
    | Waiting
    | TextStreamed
    | ReplyFinished
    | CallStarted
    | CallFinished
    | StepRecorded
    | Compacted
    | TodosChanged
    | Steered
    | Notice
    | TurnEnded
)
Listener = Callable[[Event], None]
