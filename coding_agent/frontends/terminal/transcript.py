"""Ctrl-O: the whole conversation, with all output and thinking, on a screen of its own."""

from collections.abc import Callable, Iterable

from prompt_toolkit.application import Application, create_app_session, get_app, in_terminal
from prompt_toolkit.document import Document
from prompt_toolkit.filters import is_searching
from prompt_toolkit.formatted_text import ANSI, StyleAndTextTuples, to_formatted_text
from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent
from prompt_toolkit.key_binding.bindings import scroll, search
from prompt_toolkit.layout import FormattedTextControl, HSplit, Layout, Window
from prompt_toolkit.lexers import Lexer
from prompt_toolkit.output.vt100 import Vt100_Output
from prompt_toolkit.widgets import SearchToolbar, TextArea
from rich.text import Text

from coding_agent.frontends.terminal.display.frames import terminal_size
from coding_agent.frontends.terminal.display.scrollback import Scrollback

FOOTER = " Transcript · q closes · ↑↓ PgUp PgDn scroll · g G ends · / n N search "


class _Colours(Lexer):
    """Only the lines on the screen are converted, so a long transcript opens at once."""

    def __init__(self, lines: list[Text], scrollback: Scrollback) -> None:
        self._lines, self._scrollback = lines, scrollback

    def lex_document(self, document: Document) -> Callable[[int], StyleAndTextTuples]:
        return lambda number: to_formatted_text(ANSI(self._scrollback.ansi(self._lines[number]).rstrip("\n")))


async def show_transcript(scrollback: Scrollback, unprinted: Iterable[Text]) -> None:
    """A turn goes on meanwhile, and what it prints appears afterwards."""
    lines = [line for text in (*scrollback.transcript(), *unprinted, Text()) for line in text.split(allow_blank=True)]
    for line in lines:
        line.expand_tabs(4)
    plain = "\n".join(line.plain for line in lines)
    finder = SearchToolbar(vi_mode=True, ignore_case=True)
    area = TextArea(plain, read_only=True, lexer=_Colours(lines, scrollback), search_field=finder)
    area.buffer.cursor_position = len(plain)
    footer = Window(FormattedTextControl([("reverse", FOOTER)]), height=1)
    repl = get_app()
    output = Vt100_Output(scrollback.output.stdout, terminal_size, scrollback.output.term, enable_cpr=False)
    async with in_terminal():
        with create_app_session(repl.input, output):  # So that the turn still finds the REPL's application.
            layout = Layout(HSplit([area, finder, footer]), area)
            pager: Application[None] = Application(
                layout, key_bindings=_bindings(), full_screen=True, color_depth=repl.color_depth
            )
            pager.ttimeoutlen = repl.ttimeoutlen
            await pager.run_async(set_exception_handler=False, handle_sigint=False)


def _bindings() -> KeyBindings:
    actions: dict[str, Callable[[KeyPressEvent], object]] = {
        "q c-o c-c c-d escape": lambda event: event.app.exit(),
        "up k": _line_up,
        "down j enter": scroll.scroll_one_line_down,
        "pageup b": scroll.scroll_page_up,
        "pagedown space": scroll.scroll_page_down,
        "g home": lambda event: _jump(event, 0),
        "G end": lambda event: _jump(event, len(event.current_buffer.text)),
        "/": search.start_forward_incremental_search.call,
        "n": lambda event: event.current_buffer.apply_search(event.app.current_search_state, False),
        "N": lambda event: event.current_buffer.apply_search(~event.app.current_search_state, False),
    }
    keys = KeyBindings()
    for names, action in actions.items():
        for name in names.split():
            keys.add(name, filter=~is_searching, eager=True)(action)
    return keys


def _line_up(event: KeyPressEvent) -> None:
    """The view follows the cursor, so that goes to the line above the view."""
    if shown := event.app.layout.current_window.render_info:
        above = max(shown.first_visible_line() - 1, 0)
        _jump(event, event.current_buffer.document.translate_row_col_to_index(above, 0))


def _jump(event: KeyPressEvent, position: int) -> None:
    event.current_buffer.cursor_position = position
