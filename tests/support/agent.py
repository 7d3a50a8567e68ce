"""A real session in a scratch project, with a scripted provider in place of the model."""

from contextlib import asynccontextmanager
from unittest.mock import AsyncMock, patch

from coding_agent.app import open_session
from coding_agent.core.settings import Settings

QUICK = {"mode": "auto", "sandbox": "off", "check": "off", "embeddings": False, "diagnostics": False}


@asynccontextmanager
async def scripted_session(project, provider, events=None, resume=None, approver=None, **settings):
    listeners = [] if events is None else [events.append]
    with patch("coding_agent.app.connect", AsyncMock(return_value=provider)):
        session = await open_session(Settings(project.resolve(), **QUICK | settings), listeners, approver, resume)
    async with session:
        yield session


async def play(project, provider, task="Carry on.", **options):
    async with scripted_session(project, provider, **options) as session:
        return await session.run(task)
