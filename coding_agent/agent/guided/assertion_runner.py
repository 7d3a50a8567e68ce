"""Runs on a copy of the project, in its own Python: `assertion_runner.py FILE MODULE CODE`.

It runs each assertion of CODE among the module's names, and prints a line of JSON for it.
"""

import ast
import contextlib
import importlib
import io
import json
import runpy
import sys
import traceback
from pathlib import Path
from typing import Any


def run(assertion: ast.Assert, names: "dict[str, Any]", path: str) -> "tuple[str, int]":
    """The error that an assertion's calls raise, and the line of the file where they crashed, if they did."""
    try:
        eval(compile(ast.Expression(assertion.test), "<assertion>", "eval"), names)
    except Exception as error:
        frames = [frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename.endswith(path)]
        is_crash = bool(frames) and not (frames[-1].line or "").startswith(("raise", "assert"))
        is_crash = is_crash and not isinstance(error, OSError)  # The model makes up paths.
        return repr(error)[:120], (frames[-1].lineno or 0) if is_crash else 0
    return "", 0


def main(path: str, module: str, code: str) -> None:
    sys.path[:0] = [".", "src", str(Path(path).parent)]
    with contextlib.redirect_stdout(io.StringIO()):
        names = dict(vars(importlib.import_module(module))) if module else runpy.run_path(path)
    for assertion in ast.parse(code).body:
        if isinstance(assertion, ast.Assert):
            with contextlib.redirect_stdout(io.StringIO()):
                error, line = run(assertion, names, path)
            print(json.dumps({"assertion": ast.unparse(assertion.test), "error": error, "line": line}))


if __name__ == "__main__":
    main(*sys.argv[1:])
