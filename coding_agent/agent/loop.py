"""The two things that a protocol can do: ask the model, and run a step's calls."""

import asyncio
from dataclasses import dataclass, field, replace
from functools import partial

from coding_agent.agent.history import History
from coding_agent.agent.images import ImageFilter
from coding_agent.agent.streaming import receive
from coding_agent.agent.usage import StepLimitReached, UsageTracker
from coding_agent.core.actions import Action
from coding_agent.core.budget import Budget
from coding_agent.core.events import Listener, Notice, Steered
from coding_agent.core.history import Ending, Exchange, Step, Task, ToolResult
from coding_agent.core.messages import Message, ModelInfo, Reply, Request
from coding_agent.core.ports import CallRunner, Provider, TurnProtocol
from coding_agent.guard.masks import Secrets, masked_request

CANCELLED = ToolResult("Cancelled: the turn was stopped before this call finished.", "cancelled")


def no_vision(model: ModelInfo) -> Notice:
    return Notice(f"{model.name} has no vision, so no image was sent to it.", warning=True)


@dataclass
class Agent:
    """Serves one conversation, or one sub-task."""

    provider: Provider
    batches: CallRunner  # See batches.py.
    history: History
    emit: Listener
    tracker: UsageTracker
    budget: Budget
    secrets: Secrets = field(default_factory=Secrets)
    steps: list[Step] = field(default_factory=list)  # Those of the turn in hand.
    _images: ImageFilter = field(default_factory=ImageFilter)
    _protocol: TurnProtocol | None = None
    _planning: bool = False
    _exchanges: list[Exchange] = field(default_factory=list)

    def begin_turn(self) -> None:
        self.steps, self._exchanges = [], []
        self.tracker.reset()
        self.history.begin_turn()

    async def play(self, protocol: TurnProtocol, task: Task) -> Ending:
        """Have the protocol do the task, within the step limit."""
        self._protocol = protocol
        self._planning = task.planning
        try:
            return await protocol.play(task)
        except StepLimitReached:
            return Ending(f"Stopped unfinished after {self.tracker.calls} tool calls (--max-steps).", "step_limit")
        finally:
            self._protocol = None

    async def ask(self, request: Request, tail: tuple[Message, ...] = ()) -> Reply:
        """Stream a reply. `tail` is the request's last messages, if they are scratch that the history lacks."""
        request = await asyncio.to_thread(masked_request, request, self.secrets)
        try:
            reply = await self._images.send(request, partial(receive, self.provider, emit=self.emit), self.emit)
        finally:
            self.budget.window = self.provider.model.window  # It steps down if the loaded model does not fit.
        self.tracker.usage += reply.usage
        if self._protocol:
            provider = self.provider.model.provider
            self._exchanges.append(Exchange(self._protocol.name, provider, tail, reply.message, reply.usage))
        return reply

    async def run(self, step: Step, action: Action | None = None) -> tuple[ToolResult, ...]:
        """Run the step's calls and record it. `action` is what its one call stands for, if code has worked that out."""
        results: list[ToolResult] = []
        try:
            while waiting := step.calls[len(results) :]:
                allowed = len(waiting) if step.hidden else await self.tracker.spend(len(waiting))
                async for result in self.batches.run(waiting[:allowed], action, results):
                    results.append(result)
        finally:
            # However the step ends, each call has a result, so the history stays valid.
            missing = len(step.calls) - len(results)
            self.record(replace(step, results=(*results, *[CANCELLED] * missing)))
        if any(result.images for result in results) and not self.provider.model.vision:
            self.emit(no_vision(self.provider.model))
        return tuple(results)

    def take_corrections(self) -> list[str]:
        """Record and return what the user has typed since the model was last asked."""
        corrections = []
        while self.history.unread:
            text = self.history.unread.popleft()
            self.emit(Steered(text))
            self.record(Step(prompt=text, correction=text))
            corrections.append(text)
        return corrections

    def record(self, step: Step) -> None:
        """Add a step to the history."""
        if step.task and any(earlier.task for earlier in self.steps):  # Another protocol has taken over the turn.
            step = replace(step, task="", prompt="", images=())
        if step.task:
            step = replace(step, planning=self._planning)
        # A check may run between a reply and its calls; the exchange belongs with the calls.
        if not step.hidden:
            step = replace(step, exchanges=tuple(self._exchanges))
            self._exchanges = []
        self.steps.append(step)
        self.history.record(step)
