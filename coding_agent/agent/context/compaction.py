"""The shorter histories that a compaction can choose from. Each keeps the current task as the user wrote it."""

from collections.abc import Iterator, Sequence

from coding_agent.agent.context.digest import STATE_KEY, Digest
from coding_agent.agent.context.trimming import loaded_skills, masked, step_bytes, with_shorter_results
from coding_agent.core.budget import Budget
from coding_agent.core.history import Step


class Compaction:
    """A history in four parts: earlier turns, the current task, its older steps, and its recent ones."""

    def __init__(self, steps: Sequence[Step], budget: Budget, recent_tokens: int) -> None:
        self._budget = budget
        opening = max((index for index, step in enumerate(steps) if step.task), default=0)
        cut = _start_of_recent(steps, opening + 1, budget.size(recent_tokens))
        self._earlier = list(steps[:opening])
        self._task = list(steps[opening : opening + 1])
        self._older = list(steps[opening + 1 : cut])
        self._recent = list(steps[cut:])

    @property
    def _drops_anything(self) -> bool:
        return any(not step.hidden and STATE_KEY not in step.state for step in self._earlier + self._older)

    @property
    def reading_at_stake(self) -> int:
        """The tokens that were read for the current task, and would be removed."""
        results = (result for step in self._older if not step.hidden for result in step.results)
        return sum(self._budget.tokens(result.text) for result in results if result.read_only)

    @property
    def recent_calls(self) -> list[str]:
        return Digest.of([], self._recent).done

    def before_recent(self) -> list[Step]:
        return self._earlier + self._task + self._older

    def essentials(self) -> list[Step]:
        return self._task + self._recent

    def masked(self) -> list[Step]:
        return [*map(masked, self._earlier), *self._task, *map(masked, self._older), *self._recent]

    def digested(self, notes: str = "") -> list[Step]:
        """Return the history with a digest for its older steps.

        Without notes from the model, its notes from the last compaction stay.
        """
        if not self._drops_anything:
            return self.before_recent() + self._recent
        skills = loaded_skills(self._earlier + self._older, self._budget.size(self._budget.window // 4))
        return self._digested(self._older, self._task, skills + self._recent, notes)

    def last_resorts(self, notes: str) -> Iterator[list[Step]]:
        """Ever smaller: the newest results are cut, then the task's attachments go, then the newest steps too."""
        bare_task = list(map(masked, self._task))
        for task, share in ((self._task, 1), (self._task, 2), (self._task, 4), (bare_task, 2), (bare_task, 8)):
            recent = [with_shorter_results(s, self._budget.size(self._budget.result // share)) for s in self._recent]
            yield self._digested(self._older, task, recent, notes)
        yield self._digested(self._older + self._recent, bare_task, [], notes)

    def _digested(self, dropped: list[Step], task: list[Step], recent: list[Step], notes: str) -> list[Step]:
        if not self._earlier and not dropped:
            return task + recent
        digest = Digest.of(self._earlier, dropped)
        digest.notes = notes or digest.notes
        kept = [*_latest_todos(self._earlier + dropped), *_latest_state(self._earlier)]
        return [digest.step(self._budget), *kept, *task, *_latest_state(dropped), *recent]


def _latest_todos(steps: Sequence[Step]) -> list[Step]:
    """The call that last set the list, for the front end and the next digest."""
    pairs = [pair for step in steps for pair in zip(step.calls, step.results, strict=True)]
    for call, result in reversed(pairs):
        if result.todos is not None:
            return [Step(calls=(call,), results=(result,), hidden=True)]
    return []


def _latest_state(steps: Sequence[Step]) -> list[Step]:
    return [Step(state=step.state, hidden=True) for step in steps if step.state and STATE_KEY not in step.state][-1:]


def _start_of_recent(steps: Sequence[Step], first: int, size: int) -> int:
    """Recent are the model's last move with all that follows it, and as many steps before it as fit in `size`."""
    start, has_move = len(steps), False
    while start > first:
        step = steps[start - 1]
        size -= step_bytes(step)
        if size < 0 and has_move:
            break
        has_move = has_move or (not step.hidden and bool(step.text or step.calls))
        start -= 1
    return start
