"""The agent in a real pseudo-terminal, and the screen that a person would see."""

import os
import re
import sys
import time
from contextlib import suppress

import pexpect
import pyte

ENTER, ESCAPE, UP, DOWN, SHIFT_TAB = "\r", "\x1b", "\x1b[A", "\x1b[B", "\x1b[Z"
CTRL_C, CTRL_D, CTRL_G, CTRL_O, CTRL_R = "\x03", "\x04", "\x07", "\x0f", "\x12"


class Screen(pyte.HistoryScreen):
    def select_graphic_rendition(self, *codes, **options):
        """pyte knows no faint text, so it is kept as grey."""
        super().select_graphic_rendition(*(90 if code == 2 else code for code in codes), **options)


class Terminal:
    def __init__(self, project, *flags, environment=None, columns=80, rows=24):
        self.screen = Screen(columns, rows, history=5000)
        self.raw, self.text = b"", ""
        self._stream = pyte.ByteStream(self.screen)
        variables = {name: value for name, value in os.environ.items() if name != "NO_COLOR"}
        variables |= {"TERM": "xterm-256color", **(environment or {})}
        arguments = ["-m", "coding_agent", *flags]
        self.child = pexpect.spawn(sys.executable, arguments, cwd=project, env=variables, dimensions=(rows, columns))
        self.child.delaybeforesend = None

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self.child.close(force=True)

    @property
    def rows(self):
        """The scrollback and the screen, as rows of cells."""
        rows = [*self.screen.history.top, *(self.screen.buffer[y] for y in range(self.screen.lines))]
        return [[row[x] for x in range(max(row, default=-1) + 1)] for row in rows]

    @property
    def idle(self):
        return "Esc stops" not in self.text and " mode · " in self.text.rpartition("\n")[2]

    def press(self, keys):
        self.child.send(keys)

    def send(self, line):
        self.press(line + ENTER)

    def wait_for(self, wanted, timeout=30):
        """Wait for some text, or for a function to hold."""
        deadline = time.monotonic() + timeout
        while not (wanted() if callable(wanted) else wanted in self.text):
            in_vain = time.monotonic() > deadline or self.child.flag_eof
            assert not in_vain, f"waited for {wanted!r} and saw:\n{self.text}"
            self._read()

    def ask(self, line, answer):
        """Send a line, and wait for its answer and the next prompt."""
        seen = self.text.count(answer)
        self.send(line)
        self.wait_for(lambda: self.text.count(answer) > seen and self.idle)

    def pause(self):
        """Long enough that the next key is no part of a paste."""
        time.sleep(0.15)

    def resize(self, columns):
        self.screen.resize(self.screen.lines, columns)
        self.child.setwinsize(self.screen.lines, columns)

    def exit_status(self):
        self.wait_for(lambda: self.child.flag_eof)
        self.child.wait()
        return self.child.exitstatus

    def _read(self):
        with suppress(pexpect.TIMEOUT, pexpect.EOF):
            data = self.child.read_nonblocking(1 << 16, timeout=0.02)
            self.raw += data
            self._stream.feed(re.sub(rb"\x1b\[>[\d;]*m", b"", data))  # pyte would take a keyboard mode for a style.
            self.text = "\n".join("".join(cell.data for cell in row).rstrip() for row in self.rows).rstrip()
