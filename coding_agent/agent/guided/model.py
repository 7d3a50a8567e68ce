"""The few things that we ask of a small model. Each question is a scratch tail, which the history never holds."""

import json
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from coding_agent.core.messages import Json, Message, Reply
from coding_agent.core.moves import Moves


@dataclass(frozen=True)
class Form:
    """How a piece of code should come back."""

    language: str
    max_tokens: int
    opening: str = ""  # Its first characters, which the model then need not choose.
    stop: tuple[str, ...] = ()
    fence: str = "```"
    above: str = ""  # Lines that the model takes for its own, and that are no part of the result.


class Misfit(Exception):
    """A reply that cannot be used. The message tells the model why."""


@dataclass(frozen=True)
class Model:
    send: Callable[..., Moves[Reply]]

    def choose(self, question: str, key: str, options: Sequence[str], temperature: float = 0.0) -> Moves[str]:
        """One of the options. The first is the default, for a server that ignores the grammar."""
        if len(options) == 1:
            return options[0]
        fields = {key: {"type": "string", "enum": list(dict.fromkeys(options))}}
        choice = (yield from self.fill(question, fields, temperature)).get(key)
        return str(choice) if choice in options else options[0]

    def name(self, question: str, key: str) -> Moves[str]:
        """A short text, such as a path or a command, or "" if none came."""
        value = (yield from self.fill(question, {key: {"type": "string"}})).get(key)
        return value.strip() if isinstance(value, str) else ""

    def fill(self, question: str, fields: Json, temperature: float = 0.0) -> Moves[Json]:
        schema = {"type": "object", "properties": fields, "required": list(fields), "additionalProperties": False}
        reply = yield from self._ask(question, format=schema, max_tokens=200, temperature=temperature)
        try:
            filled = json.loads(reply.message.content)
        except ValueError:
            return {}
        return filled if isinstance(filled, dict) else {}

    def say(self, question: str, max_tokens: int, shown: bool = False, temperature: float = 0.0) -> Moves[str]:
        reply = yield from self._ask(question, max_tokens=max_tokens, temperature=temperature, shown=shown)
        return reply.message.content.strip()

    def write(self, question: str, form: Form, temperature: float = 0.0) -> Moves[str]:
        reply = yield from self._ask(
            question,
            prefill=f"{form.fence}{form.language}\n{form.above}{form.opening}",
            stop=(f"\n{form.fence}", *form.stop),
            max_tokens=form.max_tokens,
            temperature=temperature,
        )
        code, closed = fenced_code(reply.message.content, form)
        if reply.cut_off and not closed:
            raise Misfit("Your code was too long. Write only what was asked for.")
        return code

    def _ask(self, question: str, shown: bool = False, **fields: object) -> Moves[Reply]:
        tail = (Message("user", question),) if question else ()
        return (yield from self.send(tail, brief=True, shown=shown, **fields))


def fenced_code(reply: str, form: Form) -> tuple[str, bool]:
    """The code in a reply, whether or not it continues our prefill, and whether its fence was closed."""
    first = re.search(r"^[ \t]*(`{3,})([\w+#.-]*)[ \t]*\r?\n", reply, re.MULTILINE)
    fence = form.fence
    if first and _opens_the_code(first, reply, form):
        fence, reply = first[1], reply[first.end() :]
    elif not reply.lstrip().startswith(form.opening.strip()):
        reply = form.opening + reply
    closing = re.search(rf"^[ \t]*{fence}[ \t]*\r?$", reply, re.MULTILINE)
    return reply[: closing.start() if closing else None].replace("\r\n", "\n").strip("\n"), closing is not None


def _opens_the_code(fence: re.Match[str], reply: str, form: Form) -> bool:
    before = reply[: fence.start()].strip()
    if len(fence[1]) < len(form.fence):  # It belongs to the file's own text.
        return False
    return bool(fence[2]) or not before or ("\n" not in before and before.endswith(":"))
