"""What a turn has spent, its sub-tasks included."""

from coding_agent.core.messages import Usage
from coding_agent.core.ports import Approver


class StepLimitReached(BaseException):
    """Like a cancellation, it is no error that a protocol could handle."""


class UsageTracker:
    def __init__(self, max_steps: int, approver: Approver | None) -> None:
        self._max_steps, self._approver = max_steps, approver
        self.reset()

    def reset(self) -> None:
        self.usage, self.calls = Usage(), 0

    async def spend(self, wanted: int) -> int:
        """How many of these calls may run now. At the limit, the user is asked whether to go on."""
        at_limit = self.calls and self.calls % self._max_steps == 0
        question = f"That was {self.calls} tool calls. Go on?"
        if at_limit and not (self._approver and await self._approver.confirm(question)):
            raise StepLimitReached
        allowed = min(wanted, self._max_steps - self.calls % self._max_steps)
        self.calls += allowed
        return allowed
