"""What a model is told unasked: the project's facts, code for its task, and a subfolder's instructions."""

import asyncio
import os
from collections.abc import Awaitable, Callable, Iterable
from dataclasses import dataclass

from coding_agent.agent.context import facts
from coding_agent.agent.context.instructions import folder_instructions
from coding_agent.agent.verify.discovery import find_test_command
from coding_agent.core.budget import Budget
from coding_agent.core.history import Standing, Task
from coding_agent.core.settings import SandboxSetting
from coding_agent.guard.paths import PathPolicy, Refusal
from coding_agent.tools.attachment import Attacher
from coding_agent.workspace.ignores import ALWAYS_IGNORED, repository_of
from coding_agent.workspace.tree import ProjectTree

_MAX_COMMAND_LENGTH = 160


@dataclass(frozen=True)
class Briefing:
    paths: PathPolicy
    tree: ProjectTree
    budget: Budget
    attacher: Attacher
    observe: Callable[[str], Awaitable[str]]  # Runs a read-only command.
    sandbox: SandboxSetting
    check: str | None
    warn: Callable[[str], None]

    async def facts(self) -> Standing:
        files, git = await asyncio.gather(self.tree.files(), self._git())
        own_check = self.check if self.check != "off" else None
        tests = own_check or find_test_command(self.paths.root, files, "") or ""
        if len(tests) > _MAX_COMMAND_LENGTH:
            tests = f"{tests[:_MAX_COMMAND_LENGTH].rpartition(' ')[0]} ..."
        found = {
            "Project": facts.layout(files),
            "Languages": facts.languages(files),
            "Git": git,
            "Tests": tests,
            "npm scripts": facts.scripts(self.paths.root) if "package.json" in files else "",
            "System": facts.environment(self.paths.root, self.sandbox),
        }
        return {heading: text for heading, text in found.items() if text}

    async def code(self, task: Task) -> str:
        """What a traceback in the message points at, else what the task's words suggest."""
        code = await self.attacher.traced(task.prompt, self.tree) or await self.attacher.attachment(task.text)
        if "https://" in task.text or "http://" in task.text:  # Only such a task pays for these words.
            return f"{code}\n\nIf you need a web page, read_file takes its URL.".lstrip()
        return code

    def instructions_for(self, names: Iterable[str]) -> Standing:
        """Those of the subfolders that hold these files, outermost first. A dependency's are not the user's."""
        root, found = self.paths.root, Standing()
        for name in names:
            try:
                path = self.paths.readable(name)
            except Refusal:
                continue
            if not os.path.isfile(path) or not path.is_relative_to(root):  # noqa: PTH113 (Path.is_file can raise.)
                continue
            for folder in reversed(path.relative_to(root).parents[:-1]):
                heading = f"The project's instructions for {folder}/"
                if heading not in found and ALWAYS_IGNORED.isdisjoint(folder.parts):
                    found[heading] = folder_instructions(root / folder, self.paths, self.budget, self.warn)
        return {heading: text for heading, text in found.items() if text}

    async def _git(self) -> str:
        repository = repository_of(self.paths.root)
        return facts.git_state(await self.observe("git status --short --branch"), repository) if repository else ""
