"""Loading the model and the fixed prompt while the user types."""

import asyncio
from dataclasses import dataclass

from coding_agent.frontends.error_boundary import explain
from coding_agent.frontends.terminal.display.scrollback import Scrollback
from coding_agent.frontends.terminal.display.status import Status
from coding_agent.session import Session


@dataclass
class WarmUp:
    """It goes on when a task is sent: the server would drop a load that we walked away from."""

    session: Session
    status: Status
    scrollback: Scrollback
    _task: asyncio.Task[None] | None = None

    async def start(self) -> None:
        await self.stop()
        self._task = asyncio.create_task(self._run())

    async def stop(self) -> None:
        if self._task:
            self._task.cancel()
            await asyncio.wait([self._task])

    async def _run(self) -> None:
        self.status.warming_up = True
        try:
            await self.session.warm_up()
        except Exception as error:
            self.scrollback.say(explain(error), "yellow")
        finally:
            self.status.warming_up = False
            self.scrollback.redraw()
