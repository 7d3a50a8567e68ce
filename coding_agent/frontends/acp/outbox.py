"""Updates on their way to the editor. Listeners cannot wait, so they queue here, and leave in order."""

import asyncio
from contextlib import suppress

import acp
from acp import schema

Update = (
    schema.UserMessageChunk
    | schema.AgentMessageChunk
    | schema.AgentThoughtChunk
    | schema.ToolCallStart
    | schema.ToolCallProgress
    | schema.AgentPlanUpdate
    | schema.AvailableCommandsUpdate
    | schema.CurrentModeUpdate
    | schema.ConfigOptionUpdate
    | schema.UsageUpdate
)


class Outbox:
    def __init__(self, client: acp.Client) -> None:
        self._client = client
        self._session_id = ""
        self._queue: asyncio.Queue[Update] = asyncio.Queue()
        self._sender: asyncio.Task[None] | None = None

    def start(self, session_id: str, delay: float = 0) -> None:
        self._session_id = session_id
        self._sender = asyncio.create_task(self._send_all(delay))

    def put(self, update: Update) -> None:
        self._queue.put_nowait(update)

    async def drain(self) -> None:
        """Wait until all has been sent, or never will be."""
        if self._sender:
            emptied = asyncio.create_task(self._queue.join())
            try:
                await asyncio.wait([emptied, self._sender], return_when=asyncio.FIRST_COMPLETED)
            finally:
                emptied.cancel()

    async def ask(self, call: schema.ToolCallUpdate, options: list[schema.PermissionOption]) -> str | None:
        """The id of the option that the user chose, if it is one of these."""
        await self.drain()
        response = await self._client.request_permission(session_id=self._session_id, tool_call=call, options=options)
        chosen = response.outcome.option_id if isinstance(response.outcome, schema.AllowedOutcome) else None
        return chosen if any(option.option_id == chosen for option in options) else None

    def close(self) -> None:
        if self._sender:
            self._sender.cancel()

    async def _send_all(self, delay: float) -> None:
        await asyncio.sleep(delay)
        while True:
            update = await self._queue.get()
            try:
                with suppress(ConnectionError):  # The editor has gone, and we are about to.
                    await self._client.session_update(session_id=self._session_id, update=update)
            finally:
                self._queue.task_done()
