"""The steps of the conversation in hand."""

from collections.abc import Iterable

from coding_agent.core.events import Compacted, Listener, StepRecorded
from coding_agent.core.history import Step


class History:
    """It only grows, until a compaction replaces it. Listeners hear of both."""

    def __init__(self, emit: Listener, steps: Iterable[Step] = ()) -> None:
        self._emit = emit
        self._changed: dict[str, None] = {}
        self.steps = list(steps)

    @property
    def changed_this_turn(self) -> tuple[str, ...]:
        return tuple(self._changed)

    def begin_turn(self) -> None:
        self._changed.clear()

    def record(self, step: Step) -> None:
        self._changed |= dict.fromkeys(path for result in step.results for path in result.changed)
        self.steps.append(step)
        self._emit(StepRecorded(step))

    def replace(self, steps: Iterable[Step], tokens_before: int, tokens_after: int) -> None:
        self.steps = list(steps)
        self._emit(Compacted(tuple(self.steps), tokens_before, tokens_after))
