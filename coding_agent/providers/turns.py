"""Shaping a conversation for templates that are particular about whose turn it is."""

from collections.abc import AsyncGenerator, Iterable, Iterator
from contextlib import aclosing
from dataclasses import replace
from itertools import groupby

from coding_agent.core.messages import Message, Request
from coding_agent.core.ports import Streamed
from coding_agent.providers.formats import Send
from coding_agent.providers.server_errors import RolesMustAlternate

FILLERS = {"assistant": Message("assistant", "I have read those results."), "user": Message("user", "Go on.")}


class TurnTaking:
    """Once a template has demanded it, the user and the model take turns, calls and results aside.

    Devstral's and Ministral's do, and so refuse a user message after a result, as when a turn was stopped.
    """

    def __init__(self, send: Send) -> None:
        self._send = send
        self.strict = False

    def fit(self, request: Request) -> Request:
        if not self.strict:
            return request
        return replace(request, messages=tuple(_alternating(joined(images_after_results(request.messages)))))

    async def stream(self, request: Request) -> AsyncGenerator[Streamed, None]:
        while True:
            try:
                async with aclosing(self._send(self.fit(request))) as events:
                    async for event in events:
                        yield event
                return
            except RolesMustAlternate:
                if self.strict:
                    raise
                self.strict = True


def images_after_results(messages: Iterable[Message]) -> Iterator[Message]:
    """Move the images of tool results to a message after them.

    For APIs in which only a user message may hold an image, and none may come between the results of one reply.
    """
    for are_results, run in groupby(messages, key=lambda message: message.role == "tool"):
        group = list(run)
        if not are_results:
            yield from group
            continue
        yield from (replace(message, images=()) for message in group)
        if images := tuple(image for message in group for image in message.images):
            yield Message("user", "The images from those results:", images=images)


def joined(messages: Iterable[Message]) -> list[Message]:
    """Mistral's and Gemma's templates refuse two messages in a row from one side."""
    result: list[Message] = []
    for message in messages:
        if result and result[-1].role == message.role != "tool":
            first = result.pop()
            content = f"{first.content}\n\n{message.content}"
            message = replace(message, content=content, images=first.images + message.images)
        result.append(message)
    return result


def _alternating(messages: Iterable[Message]) -> Iterator[Message]:
    expected = "user"
    for message in messages:
        if message.role in ("user", "assistant") and not message.calls:
            if message.role != expected:
                yield FILLERS[expected]
            expected = "assistant" if message.role == "user" else "user"
        yield replace(message, reminder=False)  # Or it might be sent as a result, which would upset the count.
