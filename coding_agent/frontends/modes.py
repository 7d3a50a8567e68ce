"""Changing the mode, with one question before commands would run unasked and unconfined."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import get_args

from coding_agent.core.settings import Mode
from coding_agent.frontends.record import describe_no_sandbox
from coding_agent.workbench import Workbench

MODES: tuple[Mode, ...] = get_args(Mode)


@dataclass
class Modes:
    workbench: Workbench
    confirm: Callable[[str], Awaitable[bool]]
    _risk_accepted: bool = False

    async def choose(self, mode: Mode) -> None:
        guard = self.workbench.guard
        if mode == "auto" and self.auto_needs_consent:
            if guard.mode == "auto":
                guard.mode = "ask"  # Which holds if the question is refused or interrupted.
            warning = describe_no_sandbox(self.workbench.sandbox.problem)
            self._risk_accepted = await self.confirm(f"{warning}\nUse auto mode anyway?")
            if not self._risk_accepted:
                return
        guard.mode = mode

    def cycle(self) -> None:
        """Go to the next mode. A key press cannot consent, so it passes over an auto mode that needs the question."""
        modes = MODES[:-1] if self.auto_needs_consent else MODES
        self.workbench.guard.mode = modes[(modes.index(self.workbench.guard.mode) + 1) % len(modes)]

    @property
    def auto_needs_consent(self) -> bool:
        return self.workbench.sandbox.state == "off" and not self._risk_accepted
