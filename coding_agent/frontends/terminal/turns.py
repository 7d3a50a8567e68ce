"""Running the user's tasks, offering to carry out a plan, and keeping what /retry, /rewind and /commit need to know."""

from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path

from coding_agent.core.settings import Mode
from coding_agent.frontends.tasks.runner import TaskRunner
from coding_agent.frontends.terminal.display.scrollback import Scrollback
from coding_agent.frontends.terminal.input.inbox import Inbox
from coding_agent.frontends.text import count
from coding_agent.workspace.checkpoints.recorder import Checkpoints, TurnChanges

PLAN_OFFER = "Carry out this plan? y yes, asking first · e yes, editing freely · or go on planning"
CARRY_OUT = "Carry out the plan."
_ACCEPTANCES: dict[str, Mode] = {"y": "ask", "yes": "ask", "e": "edit"}


@dataclass
class Uncommitted:
    message: str = ""  # Of a commit that failed, to be offered again.
    _committed: set[tuple[int, Path]] = field(default_factory=set)

    async def turns(self, checkpoints: Checkpoints) -> list[TurnChanges]:
        """Return this run's turns one by one, since one diff across turns would hold the user's edits between them."""
        found = []
        for turn in await checkpoints.changes_by_turn():
            changes = [change for change in turn.changes if (turn.number, change.path) not in self._committed]
            if changes:
                found.append(turn._replace(changes=changes))
        return found

    def forget(self, turns: list[TurnChanges], paths: Collection[Path]) -> None:
        self._committed.update((turn.number, path) for turn in turns for path in paths)
        self.message = ""


@dataclass
class Turns:
    runner: TaskRunner
    scrollback: Scrollback
    inbox: Inbox
    last_message: str = ""
    typed: dict[str, str] = field(default_factory=dict)  # The message behind each task, such as /review.
    uncommitted: Uncommitted = field(default_factory=Uncommitted)
    _offered: tuple[str, int] | None = None  # Where the conversation stood when a plan was offered.

    async def reply(self, message: str) -> None:
        """Run a message, which may accept the offer to carry out a plan.

        The offer is answered at the usual prompt, so that it is never in the way of another message.
        """
        guard = self.runner.session.workbench.guard
        if self._offered == self._position() and (mode := _ACCEPTANCES.get(message.lower())):
            guard.mode = mode if guard.mode == "plan" else guard.mode
            message = CARRY_OUT
        await self.run(message)

    async def run(self, message: str) -> None:
        session = self.runner.session
        self.last_message, self._offered = message, None
        submission = await self.runner.prepare(message)
        self.typed[submission.task] = message
        if submission.images and session.provider.model.vision:
            self.scrollback.say(f"Attached {count(len(submission.images), 'image')}", "dim")
        report = await self.runner.run(submission)
        planned = session.workbench.guard.mode == "plan" and not submission.read_only
        if planned and report.stop_reason == "answered" and not self.inbox.pending:
            self._offered = self._position()
            self.scrollback.say(PLAN_OFFER, "bold")

    def _position(self) -> tuple[str, int]:
        return self.runner.session.id, len(self.runner.session.turns)
