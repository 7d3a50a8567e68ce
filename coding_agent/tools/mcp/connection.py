"""Talking to one server through the SDK. Imported only when a server is configured."""

import asyncio
import logging
import os
import re
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from pathlib import Path

import httpx2
from mcp.client import Client, Transport
from mcp.client.sse import sse_client
from mcp.client.stdio import StdioServerParameters, stdio_client
from mcp.client.streamable_http import streamable_http_client
from mcp.shared.exceptions import ConnectionClosedError, MCPError, RequestTimeoutError, SessionNotFoundError
from mcp.types import CallToolResult, Tool

from coding_agent.core.errors import ToolError
from coding_agent.core.messages import Json
from coding_agent.providers.hosts import is_loopback
from coding_agent.storage.places import project_dir
from coding_agent.tools.mcp.config import ServerConfig

MAX_CALL_SECONDS = 3600  # For a call that keeps reporting progress.

_NETWORK_VARIABLE = re.compile(
    r"(?i:(https?|all|no)_proxy)|SSL_CERT_(FILE|DIR)|(REQUESTS|CURL)_CA_BUNDLE|NODE_EXTRA_CA_CERTS|NODE_USE_ENV_PROXY"
)
_OLDER_TRANSPORT = (400, 404, 405)  # What a server of the SSE transport may answer to a POST.
_LOGIN_ADVICE = " It wants a valid token: send one in `headers`, since there is no OAuth login here."

log = logging.getLogger(__name__)


class McpConnection:
    """Opens when it is first needed, and again after it was lost. Every failure is a ToolError."""

    def __init__(self, name: str, config: ServerConfig, project: Path) -> None:
        self._config, self._project = config, project
        self._stderr = project_dir(project) / f"mcp-{re.sub(r'[^A-Za-z0-9_-]', '_', name)[:80]}.log"
        self._client: Client | None = None
        self._holder: asyncio.Task[None] | None = None
        self._uses_sse = config.type == "sse"
        self._status = 0  # Of the last POST, which the SDK keeps to itself.
        self.problem = ""  # Why it is not connected.
        self.instructions = ""  # What the server says about its tools as a whole.

    async def list_tools(self) -> list[Tool]:
        async with self._connected() as client, asyncio.timeout(self._config.startup_timeout):
            self.instructions = (client.instructions or "").strip()
            if client.server_capabilities.tools is None:
                return []
            page = await client.list_tools()
            tools = list(page.tools)
            while page.next_cursor:
                page = await client.list_tools(cursor=page.next_cursor)
                tools += page.tools
            return tools

    async def call(self, tool: str, arguments: Json) -> CallToolResult:
        """Call a tool.

        A call is never sent twice, since the first may have taken effect. Progress starts its time anew.
        """
        timeout = self._config.timeout

        async def on_progress(progress: float, total: float | None, message: str | None) -> None:
            with suppress(RuntimeError):  # It may come after the call has ended.
                silence.reschedule(asyncio.get_running_loop().time() + timeout)

        async with self._connected() as client:
            with suppress(TimeoutError, RequestTimeoutError):
                async with asyncio.timeout(timeout) as silence:
                    return await client.call_tool(tool, arguments, max(timeout, MAX_CALL_SECONDS), on_progress)
        raise ToolError(f"it did not answer within {timeout:g} s (timeout).")

    async def close(self) -> None:
        holder = self._holder
        self._holder = None
        self._client = None
        if holder:
            holder.cancel()
            await asyncio.wait([holder])

    @asynccontextmanager
    async def _connected(self) -> AsyncIterator[Client]:
        try:
            yield self._client or await self._open()
        except Exception as error:
            if isinstance(error, MCPError) and self._client and not _is_loss(error):
                raise ToolError(self._http_problem(error) or error.message) from error
            log.warning("An MCP server failed", exc_info=error)
            await self.close()
            self.problem = self._describe(error)
            raise ToolError(self.problem) from error

    async def _open(self) -> Client:
        """Connect to the server.

        An entry without a `type` may be of the older transport, which shows only by trying.
        """
        try:
            return await self._open_once()
        except Exception:
            if self._config.type or self._uses_sse or self._status not in _OLDER_TRANSPORT:
                raise
            status, self._uses_sse = self._status, True
            with suppress(Exception):
                return await self._open_once()
            self._status, self._uses_sse = status, False
            raise

    async def _open_once(self) -> Client:
        await self.close()
        self._status = 0
        opened: asyncio.Future[Client] = asyncio.get_running_loop().create_future()
        self._holder = asyncio.create_task(self._hold(opened))
        client = await asyncio.wait_for(opened, self._config.startup_timeout)
        self.problem = ""
        return client

    async def _hold(self, opened: asyncio.Future[Client]) -> None:
        """The SDK cancels the task that opened a connection when it breaks, so that task must not be a turn."""
        try:
            async with AsyncExitStack() as stack:
                client = Client(await self._transport(stack), validate_tool_results=False)
                self._client = await stack.enter_async_context(client)
                if not opened.done():
                    opened.set_result(client)
                await asyncio.Future()
        except Exception as error:
            self.problem = self._describe(error)
            if not opened.done():
                opened.set_exception(error)
        finally:
            self._client = None

    async def _transport(self, stack: AsyncExitStack) -> Transport:
        config = self._config
        if config.command:
            folder = self._project / config.cwd
            env = {name: value for name, value in os.environ.items() if _NETWORK_VARIABLE.fullmatch(name)} | config.env
            program = StdioServerParameters(command=config.command, args=config.args, env=env, cwd=folder)
            return stdio_client(program, stack.enter_context(self._stderr.open("w", encoding="utf-8")))
        # We time each request ourselves. A proxy could not reach a loopback address.
        http = httpx2.AsyncClient(headers=config.headers, timeout=None, trust_env=not is_loopback(config.url))
        http.event_hooks["response"].append(self._note_status)
        if self._uses_sse:
            return sse_client(config.url, httpx_client_factory=lambda *_, **__: http)
        return streamable_http_client(config.url, http_client=await stack.enter_async_context(http))

    async def _note_status(self, response: httpx2.Response) -> None:
        if response.request.method == "POST":
            self._status = response.status_code

    def _http_problem(self, error: BaseException) -> str:
        if isinstance(error, httpx2.HTTPStatusError):  # Its own message holds the address, and any key in it.
            status, detail = error.response.status_code, ""
        elif isinstance(error, MCPError) and self._status >= 400:
            status = self._status
            detail = f" ({error.message.rstrip('.')})"
        else:
            return ""
        return f"it answered with HTTP {status}{detail}.{_LOGIN_ADVICE if status in (401, 403) else ''}"

    def _describe(self, error: BaseException) -> str:
        while isinstance(error, BaseExceptionGroup):
            error = error.exceptions[0]
        if isinstance(error, TimeoutError):
            return f"it did not start within {self._config.startup_timeout:g} s (startupTimeout).{self._last_words()}"
        if isinstance(error, OSError) and error.filename:
            return f"it could not be started: {error.filename}: {error.strerror}."
        if problem := self._http_problem(error):
            return problem
        return f"the connection failed: {str(error).rstrip('.') or type(error).__name__}.{self._last_words()}"

    def _last_words(self) -> str:
        with suppress(OSError):
            if self._config.command and (text := self._stderr.read_text(errors="replace").strip()):
                return f" Its last line in {self._stderr}: {text.splitlines()[-1][:300]}"
        return ""


def _is_loss(error: MCPError) -> bool:
    return isinstance(error, ConnectionClosedError | SessionNotFoundError)
