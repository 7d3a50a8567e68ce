"""Calling back a user who has turned to something else."""

import asyncio
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager

from prompt_toolkit.output import Output

AWAY_SECONDS = 5  # Without a key for this long, the user may be looking elsewhere.
LONG_TURN_SECONDS = 10
# These show OSC 9 as a desktop notice. Others give that code another meaning.
_NOTIFYING = ("iTerm.app", "WezTerm", "ghostty", "xterm-kitty")


class Bell:
    def __init__(self, output: Output) -> None:
        self._output = output
        self._last_key = time.monotonic()

    def note_key(self) -> None:
        self._last_key = time.monotonic()

    def turn_ended(self, seconds: float) -> None:
        if seconds >= LONG_TURN_SECONDS and self._until_away() <= 0:
            self._ring("finished")

    @contextmanager
    def waiting(self) -> Iterator[None]:
        """Ring once if the user seems to be away while this block waits for them."""
        ringing = asyncio.create_task(self._ring_when_away())
        try:
            yield
        finally:
            ringing.cancel()

    async def _ring_when_away(self) -> None:
        while (wait := self._until_away()) > 0:
            await asyncio.sleep(wait)
        self._ring("has a question")

    def _until_away(self) -> float:
        return self._last_key + AWAY_SECONDS - time.monotonic()

    def _ring(self, news: str) -> None:
        if os.environ.get("TERM_PROGRAM") in _NOTIFYING or os.environ.get("TERM") in _NOTIFYING:
            self._output.write_raw(f"\x1b]9;coding-agent {news}\x1b\\")
        self._output.bell()
