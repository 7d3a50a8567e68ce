"""All the configured servers, and the choice of their tools that fits the window."""

import asyncio
import json
from dataclasses import asdict, replace
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from coding_agent.core.budget import Budget
from coding_agent.core.errors import ToolError, UsageError, missing_extra
from coding_agent.core.events import Listener, Notice
from coding_agent.core.messages import Json
from coding_agent.core.ports import Tool
from coding_agent.guard.masks import Secrets
from coding_agent.tools.mcp.long_results import LongResults

if TYPE_CHECKING:
    from coding_agent.tools.mcp.server import McpServer, McpTool


class ToolStatus(NamedTuple):
    name: str
    tokens: int
    enabled: bool


class McpStatus(NamedTuple):
    name: str
    error: str
    tools: list[ToolStatus]


class McpServers:
    """The tools are listed once, at the start, so that the prompt stays the same while servers come and go."""

    def __init__(self, entries: dict[str, Json], project: Path, budget: Budget, secrets: Secrets) -> None:
        self._entries = entries
        self._project = project
        self._budget = budget
        self._secrets = secrets
        self._servers: dict[str, McpServer] = {}
        self._errors: dict[str, str] = {}
        self._offered: list[McpTool] = []
        self.long_results = LongResults(budget)

    async def start(self, emit: Listener) -> None:
        """Start every server. One that fails costs a warning, and nothing else."""
        names = [name for name, entry in self._entries.items() if entry.get("disabled") is not True]
        await asyncio.gather(*map(self._start, names))
        for name, error in self._errors.items():
            emit(Notice(f"MCP server {name}: {error}", warning=True))

    def choose_tools(self, emit: Listener) -> list[Tool]:
        """Offer what `includeTools` names, and of the rest as many as fit their share of the window."""
        self._offered, room = [], self._budget.external_tools
        for name, server in self._servers.items():
            left_out = 0
            for tool in (tool for tool in server.tools if server.config.wants(tool.name)):
                cost = self._tokens(tool) if server.config.include_tools is None else 0
                if cost <= room:
                    room -= cost
                    self._offered.append(tool)
                else:
                    left_out += 1
            if left_out:
                advice = "/mcp lists them, and includeTools chooses."
                emit(Notice(f"MCP server {name}: the window has no room for {left_out} of its tools. {advice}", True))
        for server in self._servers.values():
            room -= self._add_instructions(server, room, emit)
        return list(self._offered)

    def status(self) -> list[McpStatus]:
        return [self._status(name) for name in self._entries]

    async def close(self) -> None:
        await asyncio.gather(*(server.close() for server in self._servers.values()))

    async def _start(self, name: str) -> None:
        try:
            if not find_spec("mcp"):
                raise UsageError(missing_extra("mcp"))
            from coding_agent.tools.mcp.server import McpServer

            entry = self._entries[name]
            self._servers[name] = McpServer(name, entry, self._project, self.long_results, self._secrets)
            await self._servers[name].start()
        except (UsageError, ToolError) as error:
            self._errors[name] = str(error)

    def _add_instructions(self, server: "McpServer", room: int, emit: Listener) -> int:
        """Put the server's instructions into the description of its first tool, and return what that costs."""
        index = next((index for index, tool in enumerate(self._offered) if tool.server is server), None)
        if index is None or not server.instructions:
            return 0
        tool = self._offered[index]
        description = f"{tool.schema.description}\n\nAbout the {server.name} tools: {server.instructions}".strip()
        described = replace(tool, schema=replace(tool.schema, description=description))
        cost = self._tokens(described) - self._tokens(tool)
        if cost > room:
            emit(Notice(f"MCP server {server.name}: the window has no room for its instructions.", warning=True))
            return 0
        self._offered[index] = described
        return cost

    def _status(self, name: str) -> McpStatus:
        if name not in self._servers:
            return McpStatus(name, self._errors.get(name, "disabled"), [])
        server = self._servers[name]
        offered = {tool.name for tool in self._offered if tool.server is server}
        tools = [ToolStatus(tool.name, self._tokens(tool), tool.name in offered) for tool in server.tools]
        return McpStatus(name, self._errors.get(name) or server.problem, tools)

    def _tokens(self, tool: Tool) -> int:
        """Count a tool's tokens by the uncorrected estimate, so that every run chooses the same tools."""
        return Budget(self._budget.window).tokens(json.dumps(asdict(tool.schema), ensure_ascii=False))
