"""Make docs/images/session.svg from a real run in a scratch project: `python -m scripts.picture [MODEL]`."""

import itertools
import sys
import tempfile
from collections.abc import Iterator
from html import escape
from pathlib import Path

from pyte.screens import Char

from tests.support.terminal import Terminal

PICTURE = Path(__file__).parent.parent / "docs/images/session.svg"
COLUMNS, CELL_WIDTH, CELL_HEIGHT, BASELINE, MARGIN = 80, 8.4, 19, 14, 20
BACKGROUND, FOREGROUND = "#161b22", "#e6edf3"
COLOURS = {
    "red": "#f47067",
    "green": "#6bc46d",
    "brown": "#daaa3f",
    "magenta": "#dcbdfb",
    "cyan": "#56d4dd",
    "brightblack": "#8b949e",
}
TIMEOUT = 1800

TASK = "total() in cart.py ignores the quantity. Fix it."
FILES = {
    "cart.py": 'def total(items):\n    return sum(item["price"] for item in items)\n',
    "test_cart.py": (
        "import unittest\n\nfrom cart import total\n\n\nclass CartTest(unittest.TestCase):\n"
        '    def test_total(self):\n        self.assertEqual(total([{"price": 3, "quantity": 2}]), 6)\n'
    ),
}


def record(model: str, home: Path) -> Terminal:
    project = home / "shop"
    project.mkdir()
    for name, content in FILES.items():
        (project / name).write_text(content)
    flags = ["--model", model, "--context", "8192", "--check", "python3 -m unittest"]
    environment = {"HOME": str(home), "XDG_CONFIG_HOME": str(home / "config"), "XDG_DATA_HOME": str(home / "data")}
    with Terminal(project, *flags, environment=environment, columns=COLUMNS) as terminal:
        terminal.wait_for(lambda: terminal.idle and "warming up" not in terminal.text, TIMEOUT)
        terminal.send(TASK)
        while True:
            terminal.wait_for(lambda: is_asking(terminal) or has_finished(terminal), TIMEOUT)
            if has_finished(terminal):
                return terminal
            terminal.send("y")
            terminal.wait_for(lambda: not is_asking(terminal))


def is_asking(terminal: Terminal) -> bool:
    return "y  Yes" in terminal.text


def has_finished(terminal: Terminal) -> bool:
    return "\n─ " in terminal.text and terminal.idle and not is_asking(terminal)


def draw(terminal: Terminal) -> str:
    rows = terminal.rows[: terminal.text.count("\n") + 1]
    width, height = COLUMNS * CELL_WIDTH + 2 * MARGIN, len(rows) * CELL_HEIGHT + 2 * MARGIN
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width:.0f}" height="{height}" font-size="14" '
        'font-family="Menlo, Consolas, DejaVu Sans Mono, monospace" xml:space="preserve">',
        f'<rect width="100%" height="100%" rx="8" fill="{BACKGROUND}"/>',
    ]
    for number, row in enumerate(rows):
        x, y = MARGIN, MARGIN + number * CELL_HEIGHT
        for look, cells in itertools.groupby(row, lambda cell: cell._replace(data="")):
            text = "".join(cell.data for cell in cells)
            parts += draw_run(text, look, x, y)
            x += len(text) * CELL_WIDTH
    return "\n".join([*parts, "</svg>\n"])


def draw_run(text: str, look: Char, x: float, y: float) -> Iterator[str]:
    """Neighbouring cells that look alike."""
    colour = COLOURS.get(look.fg, FOREGROUND)
    if look.reverse:
        size = f'width="{len(text) * CELL_WIDTH:.1f}" height="{CELL_HEIGHT}"'
        yield f'<rect x="{x:.1f}" y="{y}" {size} fill="{colour}"/>'
        colour = BACKGROUND
    style = f'fill="{colour}"'
    if look.bold:
        style += ' font-weight="bold"'
    if look.underscore:
        style += ' text-decoration="underline"'
    if text.strip():
        content = escape(text.rstrip()).replace(" ", "&#160;")
        yield f'<text x="{x:.1f}" y="{y + BASELINE}" {style}>{content}</text>'


def main(model: str = "smollm3") -> None:
    with tempfile.TemporaryDirectory() as home:
        terminal = record(model, Path(home).resolve())
    print(terminal.text)
    if "Check passed" not in terminal.text:
        sys.exit("The model did not finish the task, so the picture is unchanged.")
    PICTURE.write_text(draw(terminal), encoding="utf-8")


if __name__ == "__main__":
    main(*sys.argv[1:])
