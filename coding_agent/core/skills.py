"""Instructions for one kind of task, which cost the prompt only a line until they are needed."""

from dataclasses import dataclass
from pathlib import Path

from coding_agent.core.history import ToolResult
from coding_agent.core.messages import ToolCall


@dataclass(frozen=True)
class Skill:
    name: str
    description: str
    body: str  # SKILL.md without its front matter.
    folder: Path  # Where the files that the body refers to are.


def loads_skill(call: ToolCall, result: ToolResult) -> bool:
    """Return whether the result holds a skill's own instructions, which must outlive a compaction."""
    return call.name == "skill" and not call.arguments.get("file") and result.status == "ok"
