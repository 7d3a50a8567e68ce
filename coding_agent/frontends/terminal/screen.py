"""The few rows at the bottom that are redrawn, and the one application that reads the keyboard."""

import os
import textwrap
from collections.abc import Callable
from dataclasses import dataclass

from prompt_toolkit.application import Application
from prompt_toolkit.filters import Condition
from prompt_toolkit.formatted_text import AnyFormattedText
from prompt_toolkit.key_binding import merge_key_bindings
from prompt_toolkit.layout import BufferControl, ConditionalContainer, FormattedTextControl, HSplit, Layout, Window
from prompt_toolkit.layout.containers import AnyContainer
from prompt_toolkit.layout.menus import CompletionsMenu
from prompt_toolkit.output import ColorDepth
from prompt_toolkit.styles import Style
from prompt_toolkit.widgets import SearchToolbar
from rich.text import Text

from coding_agent.frontends.terminal.display.frames import terminal_size
from coding_agent.frontends.terminal.display.printer import TurnPrinter
from coding_agent.frontends.terminal.display.scrollback import Scrollback
from coding_agent.frontends.terminal.display.status import Status
from coding_agent.frontends.terminal.input.keys import Keyboard
from coding_agent.frontends.terminal.input.questions import Questions
from coding_agent.frontends.text import one_line, printable
from coding_agent.session import Session

LIVE_ROWS = 5
QUEUED_ROWS = 3
STYLE = Style.from_dict(
    {
        "completion-menu": "bg:default fg:default",
        "completion-menu.completion.current": "bg:default fg:default reverse",
        "completion-menu.meta.completion": "bg:default fg:default dim",
        "completion-menu.meta.completion.current": "bg:default fg:default nodim",
        "scrollbar.background": "bg:default",
        "scrollbar.button": "bg:default reverse",
    }
)


@dataclass
class Screen:
    session: Session
    scrollback: Scrollback
    printer: TurnPrinter
    status: Status
    questions: Questions
    keys: Keyboard

    def application(self) -> Application[None]:
        application: Application[None] = Application(
            self._layout(),
            style=STYLE,
            key_bindings=merge_key_bindings([self.keys.bindings(), self.questions.bindings()]),
            output=self.scrollback.output,
            color_depth=ColorDepth.DEPTH_1_BIT if os.environ.get("NO_COLOR") else ColorDepth.DEPTH_4_BIT,
            erase_when_done=True,
            min_redraw_interval=0.03,  # The model needs the processor more than we do.
            terminal_size_polling_interval=None,  # SIGWINCH tells us. Polling would erase part of the transcript.
        )
        application.ttimeoutlen = 0.05
        application.key_processor.before_key_press += self._note_key
        self.scrollback.attach(application)
        return application

    def _layout(self) -> Layout:
        asking = Condition(lambda: bool(self.questions.question))
        search = SearchToolbar()
        draft = _input(BufferControl(self.keys.draft, search_buffer_control=search.control, preview_search=True), "> ")
        answer = _input(BufferControl(self.questions.buffer), "? ")
        rows: list[AnyContainer] = [
            _rows(self._live_text),
            ConditionalContainer(HSplit([_rows(self._activity), _rows(self._queued), draft]), ~asking),
            ConditionalContainer(HSplit([_rows(self._question), _rows(self._menu), answer]), asking),
            search,
            CompletionsMenu(max_height=6),
            _rows(self._status),
            Window(),  # Takes up the rows that a menu or a long line has left behind.
        ]
        return Layout(HSplit(rows), focused_element=draft)

    def _note_key(self, _: object) -> None:
        self.questions.bell.note_key()
        self.keys.hint = ""
        self.questions.note_key()

    def _live_text(self) -> AnyFormattedText:
        if unfinished := self.printer.unfinished:
            return self._wrapped(unfinished, LIVE_ROWS)
        if output := self.printer.running_output:
            return [("dim", textwrap.indent(self._wrapped(output, LIVE_ROWS, margin=3), "  "))]
        if thought := self.printer.thought:
            return [("dim italic", self._wrapped(thought, 2))]
        return ""

    def _activity(self) -> AnyFormattedText:
        return self.status.activity(terminal_size().columns) if self.status.doing else ""

    def _queued(self) -> AnyFormattedText:
        waiting = self.keys.inbox.pending[-QUEUED_ROWS:] if self.keys.inbox.busy else []
        lines = [printable(one_line(f"queued: {message}", terminal_size().columns - 1)) for message in waiting]
        return [("dim", "\n".join(lines))] if lines else ""

    def _question(self) -> AnyFormattedText:
        return [("bold", self._wrapped(printable(self.questions.question), 12))]

    def _menu(self) -> AnyFormattedText:
        menu = self.questions.menu
        return menu.render(self.questions.buffer.text, terminal_size().columns - 1) if menu else ""

    def _status(self) -> AnyFormattedText:
        return self.keys.hint or self.status.line(self.session, terminal_size().columns)

    def _wrapped(self, text: str, rows: int, margin: int = 1) -> str:
        end = "\n".join(text.split("\n")[-rows:])
        lines = Text(end).wrap(self.scrollback.console, terminal_size().columns - margin)
        return "\n".join(line.plain.rstrip() for line in lines[-rows:])


def _rows(text: Callable[[], AnyFormattedText]) -> ConditionalContainer:
    window = Window(FormattedTextControl(text), dont_extend_height=True)
    return ConditionalContainer(window, Condition(lambda: bool(text())))


def _input(control: BufferControl, mark: str) -> Window:
    return Window(
        control,
        wrap_lines=True,
        dont_extend_height=True,
        get_line_prefix=lambda line, wraps: [("bold ansicyan", "  " if line or wraps else mark)],
    )
