"""Turning a signal into a cancellation, so that commands, jobs and servers end with us."""

import asyncio
import signal
from collections.abc import Coroutine
from typing import Any

from coding_agent.frontends.error_boundary import INTERRUPTED


def run_until_signalled(main: Coroutine[Any, Any, int]) -> int:
    async def supervised() -> int:
        task = asyncio.create_task(main)
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            if signal.getsignal(number) != signal.SIG_IGN:  # As under nohup.
                asyncio.get_running_loop().add_signal_handler(number, cancel_once, task)
        try:
            return await task
        except asyncio.CancelledError:
            return INTERRUPTED

    return asyncio.run(supervised())


def cancel_once(task: asyncio.Task[Any]) -> None:
    """Cancel a task unless it is being cancelled.

    A second cancellation would cut short the clearing up after the first.
    """
    if not task.cancelling():
        task.cancel()
