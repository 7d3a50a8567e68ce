"""Asking the user something in the middle of their typing, without taking that typing for an answer."""

import asyncio
import time
from collections.abc import Callable, Sequence

from prompt_toolkit.application import get_app
from prompt_toolkit.buffer import Buffer
from prompt_toolkit.document import Document
from prompt_toolkit.filters import Condition, has_focus
from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent

from coding_agent.frontends.terminal.display.bell import Bell
from coding_agent.frontends.terminal.display.scrollback import Scrollback
from coding_agent.frontends.terminal.input.keys import last_key_read
from coding_agent.frontends.terminal.input.menu import Menu
from coding_agent.frontends.text import well_formed

QUIET_SECONDS = 0.8
SETTLE_SECONDS = 0.05
READING_SECONDS = 0.4  # An Enter that comes sooner was pressed before the question could be read.


class Questions:
    """An answer has its own buffer, which gets the keyboard only after a pause, and needs Enter."""

    def __init__(self, scrollback: Scrollback, draft: Buffer) -> None:
        self.buffer = Buffer(multiline=False, accept_handler=self._accept)
        self.question = ""  # Empty while none is on the screen.
        self.menu: Menu | None = None
        self.bell = Bell(scrollback.output)
        self.take_command: Callable[[str], bool] = lambda _: False  # A command such as /diff is no answer.
        self._scrollback = scrollback
        self._draft = draft
        self._answer: asyncio.Future[str] | None = None
        self._last_key = 0.0
        self._readable_at = 0.0

    def note_key(self) -> None:
        if not self.question:
            self._last_key = time.monotonic()

    def bindings(self) -> KeyBindings:
        keys = KeyBindings()
        in_menu = has_focus(self.buffer) & Condition(lambda: self.menu is not None)
        dismissible = Condition(lambda: self.menu is not None and self.menu.dismissible)
        for key, step in (("up", -1), ("c-p", -1), ("down", 1), ("c-n", 1), ("tab", 1)):
            keys.add(key, filter=in_menu)(lambda _, step=step: self._move(step))
        keys.add("escape", filter=in_menu & dismissible & last_key_read, eager=True)(self._dismiss)
        return keys

    async def ask(self, question: str, draft: str = "") -> str:
        """Return a line of text."""
        await self._wait_for_pause()
        return await self._prompt(question, draft)

    async def pick(self, question: str, menu: Menu) -> str:
        """Return the key of an option, or any other text that was typed. Empty if the menu was dismissed."""
        await self._wait_for_pause()
        if self._draft.text:
            menu.selected = None  # The next Enter may be meant for that message.
        self.menu = menu
        try:
            return await self._prompt(question)
        except asyncio.CancelledError:
            self._keep(self.buffer.text)
            raise
        finally:
            self.menu = None

    async def choose(
        self, question: str, options: Sequence[str], selected: int = 0, pass_on: Callable[[str], object] | None = None
    ) -> int | None:
        """Return the index of an option, or None. Other words dismiss it, and go to `pass_on` or the prompt."""
        if not options:
            return None
        numbered = {str(number): option for number, option in enumerate(options, 1)}
        answer = await self.pick(question, Menu(numbered, selected, ", or a number · Esc cancels", dismissible=True))
        if answer in numbered:
            return int(answer) - 1
        if answer:
            (pass_on or self._keep)(answer)
        return None

    async def confirm(self, question: str, pass_on: Callable[[str], object] | None = None) -> bool:
        """Ask for a yes or a no.

        With `pass_on`, other words are a no, and go there. Without, they wait at the prompt.
        """
        while True:
            answer = await self.pick(question, Menu({"y": "Yes", "n": "No"}, None, ", or a letter"))
            if answer.lower() in ("y", "yes", "n", "no"):
                self._scrollback.say(f"{question} {answer}", "dim")
                return answer.lower().startswith("y")
            if pass_on and len(answer) > 1:
                self._scrollback.say(f"{question} no", "dim")
                pass_on(answer)
                return False
            self._keep(answer)

    async def _wait_for_pause(self) -> None:
        await asyncio.sleep(SETTLE_SECONDS)  # Keys that are on their way arrive now, and go to the message.
        while (wait := self._last_key + QUIET_SECONDS - time.monotonic()) > 0:
            await asyncio.sleep(wait)

    async def _prompt(self, question: str, draft: str = "") -> str:
        self._answer = asyncio.get_running_loop().create_future()
        self._readable_at = time.monotonic() + READING_SECONDS
        self.question = question
        self.buffer.reset(Document(draft))
        layout = get_app().layout
        earlier = layout.current_window
        layout.focus(self.buffer)
        self._scrollback.redraw()
        try:
            with self.bell.waiting():
                return await self._answer
        finally:
            self.question = ""
            layout.focus(earlier)
            self._scrollback.redraw()

    def _keep(self, text: str) -> None:
        """Words that answered nothing go to the message, and are not lost."""
        if text.strip():
            self._draft.document = Document(f"{self._draft.text} {text}".strip())

    def _move(self, step: int) -> None:
        assert self.menu
        self.menu.move(step)
        self._readable_at = 0.0

    def _dismiss(self, _: KeyPressEvent) -> None:
        self._keep(self.buffer.text)
        self._resolve("")

    def _accept(self, buffer: Buffer) -> bool:
        text = well_formed(buffer.text).strip()
        if self.menu and self.take_command(text):
            return False
        if text or self.menu is None:
            self._resolve(text)
        elif time.monotonic() < self._readable_at:
            self._readable_at = time.monotonic() + READING_SECONDS  # So a key that is held down never answers.
        elif self.menu.answer:
            self._resolve(self.menu.answer)
        return False

    def _resolve(self, answer: str) -> None:
        if self._answer and not self._answer.done():
            self._answer.set_result(answer)
