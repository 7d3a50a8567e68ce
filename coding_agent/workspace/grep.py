"""A stand-in for ripgrep, with the same output. Its arguments are `PATTERN MAX_COLUMNS FILE...`.

It runs as a process of its own, because nothing else can stop a pattern that backtracks for ever.
"""

import io
import os
import re
import sys
from contextlib import suppress
from pathlib import Path

from coding_agent.workspace.encoding import encoding_of


def search(pattern: re.Pattern[str], columns: int, name: str) -> None:
    with Path(name).open("rb") as file:
        encoding, mark = encoding_of(file.read(4))
        file.seek(len(mark))
        lines = io.TextIOWrapper(file, encoding, errors="replace", newline="\n")
        for number, line in enumerate(lines, start=1):
            if "\0" in line:
                return
            line = line.rstrip("\r\n")
            if pattern.search(line):
                sys.stdout.buffer.write(os.fsencode(name) + f"\0{number}:{line[:columns]}\n".encode())


def main() -> None:
    expression, columns, *names = sys.argv[1:]
    for name in names:
        with suppress(OSError):
            search(re.compile(expression), int(columns), name)
