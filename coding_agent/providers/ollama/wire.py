"""Our messages in the shapes of /api/chat, and the replies from there and from /api/generate."""

from collections import deque
from collections.abc import Container, Iterable, Iterator
from dataclasses import replace

from coding_agent.core.messages import Json, Message, Reply, ToolCall, Usage
from coding_agent.core.ports import Streamed
from coding_agent.providers.functions import parse_arguments
from coding_agent.providers.ollama.errors import CHECK_THE_LOG
from coding_agent.providers.partial_reply import PartialReply
from coding_agent.providers.retries import Transient

STUTTER = 24  # Older servers give up, without a word, on a model that writes one token about 30 times over.


def encode_message(message: Message) -> Json:
    fields: Json = {"role": message.role, "content": message.content}
    if message.thinking:
        fields["thinking"] = message.thinking
    if message.images:
        fields["images"] = [image.data for image in message.images]
    if message.calls:
        fields["tool_calls"] = [
            {"id": call.id, "function": {"name": call.name, "arguments": call.arguments}} for call in message.calls
        ]
    if message.answers:
        fields |= {"tool_name": message.answers.name, "tool_call_id": message.answers.id}
    return fields


def encode_messages(messages: Iterable[Message], result_after: Container[str]) -> list[Json]:
    """A reminder that follows one of those roles goes as a result."""
    encoded: list[Json] = []
    for message in messages:
        disguised = message.reminder and encoded[-1]["role"] in result_after
        encoded.append(encode_message(as_result(message) if disguised else message))
    return encoded


def as_result(reminder: Message) -> Message:
    return replace(reminder, role="tool", answers=ToolCall("reminder", {}, "reminder"))


def decode_call(fields: Json) -> ToolCall:
    function = fields.get("function") or {}
    name = function.get("name") or ""
    arguments = function.get("arguments")
    call = ToolCall(name, arguments if isinstance(arguments, dict) else parse_arguments(name, str(arguments or "")))
    return replace(call, id=fields.get("id") or call.id)


def decode_usage(fields: Json) -> Usage:
    names = ("prompt_eval_count", "eval_count", "prompt_eval_duration", "eval_duration")
    read, written, reading, writing = (fields.get(name) or 0 for name in names)
    return Usage(read, written, reading / 1e9, writing / 1e9)


class OllamaReply(PartialReply):
    def __init__(self) -> None:
        super().__init__()
        self._calls: list[ToolCall] = []
        self._usage = Usage()
        self._last_tokens: deque[str] = deque(maxlen=STUTTER)

    def read(self, chunk: Json) -> Iterator[Streamed]:
        part = chunk.get("message") or {"content": chunk.get("response")}
        yield from self.add(part.get("content"), part.get("thinking"))
        self._calls += map(decode_call, part.get("tool_calls") or [])
        self._last_tokens.append((part.get("content") or part.get("thinking") or "").strip())
        if chunk.get("done"):
            self.ended = True
            self.cut_off = chunk.get("done_reason") == "length"
            self._usage = decode_usage(chunk)

    def end_at(self, stops: tuple[str, ...]) -> bool:
        """Cut the text at the first of these that it holds, and tell whether there was one."""
        found = [self.text.index(stop) for stop in stops if stop in self.text]
        if found:
            self.text = self.text[: min(found)]
            self.ended = True
            self.cut_off = False
        return bool(found)

    def finish(self) -> Reply:
        stuttered = not self.ended and len(self._last_tokens) == STUTTER and len(set(self._last_tokens)) == 1
        if not (self.ended or stuttered):
            raise Transient("Ollama stopped in the middle of a reply", CHECK_THE_LOG)
        message = Message("assistant", self.text, self.thinking, tuple(self._calls))
        return Reply(message, self.cut_off or stuttered, self._usage)
