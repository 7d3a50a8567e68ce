"""How a protocol talks to the loop: it yields a move, and is sent the outcome or thrown the move's error."""

from collections.abc import Awaitable, Generator
from dataclasses import dataclass
from typing import Any, TypeVar, cast

from coding_agent.core.actions import Action
from coding_agent.core.history import CheckReport, Step, StopReason, ToolResult
from coding_agent.core.messages import Message, Reply, Request

T = TypeVar("T")


@dataclass(frozen=True)
class Ask:
    request: Request
    tail: tuple[Message, ...] = ()  # The request's last messages, if they are scratch that the history lacks.


@dataclass(frozen=True)
class Act:
    """Run the step's calls, if it has any, and add it to the history with the exchanges since the last one."""

    step: Step
    action: Action | None = None  # What its one call stands for, where code has worked that out already.


@dataclass(frozen=True)
class Wait:
    """Look something up, without changing anything."""

    lookup: Awaitable[Any]


@dataclass(frozen=True)
class Ending:
    answer: str
    stop_reason: StopReason = "answered"
    check: CheckReport | None = None


Move = Ask | Act | Wait
Moves = Generator[Move, Any, T]


def ask(request: Request, tail: tuple[Message, ...] = ()) -> Moves[Reply]:
    return cast(Reply, (yield Ask(request, tail)))


def act(step: Step, action: Action | None = None) -> Moves[tuple[ToolResult, ...]]:
    return cast(tuple[ToolResult, ...], (yield Act(step, action)))


def wait(lookup: Awaitable[T]) -> Moves[T]:
    return cast(T, (yield Wait(lookup)))
