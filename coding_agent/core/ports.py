"""The interfaces between the loop and everything that it drives."""

from collections.abc import AsyncGenerator, AsyncIterator, Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import Protocol

from coding_agent.core.actions import Action, Approval, Question, Verdict
from coding_agent.core.events import Notice, TextStreamed, Waiting
from coding_agent.core.history import Ending, Task, ToolResult
from coding_agent.core.messages import Json, ModelInfo, Reply, Request, ToolCall, ToolSchema

Streamed = Waiting | TextStreamed | Notice | Reply


class Provider(Protocol):
    model: ModelInfo
    think: str | None  # "on", "off" or a level. None leaves it to us.

    def stream(self, request: Request) -> AsyncGenerator[Streamed, None]:
        """End with one Reply, or raise a ProviderError. Closing the generator stops the server generating."""

    async def warm_up(self, request: Request) -> None:
        """Load the model and have it read the request, where that is free and makes the next one faster."""

    async def list_models(self) -> list[str]: ...

    async def close(self) -> None: ...


class TurnProtocol(Protocol):
    """A way of getting work out of a model. Only protocols build requests."""

    @property
    def name(self) -> str: ...

    def request(self) -> Request:
        """The fixed prompt and the history: what each request that sees the conversation starts with."""

    def opening(self) -> Request:
        """What the first request of the next turn will start with, so that the server can read it beforehand."""

    async def play(self, task: Task) -> Ending:
        """Do the work of one turn, from recording its task to recording its answer."""


@dataclass(frozen=True)
class Prepared:
    action: Action
    run: Callable[[Verdict], Awaitable["ToolResult | Retry"]]  # For an Edit, `Editor._write`.
    diff: str = ""
    # Slow work on the action, such as formatting. It is done once, just before the action is shown.
    finalize: Callable[[], Awaitable["Prepared"]] | None = None


@dataclass(frozen=True)
class Retry:
    """A result, and another attempt to offer the user in its place."""

    result: ToolResult
    again: Prepared


class Tool(Protocol):
    @property
    def schema(self) -> ToolSchema: ...

    async def prepare(self, arguments: Json) -> Prepared:
        """Work out the action without changing anything, or raise a ToolError."""


class TextSource(Protocol):
    """Something other than the disk that `read_file` can read."""

    def plan_read(self, path: str, first: int, last: int) -> Prepared | None:
        """None if the path is not one of its own. `last` is 0 for the text's end."""


class CallRunner(Protocol):
    def run(
        self, calls: Sequence[ToolCall], action: Action | None = None, earlier: Sequence[ToolResult] = ()
    ) -> AsyncIterator[ToolResult]:
        """Yield one result for each call, in order. `action` is what a single call stands for, if that is known."""


class Approver(Protocol):
    """The person at the terminal. Where there is none, there is no approver."""

    async def approve(self, question: Question) -> Approval: ...

    async def confirm(self, question: str) -> bool: ...

    async def choose(self, question: str, options: Sequence[str]) -> int | None:
        """The index of the option that the user picked, or None if they dismissed the question."""
