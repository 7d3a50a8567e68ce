"""The steps of the conversation in hand."""

from collections import deque
from collections.abc import Iterable

from coding_agent.core.events import Compacted, Listener, StepRecorded, TodosChanged
from coding_agent.core.history import Standing, Step, Todo


class History:
    """It only grows, until a compaction replaces it. Listeners hear of both."""

    def __init__(self, emit: Listener, steps: Iterable[Step] = ()) -> None:
        self._emit = emit
        self._changed: dict[str, None] = {}
        self.steps = list(steps)
        self.unread: deque[str] = deque()  # What the user has typed during the turn, and the model has not been sent.

    @property
    def todos(self) -> tuple[Todo, ...]:
        lists = [result.todos for step in self.steps for result in step.results if result.todos is not None]
        return lists[-1] if lists else ()

    def unheard(self, standing: Standing) -> Standing:
        """The parts that the model has not been told, or that have changed since."""
        told = {heading: text for step in self.steps for heading, text in step.standing.items()}
        return {heading: text for heading, text in standing.items() if told.get(heading) != text}

    @property
    def changed_this_turn(self) -> tuple[str, ...]:
        return tuple(self._changed)

    def begin_turn(self) -> None:
        self._changed.clear()

    def record(self, step: Step) -> None:
        self._changed |= dict.fromkeys(path for result in step.results for path in result.changed)
        self.steps.append(step)
        self._emit(StepRecorded(step))
        if any(result.todos is not None for result in step.results):
            self._emit(TodosChanged(self.todos))

    def replace(self, steps: Iterable[Step], tokens_before: int, tokens_after: int) -> None:
        self.steps = list(steps)
        self._emit(Compacted(tuple(self.steps), tokens_before, tokens_after))
