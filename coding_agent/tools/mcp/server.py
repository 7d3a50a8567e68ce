"""One server, whose tools are prepared and run like any of ours."""

import asyncio
import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from mcp import types

from coding_agent.core.actions import ExternalCall
from coding_agent.core.errors import ToolError
from coding_agent.core.history import ToolResult
from coding_agent.core.messages import Json, ToolSchema
from coding_agent.core.ports import Prepared
from coding_agent.guard.credentials import Credential
from coding_agent.guard.masks import Secrets
from coding_agent.tools.mcp.config import parse_config
from coding_agent.tools.mcp.connection import McpConnection
from coding_agent.tools.mcp.long_results import LongResults
from coding_agent.tools.mcp.schemas import offered_name, plain_parameters
from coding_agent.workspace.running.redaction import redact


class McpServer:
    def __init__(self, name: str, entry: Json, project: Path, results: LongResults, secrets: Secrets) -> None:
        self.name, self.config = name, parse_config(entry, project)
        self._results, self._secrets = results, secrets
        secrets.add(map(Credential, self.config.secrets))
        self._connection = McpConnection(name, self.config, project)
        self.tools: list[McpTool] = []

    @property
    def problem(self) -> str:
        return self._connection.problem and self._without_secrets(self._connection.problem)

    @property
    def instructions(self) -> str:
        return self._connection.instructions and self._without_secrets(self._connection.instructions)

    async def start(self) -> None:
        try:
            listed = {tool.name: tool for tool in await self._connection.list_tools()}
        except ToolError as error:
            raise ToolError(self._without_secrets(str(error))) from error
        for name, tool in listed.items():
            description = (tool.description or "").strip()
            parameters = plain_parameters(tool.input_schema)
            self.tools.append(McpTool(self, name, ToolSchema(offered_name(self.name, name), description, parameters)))

    async def run(self, tool: str, arguments: Json) -> ToolResult:
        try:
            result = await self._connection.call(tool, arguments)
            text, failed = text_of(result), result.is_error
        except ToolError as error:
            text, failed = f"MCP server {self.name}: {error}", True
        text = self._results.first_page(await asyncio.to_thread(self._without_secrets, text))
        return ToolResult(text, "failed" if failed else "ok", summary=text.strip().partition("\n")[0][:100])

    async def close(self) -> None:
        await self._connection.close()

    def _without_secrets(self, text: str) -> str:
        return redact(text, self._secrets)


@dataclass(frozen=True)
class McpTool:
    server: McpServer
    name: str  # As the server knows it.
    schema: ToolSchema

    async def prepare(self, arguments: Json) -> Prepared:
        """A call that cannot work is not worth the user's approval."""
        if missing := [name for name in self.schema.parameters.get("required", ()) if name not in arguments]:
            raise ToolError(f"{self.schema.name} needs {', '.join(missing)}.")
        call = ExternalCall(self.server.name, self.name, arguments)
        return Prepared(call, lambda _: self.server.run(call.tool, call.arguments))


def text_of(result: types.CallToolResult) -> str:
    """Return a tool's result as text for the model."""
    parts = [_block_text(block) for block in result.content]
    if result.structured_content is not None and not _is_repeated(result.structured_content, "\n".join(parts)):
        parts.append(json.dumps(result.structured_content, ensure_ascii=False))
    return "\n".join(parts) or "(no output)"


def _is_repeated(data: object, text: str) -> bool:
    """Return whether the text holds every value of the data. Most servers send both, and some only a remark."""
    return bool(text) and all(_is_in(value, text) for value in _values(data))


def _values(data: object) -> Iterator[object]:
    if isinstance(data, dict):
        data = list(data.values())
    if isinstance(data, list):
        for item in data:
            yield from _values(item)
    else:
        yield data


def _is_in(value: object, text: str) -> bool:
    spellings = (str(value), json.dumps(value).strip('"'), json.dumps(value, ensure_ascii=False).strip('"'))
    return any(spelling in text for spelling in spellings)


def _block_text(block: types.ContentBlock) -> str:
    match block:
        case types.TextContent(text=text) | types.EmbeddedResource(resource=types.TextResourceContents(text=text)):
            return text
        case types.ResourceLink():
            return f"{block.name}: {block.uri}"
        case _:
            return f"[{block.type} left out: only text is passed on]"
