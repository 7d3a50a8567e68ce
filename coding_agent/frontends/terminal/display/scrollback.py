"""Printing above the prompt. Finished text is written once, and then belongs to the terminal."""

import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from prompt_toolkit.application import Application
from rich.console import Console, RenderableType
from rich.table import Table
from rich.text import Text

from coding_agent.frontends.plain import write
from coding_agent.frontends.terminal.display.frames import FrameOutput, terminal_size
from coding_agent.frontends.text import count, printable

MAX_TRANSCRIPT_ENTRIES = 20_000

Passage = Callable[[], Iterable[Text]]  # Lines that are made only if the transcript is opened.


def literal(text: str, style: str = "") -> Text:
    """Outside text, with no markup or control code obeyed."""
    return Text(printable(text), style)


def indented(text: str, style: str = "dim") -> Passage:
    return lambda: [literal(f"  {line}", style) for line in text.strip("\n").splitlines()]


def more_lines(number: int) -> Text:
    return Text(f"  … {count(number, 'more line')} · Ctrl-O shows all", "dim")


def hanging(mark: Text, body: RenderableType) -> Table:
    """A body that wraps beside its mark and not under it."""
    grid = Table.grid()
    grid.add_column(no_wrap=True, min_width=mark.cell_len)
    grid.add_column(overflow="fold")
    grid.add_row(mark, body)
    return grid


class Scrollback:
    def __init__(self) -> None:
        self.output = FrameOutput()
        self.console = Console(markup=False, emoji=False, highlight=False)
        self._application: Application[Any] | None = None
        self._pending: list[str] = []
        self._after_gap = True
        self._transcript: deque[Text | Passage] = deque(maxlen=MAX_TRANSCRIPT_ENTRIES)
        self._folding = False

    def attach(self, application: Application[Any]) -> None:
        self._application = application
        application.before_render += self._print_pending
        application.after_render += self.output.end_frame

    def print(self, renderable: RenderableType) -> None:
        """Wrap at words, to the window's present width."""
        options = self.console.options.update_width(terminal_size().columns)
        for segments in self.console.render_lines(renderable, options, pad=False):
            line = Text.assemble(*((segment.text, segment.style or "") for segment in segments))
            line.rstrip()  # Padding would wrap when the window narrows.
            self.verbatim(line)

    def verbatim(self, text: Text) -> None:
        """Leave wrapping to the terminal, so that code can be copied as it is."""
        self._send(self.ansi(text))
        self.record(text)
        self._after_gap = False

    def ansi(self, text: Text) -> str:
        with self.console.capture() as capture:
            self.console.print(text, soft_wrap=True)
        return capture.get()

    def wrap(self, text: Text, margin: int) -> list[Text]:
        """Break a line at words, so that it fits beside a margin."""
        width = max(terminal_size().columns - margin - 1, 10)
        if text.cell_len <= width and "\t" not in text.plain:
            return [text]
        return list(text.wrap(self.console, width, overflow="fold", tab_size=4))

    def record(self, entry: Text | Passage) -> None:
        """Add to the transcript, and not to the screen."""
        if not self._folding:
            self._transcript.append(entry)

    @contextmanager
    def folded(self, in_full: Passage) -> Iterator[None]:
        """What the block prints is a short form, in whose place the transcript gets `in_full`."""
        self.record(in_full)
        was_folding, self._folding = self._folding, True
        try:
            yield
        finally:
            self._folding = was_folding

    def transcript(self) -> Iterator[Text]:
        for entry in self._transcript:
            yield from [entry] if isinstance(entry, Text) else entry()

    def say(self, text: str, style: str = "") -> None:
        self.print(literal(text, style))

    def table(self, rows: list[tuple[str, str]]) -> None:
        grid = Table.grid(padding=(0, 2))
        grid.add_column(style="cyan", overflow="fold")
        grid.add_column(overflow="fold")
        for row in rows:
            grid.add_row(*map(literal, row))
        self.print(grid)

    def gap(self) -> None:
        """Print one blank line, however often it is asked for."""
        if not self._after_gap:
            self._send("\n")
            self.record(Text())
            self._after_gap = True

    def redraw(self) -> None:
        if self._application:
            self._application.invalidate()

    def flush(self) -> None:
        """Write what is left when no prompt is on the screen."""
        write(sys.stdout, self._take())

    def _send(self, text: str) -> None:
        self._pending.append(text)
        if self._application and self._application.is_running:
            self.redraw()
        else:
            self.flush()

    def _take(self) -> str:
        text, self._pending = "".join(self._pending), []
        return text

    def _print_pending(self, application: Application[Any]) -> None:
        if self._pending:
            self.output.begin_frame()
            application.renderer.erase()
            self.output.write_raw(self._take())
