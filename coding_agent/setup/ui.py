"""How set-up talks to the user."""

from typing import Protocol

from coding_agent.core.settings import Settings


class SetupUI(Protocol):
    def say(self, text: str) -> None: ...

    async def confirm(self, question: str) -> bool: ...

    def progress(self, label: str, done: int, total: int) -> None: ...


async def consents(settings: Settings, ui: SetupUI, offer: str) -> bool:
    """`offer` is a step in the imperative, such as "Download X (2 GB)". With --yes it is only announced."""
    if settings.yes:
        ui.say(f"{offer}: yes.")
    return settings.yes or await ui.confirm(f"{offer}?")
