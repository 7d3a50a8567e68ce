"""Make docs/images/session.svg from a real run in a scratch project: `python -m scripts.picture [MODEL]`."""

import itertools
import sys
import tempfile
from html import escape
from pathlib import Path

from tests.support.terminal import Terminal

PICTURE = Path(__file__).parent.parent / "docs/images/session.svg"
COLUMNS, CELL_WIDTH, CELL_HEIGHT, MARGIN = 84, 8.4, 19, 20
COLOURS = {"red": "#f47067", "green": "#6bc46d", "brown": "#daaa3f", "cyan": "#56d4dd", "brightblack": "#8b949e"}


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
        terminal.wait_for(lambda: terminal.idle and "warming up" not in terminal.text, timeout=300)
        terminal.send(TASK)
        terminal.wait_for(lambda: "Apply this edit?" in terminal.text or "\n─ " in terminal.text, timeout=600)
        if "Apply this edit?" in terminal.text:
            terminal.send("a")
        terminal.wait_for(lambda: "\n─ " in terminal.text and terminal.idle, timeout=600)
    return terminal


def draw(terminal: Terminal) -> str:
    rows = terminal.rows[: terminal.text.count("\n") + 1]
    width, height = COLUMNS * CELL_WIDTH + 2 * MARGIN, len(rows) * CELL_HEIGHT + 2 * MARGIN
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width:.0f}" height="{height}" font-size="14" '
        'font-family="Menlo, Consolas, DejaVu Sans Mono, monospace" xml:space="preserve">',
        '<rect width="100%" height="100%" rx="8" fill="#161b22"/>',
    ]
    for number, row in enumerate(rows):
        x, y = MARGIN, MARGIN + number * CELL_HEIGHT + 14
        for (colour, bold), cells in itertools.groupby(row, lambda cell: (cell.fg, cell.bold)):
            characters = [cell.data for cell in cells]
            if text := "".join(characters).rstrip():
                style = f'fill="{COLOURS.get(colour, "#e6edf3")}"' + (' font-weight="bold"' if bold else "")
                parts.append(f'<text x="{x:.1f}" y="{y}" {style}>{escape(text).replace(" ", "&#160;")}</text>')
            x += len(characters) * CELL_WIDTH
    return "\n".join([*parts, "</svg>\n"])


def main(model: str = "smollm3") -> None:
    with tempfile.TemporaryDirectory() as home:
        terminal = record(model, Path(home).resolve())
    print(terminal.text)
    if "Check passed" not in terminal.text:
        sys.exit("The model did not finish the task, so the picture is unchanged.")
    PICTURE.write_text(draw(terminal), encoding="utf-8")


if __name__ == "__main__":
    main(*sys.argv[1:])
