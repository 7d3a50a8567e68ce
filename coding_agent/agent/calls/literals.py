"""Reading JSON as models write it. Nothing is ever guessed at or completed."""

import ast
import json
import re
import warnings
from typing import Any

_PIECE = re.compile(r"""[{}\[\]]|"(?:[^"\\]++|\\.)*+"|'(?:[^'\\]++|\\.)*+'|["']""", re.DOTALL)


def closing(text: str, start: int) -> int | None:
    """The end of the object or array that opens at `start`, or None if it never closes."""
    depth = 0
    for piece in _PIECE.finditer(text, start):
        if piece[0] in ('"', "'"):
            return None
        depth += (piece[0] in ("{", "[")) - (piece[0] in ("}", "]"))
        if depth == 0:
            return piece.end()
    return None


def decode(text: str) -> Any:
    """JSON, with raw newlines in its strings or in Python's spelling. None if it is neither."""
    try:
        return json.loads(text, strict=False)
    except (ValueError, RecursionError):
        pass
    try:
        with warnings.catch_warnings(action="ignore"):  # Python warns of an escape such as \d, and keeps it.
            return json.loads(json.dumps(ast.literal_eval(text.strip())))
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        return None
