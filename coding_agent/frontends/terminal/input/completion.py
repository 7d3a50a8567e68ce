"""Completing slash commands and @paths."""

import asyncio
import heapq
import re
import time
from collections.abc import AsyncGenerator, Iterable, Mapping, Sequence
from pathlib import Path

from prompt_toolkit.completion import CompleteEvent, Completer, Completion, PathCompleter
from prompt_toolkit.document import Document

from coding_agent.frontends.terminal.commands.base import SlashCommand
from coding_agent.frontends.text import printable
from coding_agent.workspace.tree import ProjectTree

OFFERED = 30
FRESH_SECONDS = 5
_MENTION = re.compile(r"(?:^|\s)@(\S{0,200})$")


def best_paths(typed: str, paths: Sequence[str]) -> list[str]:
    """Paths that hold the typed letters in order: first in the file's name, then side by side, then scattered."""
    typed = typed.lower()
    scattered = re.compile("".join(f"[^{re.escape(letter)}]*+{re.escape(letter)}" for letter in typed))

    def rank(path: str) -> tuple[bool, bool, bool, int]:
        name = path.lower().rpartition("/")[2]
        return not name.startswith(typed), typed not in name, typed not in path.lower(), len(path)

    return heapq.nsmallest(OFFERED, (path for path in paths if scattered.match(path.lower())), key=rank)


class MessageCompleter(Completer):
    def __init__(self, commands: Mapping[str, SlashCommand], tree: ProjectTree, root: Path) -> None:
        self._commands, self._tree = commands, tree
        self._folders = PathCompleter(only_directories=True, get_paths=lambda: [str(root)], expanduser=True)
        self._paths: list[str] = []
        self._listed = -float("inf")

    def get_completions(self, document: Document, complete_event: CompleteEvent) -> Iterable[Completion]:
        typed = document.text_before_cursor
        name, space, argument = typed.partition(" ")
        if mention := _MENTION.search(document.current_line_before_cursor):
            for path in best_paths(mention[1], self._paths):
                yield Completion(f'"{path}" ' if " " in path else f"{path} ", -len(mention[1]), printable(path))
        elif typed.startswith("/") and not space:
            for known, command in self._commands.items():
                if known.startswith(name):
                    yield Completion(known, -len(name), display_meta=command.purpose)
        elif name == "/add-dir":
            yield from self._folders.get_completions(Document(argument), complete_event)
        elif name in self._commands:
            choices = self._commands[name].choices
            yield from (Completion(choice, -len(argument)) for choice in choices if choice.startswith(argument))

    async def get_completions_async(
        self, document: Document, complete_event: CompleteEvent
    ) -> AsyncGenerator[Completion, None]:
        if _MENTION.search(document.current_line_before_cursor) and time.monotonic() > self._listed + FRESH_SECONDS:
            self._paths = await self._tree.files()
            self._listed = time.monotonic()
        for completion in await asyncio.to_thread(list, self.get_completions(document, complete_event)):
            yield completion
