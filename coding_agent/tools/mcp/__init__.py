"""The tools of MCP servers, offered to the model beside our own."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from coding_agent.core.budget import Budget
from coding_agent.core.events import Listener, Notice
from coding_agent.core.messages import Json
from coding_agent.core.ports import Tool


class ToolStatus(NamedTuple):
    name: str
    tokens: int
    enabled: bool


@dataclass(frozen=True)
class ServerStatus:
    name: str
    error: str = ""
    tools: list[ToolStatus] = field(default_factory=list)


class McpServers:
    def __init__(self, configs: dict[str, Json], project: Path, budget: Budget) -> None:
        self._configs = configs
        self.tools: list[Tool] = []

    async def start(self, emit: Listener) -> None:
        for server in self.status():
            emit(Notice(f"MCP server {server.name}: {server.error}", warning=True))

    def status(self) -> list[ServerStatus]:
        return [ServerStatus(name, "not supported yet") for name in self._configs]

    async def close(self) -> None:
        self.tools.clear()
