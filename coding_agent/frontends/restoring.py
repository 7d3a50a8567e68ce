"""Undo, redo and rewind within a conversation, where the user can be asked and the model must be told."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass

from coding_agent.core.errors import AgentError
from coding_agent.frontends.text import one_line
from coding_agent.session import Session
from coding_agent.storage.replay import TurnStart
from coding_agent.workspace.checkpoints import Restored


@dataclass(frozen=True)
class Restoring:
    """Each method returns what it did, and nothing if the user said no."""

    session: Session
    say: Callable[[str], None]
    confirm: Callable[[str], Awaitable[bool]]

    async def undo(self) -> Restored | None:
        number = await self._choose_turn("undo")
        return await self._undo(number) if number else None

    async def redo(self) -> Restored | None:
        number = await self._choose_turn("redo")
        if not number:
            return None
        checkpoints = self.session.workbench.checkpoints
        restored = await checkpoints.redo(number=number)
        if restored.conflicts:
            if not await self._may_discard(restored):
                return None
            restored = await checkpoints.redo(force=True, number=number)
        return self._announce(restored)

    async def undo_since(self, turn: int) -> list[Restored] | None:
        """Undo this conversation's changes from one of its turns on. Those of other conversations stay."""
        waiting = await self.session.workbench.checkpoints.waiting()
        later = self.session.turns[turn:]
        ours = _made_by(later, waiting)
        for number in _perhaps_made_by(later, waiting) - ours:
            if await self._is_ours(waiting[number], "undo"):
                ours.add(number)
        undone = []
        for number in sorted(ours, reverse=True):
            restored = await self._undo(number)
            if restored is None:
                return None
            undone.append(restored)
        return undone

    async def _choose_turn(self, verb: str) -> int | None:
        """Return this agent's next turn or, if it has none and the user agrees, the project's."""
        checkpoints = self.session.workbench.checkpoints
        waiting = await checkpoints.waiting(undone=verb == "redo")
        if not waiting:
            raise AgentError(f"There is nothing to {verb} in {self.session.settings.project}.")
        ours = _made_by(self.session.turns, waiting) | set(checkpoints.run) | checkpoints.undone_here
        perhaps = _perhaps_made_by(self.session.turns, waiting)
        for number, task in waiting.items():
            if number in ours:
                return number
            if number in perhaps:
                return number if await self._is_ours(task, verb) else None
        number, task = next(iter(waiting.items()))
        question = f'This conversation has nothing to {verb}. {verb.title()} "{one_line(task, 60)}", from another?'
        return number if await self.confirm(question) else None

    async def _is_ours(self, task: str, verb: str) -> bool:
        return await self.confirm(f'"{one_line(task, 60)}" was cut off, or is another agent\'s. {verb.title()} it?')

    async def _undo(self, number: int) -> Restored | None:
        checkpoints = self.session.workbench.checkpoints
        restored = await checkpoints.undo(number=number, unsure="ask")
        force = bool(restored.conflicts)
        if force:
            if not await self._may_discard(restored):
                return None
            restored = await checkpoints.undo(force, number, unsure="ask")
        if restored.unsure:
            self.say(restored.describe())
            take = await self.confirm("Undo those too?")
            if not take and not restored.has_sure:
                return None
            restored = await checkpoints.undo(force, number, "take" if take else "leave")
        return self._announce(restored)

    async def _may_discard(self, restored: Restored) -> bool:
        self.say(restored.describe())
        return await self.confirm("Go on, and discard those changes?")

    def _announce(self, restored: Restored) -> Restored | None:
        self.say(restored.describe())
        if restored.conflicts:  # A file was saved while the question waited.
            return None
        self.session.tell(restored.for_the_model())
        return restored


def _made_by(turns: Sequence[TurnStart], waiting: Mapping[int, str]) -> set[int]:
    """Return the checkpoints of these turns.

    The task must match too, since numbers start again when the store is deleted.
    """
    return {number for turn in turns for number in turn.checkpoints or () if waiting.get(number) == turn.task}


def _perhaps_made_by(turns: Sequence[TurnStart], waiting: Mapping[int, str]) -> set[int]:
    """Return the checkpoints that unfinished turns may have made.

    Only its words lead to the changes of a turn whose end is not on record, as when the agent was killed.
    """
    found: set[int] = set()
    for turn in turns:
        if turn.checkpoints is None:
            alike = [number for number, task in waiting.items() if task == turn.task and number not in found]
            found.update(alike[:1])
    return found
