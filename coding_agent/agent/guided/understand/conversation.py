"""Reading a message that may lean on the one before it: a hint, a go-ahead, or an answer to our question."""

from dataclasses import replace
from typing import cast

from coding_agent.agent.context.trimming import clip
from coding_agent.agent.guided.intent import EDIT_KINDS, EditKind, Intent, Kind
from coding_agent.agent.guided.memory import Memory
from coding_agent.agent.guided.model import Model
from coding_agent.agent.guided.understand.request import names_a_place, understand
from coding_agent.agent.guided.understand.second_opinions import DECLINES, ORDERS, is_a_bug_report, is_a_hint, stance_of
from coding_agent.agent.guided.understand.whole import MAX_REQUEST
from coding_agent.code.index.words import telling_stems

MAX_REPLY = 25  # Words. A longer message says what it is about.
MAX_RESTATEMENT_TOKENS = 16


async def understand_message(model: Model, message: str, memory: Memory) -> Intent:
    if await _answers_our_question(model, message, memory):
        return await understand(model, f"{memory.proposed}\n{message}")
    intent = await understand(model, message)
    if memory.proposed:
        return await _as_a_reply(model, intent, memory.proposed)
    if intent.kind == "unclear" and memory.recent.text:  # It may lean on the last request.
        together = await understand(model, f"{memory.recent.text}\n{message}")
        return replace(intent, kind="change") if together.edits else intent
    return replace(intent, kind="chat") if intent.kind == "agree" else intent


async def _answers_our_question(model: Model, message: str, memory: Memory) -> bool:
    if memory.is_unclear:
        return True
    return memory.asked_where and names_a_place(message) and await is_a_hint(model, memory.proposed, message)


async def _as_a_reply(model: Model, reply: Intent, earlier: str) -> Intent:
    """A reply like "please fix it" joins the `earlier` message, which changed nothing."""
    if reply.kind == "agree":
        return await _after_agreeing(model, reply, earlier)
    if not reply.edits or len(reply.text.split()) > MAX_REPLY:
        return reply
    wish = await _restated(model, earlier, reply.text)
    borrowed = (telling_stems(wish) & telling_stems(earlier)) - telling_stems(reply.text)
    if not borrowed:
        return reply
    if await stance_of(model, reply.text) == DECLINES:
        return Intent(reply.text, "chat")
    return await _joined(model, await understand(model, earlier), reply, wish)


async def _after_agreeing(model: Model, reply: Intent, earlier: str) -> Intent:
    """After a plan, "ok" is a go-ahead. After a question, it only acknowledges the answer."""
    stance = await stance_of(model, reply.text)
    if stance == DECLINES or (stance != ORDERS and "?" in earlier):
        return Intent(reply.text, "chat")
    discussed = await understand(model, earlier)
    if discussed.edit_kinds:
        return _as_planned(discussed, reply)
    if stance != ORDERS:
        return Intent(reply.text, "chat")
    return await _joined(model, discussed, reply, await _restated(model, earlier, reply.text))


def _as_planned(plan: Intent, reply: Intent) -> Intent:
    """The plan keeps its conditions and its other parts, and gains the reply's exclusions."""
    return replace(
        plan,
        text=f"{plan.text}\n{reply.text}",
        kind=next(iter(plan.edit_kinds), plan.kind),
        exclusions=(*plan.exclusions, *reply.exclusions),
        cases=tuple(_as_planned(case, reply) for case in plan.cases),
    )


async def _joined(model: Model, discussed: Intent, reply: Intent, wish: str) -> Intent:
    text = f"{discussed.text}\n{reply.text}"
    joined = replace(reply, text=text, exclusions=(*discussed.exclusions, *reply.exclusions))
    if len(reply.edit_kinds) > 1:
        return joined
    kind = await _kind_of(model, wish, text)
    if kind not in EDIT_KINDS:
        return replace(joined, kind=kind, edit_kinds=())
    if discussed.edit_kinds:
        return _as_planned(discussed, reply)
    docs = "" if reply.kind == "docs" else reply.docs
    return replace(joined, kind=kind, edit_kinds=(cast(EditKind, kind),), docs=docs)


async def _kind_of(model: Model, wish: str, text: str) -> Kind:
    """That of the model's restatement. Read alone, "do it" gets any."""
    wished = await understand(model, wish)
    if wished.edits and wished.kind != "change":
        return wished.kind
    return "fix" if await is_a_bug_report(model, text) else "change"


async def _restated(model: Model, earlier: str, reply: str) -> str:
    """What the reply asks for. To say that, the model borrows words from the earlier message, if it needs any."""
    opening = "They now want the agent to"
    question = (
        f'A user asked their coding agent:\n\n"""{clip(earlier, MAX_REQUEST)}"""\n\n'
        f'It answered, and they now write:\n\n"""{reply}"""\n\n'
        "What do they now want the agent to do? Answer in a few words."
    )
    return (await model.say(question, MAX_RESTATEMENT_TOKENS, opening, ("\n", ". "))).removeprefix(opening).strip()
