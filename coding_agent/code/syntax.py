"""Syntax errors, reported only where we can be fairly sure of them."""

from __future__ import annotations

import ast
import json
import re
import sys
import tomllib
import warnings
from collections import Counter
from pathlib import PurePosixPath
from typing import TYPE_CHECKING, NamedTuple

from coding_agent.code.grammars import descendants, family_of, line_range, parse, text_of

if TYPE_CHECKING:
    from tree_sitter import Node

MAX_LENGTH = 1_000_000
_JSON_SUFFIXES = (".json", ".jsonc", ".ipynb", ".webmanifest", ".geojson")
DATA_SUFFIXES = (*_JSON_SUFFIXES, ".toml", ".yaml", ".yml")  # One error makes all of such a file unusable.

_STRING = r'("(?:[^"\\\n]|\\.)*")'
_JSON_COMMENT = re.compile(rf"{_STRING}|//[^\n]*|/\*[\s\S]*?(?:\*/|\Z)")
_TRAILING_COMMA = re.compile(rf"{_STRING}|,(?=\s*[\]}}])")
_LENIENT_JSON = re.compile(r"[tj]sconfig|\.jsonc$|\.vscode/|devcontainer|\.eslintrc|\.babelrc")
_TEMPLATED = re.compile(r"(?<!\$)\{\{|\{%|<%")
_TYPES = ("type_annotation", "type_alias_declaration", "type_parameters")
# Valid from the given version on, which the project may have although we run on an older one.
_NEWER_PYTHON = {
    (3, 12): re.compile(r"""^\s*(type \w+.*=|(async )?(def|class) \w+\[)|\b[fF][rR]?["'].*\{"""),
    (3, 13): re.compile(r"^\s*(type|(async )?def|class) \w+\[.*="),
    (3, 14): re.compile(r"""^\s*except [\w.]+,|\bt["']"""),
}


class _Error(NamedTuple):
    line: int
    message: str

    def __str__(self) -> str:
        return f"line {self.line}: {self.message}"


def new_syntax_errors(path: str, before: str, after: str) -> list[str]:
    """The errors that an edit brought. What did not parse before it may be a dialect that we do not know."""
    errors = _errors(path, after, lenient=False)
    lenient = bool(errors) and _allows_comments(path, before)
    if lenient:
        errors = _errors(path, after, lenient)
    if errors and (old := _errors(path, before, lenient)):
        errors = _brought(errors, old, before, after)
    return [str(error) for error in errors]


def _brought(errors: list[_Error], old: list[_Error], before: str, after: str) -> list[_Error]:
    """Return the errors that are new in a file that had some already."""
    if len(errors) > len(old):
        fresh = Counter(error.message for error in errors) - Counter(error.message for error in old)
        return [error for error in errors if fresh[error.message]]
    known = {error.message for error in old}
    old_lines = set(before.split("\n"))
    lines = after.split("\n")
    on_new_lines = [error for error in errors if old_lines.isdisjoint(lines[error.line - 1 : error.line])]
    return [error for error in on_new_lines if error.message not in known]


def plain_json(text: str) -> str:
    """JSON without the comments and trailing commas that many tools accept. Lines keep their numbers."""
    plain = _JSON_COMMENT.sub(lambda match: match[1] or "\n" * match[0].count("\n"), text)
    return _TRAILING_COMMA.sub(lambda match: match[1] or "", plain)


def _allows_comments(path: str, text: str) -> bool:
    return _is_json(path) and (bool(_LENIENT_JSON.search(path)) or plain_json(text) != text)


def _is_json(path: str) -> bool:
    return path.lower().endswith(_JSON_SUFFIXES)


def _errors(path: str, text: str, lenient: bool) -> list[_Error]:
    suffix = PurePosixPath(path).suffix.lower()
    if (len(text) > MAX_LENGTH and not _is_json(path)) or not text.strip():
        return []
    try:
        if _is_json(path):
            return _json_errors(plain_json(text) if lenient else text)
        if suffix in (".yaml", ".yml"):
            return _yaml_errors(text)
        if suffix == ".toml":
            return _toml_errors(text)
        return _python_errors(path, text) if family_of(path) == "python" else _tree_errors(path, text)
    except (RecursionError, MemoryError, ValueError):  # Nesting or numbers past a parser's own limits.
        return []


def _python_errors(path: str, text: str) -> list[_Error]:
    try:
        with warnings.catch_warnings(action="ignore"):
            compile(text, "<edit>", "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT, dont_inherit=True)
    except SyntaxError as error:
        newer = (pattern for version, pattern in _NEWER_PYTHON.items() if sys.version_info < version)
        may_be_newer = type(error) is SyntaxError and any(pattern.search(error.text or "") for pattern in newer)
        if may_be_newer and not _tree_errors(path, text):
            return []
        return [_Error(error.lineno or 1, error.msg)]
    return []


def _json_errors(text: str) -> list[_Error]:
    try:
        json.loads(text)
    except json.JSONDecodeError as error:
        return [_Error(error.lineno, error.msg)]
    return []


def _yaml_errors(text: str) -> list[_Error]:
    import yaml

    try:
        list(yaml.compose_all(text, yaml.SafeLoader))  # Composing builds no objects, so any tag is accepted.
    except yaml.YAMLError as error:
        if _TEMPLATED.search(text):
            return []
        mark = getattr(error, "problem_mark", None)
        problem = getattr(error, "problem", "it holds a control character")
        return [_Error(mark.line + 1 if mark else 1, problem)]
    return []


def _toml_errors(text: str) -> list[_Error]:
    try:
        tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        message, _, place = str(error).rpartition(" (at ")
        line = re.match(r"line (\d+)", place)
        return [_Error(int(line[1]) if line else text.rstrip().count("\n") + 1, message)]
    return []


def _tree_errors(path: str, text: str) -> list[_Error]:
    tree = parse(path, text + "\n")
    if tree is None or not tree.root_node.has_error:
        return []
    # Macros make valid C look broken, and TypeScript's types outgrow its grammar. There, only brackets are judged.
    balanced = _brackets_match(tree.root_node)
    if balanced and family_of(path) == "c":
        return []
    errors, pending = [], [tree.root_node]
    while pending:
        node = pending.pop()
        broken = [child for child in node.children if child.has_error or child.is_missing]
        pending += [child for child in reversed(broken) if not (balanced and child.type in _TYPES)]
        if node.is_missing:
            errors.append(_Error(line_range(node)[0], f"missing {node.type}"))
        elif node.is_error and not broken:
            excerpt = text_of(node).strip().partition("\n")[0][:40]
            errors.append(_Error(line_range(node)[0], f"cannot parse `{excerpt}`"))
    return errors


def _brackets_match(root: Node) -> bool:
    tokens = Counter(node.type.removeprefix("$") for node in descendants(root) if not node.is_missing)
    return all(tokens[opening] == tokens[closing] for opening, closing in ("{}", "()"))
