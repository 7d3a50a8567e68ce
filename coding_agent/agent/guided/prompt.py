"""What every guided request starts with."""

from collections.abc import Sequence

from coding_agent.core.history import Step
from coding_agent.core.messages import Message, ModelInfo

# A model never sees the grammar that constrains it, so the menu is also text, here where it is cached.
_RULES = """\
You are a careful programmer working in the user's project. You make the smallest change that does the task.

The kinds of request:
- question: wants to know something about the code ("where is the tax added?")
- bug: says that something goes wrong, crashes or fails ("the dates are off by a day")
- change: wants code added or changed ("passwords need 12 characters")
- remove: wants code deleted
- rename: wants a new name for something ("foo should be called bar")
- create: wants a new file
- run: wants a shell command run ("install the packages")
- chat: a greeting, thanks or a remark that needs no work"""

_UNFINISHED = "(Stopped before finishing.)"


def system_prompt(model: ModelInfo, instructions: str) -> str:
    return "\n\n".join(part for part in (model.system.strip(), _RULES, instructions) if part)


def transcript(system: str, steps: Sequence[Step]) -> tuple[Message, ...]:
    """Tasks and answers alone. Old code is left out, since a small model would copy it."""
    messages, task_is_open = [Message("system", system)], False
    for step in steps:
        if step.hidden:
            continue
        if step.task and task_is_open:
            messages.append(Message("assistant", _UNFINISHED))
        if step.prompt:
            messages.append(Message("user", step.prompt))
        if step.text:
            messages.append(Message("assistant", step.text))
        task_is_open = (task_is_open or bool(step.task)) and not step.text
    return tuple(messages)
