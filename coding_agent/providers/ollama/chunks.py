"""A reply from /api/chat or /api/generate."""

from collections import deque
from collections.abc import Iterator

from coding_agent.core.messages import Json, Message, Reply, ToolCall, Usage
from coding_agent.core.ports import Streamed
from coding_agent.providers.ollama.errors import CHECK_THE_LOG
from coding_agent.providers.ollama.wire import decode_call, decode_usage
from coding_agent.providers.partial_reply import PartialReply
from coding_agent.providers.retries import Transient

STUTTER = 24  # Older servers give up, without a word, on a model that writes one token about 30 times over.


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
