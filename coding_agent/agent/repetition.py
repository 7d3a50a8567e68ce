"""Telling when a model has begun to write one passage over and over."""

import re
from itertools import takewhile

from coding_agent.core.messages import Request

_RUNAWAY_CHARACTERS = 1200  # Tables and test data repeat too, but seldom for this long without a difference.
_RUNAWAY_REPEATS = 6
_PROBE = 200
_RUNAWAY_ITEMS = 4
_LIST_CHARACTERS = 6000
_ITEM = re.compile(r"\d+\. (.{30,})")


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
        if not repeats:
            ending = self._circling_list()
        shown = (message.content for message in request.messages if message.role != "assistant")
        return bool(ending) and not any(ending in content for content in shown)

    def _circling_list(self) -> str:
        """The last items of a numbered list, if each was in it before. The numbers make no passage come twice."""
        lines = list(takewhile(_ITEM.fullmatch, reversed(self.text[-_LIST_CHARACTERS:].split("\n")[:-1])))
        items = [line.partition(" ")[2] for line in lines]
        circles = len(items) > _RUNAWAY_ITEMS and all(items[n] in items[n + 1 :] for n in range(_RUNAWAY_ITEMS))
        return "\n".join(reversed(lines[:_RUNAWAY_ITEMS])) if circles else ""
