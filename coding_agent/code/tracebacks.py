"""The places in the project that a traceback or a compiler's message points at."""

import re
from collections.abc import Sequence

_PYTHON_FRAME = r'File "([^"\n]{1,500})", line (\d{1,7})'
_PLACE = r"(?<![\w./\\@~-])([\w./\\@~-]{1,500}\.[A-Za-z]\w{0,4})(?::line |:|\(| on line )(\d{1,7})"
_FRAME = re.compile(f"{_PYTHON_FRAME}|{_PLACE}")
_INSTALLED = re.compile(r"/(?:node_modules|(?:site|dist)-packages|lib/python[\d.]+)/")
_PASTED_FRAMES = re.compile(
    r'^Traceback \(most recent call last\):\n|^ *File ".*", line \d.*\n(?:    .*\n)*'  # Python's.
    r"|^ +at .*(?:[a-z]:\d+:\d+|<anonymous>)\)?$\n?|^\S*/\S+:\d+\n(?:.*\n *\^+\n)?",  # Node's.
    re.MULTILINE,
)
_FENCED = re.compile(r"^```.*?^```", re.MULTILINE | re.DOTALL)
_MAX_PLACES = 200


def places(text: str) -> list[tuple[str, int]]:
    """Paths and lines, as they are printed."""
    found = [(_plain(quoted or bare), int(line or other)) for quoted, line, bare, other in _FRAME.findall(text)]
    return list(dict.fromkeys(found))


def innermost_first(text: str) -> list[tuple[str, int]]:
    """Python and pytest print the innermost place last, and other languages first."""
    found = places(text)
    python = [place for place in found if place[0].endswith(".py")]
    return list(dict.fromkeys([*reversed(python), *found]))[:_MAX_PLACES]


def without_quotes_of(output: str, text: str) -> str:
    """A text without any traceback, and without the lines that it has from an output."""
    printed = set(map(str.strip, output.split("\n"))) - {""}
    text = _FENCED.sub(lambda block: "" if _PASTED_FRAMES.search(block[0]) else block[0], text)
    lines = [line for line in _PASTED_FRAMES.sub("", text).split("\n") if line.strip() not in printed]
    text = _FENCED.sub(lambda block: block[0] if block[0].count("\n") > 1 else "", "\n".join(lines))
    return re.sub(r"\n{3,}", "\n\n", text).strip()


def is_installed(name: str) -> bool:
    return _INSTALLED.search(f"/{name}") is not None


def own_file(name: str, files: Sequence[str]) -> str | None:
    """The project's file that a frame means. The traceback may come from another machine, or an installed copy."""
    if is_installed(name):
        name = _INSTALLED.split(f"/{name}")[-1].rpartition("-packages/")[2]
        tails = [file for file in files if "/" in name and f"/{file}".endswith(f"/{name}")]
    else:
        within = [file for file in files if f"/{name}".endswith(f"/{file}")]
        tails = [max(within, key=len)] if within else [file for file in files if file.endswith(f"/{name}")]
    return tails[0] if len(tails) == 1 else None


def _plain(name: str) -> str:
    """Return a path without the slashes that `file://` leaves, and with none of Windows's."""
    return re.sub(r"^/+", "/", name.replace("\\", "/")).removeprefix("./")
