"""Talking to the user on stderr, without a screen library."""

import asyncio
import os
import sys
from contextlib import suppress
from typing import TextIO

from coding_agent.frontends.text import printable

BAR_WIDTH = 20


def write(stream: TextIO, text: str) -> bool:
    """Return False if the reader has gone. Whatever follows is then dropped, also at exit."""
    try:
        stream.write(text)
        stream.flush()
    except OSError as error:
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
        if stream is sys.stdout and not isinstance(error, BrokenPipeError):
            raise  # A full disk must not pass for success.
        return False
    return True


def say(text: str) -> None:
    write(sys.stderr, printable(text) + "\n")


def show(text: str) -> None:
    """A result, which goes to stdout."""
    write(sys.stdout, printable(text) + "\n")


async def ask(question: str) -> str:
    """A line typed after the question appeared, or nothing if there is no terminal to ask."""
    if not sys.stdin.isatty():
        return ""
    import termios

    loop, ready = asyncio.get_running_loop(), asyncio.Event()
    with suppress(termios.error):
        termios.tcflush(sys.stdin, termios.TCIFLUSH)
    write(sys.stderr, printable(question) + " ")
    loop.add_reader(sys.stdin, ready.set)
    try:
        await ready.wait()
    finally:
        loop.remove_reader(sys.stdin)
    return os.read(sys.stdin.fileno(), 4096).decode(errors="replace").strip()


async def confirm(question: str) -> bool:
    return (await ask(f"{question} [y/N]")).lower() in ("y", "yes")


def ask_trust(shown: str) -> bool:
    say(f"{shown}\nTrusting them also lets language servers installed in the project run.")
    return asyncio.run(confirm("Trust these settings?"))


class PlainUI:
    """What set-up and indexing show. In a log, progress takes a line for each tenth."""

    def __init__(self) -> None:
        self._drawn: tuple[str, int] | None = None
        self._line_open = False

    def say(self, text: str) -> None:
        self.end_line()
        say(text)

    async def confirm(self, question: str) -> bool:
        self.end_line()
        if not sys.stdin.isatty():
            say(f"{question} There is no terminal to ask; --yes consents.")
        return await confirm(question)

    def progress(self, label: str, done: int, total: int) -> None:
        percent = min(100 * done // total, 100) if total else 0
        live = sys.stderr.isatty()
        state = (label, percent if live else percent // 10)
        if state == self._drawn:
            return
        self._drawn = state
        if live:
            bar = ("#" * (percent * BAR_WIDTH // 100)).ljust(BAR_WIDTH, "-")
            write(sys.stderr, f"\r[{bar}] {percent:3}% {printable(label):.30}\x1b[K")
            self._line_open = True
            if percent == 100:
                self.end_line()
        else:
            say(f"{label}: {percent}%")

    def end_line(self) -> None:
        if self._line_open:
            write(sys.stderr, "\n")
            self._line_open = False
