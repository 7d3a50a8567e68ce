"""Smaller versions of a step."""

from collections.abc import Sequence
from dataclasses import replace

from coding_agent.agent.context.meter import IMAGE_BYTES, message_bytes, text_bytes
from coding_agent.core.history import Step, ToolResult, standing_text
from coding_agent.core.messages import Message, ToolCall
from coding_agent.core.skills import loads_skill
from coding_agent.tools.pages import fitting

_MASK = "[Old result removed.]"
_SKILL_MASK = "[Removed to make room. Load it again if the task still needs it.]"
_GAP = "\n[... cut to fit ...]\n"
_WORTH_MASKING = 160


def clip(text: str, size: int) -> str:
    """The text within `size` bytes, less its middle if need be."""
    data = text.encode(errors="replace")
    if len(data) <= max(size, len(_GAP)):
        return text
    half = max(size - len(_GAP), 0) // 2
    return data[:half].decode(errors="ignore") + _GAP + data[len(data) - half :].decode(errors="ignore")


def step_bytes(step: Step) -> int:
    if step.hidden:
        return 0
    thinking = step.exchanges[-1].reply.thinking if step.exchanges else ""
    said = message_bytes(Message("assistant", step.text, thinking, step.calls))
    images = IMAGE_BYTES * (len(step.images) + sum(len(result.images) for result in step.results))
    return text_bytes(step.prompt) + said + images + sum(text_bytes(result.text) for result in step.results)


def masked(step: Step) -> Step:
    """Return the step without its long results, attachments and thinking.

    Arguments stay whole: a model would copy a placeholder.
    """
    results = tuple(map(_masked_result, step.calls, step.results))
    prompt = f"{standing_text(step.standing)}\n\n{step.task}" if step.task and step.standing else step.task
    return replace(step, prompt=prompt or step.prompt, results=results, exchanges=(), images=())


def _masked_result(call: ToolCall, result: ToolResult) -> ToolResult:
    is_short = len(result.text) <= _WORTH_MASKING and not result.images
    stays = is_short or result.objection or loads_skill(call, result)
    return replace(result, text=result.text if stays else _MASK, diff="", images=())


def loaded_skills(steps: Sequence[Step], size: int) -> list[Step]:
    """Return a step for each page of a skill that was loaded. What does not fit in `size` says that it is gone."""
    pairs = [pair for step in steps if not step.hidden for pair in zip(step.calls, step.results, strict=True)]
    pages = {str(call.arguments): (call, result) for call, result in pairs if loads_skill(call, result)}
    kept = []
    for call, result in reversed(pages.values()):
        if text_bytes(result.text) > size:
            result = replace(result, text=_SKILL_MASK)
        size -= text_bytes(result.text)
        kept.append(Step(calls=(call,), results=(result,)))
    return kept[::-1]


def with_shorter_results(step: Step, size: int) -> Step:
    """Return the step with `size` bytes shared among its results."""
    each = max(size // max(len(step.results), 1), _WORTH_MASKING)
    return replace(step, results=tuple(_shorter(result, each) for result in step.results))


def _shorter(result: ToolResult, size: int) -> ToolResult:
    """A command's output matters most at its ends. A file's lines must follow each other, and lose their footer."""
    if result.ran or not result.read_only or text_bytes(result.text) <= size:
        return replace(result, text=clip(result.text, size))
    kept = fitting(result.text.split("\n"), size - len(_GAP) * 3)
    return replace(result, text="\n".join([*kept, f"[Cut to fit: only the first {len(kept)} lines are here.]"]))
