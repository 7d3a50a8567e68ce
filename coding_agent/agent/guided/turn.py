"""What the stages of a turn work with."""

from collections.abc import Sequence
from dataclasses import dataclass

from coding_agent.agent.checks import Checks
from coding_agent.agent.guided.model import Model
from coding_agent.agent.guided.understand.intent import Intent
from coding_agent.agent.loop import Agent
from coding_agent.code.edit.patch import Patch
from coding_agent.code.index import Index
from coding_agent.code.lsp import LanguageServers
from coding_agent.core.budget import Budget
from coding_agent.core.messages import ToolSchema
from coding_agent.guard.paths import PathPolicy
from coding_agent.workspace.sandbox import Sandbox
from coding_agent.workspace.tree import ProjectTree

_LONGEST_REPEATED = 600

Place = tuple[str, str]  # A file, and a definition in it or "".


@dataclass(frozen=True)
class Project:
    agent: Agent
    paths: PathPolicy
    tree: ProjectTree
    index: Index
    servers: LanguageServers
    sandbox: Sandbox
    diagnostics: bool  # Whether the language servers are asked about a patch.
    tools: Sequence[ToolSchema]  # Those of the user's MCP servers.


@dataclass(frozen=True)
class Recent:
    """The last turn's request and where it led, for a follow-up to lean on."""

    text: str = ""
    places: tuple[Place, ...] = ()


@dataclass(frozen=True)
class GuidedTurn:
    intent: Intent
    recent: Recent
    model: Model
    project: Project
    untouched: Patch  # The files as the turn found them.
    checks: Checks
    planning: bool  # In plan mode nothing is changed or run.

    @property
    def task(self) -> str:
        """The user's own words, to repeat where the model heeds them. A long request is only pointed to."""
        if len(self.intent.text) <= _LONGEST_REPEATED:
            return f"Task: {self.intent.text}"
        return "\n".join(["Task: as I described it above.", *self.intent.objections])

    @property
    def budget(self) -> Budget:
        return self.model.budget


class Objection(Exception):
    """The user refused a step, and gave this reason."""
