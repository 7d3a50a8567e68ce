"""Finding out what a model's template really does, by having the server render a sample."""

import hashlib
import re

from coding_agent.core.messages import Message, ToolCall, ToolSchema
from coding_agent.providers.functions import encode_tool
from coding_agent.providers.ollama.runner import Runner
from coding_agent.providers.ollama.wire import encode_message
from coding_agent.storage.preferences import recall, remember

SYSTEM, DESCRIPTION, RESULT, OPENING = "sample-system", "sample-description", "sample-result", "sample-opening"


async def keeps_tools(runner: Runner) -> bool:
    """Whether the tools and the system text are still shown after a result. Each template is probed once."""
    card = runner.card
    if card.built_in or card.cloud:
        return True
    key = hashlib.sha256(ascii((card.listed.get("digest"), card.shown.get("template"))).encode()).hexdigest()[:16]
    if (known := recall("keeps_tools", key)) is not None:
        return bool(known)
    call = ToolCall("sample", {})
    tool = ToolSchema("sample", DESCRIPTION, {"type": "object", "properties": {"path": {"type": "string"}}})
    messages = (
        Message("system", SYSTEM),
        Message("user", "Go."),
        Message("assistant", calls=(call,)),
        Message("tool", RESULT, answers=call),
    )
    prompt = await runner.render({"messages": list(map(encode_message, messages)), "tools": [encode_tool(tool)]})
    keeps = prompt is None or all(part in prompt for part in (SYSTEM, DESCRIPTION, RESULT))
    remember("keeps_tools", key, keeps)
    return keeps


async def continues_replies(runner: Runner) -> bool:
    """Whether a final assistant message is left open. Some templates close it and begin another."""
    if runner.card.cloud or runner.card.thinks_in_levels:
        return False
    messages = (Message("user", "Go."), Message("assistant", OPENING))
    prompt = await runner.render({"think": False, "messages": list(map(encode_message, messages))})
    return prompt is not None and re.search(rf"{OPENING}\W*\Z", prompt) is not None
