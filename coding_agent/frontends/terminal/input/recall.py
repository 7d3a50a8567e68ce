"""Earlier messages, for the arrow keys and Ctrl-R."""

from collections.abc import Iterable
from pathlib import Path

from prompt_toolkit.history import History

from coding_agent.frontends.text import well_formed
from coding_agent.storage.places import project_dir
from coding_agent.storage.versioned import VersionedFile

MESSAGES_KEPT = 500
MAX_KEPT_LENGTH = 10_000


class MessageHistory(History):
    def __init__(self, project: Path) -> None:
        super().__init__()
        self._document = VersionedFile(project_dir(project) / "messages.json", version=1)
        self._earlier = self._read()  # Now, so that a damaged file is reported before the screen is taken.

    def load_history_strings(self) -> Iterable[str]:
        return reversed(self._earlier)

    def store_string(self, string: str) -> None:
        if len(string) <= MAX_KEPT_LENGTH:
            self._document.save({"messages": [*self._read(), well_formed(string)][-MESSAGES_KEPT:]})

    def _read(self) -> list[str]:
        return list(self._document.load().get("messages", []))
