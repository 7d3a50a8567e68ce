"""Which language a file is in, and its syntax tree."""

from __future__ import annotations

import importlib
import re
from collections.abc import Iterator
from functools import cache
from typing import TYPE_CHECKING

from coding_agent.code.languages import language_for

if TYPE_CHECKING:
    from tree_sitter import Language, Node, Tree

# In TypeScript without semicolons, the grammar loses its way at a generic call signature on a new line.
MAX_PARSED_LENGTH = 2_000_000  # A tree takes some fifty times the memory of its text.
_BEFORE_CALL_SIGNATURE = re.compile(rb"[ \t](?=<[A-Z][^\n]{0,200}>\()(?<=[ \t\n][ \t])")


def language_of(path: str) -> str | None:
    return language.name if (language := language_for(path)) else None


def family_of(path: str) -> str | None:
    return language.family if (language := language_for(path)) else None


def parse(path: str, text: str) -> Tree | None:
    """The syntax tree, or None where we have no grammar or the text is too long."""
    language = language_for(path)
    if language is None or len(text) > MAX_PARSED_LENGTH:
        return None
    from tree_sitter import Parser

    parser = Parser(_grammar(language.grammar))
    source = text.encode(errors="replace")
    tree = parser.parse(source)
    if language.name == "typescript" and tree.root_node.has_error and _BEFORE_CALL_SIGNATURE.search(source):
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


def nodes_in(path: str, text: str) -> Iterator[Node]:
    """Yield every node of a file, or none if it cannot be parsed."""
    if tree := parse(path, text):
        yield from descendants(tree.root_node)


def ancestors(node: Node) -> Iterator[Node]:
    while parent := node.parent:
        yield parent
        node = parent


@cache
def _grammar(name: str) -> Language:
    from tree_sitter import Language

    package, _, function = name.partition(".")
    return Language(getattr(importlib.import_module(package), function)())


def is_prose(node: Node) -> bool:
    """Whether a node is a comment or a docstring."""
    is_string = node.type == "expression_statement" and [child.type for child in node.children] == ["string"]
    return node.type.endswith("comment") or (is_string and text_of(node).lstrip("rRu")[:3] in ('"""', "'''"))


def whole_name(name: str) -> str:
    """A pattern for a name that is no part of a longer one."""
    return rf"(?<![\w$]){re.escape(name)}(?![\w$])"
