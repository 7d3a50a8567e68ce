"""The window, divided into shares so that any size from 4,096 tokens up works alike."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

_MIN_RESULT_TOKENS = 200


@dataclass
class Budget:
    """All sizes are in tokens. One budget is shared, so that a correction or a new model reaches every part."""

    window: int
    bytes_per_token: float = 3.5  # A cautious guess for code, until the server's own counts correct it.
    _result_limit: int | None = None

    def tokens(self, text: str) -> int:
        return int(len(text.encode(errors="replace")) / self.bytes_per_token) + 1

    def size(self, tokens: int) -> int:
        """About how many UTF-8 bytes make up this many tokens."""
        return int(tokens * self.bytes_per_token)

    @property
    def reply(self) -> int:
        """The room that is always kept free for the reply."""
        return min(self.window // 4, 8192)

    @property
    def result(self) -> int:
        return min(self.window // 4, self._result_limit or 12_000, 12_000)

    @property
    def results(self) -> int:
        """All the results of one reply together."""
        return min(self.window * 3 // 8, 36_000)

    @contextmanager
    def limited(self, tokens: int) -> Iterator[None]:
        """Make `result` no more than this for a while."""
        before = self._result_limit
        self._result_limit = max(tokens, _MIN_RESULT_TOKENS)
        try:
            yield
        finally:
            self._result_limit = before

    @property
    def instructions(self) -> int:
        return min(self.window // 10, 6000)

    @property
    def retrieved(self) -> int:
        """Code that we attach unasked."""
        return min(self.window // 16, 2000)

    @property
    def external_tools(self) -> int:
        """The schemas of MCP tools that the user did not ask for by name."""
        return self.window // 8
