"""Names that a Python or JavaScript file uses and never binds."""

from __future__ import annotations

import ast
import warnings
from typing import TYPE_CHECKING

from coding_agent.code.edit.document import Document
from coding_agent.code.grammars import nodes_in, text_of

if TYPE_CHECKING:
    from tree_sitter import Node

_BINDING_PARENTS = ("pattern", "parameter", "import", "catch_clause", "namespace_")
_BINDING_FIELDS = ("name", "parameter", "pattern")
_JSX_TAGS = ("jsx_opening_element", "jsx_closing_element", "jsx_self_closing_element")
_NAMING_ANOTHER = ("generic_type", "export_specifier", *_JSX_TAGS)


def undefined_names(document: Document) -> dict[str, int]:
    """Each with its first line. In JavaScript the globals are among them, since each runtime has its own."""
    if document.is_python:
        return _in_python(document.text)
    bound, nodes = bound_names(document), _variables(document)
    return {text_of(node): node.start_point[0] + 1 for node in reversed(nodes) if text_of(node) not in bound}


def bound_names(document: Document) -> set[str]:
    """Those that a JavaScript file declares or imports, in any scope."""
    return {text_of(node) for node in _variables(document) if _binds(node)}


def _variables(document: Document) -> list[Node]:
    if not document.is_javascript:
        return []
    return [node for node in nodes_in(document.path, document.text) if _is_variable(node)]


def _in_python(text: str) -> dict[str, int]:
    from pyflakes import checker, messages

    try:
        with warnings.catch_warnings(action="ignore"):
            found = checker.Checker(ast.parse(text)).messages
    except (SyntaxError, ValueError, RecursionError):
        return {}
    return {one.message_args[0]: one.lineno for one in reversed(found) if isinstance(one, messages.UndefinedName)}


def _is_variable(node: Node) -> bool:
    if node.type == "identifier" and node.parent and node.parent.type in _JSX_TAGS:
        return not text_of(node).islower()  # Otherwise it is an HTML element.
    return node.type in ("identifier", "type_identifier") or node.type.startswith("shorthand_property_identifier")


def _binds(node: Node) -> bool:
    parent = node.parent
    if parent is None or node.type.endswith("pattern"):
        return True
    if (
        node in (parent.child_by_field_name("right"), parent.child_by_field_name("value"))
        and parent.type != "pair_pattern"
    ):
        return False
    is_loop_variable = parent.type == "for_in_statement"
    is_named_here = node in map(parent.child_by_field_name, _BINDING_FIELDS) and parent.type not in _NAMING_ANOTHER
    return is_loop_variable or is_named_here or any(word in parent.type for word in _BINDING_PARENTS)
