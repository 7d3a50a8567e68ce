"""The REPL. Only this package imports rich and prompt_toolkit."""

from coding_agent.core.settings import Settings
from coding_agent.frontends.plain import PlainUI
from coding_agent.frontends.resuming import Resume
from coding_agent.frontends.signals import run_until_signalled
from coding_agent.frontends.terminal.repl import converse
from coding_agent.setup import ready_model


def run_repl(settings: Settings, resume: Resume) -> int:
    async def main() -> int:
        conversation = await resume.choose(settings.project)
        async with ready_model(settings, PlainUI()) as ready:
            await converse(ready, conversation)
        return 0

    return run_until_signalled(main())
