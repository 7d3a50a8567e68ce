"""Which language a file is in, and its syntax tree."""

from __future__ import annotations

import importlib
import re
from collections.abc import Iterator
from functools import cache
from pathlib import PurePosixPath
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tree_sitter import Language, Node, Tree

_SUFFIXES = {
    "python": ".py .pyi .pyw",
    "javascript": ".js .jsx .mjs .cjs",
    "typescript": ".ts .mts .cts",
    "tsx": ".tsx",
    "go": ".go",
    "rust": ".rs",
    "java": ".java",
    "c": ".c",
    "cpp": ".h .cc .cpp .cxx .hh .hpp .hxx",  # A header may be either, and the C++ grammar reads nearly all C.
}
_LANGUAGES = {suffix: language for language, suffixes in _SUFFIXES.items() for suffix in suffixes.split()}
_FAMILIES = {"javascript": "typescript", "tsx": "typescript", "cpp": "c"}
# In TypeScript without semicolons, the grammar loses its way at a generic call signature on a new line.
_BEFORE_CALL_SIGNATURE = re.compile(rb"[ \t](?=<[A-Z][^\n]{0,200}>\()(?<=[ \t\n][ \t])")


def language_of(path: str) -> str | None:
    return _LANGUAGES.get(PurePosixPath(path).suffix.lower())


def family_of(path: str) -> str | None:
    """Files of one family can use each other's names, and share a language server."""
    language = language_of(path)
    return language and _FAMILIES.get(language, language)


def parse(path: str, text: str) -> Tree | None:
    """The syntax tree, or None where we have no grammar."""
    language = language_of(path)
    if language is None:
        return None
    from tree_sitter import Parser

    parser, source = Parser(_grammar(language)), text.encode(errors="replace")
    tree = parser.parse(source)
    if language == "typescript" and tree.root_node.has_error and _BEFORE_CALL_SIGNATURE.search(source):
        separated = parser.parse(_BEFORE_CALL_SIGNATURE.sub(b";", source))  # Nothing moves.
        return tree if separated.root_node.has_error else separated
    return tree


def text_of(node: Node | None) -> str:
    return (node.text or b"").decode(errors="replace") if node else ""


def field_text(node: Node, field: str) -> str:
    return text_of(node.child_by_field_name(field))


def line_range(node: Node) -> tuple[int, int]:
    """The node's first and last lines, from 1. A final line break does not count as a line."""
    first, (row, column) = node.start_point[0] + 1, node.end_point
    return first, max(first, row + 1 if column else row)


def descendants(node: Node) -> Iterator[Node]:
    """The node and everything under it, in the order of the text."""
    pending = [node]
    while pending:
        node = pending.pop()
        yield node
        pending += reversed(node.children)


def ancestors(node: Node) -> Iterator[Node]:
    while parent := node.parent:
        yield parent
        node = parent


@cache
def _grammar(language: str) -> Language:
    from tree_sitter import Language

    if language in ("typescript", "tsx"):
        return Language(getattr(importlib.import_module("tree_sitter_typescript"), f"language_{language}")())
    return Language(importlib.import_module(f"tree_sitter_{language}").language())


def is_prose(node: Node) -> bool:
    """Whether a node is a comment or a docstring."""
    is_string = node.type == "expression_statement" and [child.type for child in node.children] == ["string"]
    return node.type.endswith("comment") or (is_string and text_of(node).lstrip("rRu")[:3] in ('"""', "'''"))


def whole_name(name: str) -> str:
    """A pattern for a name that is no part of a longer one."""
    return rf"(?<![\w$]){re.escape(name)}(?![\w$])"
