"""Getting JSON from a server that does not enforce `Request.format`, as Ollama's MLX runner and many gateways."""

import json
import re
from collections.abc import AsyncGenerator, Callable
from contextlib import aclosing, suppress
from dataclasses import replace

from coding_agent.core.events import Notice
from coding_agent.core.messages import Json, Reply, Request
from coding_agent.core.ports import Streamed

Send = Callable[[Request], AsyncGenerator[Streamed, None]]


class FormatFallback:
    """Once a server has ignored a format, the schema goes into the prompt and the object is picked from the reply."""

    def __init__(self, send: Send, ignored: bool) -> None:
        self._send = send
        self._ignored = ignored

    async def stream(self, request: Request) -> AsyncGenerator[Streamed, None]:
        schema = request.format
        described = self._ignored
        missed = False
        async with aclosing(self._send(_describing(request) if described else request)) as events:
            async for event in events:
                if not (isinstance(event, Reply) and schema and schema.get("type") == "object") or _unfinished(event):
                    yield event
                elif found := _object_in(event.message.content, schema):
                    yield replace(event, message=replace(event.message, content=found))
                elif described:
                    yield event
                else:
                    missed = self._ignored = True
        if missed:
            yield Notice("The server does not enforce a reply's format, so it is described in the prompt from now on.")
            async with aclosing(self.stream(request)) as events:
                async for event in events:
                    yield event


def _describing(request: Request) -> Request:
    if request.format is None:
        return request
    *earlier, last = request.messages
    note = f"Answer with only a JSON object that fits this schema: {json.dumps(request.format, ensure_ascii=False)}"
    return replace(request, messages=(*earlier, replace(last, content=f"{last.content}\n\n{note}")))


def _object_in(text: str, schema: Json) -> str | None:
    """The first object with the keys that the schema requires, whatever prose or fence is around it."""
    for brace in re.finditer(r"\{", text):
        with suppress(ValueError, RecursionError):
            fields, end = json.JSONDecoder(strict=False).raw_decode(text, brace.start())
            if fields.keys() >= set(schema.get("required", ())):
                return text[brace.start() : end]
    return None


def _unfinished(reply: Reply) -> bool:
    """Such a reply says nothing about the server, and the objects inside it are no answer."""
    text = reply.message.content.lstrip()
    return not text or (reply.cut_off and text.startswith("{"))
