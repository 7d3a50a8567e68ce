"""A reply while it is arriving."""

import json
from collections.abc import Iterator

from coding_agent.core.errors import MalformedCall
from coding_agent.core.events import TextStreamed, Waiting
from coding_agent.core.messages import Json


class Draft:
    """Collects text and thinking, and gives the events that show them."""

    def __init__(self) -> None:
        self.text = ""
        self.thinking = ""
        self._phase: Waiting | None = None

    def add(self, text: str | None = None, thinking: str | None = None) -> Iterator[Waiting | TextStreamed]:
        if thinking:
            self.thinking += thinking
            yield from self.enter(Waiting("thinking"))
            yield TextStreamed(thinking, thinking=True)
        if text:
            self.text += text
            yield from self.enter(Waiting("writing"))
            yield TextStreamed(text)

    def enter(self, phase: Waiting) -> Iterator[Waiting]:
        if phase != self._phase:
            self._phase = phase
            yield phase


def parse_arguments(name: str, text: str) -> Json:
    """A call's arguments from JSON text. Nothing is repaired, since that could close up half a file."""
    try:
        arguments = json.loads(text or "{}", strict=False)
    except ValueError as error:
        raise MalformedCall(f"the arguments of {name} are not valid JSON ({error})") from error
    if not isinstance(arguments, dict):
        raise MalformedCall(f"the arguments of {name} are not a JSON object")
    return arguments
