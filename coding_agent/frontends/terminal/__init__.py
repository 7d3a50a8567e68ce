"""The REPL. Only this package imports rich and prompt_toolkit."""

from coding_agent.core.settings import Settings
from coding_agent.frontends.plain import PlainUI
from coding_agent.frontends.resuming import Resume
from coding_agent.frontends.signals import run_until_signalled
from coding_agent.frontends.terminal.repl import converse
from coding_agent.setup import ready_model
from coding_agent.storage.conversations import list_conversations


def run_repl(settings: Settings, resume: Resume, task: str = "") -> int:
    async def main() -> int:
        opening = [task] if task else []
        if resume.wanted == "" and list_conversations(settings.project):
            conversation, opening = None, ["/resume", *opening]
        else:
            conversation = await resume.choose(settings.project)
        async with ready_model(settings, PlainUI()) as ready:
            await converse(ready, conversation, opening)
        return 0

    return run_until_signalled(main())
