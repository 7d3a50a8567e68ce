"""Leaving out the images that the server refuses, each of which would otherwise fail every later request."""

from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from dataclasses import replace

from coding_agent.core.errors import ContextOverflow, MalformedCall, ProviderError, ToolsUnsupported
from coding_agent.core.events import Listener, Notice
from coding_agent.core.messages import Image, Message, Reply, Request

MAX_TRIED_ALONE = 3

_LEFT_OUT = "[An image is left out: the server could not read it.]"


class ImageFilter:
    """Images are told apart by identity, so that one which is attached again gets another chance."""

    def __init__(self) -> None:
        self._accepted: list[Image] = []
        self._refused: list[Image] = []

    async def send(self, request: Request, receive: Callable[[Request], Awaitable[Reply]], emit: Listener) -> Reply:
        """Servers word a refusal in many ways, so an image is blamed if the request works without it."""
        request = _without(request, self._refused)
        untried = [image for image in _images_in(request) if not _is_among(image, self._accepted)]
        try:
            reply = await receive(request)
        except (ContextOverflow, MalformedCall, ToolsUnsupported):
            raise
        except ProviderError as error:
            for suspects in _suspects(untried):
                with suppress(ProviderError):
                    reply = await receive(_without(request, suspects))
                    self._refused += suspects
                    count = "An image was" if len(suspects) == 1 else f"{len(suspects)} images were"
                    emit(Notice(f"{count} left out, since the server failed with it. {error}", warning=True))
                    return reply
            raise
        self._accepted += untried
        return reply


def without_images(request: Request) -> Request:
    return _without(request, _images_in(request))


def _suspects(images: list[Image]) -> list[list[Image]]:
    """Each of the newest alone, and then all of them."""
    alone = [[image] for image in reversed(images[-MAX_TRIED_ALONE:])]
    return [*alone, images] if len(images) > 1 else alone


def _without(request: Request, images: Sequence[Image]) -> Request:
    def filtered(message: Message) -> Message:
        kept = tuple(image for image in message.images if not _is_among(image, images))
        if len(kept) == len(message.images):
            return message
        return replace(message, content=f"{message.content}\n{_LEFT_OUT}", images=kept)

    return replace(request, messages=tuple(map(filtered, request.messages)))


def _images_in(request: Request) -> list[Image]:
    return [image for message in request.messages for image in message.images]


def _is_among(image: Image, images: Sequence[Image]) -> bool:
    return any(image is other for other in images)
