"""The protocol's requests, each passed to the thread that it is about."""

import asyncio
import os
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path
from typing import Any, cast

import acp
from acp import schema
from acp.core import DEFAULT_STDIO_BUFFER_LIMIT_BYTES

from coding_agent.core.errors import UsageError
from coding_agent.core.messages import Json
from coding_agent.frontends.acp.command import SETUP_VARIABLE
from coding_agent.frontends.acp.prompts import ContentBlock
from coding_agent.frontends.acp.thread import EditorThread, NeedsSetup
from coding_agent.frontends.error_boundary import explain
from coding_agent.frontends.text import one_line
from coding_agent.settings.loading import load_settings
from coding_agent.storage.conversations import list_conversations

AUTH_REQUIRED = -32000
INVALID_PARAMS = -32602
INTERNAL_ERROR = -32603
RESPONSE_SECONDS = 0.05

SETUP = schema.TerminalAuthMethod(
    id="setup",
    name="Set up a model",
    description="Finds or installs Ollama and a model. It asks before each download.",
    env={SETUP_VARIABLE: "1"},
)

McpServer = schema.HttpMcpServer | schema.SseMcpServer | schema.AcpMcpServer | schema.McpServerStdio


async def serve(flags: Mapping[str, object], trust: bool) -> int:
    agent = EditorAgent(flags, trust)
    reader, writer = await _private_stdio()
    try:
        await acp.run_agent(cast(acp.Agent, agent), writer, reader)
    finally:
        await agent.close()
    return 0


async def _private_stdio() -> tuple[asyncio.StreamReader, asyncio.StreamWriter]:
    """The protocol gets copies of the two pipes, so that no library or child process can read or write them."""
    stdin, stdout = sys.stdin, sys.stdout
    sys.stdin = os.fdopen(os.dup(0))
    sys.stdout = os.fdopen(os.dup(1), "w")
    streams = await acp.stdio_streams(DEFAULT_STDIO_BUFFER_LIMIT_BYTES)
    sys.stdin, sys.stdout = stdin, stdout
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(sys.stderr.fileno(), 1)
    return streams


class EditorAgent:
    """The SDK finds these methods by name, and answers "method not found" for those that are missing."""

    def __init__(self, flags: Mapping[str, object], trust: bool) -> None:
        self._flags, self._trust = flags, trust
        self._threads: dict[str, EditorThread] = {}
        self._offers_setup = False

    def on_connect(self, client: acp.Client) -> None:
        self._client = client

    async def initialize(
        self, client_capabilities: schema.ClientCapabilities | None = None, **_: Any
    ) -> schema.InitializeResponse:
        auth = client_capabilities.auth if client_capabilities else None
        self._offers_setup = bool(auth and auth.terminal)
        capabilities = schema.AgentCapabilities(
            load_session=True,
            prompt_capabilities=schema.PromptCapabilities(image=True, embedded_context=True),
            mcp_capabilities=schema.McpCapabilities(http=True, sse=True),
            session_capabilities=schema.SessionCapabilities(
                list=schema.SessionListCapabilities(),
                close=schema.SessionCloseCapabilities(),
                additional_directories=schema.SessionAdditionalDirectoriesCapabilities(),
            ),
        )
        return schema.InitializeResponse(
            protocol_version=acp.PROTOCOL_VERSION,
            agent_capabilities=capabilities,
            agent_info=schema.Implementation(name="coding-agent", version=version("coding-agent")),
            auth_methods=[SETUP] if self._offers_setup else [],
        )

    async def new_session(self, **request: Any) -> schema.NewSessionResponse:
        thread = await self._open(None, **request)
        thread.outbox.start(thread.id, RESPONSE_SECONDS)  # A client drops updates for an id that it has yet to hear.
        return schema.NewSessionResponse(session_id=thread.id, modes=thread.modes(), config_options=thread.options())

    async def load_session(self, session_id: str, **request: Any) -> schema.LoadSessionResponse:
        await self.close_session(session_id)
        thread = await self._open(session_id, **request)
        thread.outbox.start(thread.id)
        await thread.replay()
        return schema.LoadSessionResponse(modes=thread.modes(), config_options=thread.options())

    async def list_sessions(self, cwd: str | None = None, **_: Any) -> schema.ListSessionsResponse:
        folder = Path(cwd) if cwd else Path.cwd()
        sessions = [
            schema.SessionInfo(
                session_id=found.id,
                cwd=str(folder),
                title=one_line(found.first_task, 80),
                updated_at=found.updated.isoformat(),
            )
            for found in list_conversations(folder.resolve())
        ]
        return schema.ListSessionsResponse(sessions=sessions)

    async def prompt(self, session_id: str, prompt: list[ContentBlock], **_: Any) -> schema.PromptResponse:
        with _explained():
            return await self._thread(session_id).prompt(prompt)

    async def set_session_mode(self, session_id: str, mode_id: str, **_: Any) -> None:
        with _explained():
            self._thread(session_id).set_mode(mode_id)

    async def set_config_option(
        self, session_id: str, config_id: str, value: str | bool, **_: Any
    ) -> schema.SetSessionConfigOptionResponse:
        with _explained():
            thread = self._thread(session_id)
            await thread.set_option(config_id, str(value))
        return schema.SetSessionConfigOptionResponse(config_options=thread.options())

    async def cancel(self, session_id: str, **_: Any) -> None:
        if thread := self._threads.get(session_id):
            thread.cancel()

    async def close_session(self, session_id: str, **_: Any) -> None:
        if thread := self._threads.pop(session_id, None):
            await thread.close()

    async def close(self) -> None:
        for session_id in reversed(list(self._threads)):
            await self.close_session(session_id)

    async def _open(
        self,
        resume: str | None,
        cwd: str,
        mcp_servers: Sequence[McpServer] | None = None,
        additional_directories: Sequence[str] | None = None,
        **_: Any,
    ) -> EditorThread:
        with _explained():
            if not (Path(cwd).is_absolute() and Path(cwd).is_dir()):
                raise UsageError(f"cwd must be the full path of a folder, not {cwd!r}.")
            folders = [*cast(list[str], self._flags.get("add_dir") or []), *(additional_directories or [])]
            servers = {server.name: _server_entry(server) for server in mcp_servers or []}
            overrides = {**self._flags, "project": cwd, "add_dir": folders, "mcp_servers": servers}
            warnings: list[str] = []
            settings = load_settings(overrides, Path(cwd), trust=self._trust, warn=warnings.append)
            try:
                thread = await EditorThread.open(self._client, settings, resume, warnings)
            except NeedsSetup as error:
                raise acp.RequestError(AUTH_REQUIRED if self._offers_setup else INTERNAL_ERROR, str(error)) from error
        self._threads[thread.id] = thread
        return thread

    def _thread(self, session_id: str) -> EditorThread:
        if session_id not in self._threads:
            raise UsageError(f"No session {session_id!r} is open. Start one, or load it first.")
        return self._threads[session_id]


def _server_entry(server: McpServer) -> Json:
    """Return a server's entry as it would stand in .mcp.json."""
    if isinstance(server, schema.McpServerStdio):
        return {"command": server.command, "args": server.args, "env": {pair.name: pair.value for pair in server.env}}
    if isinstance(server, schema.AcpMcpServer):
        raise UsageError(f"The MCP server {server.name} must use stdio, HTTP or SSE.")
    return {"type": server.type, "url": server.url, "headers": {pair.name: pair.value for pair in server.headers}}


@contextmanager
def _explained() -> Iterator[None]:
    """An editor shows an error's message, so that is where the cause goes."""
    try:
        yield
    except acp.RequestError:
        raise
    except Exception as error:
        code = INVALID_PARAMS if isinstance(error, UsageError) else INTERNAL_ERROR
        raise acp.RequestError(code, explain(error)) from error
