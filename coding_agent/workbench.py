"""The parts that work on a project, with or without a model."""

from dataclasses import dataclass

from coding_agent.code.index.search import Index
from coding_agent.code.lsp.servers import LanguageServers
from coding_agent.core.budget import Budget
from coding_agent.guard.paths import PathPolicy
from coding_agent.guard.policy import Guard
from coding_agent.storage.approvals import Approvals
from coding_agent.tools.mcp.servers import McpServers
from coding_agent.workspace.checkpoints import Checkpoints
from coding_agent.workspace.running.jobs import Jobs
from coding_agent.workspace.sandbox import Sandbox
from coding_agent.workspace.tree import ProjectTree


@dataclass(frozen=True)
class Workbench:
    paths: PathPolicy
    tree: ProjectTree
    budget: Budget
    sandbox: Sandbox
    approvals: Approvals
    guard: Guard
    jobs: Jobs
    checkpoints: Checkpoints
    index: Index
    language_servers: LanguageServers
    mcp: McpServers
