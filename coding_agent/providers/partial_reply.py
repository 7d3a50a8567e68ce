"""A reply while it is arriving."""

from collections.abc import Iterator
from typing import Literal

from coding_agent.core.events import TextStreamed, Waiting

THINKING_TOKENS = 4096  # Thinking spends the reply's allowance, and would use up a short one before it began.


class PartialReply:
    """Collects text and thinking, and gives the events that show them."""

    def __init__(self) -> None:
        self.text = ""
        self.thinking = ""
        self.ended = self.cut_off = False
        self._phase = ""

    def add(self, text: str | None = None, thinking: str | None = None) -> Iterator[Waiting | TextStreamed]:
        if thinking:
            self.thinking += thinking
            yield from self.enter("thinking")
            yield TextStreamed(thinking, thinking=True)
        if text:
            self.text += text
            yield from self.enter("writing")
            yield TextStreamed(text)

    def enter(self, phase: Literal["thinking", "writing"]) -> Iterator[Waiting]:
        if phase != self._phase:
            self._phase = phase
            yield Waiting(phase)
