"""What the keys do, beyond the usual Emacs editing."""

import time
from collections.abc import Callable, Coroutine
from dataclasses import dataclass
from itertools import product
from typing import Any

from prompt_toolkit.application import get_app
from prompt_toolkit.buffer import Buffer
from prompt_toolkit.document import Document
from prompt_toolkit.filters import Condition, has_completions, has_focus, is_searching
from prompt_toolkit.input.ansi_escape_sequences import ANSI_SEQUENCES
from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent
from prompt_toolkit.keys import Keys

from coding_agent.frontends.terminal.input.inbox import Inbox
from coding_agent.frontends.text import well_formed

BURST_SECONDS = 0.05

SHIFT, ALT, CONTROL = 1, 2, 4


@Condition
def last_key_read() -> bool:
    return not any(press.data for press in get_app().key_processor.input_queue)


@dataclass
class Keyboard:
    draft: Buffer
    inbox: Inbox
    next_mode: Callable[[], None]
    show_transcript: Callable[[], Coroutine[Any, Any, None]]
    hint: str = ""
    _pasted: float = 0.0

    def bindings(self) -> KeyBindings:
        learn_modified_keys()
        keys = KeyBindings()
        drafting = has_focus(self.draft)
        busy = Condition(lambda: self.inbox.busy)
        for enter in ("c-m", "c-j"):
            keys.add(enter, filter=drafting)(self._enter)
        keys.add("tab", filter=drafting & Condition(self._in_paste))(lambda _: self.draft.insert_text("\t"))
        keys.add("escape", "c-m", filter=drafting)(lambda _: self.draft.insert_text("\n"))
        # Alt and a key arrive as Esc and that key together, so an Esc that came alone need not wait for more.
        keys.add("escape", filter=last_key_read & ~is_searching & (busy | has_completions), eager=True)(self._escape)
        for interrupt in ("c-c", "<sigint>"):
            keys.add(interrupt, filter=~is_searching)(self._control_c)
        keys.add("c-d", filter=drafting & Condition(lambda: not self.draft.text))(lambda event: event.app.exit())
        keys.add("s-tab", filter=drafting & ~has_completions)(lambda _: self.next_mode())
        keys.add("c-o", filter=~is_searching)(self._open_transcript)
        keys.add("c-g", filter=drafting)(self._edit)
        keys.add("c-x", "c-e", filter=drafting)(self._edit)
        keys.add(" ")(lambda event: event.current_buffer.insert_text(" "))  # Shift-Space may arrive as a report.
        keys.add("c-z")(lambda event: event.app.suspend_to_background())
        return keys

    def _in_paste(self) -> bool:
        """Return whether keys come faster than anyone types, as in a paste whose markers were lost."""
        return not last_key_read() or time.monotonic() - self._pasted < BURST_SECONDS

    def _enter(self, event: KeyPressEvent) -> None:
        draft = self.draft
        if event.data.startswith("\x1b"):  # With Shift, or another modifier.
            draft.insert_text("\n")
        elif self._in_paste():
            self._pasted = time.monotonic()
            draft.insert_text("\n")
        elif draft.complete_state and draft.complete_state.current_completion and not draft.text.startswith("/"):
            draft.complete_state = None
        elif draft.document.text_before_cursor.endswith("\\"):
            draft.delete_before_cursor()
            draft.insert_text("\n")
        elif message := well_formed(draft.text).strip():
            self.inbox.put(message)
            draft.reset(append_to_history=True)

    def _escape(self, event: KeyPressEvent) -> None:
        if event.data != "\x1b":  # It stands for Alt, in a longer report.
            return
        if self.inbox.busy:
            self._interrupt()
        else:
            self.draft.cancel_completion()

    def _control_c(self, _: KeyPressEvent) -> None:
        if self.inbox.busy:
            self._interrupt()
        elif self.draft.text:
            self.draft.reset(append_to_history=True)
        else:
            self.hint = "Ctrl-D leaves."

    def _interrupt(self) -> None:
        if unsent := self.inbox.interrupt():
            self.draft.document = Document("\n".join([*unsent, self.draft.text]).strip())

    def _open_transcript(self, event: KeyPressEvent) -> None:
        event.app.create_background_task(self.show_transcript())

    def _edit(self, _: KeyPressEvent) -> None:
        self.draft.open_in_editor()


def learn_modified_keys() -> None:
    """Teach the parser both forms of report, xterm's and "CSI u", so that none is typed out as text."""
    for code, modifiers in product((8, 9, 13, 27, *range(32, 128)), range(1, 8)):
        for report in (f"\x1b[27;{modifiers + 1};{code}~", f"\x1b[{code};{modifiers + 1}u"):
            ANSI_SEQUENCES[report] = _key(chr(code), modifiers)  # type: ignore[assignment]


def _key(character: str, modifiers: int) -> str | tuple[str, str]:
    """The key as it is without the reports."""
    if character == "\t" and modifiers & SHIFT:
        return Keys.BackTab
    if character in ("\r", " "):
        return Keys.ControlM if character == "\r" else " "
    if modifiers & CONTROL and "@" <= character <= "z":
        character = chr(ord(character) & 31)
    key = known if isinstance(known := ANSI_SEQUENCES.get(character), str) else character
    if modifiers & ALT:
        return Keys.Escape, key
    return key if isinstance(key, Keys) else Keys.Ignore
