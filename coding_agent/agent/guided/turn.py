"""What the stages of a turn work with."""

from collections.abc import Awaitable, Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass

from coding_agent.agent.guided.intent import Intent
from coding_agent.agent.guided.model import Correction, Model
from coding_agent.agent.loop import Agent
from coding_agent.agent.verify.checks import Checks
from coding_agent.code.edit.patch import Patch
from coding_agent.code.index.search import Index
from coding_agent.code.lsp.servers import LanguageServers
from coding_agent.core.actions import Action
from coding_agent.core.budget import Budget
from coding_agent.core.errors import ToolError
from coding_agent.core.history import Standing, Step, ToolResult
from coding_agent.core.messages import ToolCall, ToolSchema
from coding_agent.core.ports import Approver


@dataclass(frozen=True)
class Project:
    """What stays the same from turn to turn."""

    open_patch: Callable[[], Patch]
    index: Index
    servers: LanguageServers
    checks: Checks
    approver: Approver | None
    observe: Callable[[str], Awaitable[str]]  # Runs a read-only command.
    instructions_for: Callable[[Iterable[str]], Standing]  # Those of the subfolders that hold some files.
    is_sandboxed: bool  # Otherwise a trial could reach a real database or server.
    diagnostics: bool  # Whether the language servers are asked about a patch.
    tools: Sequence[ToolSchema]  # Those of the user's MCP servers.


@dataclass(frozen=True)
class Recent:
    """The last request that led somewhere, for a follow-up to lean on."""

    text: str = ""
    paths: tuple[str, ...] = ()


@dataclass(frozen=True)
class Turn:
    intent: Intent
    notes: tuple[str, ...]  # Piped input and attached files.
    recent: Recent
    model: Model
    project: Project
    untouched: Patch  # The files as the turn found them.
    planning: bool  # In plan mode nothing is changed or run.

    @property
    def agent(self) -> Agent:
        return self.model.agent

    @property
    def budget(self) -> Budget:
        return self.agent.budget

    def may_write(self, path: str) -> bool:
        with suppress(ToolError, OSError):
            return not self.untouched.paths.writable(path).is_dir()
        return False

    async def call(self, call: ToolCall, action: Action | None = None) -> ToolResult:
        """Make a call that the user sees, and may refuse with a reason. With an `action`, the call is only shown."""
        await self.model.heed_corrections()
        (result,) = await self.agent.run(Step(calls=(call,)), action)
        if result.objection and result.status != "ok":  # If only some files were refused, the others are written.
            raise Correction(result.objection)
        return result
