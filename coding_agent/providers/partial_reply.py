"""A reply while it is arriving, also from an API that sends its calls in fragments."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal

from coding_agent.core.errors import ProviderError
from coding_agent.core.events import TextStreamed, Waiting
from coding_agent.core.messages import Json, Message, Reply, ToolCall, Usage
from coding_agent.providers.functions import parse_arguments
from coding_agent.providers.server_errors import tidy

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


@dataclass
class PartialCall:
    id: str
    name: str
    arguments: str = ""
    index: int | None = None  # What Chat Completions numbers its fragments with.

    def finish(self) -> ToolCall:
        call = ToolCall(self.name, parse_arguments(self.name, self.arguments))
        return replace(call, id=self.id or call.id)


class HostedReply(PartialReply):
    def __init__(self, request: Json) -> None:
        super().__init__()
        self.request = request
        self.calls: list[PartialCall] = []
        self.blocks: list[Json] = []
        self.prompt_tokens = self.output_tokens = 0

    def finish(self, prompt_seconds: float, output_seconds: float) -> Reply:
        calls = () if self.cut_off else tuple(call.finish() for call in self.calls)
        message = Message("assistant", self.text, self.thinking, calls, blocks=tuple(self.blocks))
        usage = Usage(self.prompt_tokens, self.output_tokens, prompt_seconds, output_seconds)
        return Reply(message, self.cut_off, usage)


def declined(explanation: str | None = None) -> ProviderError:
    """Return the error for a reply that the provider's filter ended. Asking again would end the same way."""
    reason = f": {tidy(explanation)}" if explanation else ""
    return ProviderError(f"The provider declined to answer{reason}. Reword the request, or choose another --model.")
