"""How many tokens a request takes. No server counts them beforehand, so we learn from what it reports after."""

import json
from collections.abc import Sequence

from coding_agent.core.budget import Budget
from coding_agent.core.messages import Message, Request, ToolSchema

_FRAME = 16  # A template's markers around a message, a call or a schema, as so many bytes of text.
_DENSEST, _SPARSEST = 1.0, 5.0  # Bytes per token.
_TELLING_GROWTH = 300
IMAGE_BYTES = 4000  # As so many bytes of text. Models take from 256 to about 1,600 tokens for a screenshot.


def text_bytes(text: str) -> int:
    return len(text.encode(errors="replace"))


def message_bytes(message: Message) -> int:
    calls = sum(_FRAME + len(call.name) + _json_bytes(call.arguments) for call in message.calls)
    images = IMAGE_BYTES * len(message.images)
    return _FRAME + text_bytes(message.content) + text_bytes(message.thinking) + calls + images


def schema_bytes(schemas: Sequence[ToolSchema]) -> int:
    return sum(4 * _FRAME + _json_bytes([schema.name, schema.description, schema.parameters]) for schema in schemas)


def _json_bytes(value: object) -> int:
    return text_bytes(json.dumps(value, ensure_ascii=False, separators=(",", ":")))


class Meter:
    """Takes the server's last count as given, and estimates only the difference from that request."""

    def __init__(self, budget: Budget) -> None:
        self._budget = budget
        self._counted_bytes = self._counted_tokens = 0
        self._messages: tuple[Message, ...] = ()
        self._message_bytes = 0

    def tokens(self, request: Request) -> int:
        size = self._bytes(request)
        estimate = self._counted_tokens + (size - self._counted_bytes) / self._budget.bytes_per_token
        return int(max(estimate, size / _SPARSEST)) + 1

    def correct(self, request: Request, tokens: int) -> None:
        """Learn from the server's count, unless it is too low to be of the whole prompt."""
        size = self._bytes(request)
        if tokens < size / (2 * _SPARSEST):
            return
        # A difference between two counts is free of the text that a template adds.
        more_bytes = size - self._counted_bytes
        more_tokens = tokens - self._counted_tokens
        if self._counted_tokens and more_bytes >= _TELLING_GROWTH and more_tokens > 0:
            seen = min(max(more_bytes / more_tokens, _DENSEST), _SPARSEST)
            self._budget.bytes_per_token = 2 / (1 / self._budget.bytes_per_token + 1 / seen)
        self._counted_bytes, self._counted_tokens = size, tokens

    def _bytes(self, request: Request) -> int:
        if request.messages[: len(self._messages)] != self._messages:
            self._messages, self._message_bytes = (), 0
        self._message_bytes += sum(map(message_bytes, request.messages[len(self._messages) :]))
        self._messages = request.messages
        return self._message_bytes + schema_bytes(request.tools) + text_bytes(request.prefill)
