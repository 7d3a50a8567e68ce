"""Trying again, a few times, when the failure may pass."""

import asyncio
from collections.abc import AsyncGenerator, Callable
from contextlib import aclosing

from coding_agent.core.errors import ProviderError
from coding_agent.core.events import Notice
from coding_agent.core.ports import Streamed

PAUSES = (0.5, 2.0, 6.0)
MAX_PAUSE = 120.0


class Transient(ProviderError):
    """A failure that may pass. `pause` is how many seconds the server asked us to wait."""

    def __init__(self, cause: str, advice: str, pause: float = 0.0) -> None:
        super().__init__(f"{cause.rstrip('.')}. {advice}")
        self.cause = cause.rstrip(".")
        self.pause = pause


async def with_retries(attempt: Callable[[], AsyncGenerator[Streamed, None]]) -> AsyncGenerator[Streamed, None]:
    """Pass on the events of each attempt. Nothing of a failed one reaches the final Reply."""
    for pause in (*PAUSES, None):
        try:
            async with aclosing(attempt()) as events:
                async for event in events:
                    yield event
            return
        except Transient as failure:
            if pause is None or failure.pause > MAX_PAUSE:
                raise
            pause = max(pause, failure.pause)
            yield Notice(f"{failure.cause}. Trying again in {pause:g} s.", warning=True)
            await asyncio.sleep(pause)
