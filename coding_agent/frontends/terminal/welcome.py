"""The first screen."""

from pathlib import Path

from rich.text import Text

from coding_agent.code.grammars import language_of
from coding_agent.frontends.terminal.display.scrollback import Scrollback, literal
from coding_agent.workspace.ignores import entries

KEYS = "/help lists commands · @ attaches a file · Shift-Tab changes the mode"


def print_title(scrollback: Scrollback, project: Path) -> None:
    place = "~" / project.relative_to(Path.home()) if project.is_relative_to(Path.home()) else project
    scrollback.print(Text.assemble(("coding-agent", "bold"), literal(f" in {place}", "dim")))
    scrollback.say(KEYS, "dim")


def print_suggestion(scrollback: Scrollback, project: Path) -> None:
    scrollback.gap()
    scrollback.print(Text.assemble("Describe a change, or ask a question. Try: ", literal(suggest(project), "cyan")))


def suggest(project: Path) -> str:
    """A task that suits the project and changes nothing in it. Only its top is looked at, to start at once."""
    visible = [entry.name for entry in entries(str(project)) if not entry.name.startswith(".")]
    if not visible:
        return "write a script that counts words"
    sources = [name for name in visible if language_of(name) and not name.startswith(("test", "conftest", "setup"))]
    sources = [name for name in sources if name.count(".") == 1]  # Not vite.config.js.
    return f"what does {sources[0]} do?" if sources else "what does this project do?"
