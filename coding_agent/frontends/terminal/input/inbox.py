"""Typing goes on while the agent works. A message joins the running turn, or waits here for its own."""

import asyncio
from collections import deque
from collections.abc import Callable, Coroutine
from typing import Any

from coding_agent.frontends.signals import cancel_once
from coding_agent.frontends.tasks.runner import mentioned_paths, split_command
from coding_agent.session import Session
from coding_agent.tools.images import named_images

Work = Coroutine[Any, Any, None]


class Inbox:
    def __init__(self, session: Session) -> None:
        self.run_aside: Callable[[str], bool] = lambda _: False  # Takes a command that need not wait, such as /diff.
        self._session = session
        self._waiting: deque[str] = deque()
        self._arrived = asyncio.Event()
        self._current: asyncio.Task[None] | None = None

    @property
    def busy(self) -> bool:
        return self._current is not None

    @property
    def pending(self) -> list[str]:
        """What has been sent and not yet taken up."""
        return [*self._session.history.unread, *self._waiting]

    def put(self, message: str) -> None:
        if self.busy and self.run_aside(message):
            return
        if self._waiting or self._needs_own_turn(message) or not self._session.steer(message):
            self._waiting.append(message)
            self._arrived.set()

    def interrupt(self) -> list[str]:
        """Stop the work in hand, and give back the messages that counted on it."""
        if self._current:
            cancel_once(self._current)
        unsent = [*self._session.take_unread(), *self._waiting]
        self._waiting.clear()
        return unsent

    async def serve(self, handle: Callable[[str], Work]) -> None:
        while True:
            await self._arrived.wait()
            while self._waiting:
                await self.carry_out(handle(self._waiting.popleft()))
                self._waiting.extendleft(reversed(self._session.take_unread()))
            self._arrived.clear()

    async def carry_out(self, work: Work) -> None:
        """An interruption ends the work, not the caller."""
        task = self._current = asyncio.create_task(work)
        try:
            await asyncio.wait([task])
        finally:
            cancel_once(task)
            await asyncio.wait([task])
            self._current = None
        if not task.cancelled():
            task.result()

    def _needs_own_turn(self, message: str) -> bool:
        is_command = message.startswith("!") or split_command(message) is not None
        root = self._session.settings.project
        return is_command or any(named_images(message, root)) or bool(mentioned_paths(message, root))
