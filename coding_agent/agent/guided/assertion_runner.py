"""Runs on a copy of the project, in its own Python: `assertion_runner.py FILE MODULE CODE`.

It runs CODE a statement at a time among the module's names, and prints a line of JSON for each assertion.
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


def evaluate(node: ast.expr, names: "dict[str, Any]") -> Any:
    return eval(compile(ast.Expression(node), "<assertion>", "eval"), names)


def outcome(test: ast.expr, names: "dict[str, Any]") -> "tuple[bool, str]":
    """Whether an assertion holds, and the value of the code that it is about."""
    if not isinstance(test, ast.Compare):
        value = evaluate(test, names)
        return bool(value), repr(value)
    names["_value"] = evaluate(test.left, names)
    shown = repr(names["_value"])
    comparison = ast.Compare(ast.Name("_value", ast.Load()), test.ops, test.comparators)
    return bool(evaluate(ast.fix_missing_locations(comparison), names)), shown


def run(statement: ast.stmt, names: "dict[str, Any]", path: str) -> "dict[str, Any] | None":
    try:
        if not isinstance(statement, ast.Assert):
            exec(compile(ast.Module([statement], []), "<assertion>", "exec"), names)
            return None
        holds, value = outcome(statement.test, names)
    except Exception as error:
        frames = [frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename.endswith(path)]
        is_slip = bool(frames) and not (frames[-1].line or "").startswith(("raise", "assert"))
        line = frames[-1].lineno if is_slip else 0
        return {"holds": False, "value": type(error).__name__, "error": repr(error)[:120], "line": line}
    return {"holds": holds, "value": value[:120], "error": "", "line": 0}


def main(path: str, module: str, code: str) -> None:
    sys.path[:0] = [".", "src", str(Path(path).parent)]
    with contextlib.redirect_stdout(io.StringIO()):
        names = dict(vars(importlib.import_module(module))) if module else runpy.run_path(path)
    for statement in ast.parse(code).body:
        with contextlib.redirect_stdout(io.StringIO()):
            found = run(statement, names, path)
        if found and isinstance(statement, ast.Assert):
            print(json.dumps(found | {"assertion": ast.unparse(statement.test)}))


if __name__ == "__main__":
    main(*sys.argv[1:])
