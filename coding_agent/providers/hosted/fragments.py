"""A reply from an API that sends its calls in fragments, and its counts apart."""

from dataclasses import dataclass, replace

from coding_agent.core.errors import ProviderError
from coding_agent.core.messages import Json, Message, Reply, ToolCall, Usage
from coding_agent.providers.functions import parse_arguments
from coding_agent.providers.partial_reply import PartialReply
from coding_agent.providers.server_errors import tidy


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
