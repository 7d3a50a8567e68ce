"""Finding the earlier conversation that the user means."""

import sys
from dataclasses import dataclass
from pathlib import Path

from coding_agent.core.errors import UsageError
from coding_agent.frontends.plain import ask, say
from coding_agent.frontends.text import count, one_line
from coding_agent.storage.conversations import Summary, find_conversation, list_conversations

PICKER_LENGTH = 15


@dataclass(frozen=True)
class Resume:
    latest: bool = False
    wanted: str | None = None  # An id or its start. Empty to pick one.

    async def choose(self, project: Path) -> str | None:
        """The conversation's id, or None for a new one."""
        if not self.latest and self.wanted is None:
            return None
        if self.wanted:
            return find_conversation(project, self.wanted).stem
        conversations = list_conversations(project)
        if not conversations:
            raise UsageError(f"There is no earlier conversation in {project}.")
        if self.latest:
            return conversations[0].id
        return await _pick(conversations[:PICKER_LENGTH])


def describe_conversation(conversation: Summary) -> str:
    when = f"{conversation.updated.astimezone():%Y-%m-%d %H:%M}"
    return f"{when}  {count(conversation.turns, 'turn'):<8}  {one_line(conversation.first_task, 44)}"


async def _pick(conversations: list[Summary]) -> str:
    if not sys.stdin.isatty():
        raise UsageError("Without a terminal, --resume needs an id. `coding-agent sessions` lists them.")
    numbered = {str(number): conversation for number, conversation in enumerate(conversations, 1)}
    for number, conversation in numbered.items():
        say(f"{number:>2}  {describe_conversation(conversation)}")
    while (answer := await ask("Resume which? [1]") or "1") not in numbered:
        say(f"Type a number from 1 to {len(numbered)}.")
    return numbered[answer].id
