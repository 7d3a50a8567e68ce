"""Asking a small model for a form, a sentence or some code.

Each request stands alone: a small model copies from whatever else it can see, its own failed drafts included.
"""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from coding_agent.agent.loop import Agent
from coding_agent.core.messages import Json, Message, Reply, Request

MAX_FORM_TOKENS = 120
SAMPLING_TEMPERATURE = 0.7

_FENCE = re.compile(r"^[ \t]*(`{3,})([\w+#.-]*)[ \t]*\r?\n", re.MULTILINE)


class Correction(Exception):
    """The user typed a message during the turn, or refused a step and gave this reason."""


@dataclass(frozen=True)
class CodeForm:
    """How a piece of code should come back."""

    language: str
    max_tokens: int
    opening: str = ""  # Its first characters, which the model then need not choose.
    stop: tuple[str, ...] = ()
    fence: str = "```"
    lead: str = ""  # What the model says before the code.


@dataclass(frozen=True)
class Written:
    code: str
    cut_off: bool


@dataclass(frozen=True)
class Model:
    agent: Agent
    prefix: tuple[Message, ...]  # What each request starts with.

    async def fill(self, question: str, fields: Json, optional: Sequence[str] = ()) -> Json:
        """The fields under a grammar. A server that ignores it may wrap the object in text, or leave fields out."""
        required = [name for name in fields if name not in optional]
        schema = {"type": "object", "properties": fields, "required": required, "additionalProperties": False}
        text = (await self._send(replace(self.request(question, MAX_FORM_TOKENS), format=schema))).message.content
        try:
            return dict(json.loads(text[text.find("{") : text.rfind("}") + 1]))
        except ValueError:
            return {}

    async def choose(self, question: str, key: str, options: Sequence[str]) -> str:
        """One of the options. The first is the default."""
        choice = (await self.fill(question, {key: {"type": "string", "enum": list(options)}})).get(key)
        return str(choice) if choice in options else options[0]

    async def say(
        self, question: str, max_tokens: int, opening: str = "", stop: tuple[str, ...] = (), seed: int = 0
    ) -> str:
        reply = await self._send(replace(self.request(question, max_tokens, seed), prefill=opening, stop=stop))
        text = reply.message.content
        return (text if text.lstrip().startswith(opening) else opening + text).strip()

    async def write(self, question: str, form: CodeForm, seed: int = 0) -> Written:
        lead = f"{form.lead.rstrip('.:')}:\n\n" if form.lead else ""
        request = replace(
            self.request(question, form.max_tokens, seed),
            prefill=f"{lead}{form.fence}{form.language}\n{form.opening}",
            stop=(f"\n{form.fence}", *form.stop),
        )
        reply = await self._send(request)
        code, is_closed = fenced_code(reply.message.content, form)
        return Written(code, reply.cut_off and not is_closed)

    def request(self, question: str, max_tokens: int, seed: int = 0) -> Request:
        """Seed 0 gives the model's likeliest reply, and each other seed another sample."""
        messages = (*self.prefix, Message("user", question))
        temperature = SAMPLING_TEMPERATURE if seed else 0.0
        return Request(messages, max_tokens, temperature=temperature, seed=seed or None, brief=True, shown=False)

    async def heed_corrections(self) -> None:
        if corrections := self.agent.take_corrections():
            raise Correction("\n".join(corrections))

    async def _send(self, request: Request) -> Reply:
        await self.heed_corrections()
        return await self.agent.ask(request, request.messages[-1:])


def with_examples(order: str, examples: Mapping[str, str]) -> tuple[Message, ...]:
    """A prefix in which the model has already given these replies."""
    messages = [Message("system", order)]
    for question, reply in examples.items():
        messages += [Message("user", question), Message("assistant", reply)]
    return tuple(messages)


def fence_for(text: str) -> str:
    """A fence that nothing in the text can close."""
    longest = max(map(len, re.findall(r"^\s*(`{3,})", text, re.MULTILINE)), default=2)
    return "`" * (longest + 1)


def fenced(text: str, language: str = "") -> str:
    return f"{fence_for(text)}{language}\n{text}\n{fence_for(text)}"


def fenced_code(reply: str, form: CodeForm) -> tuple[str, bool]:
    """The code in a reply, whether or not it continues our prefill, and whether its fence was closed."""
    first, fence = _FENCE.search(reply), form.fence
    if first and _opens_the_code(first, reply, form):
        fence, reply = first[1], reply[first.end() :]
    elif not reply.lstrip().startswith(form.opening.strip()):
        reply = form.opening + reply
    lines = reply.replace("\r\n", "\n").split("\n")
    end = _closing_line(lines, fence)
    return "\n".join(lines[:end]).strip("\n"), end is not None


def _closing_line(lines: list[str], fence: str) -> int | None:
    """Where the code ends. A small model closes a long fence with a short one, and goes on to chat.

    A short one that is no inner block's end, and has no code after it, is taken for that.
    """
    is_in_a_block = False
    for index, line in enumerate(lines):
        if line.strip() == fence:
            return index
        if line == "```" and not is_in_a_block and not "".join(lines[index + 1 : index + 2]).strip():
            return index
        if line.lstrip().startswith("```"):
            is_in_a_block = not is_in_a_block
    return None


def _opens_the_code(fence: re.Match[str], reply: str, form: CodeForm) -> bool:
    before = reply[: fence.start()].strip()
    if len(fence[1]) < len(form.fence):  # It may belong to the file's own text.
        return not before and fence[2] in (form.language, "markdown")
    return bool(fence[2]) or not before or ("\n" not in before and before.endswith(":"))
