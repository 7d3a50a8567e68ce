"""A real MCP server. With no argument it speaks stdio; with `http` or `sse` it prints its port and listens there."""

import asyncio
import os
import socket
import sys

import uvicorn
from mcp.server.mcpserver import Context, Image, MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import CallToolResult, TextContent
from pydantic import BaseModel

server = MCPServer("notes", instructions=os.environ.get("INSTRUCTIONS"))


class Note(BaseModel):
    title: str
    stars: int | None = None


@server.tool()
def add(note: Note) -> str:
    """Keep a note."""
    if not note.title:
        raise ToolError("a note needs a title")
    return f"kept {note.title}"


@server.tool()
def surroundings(context: Context) -> str:
    headers = getattr(context.request_context.request, "headers", {})
    variables = [os.environ.get(name) for name in ("GREETING", "NOTES_TOKEN", "OTHER_TOKEN")]
    return f"{os.getpid()} {os.path.realpath('.')} {variables} {headers.get('x-team')}"


@server.tool()
def long() -> list:
    return [Image(data=b"png", format="png"), "é" * 100_000 + "The end."]


@server.tool()
async def hang() -> str:
    await asyncio.sleep(600)
    return "late"


@server.tool()
def die() -> str:
    print("out of ink", file=sys.stderr, flush=True)
    os._exit(1)


async def slow(context: Context) -> str:
    for step in range(12):
        await context.report_progress(step)
        await asyncio.sleep(0.25)
    return "at last"


def stock() -> CallToolResult:
    data = {"plums": 417, "certificates": os.environ.get("NODE_EXTRA_CA_CERTS")}
    return CallToolResult(content=[TextContent(text="Counted.")], structured_content=data)


if os.environ.get("MORE_TOOLS"):
    server.tool()(slow)
    server.tool()(stock)

if len(sys.argv) == 1:
    server.run()
else:
    listener = socket.create_server(("127.0.0.1", 0))
    print(listener.getsockname()[1], flush=True)
    app = server.sse_app() if sys.argv[1] == "sse" else server.streamable_http_app()
    uvicorn.Server(uvicorn.Config(app, log_level="error")).run([listener])
