"""Telling when a model has begun to write one passage over and over."""

from coding_agent.core.messages import Request

_RUNAWAY_CHARACTERS = 1200  # Tables and test data repeat too, but seldom for this long without a difference.
_RUNAWAY_REPEATS = 6
_PROBE = 200


class Repetition:
    def __init__(self) -> None:
        self.text = ""
        self._checked = 0

    def runs_away(self, chunk: str, request: Request) -> bool:
        """Add a chunk, and tell whether the text now ends in one passage over and over, and is no copy."""
        self.text += chunk
        if len(self.text) < self._checked + _PROBE:
            return False
        self._checked = len(self.text)
        earlier = self.text.rfind(self.text[-_PROBE:], 0, -1)
        period = len(self.text) - _PROBE - earlier
        span = max(_RUNAWAY_CHARACTERS, period * _RUNAWAY_REPEATS)
        ending = self.text[-span:]
        repeats = earlier >= 0 and len(ending) == span and ending[period:] == ending[:-period]
        return repeats and not any(ending in shown.content for shown in request.messages if shown.role != "assistant")
