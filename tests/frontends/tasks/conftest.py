import pytest

from coding_agent.core.events import Notice
from coding_agent.frontends.tasks.runner import open_tasks


@pytest.fixture
def notices():
    return []


@pytest.fixture
def send(tmp_path, server, notices):
    """Run one message in a new conversation, and return its report."""

    def listen(event):
        if isinstance(event, Notice):
            notices.append(event.text)

    async def run(message, *script, unattended=False, **settings):
        server.script.extend(script)
        async with open_tasks(server.settings(tmp_path, **settings), [listen]) as runner:
            report = await runner.run(await runner.prepare(message, unattended))
            assert runner.session.workbench.guard.mode == runner.session.settings.mode
            return report

    return run
