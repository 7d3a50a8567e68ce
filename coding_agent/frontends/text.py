"""The one place where outside text is made safe to keep and to show."""

import re
import textwrap

# C0 and C1 controls but tab and newline, and the marks that make a terminal reorder a line.
_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def well_formed(text: str) -> str:
    """Rejoin surrogate pairs and replace lone surrogates, which no file or server would take."""
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def printable(text: str) -> str:
    """Spell out control codes, so that they are seen and never obeyed."""
    return _CONTROLS.sub(lambda code: ascii(code[0])[1:-1], well_formed(text).replace("\r\n", "\n"))


def one_line(text: str, limit: int = 100) -> str:
    line = " ".join(text.split())
    return line if len(line) <= limit else line[: limit - 1] + "…"


def wrap(text: str, width: int) -> list[str]:
    return textwrap.wrap(text, max(width, 10), break_on_hyphens=False) or [""]


def duration(seconds: float) -> str:
    minutes, rest = divmod(int(seconds), 60)
    return f"{minutes}m {rest}s" if minutes else f"{rest}s"


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}" + ("" if number == 1 else "s")
