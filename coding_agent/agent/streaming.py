"""Receiving one reply: showing what is meant for the user, and stopping a model that repeats itself."""

import re
from contextlib import aclosing
from dataclasses import replace
from itertools import takewhile

from coding_agent.agent.calls.leaks import THOUGHT_TAGS, before_turn_marker, call_opening, without_leaks
from coding_agent.agent.calls.written import read_calls
from coding_agent.core.errors import ProviderError
from coding_agent.core.events import Listener, Notice, ReplyFinished, TextStreamed, Waiting
from coding_agent.core.messages import Message, Reply, Request
from coding_agent.core.ports import Provider

_RUNAWAY_CHARACTERS = 1200  # Tables and test data repeat too, but seldom for this long without a difference.
_RUNAWAY_REPEATS = 6
_PROBE = 200
_RUNAWAY_ITEMS = 4
_LIST_CHARACTERS = 6000
_ITEM = re.compile(r"\d+\. (.{30,})")


async def receive(provider: Provider, request: Request, emit: Listener) -> Reply:
    """Stream a reply to the listeners, and return it with its thinking apart from its text."""
    screen = _Screen(request, emit)
    text = Repetition()
    thinking = Repetition()
    async with aclosing(provider.stream(request)) as stream:
        async for item in stream:
            if isinstance(item, Reply):
                reply = item
                break
            if isinstance(item, TextStreamed):
                screen.add(item)
                if (thinking if item.thinking else text).runs_away(item.text, request):
                    emit(Notice("The model was repeating itself, so its reply was cut.", warning=True))
                    reply = Reply(Message("assistant", text.text, thinking.text), cut_off=True)
                    break
                continue
            emit(item)
            if item == Waiting("reading"):  # After a broken stream, the reply starts again.
                screen = _Screen(request, emit)
                text = Repetition()
                thinking = Repetition()
        else:
            raise ProviderError("The server ended its reply early. Try again.")
    if not request.prefill:
        reply = replace(reply, message=without_leaks(reply.message))
    screen.finish(reply)
    emit(ReplyFinished(reply.usage))
    return reply


class _Screen:
    """Passes text on as it comes, but holds back whatever may turn out to be a tag or a call."""

    def __init__(self, request: Request, emit: Listener) -> None:
        self._shown, self._emit = request.shown, emit
        self._held = ""
        self._at_start = not request.prefill
        self._closing = ""  # The tag that will end the thought in hand.
        self._after_thought = self._in_call = False
        self._prose = ""
        self._waiting: Waiting | None = None

    def add(self, chunk: TextStreamed) -> None:
        if chunk.thinking:
            self._show(chunk.text, thinking=True)
            return
        self._held += chunk.text
        if self._at_start:
            opening = self._held.lstrip()
            if any(tag.startswith(opening) for tag in THOUGHT_TAGS):
                return
            self._at_start = False
            if tag := next(filter(opening.startswith, THOUGHT_TAGS), None):
                self._closing = THOUGHT_TAGS[tag]
                self._held = opening.removeprefix(tag)
        if self._closing:
            self._show_thought()
        if not self._closing and not self._in_call:
            self._show_prose()

    def finish(self, reply: Reply) -> None:
        if self._closing:
            self._show(self._held, thinking=True)
        elif not (self._in_call and (reply.cut_off or read_calls(reply.message.content).meant)):
            self._show(before_turn_marker(self._prose + self._held)[len(self._prose) :], thinking=False)

    def _show_thought(self) -> None:
        thought, closed, rest = self._held.partition(self._closing)
        if closed:
            self._closing = ""
            self._after_thought = True
            self._held = rest
        else:
            self._held = thought[-len(self._closing) :]  # It may be the start of the closing tag.
            thought = thought[: -len(self._closing)]
        self._show(thought, thinking=True)

    def _show_prose(self) -> None:
        if self._after_thought:
            self._held = self._held.lstrip("\n")
            self._after_thought = not self._held
        position, self._in_call = call_opening(self._held)
        self._show(self._held[:position], thinking=False)
        self._prose = self._prose + self._held[:position]
        self._held = self._held[position:]
        if self._in_call:
            self._wait(Waiting("writing"))

    def _show(self, text: str, thinking: bool) -> None:
        if text and self._shown:
            self._emit(TextStreamed(text, thinking))
        elif text:
            self._wait(Waiting("thinking" if thinking else "writing"))

    def _wait(self, waiting: Waiting) -> None:
        if waiting != self._waiting:
            self._waiting = waiting
            self._emit(waiting)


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
