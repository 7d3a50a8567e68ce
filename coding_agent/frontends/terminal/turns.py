"""Running the user's tasks, offering to carry out a plan, and keeping what /retry, /rewind and /commit need to know."""

from dataclasses import dataclass, field

from coding_agent.core.settings import Mode
from coding_agent.frontends.tasks.runner import TaskRunner
from coding_agent.frontends.terminal.display.scrollback import Scrollback
from coding_agent.frontends.terminal.input.inbox import Inbox
from coding_agent.frontends.terminal.uncommitted import Uncommitted
from coding_agent.frontends.text import count

PLAN_OFFER = "Carry out this plan? y yes, asking first · e yes, editing freely · or go on planning"
CARRY_OUT = "Carry out the plan."
_ACCEPTANCES: dict[str, Mode] = {"y": "ask", "yes": "ask", "e": "edit"}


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
