"""From the lines of a conversation file back to its history."""

import json
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from coding_agent.core.errors import AgentError
from coding_agent.core.history import Step, ToolResult
from coding_agent.core.messages import Json, ToolCall
from coding_agent.storage.records import load_call, load_result, load_step

VERSION = 1
DAMAGED = (ValueError, KeyError, TypeError, AttributeError, RecursionError)
_INTERRUPTED = ToolResult(
    "Interrupted: the agent was stopped during this call. It may have run in part, in full or not at all.", "cancelled"
)


@dataclass(frozen=True)
class TurnStart:
    """A message of the user's, and the history as it stood before it, whatever has been compacted since."""

    task: str
    steps: tuple[Step, ...]
    checkpoints: tuple[int, ...] | None = None  # Those that the turn made. Unknown if its end was not recorded.


@dataclass
class Timeline:
    steps: list[Step] = field(default_factory=list)
    turns: list[TurnStart] = field(default_factory=list)

    def add(self, step: Step) -> None:
        if step.task:
            self.turns.append(TurnStart(step.task, tuple(self.steps)))
        self.steps.append(step)

    def end_turn(self, checkpoints: Iterable[int]) -> None:
        if self.turns and self.turns[-1].checkpoints is None:
            self.turns[-1] = replace(self.turns[-1], checkpoints=tuple(checkpoints))


def replay(path: Path, content: bytes) -> Timeline:
    """A torn or damaged line costs only itself."""
    history = _Replay(path)
    for line in content.splitlines():
        with suppress(*DAMAGED):
            history.apply(json.loads(line))
    history.close_open_calls()
    return history.timeline


class _Replay:
    def __init__(self, path: Path) -> None:
        self._path = path
        self.timeline = Timeline()
        self._open: list[tuple[ToolCall, ToolResult]] = []  # Calls that began, whose step has not been seen yet.

    def apply(self, record: Json) -> None:
        match record["type"]:
            case "opened":
                if record["version"] > VERSION:
                    raise AgentError(f"{self._path} was written by a newer coding-agent. Upgrade to open it.")
                self.close_open_calls()
            case "call":
                self._open.append((load_call(record), _INTERRUPTED))
            case "result":
                result = load_result(record)
                self._open = [(call, result if call.id == record["id"] else old) for call, old in self._open]
            case "step":
                step = load_step(record)
                recorded = {call.id for call in step.calls}
                self._open = [(call, result) for call, result in self._open if call.id not in recorded]
                self.close_open_calls()
                self.timeline.add(step)
            case "ended":
                self.timeline.end_turn(record["checkpoints"])
            case "compacted":
                self.timeline.steps = [load_step(step) for step in record["steps"]]
                self._open = []
                if "turns" in record:  # A rewind.
                    del self.timeline.turns[record["turns"] :]

    def close_open_calls(self) -> None:
        if self._open:
            calls, results = zip(*self._open, strict=True)
            self.timeline.add(Step(calls=calls, results=results))
            self._open = []
