"""Reading a message that may lean on the one before it: a hint, a go-ahead, or an answer to our question."""

from dataclasses import replace

from coding_agent.agent.guided.intent import Intent
from coding_agent.agent.guided.memory import Memory
from coding_agent.agent.guided.model import Model
from coding_agent.agent.guided.understand.request import names_a_place, understand
from coding_agent.agent.guided.understand.second_opinions import is_a_hint


async def understand_message(model: Model, message: str, memory: Memory) -> Intent:
    text = await _whole_request(model, message, memory)
    intent = await understand(model, text)
    if intent.kind == "unclear" and memory.recent.text and not memory.proposed:  # It may lean on the last request.
        together = await understand(model, f"{memory.recent.text}\n{text}")
        return replace(intent, kind="change") if together.edits else intent
    if intent.kind == "agree":
        return await _agreed(model, intent, memory.proposed)
    return intent


async def _whole_request(model: Model, text: str, memory: Memory) -> str:
    """A message that answers our question joins the request that raised it."""
    may_be_a_hint = memory.asked_where and names_a_place(text)
    if memory.is_unclear or (may_be_a_hint and await is_a_hint(model, memory.proposed, text)):
        return f"{memory.proposed}\n{text}"
    return text


async def _agreed(model: Model, reply: Intent, proposed: str) -> Intent:
    if not proposed:
        return replace(reply, kind="chat")
    agreed = await understand(model, proposed)
    kind = next(iter(agreed.edit_kinds), None)
    if kind is None and not await _is_a_go_ahead(model, proposed, reply.text):
        return replace(reply, kind="chat")
    exclusions = (*agreed.exclusions, *reply.exclusions)
    return replace(agreed, text=f"{proposed}\n{reply.text}", kind=kind or "add", exclusions=exclusions)


async def _is_a_go_ahead(model: Model, asked: str, reply: str) -> bool:
    """After a mere question, "ok" may only acknowledge the answer."""
    options = ["only to understand the code", "to have the code changed"]
    question = f'A user asked "{asked}", got an answer, and said "{reply}". Do they want {" or ".join(options)}?'
    return await model.choose(question, "they_want", options) == options[1]
