"""Asking a small model for a form, a sentence or some code.

A turn's questions and replies make one thread that only grows, so the server reads each word of it once.
The history never holds the thread.
"""

import json
import re
from collections.abc import Awaitable, Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field

from coding_agent.core.budget import Budget
from coding_agent.core.messages import Json, Message, Reply

_FENCE = re.compile(r"^[ \t]*(`{3,})([\w+#.-]*)[ \t]*\r?\n", re.MULTILINE)
_LONGEST_FORM = 200


@dataclass(frozen=True)
class CodeForm:
    """How a piece of code should come back."""

    language: str
    max_tokens: int
    opening: str = ""  # Its first characters, which the model then need not choose.
    stop: tuple[str, ...] = ()
    fence: str = "```"
    above: str = ""  # Lines that the model takes for its own, and that are no part of the result.


@dataclass(frozen=True)
class Written:
    code: str
    cut_off: bool


@dataclass
class Model:
    send: Callable[..., Awaitable[Reply]]
    budget: Budget
    thread: list[Message] = field(default_factory=list)

    def has_seen(self, text: str) -> bool:
        return any(text.strip() in message.content for message in self.thread)

    @contextmanager
    def aside(self, alone: bool = False) -> Iterator[None]:
        """What is asked inside is forgotten afterwards. `alone` hides the thread so far from it, too."""
        kept, self.thread = self.thread, [] if alone else list(self.thread)
        try:
            yield
        finally:
            self.thread = kept

    async def fill(self, question: str, fields: Json) -> Json:
        """The fields under a grammar. A server that ignores it may wrap the object in text, or leave fields out."""
        schema = {"type": "object", "properties": fields, "required": list(fields), "additionalProperties": False}
        text = (await self._ask(question, format=schema, max_tokens=_LONGEST_FORM)).message.content
        self._keep(question, text)
        try:
            filled = json.loads(text[text.find("{") : text.rfind("}") + 1])
        except ValueError:
            return {}
        return dict(filled)

    async def choose(self, question: str, key: str, options: Sequence[str]) -> str:
        """One of the options. The first is the default."""
        if len(options) == 1:
            return options[0]
        choice = (await self.fill(question, {key: {"type": "string", "enum": list(options)}})).get(key)
        return str(choice) if choice in options else options[0]

    async def say(
        self, question: str, tokens: int, opening: str = "", stop: tuple[str, ...] = (), shown: bool = False
    ) -> str:
        reply = await self._ask(question, max_tokens=tokens, prefill=opening, stop=stop, shown=shown)
        text = reply.message.content
        text = (text if text.lstrip().startswith(opening) else opening + text).strip()
        self._keep(question, text)
        return text

    async def write(self, question: str, form: CodeForm, temperature: float = 0.0) -> Written:
        start, stop = f"{form.fence}{form.language}\n{form.above}", (f"\n{form.fence}", *form.stop)
        reply = await self._ask(
            question, temperature, prefill=start + form.opening, stop=stop, max_tokens=form.max_tokens
        )
        code, closed = fenced_code(reply.message.content, form)
        self._keep(question, f"{start}{code}\n{form.fence}")
        return Written(code, reply.cut_off and not closed)

    async def _ask(self, question: str, temperature: float = 0.0, shown: bool = False, **fields: object) -> Reply:
        room = self.budget.window // 2
        if self.budget.tokens("".join(message.content for message in self.thread) + question) > room:
            while self.thread and self.budget.tokens("".join(m.content for m in self.thread) + question) > room // 2:
                del self.thread[:2]  # Much at once, since all that is left must be read again.
        tail = (*self.thread, Message("user", question))
        return await self.send(tail, brief=True, shown=shown, temperature=temperature, **fields)

    def _keep(self, question: str, reply: str) -> None:
        self.thread += [Message("user", question), Message("assistant", reply or "(nothing)")]


def fence_for(text: str) -> str:
    return "`" * max([3, *(len(run) + 1 for run in re.findall(r"^\s*(`{3,})", text, re.MULTILINE))])


def fenced_code(reply: str, form: CodeForm) -> tuple[str, bool]:
    """The code in a reply, whether or not it continues our prefill, and whether its fence was closed."""
    first, fence = _FENCE.search(reply), form.fence
    if first and _opens_the_code(first, reply, form):
        fence, reply = first[1], reply[first.end() :]
    elif not reply.lstrip().startswith(form.opening.strip()):
        reply = form.opening + reply
    closing = re.search(rf"^[ \t]*{fence}[ \t]*\r?$", reply, re.MULTILINE)
    return reply[: closing.start() if closing else None].replace("\r\n", "\n").strip("\n"), closing is not None


def _opens_the_code(fence: re.Match[str], reply: str, form: CodeForm) -> bool:
    before = reply[: fence.start()].strip()
    if len(fence[1]) < len(form.fence):  # It may belong to the file's own text.
        return not before and fence[2] in (form.language, "markdown")
    return bool(fence[2]) or not before or ("\n" not in before and before.endswith(":"))
