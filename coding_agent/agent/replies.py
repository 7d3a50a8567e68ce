"""Receiving one reply: showing what is meant for the user, and stopping a model that repeats itself."""

import re
from contextlib import aclosing
from dataclasses import replace

from coding_agent.agent.calls.markers import call_opening
from coding_agent.agent.calls.written import read_calls
from coding_agent.agent.repetition import Repetition
from coding_agent.core.errors import ProviderError
from coding_agent.core.events import Listener, Notice, ReplyFinished, TextStreamed, Waiting
from coding_agent.core.messages import Message, Reply, Request
from coding_agent.core.ports import Provider

_OPEN, _CLOSE = "<think>", "</think>"
_LEADING_THOUGHT = re.compile(r"\s*<think>(.*?)(?:</think>[ \t]*\n*|\Z)", re.DOTALL)
_THOUGHT_OPENED_BY_TEMPLATE = re.compile(r"((?:(?!```|<think>).)*?)\n</think>\n+", re.DOTALL)


async def receive(provider: Provider, request: Request, emit: Listener) -> Reply:
    """Stream a reply to the listeners, and return it with its thinking apart from its text."""
    screen, text, thinking = _Screen(request, emit), Repetition(), Repetition()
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
                screen, text, thinking = _Screen(request, emit), Repetition(), Repetition()
        else:
            raise ProviderError("The server ended its reply early. Try again.")
    if not request.prefill:
        reply = replace(reply, message=_without_inline_thinking(reply.message))
    screen.finish(reply)
    emit(ReplyFinished(reply.usage))
    return reply


def _without_inline_thinking(message: Message) -> Message:
    found = _LEADING_THOUGHT.match(message.content)
    if not found and _CLOSE in message.content:
        found = _THOUGHT_OPENED_BY_TEMPLATE.match(message.content)
    if not found:
        return message
    return replace(message, content=message.content[found.end() :], thinking=message.thinking + found[1].strip())


class _Screen:
    """Passes text on as it comes, but holds back whatever may turn out to be a tag or a call."""

    def __init__(self, request: Request, emit: Listener) -> None:
        self._shown, self._emit = request.shown, emit
        self._held = ""
        self._at_start = not request.prefill
        self._in_thought = self._after_thought = self._in_call = False
        self._waiting: Waiting | None = None

    def add(self, chunk: TextStreamed) -> None:
        if chunk.thinking:
            self._show(chunk.text, thinking=True)
            return
        self._held += chunk.text
        if self._at_start:
            opening = self._held.lstrip()
            if _OPEN.startswith(opening):
                return
            self._at_start, self._in_thought = False, opening.startswith(_OPEN)
            if self._in_thought:
                self._held = opening.removeprefix(_OPEN)
        if self._in_thought:
            self._show_thought()
        if not self._in_thought and not self._in_call:
            self._show_prose()

    def finish(self, reply: Reply) -> None:
        if not (self._in_call and (reply.cut_off or read_calls(reply.message.content).meant)):
            self._show(self._held, thinking=self._in_thought)

    def _show_thought(self) -> None:
        thought, closed, rest = self._held.partition(_CLOSE)
        if closed:
            self._in_thought, self._after_thought, self._held = False, True, rest
        else:
            thought, self._held = thought[: -len(_CLOSE)], thought[-len(_CLOSE) :]
        self._show(thought, thinking=True)

    def _show_prose(self) -> None:
        if self._after_thought:
            self._held = self._held.lstrip("\n")
            self._after_thought = not self._held
        position, self._in_call = call_opening(self._held)
        self._show(self._held[:position], thinking=False)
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
