"""Finding out what a model's template really does, by having the server render a sample."""

import hashlib
import re
from enum import Enum, auto

from coding_agent.core.messages import Message, ToolCall, ToolSchema
from coding_agent.providers.functions import encode_tool
from coding_agent.providers.ollama.runner import Runner
from coding_agent.providers.ollama.wire import as_result, encode_message
from coding_agent.providers.server_errors import RolesMustAlternate
from coding_agent.storage.preferences import recall, remember

SYSTEM = "sample-system"
DESCRIPTION = "sample-description"
RESULT = "sample-result"
OPENING = "sample-opening"
THOUGHT = "sample-thought"
REMINDER = "sample-reminder"
TOOL = ToolSchema("sample", DESCRIPTION, {"type": "object", "properties": {"path": {"type": "string"}}})
CALL = ToolCall("sample", {}, "call_sample")
STEP = (
    Message("system", SYSTEM),
    Message("user", "Go."),
    Message("assistant", thinking=THOUGHT, calls=(CALL,)),
    Message("tool", RESULT, answers=CALL),
)


class Prefill(Enum):
    """How a model can be made to continue the opening of a reply."""

    AS_MESSAGE = auto()
    AFTER_RAW_PROMPT = auto()
    NOT_AT_ALL = auto()


async def keeps_tools(runner: Runner) -> bool:
    """Whether the tools and the system text are still shown after a result. Each template is probed once."""
    card = runner.card
    if card.built_in or card.cloud:
        return True
    key = hashlib.sha256(ascii((card.digest, card.shown.get("template"))).encode()).hexdigest()[:16]
    if (known := recall("keeps_tools", key)) is not None:
        return bool(known)
    prompt = await runner.render({"messages": list(map(encode_message, STEP)), "tools": [encode_tool(TOOL)]})
    keeps = prompt is None or all(part in prompt for part in (SYSTEM, DESCRIPTION, RESULT))
    remember("keeps_tools", key, keeps)
    return keeps


async def way_to_prefill(runner: Runner) -> Prefill:
    """Find out how a reply's first words can be given.

    A final assistant message may be closed, trimmed, or opened otherwise than a reply that the model begins.
    """
    if runner.card.cloud or runner.card.always_thinks:
        return Prefill.NOT_AT_ALL
    question = Message("user", "Go.")
    prefilled = await _render(runner, False, question, Message("assistant", f"{OPENING} "))
    unfilled = await _render(runner, False, question)
    if not unfilled:
        return Prefill.NOT_AT_ALL
    if prefilled == f"{unfilled}{OPENING} ":
        return Prefill.AS_MESSAGE
    if runner.card.built_in or prefilled.count("</think>") != unfilled.count("</think>"):
        return Prefill.AFTER_RAW_PROMPT
    return Prefill.AS_MESSAGE if re.search(rf"{OPENING}\W*\Z", prefilled) else Prefill.NOT_AT_ALL


async def thinks_regardless(runner: Runner) -> bool:
    """Whether a reply opens with thinking even when that is turned off. Servers up to 0.33 do not tell."""
    if runner.card.cloud or not runner.card.can("thinking"):
        return False
    if runner.card.tuned_to_think:
        return True
    return (await _render(runner, False, Message("user", "Go."))).rstrip().endswith("<think>")


async def roles_before_a_result(runner: Runner) -> set[str]:
    """The roles after which a reminder is better sent as a result.

    Many templates drop all thinking before the last user message, so that the turn would have to be read again.
    """
    reminder = Message("user", REMINDER)
    if runner.card.cloud or THOUGHT in await _render(runner, True, *STEP, reminder):
        return set()
    roles: set[str] = set()
    for before in (STEP, (*STEP, Message("assistant", "Done."))):
        prompt = await _render(runner, True, *before, as_result(reminder))
        if THOUGHT in prompt and REMINDER in prompt:
            roles.add(before[-1].role)
    return roles


async def _render(runner: Runner, think: bool, *messages: Message) -> str:
    try:
        return await runner.render({"think": think, "messages": list(map(encode_message, messages))}) or ""
    except RolesMustAlternate:
        return ""
