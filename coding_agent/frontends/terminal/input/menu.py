"""A list of answers to move through with the arrow keys."""

from collections.abc import Mapping
from dataclasses import dataclass

from prompt_toolkit.formatted_text import StyleAndTextTuples

from coding_agent.frontends.text import printable, wrap

MAX_ROWS = 10


@dataclass
class Menu:
    options: Mapping[str, str]  # Each label, by the key that can be typed for it.
    selected: int | None = 0  # None until the user moves, so that Enter alone answers nothing.
    hint: str = ""
    dismissible: bool = False  # Esc closes it, and does not stop the turn.

    @property
    def answer(self) -> str:
        """The key of the selected option."""
        return "" if self.selected is None else list(self.options)[self.selected]

    def move(self, step: int) -> None:
        if self.selected is None:
            self.selected = 0 if step > 0 else len(self.options) - 1
        else:
            self.selected = (self.selected + step) % len(self.options)

    def render(self, typed: str, width: int) -> StyleAndTextTuples:
        """Typed text takes the place of the selection, so the mark is always on what Enter would answer."""
        marked = typed.strip().lower() or self.answer
        first = max((self.selected or 0) - MAX_ROWS + 1, 0)
        key_width = max(map(len, self.options))
        rows: StyleAndTextTuples = []
        for key, label in list(self.options.items())[first : first + MAX_ROWS]:
            mark, style = ("❯", "bold ansicyan") if key == marked else (" ", "")
            margin = f"{mark} {key:>{key_width}}  "
            lines = wrap(printable(label), width - len(margin))
            rows.append((style, margin + f"\n{' ' * len(margin)}".join(lines) + "\n"))
        position = f"{len(self.options)} in all · " if len(self.options) > MAX_ROWS else ""
        rows.append(("dim", "\n".join(wrap(f"{position}↑↓ and Enter{self.hint}", width))))
        return rows
