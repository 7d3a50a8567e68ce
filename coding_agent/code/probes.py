"""Probes: statements that print when a function runs, and with which values. They go into a throwaway copy."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING

from coding_agent.code.edit.document import Document
from coding_agent.code.grammars import descendants, is_prose, line_range, nodes_in, text_of
from coding_agent.code.outline import Unit

if TYPE_CHECKING:
    from tree_sitter import Node

MARK = "@probe:"  # It comes before each field of a probe's line: a label, and then the variables.
_ESCAPED_MARK = MARK.replace("@", "\\x40")  # So that a traceback which quotes a probe is not taken for its output.

# A plain object's own repr shows none of its fields.
_PYTHON_VARIABLES = (
    "*[f\"{k} = {__import__('types').SimpleNamespace(**v.__dict__) if hasattr(v, '__dict__') else v!r:.200}\""
    " for k, v in locals().items()]"
)

Insertion = tuple[int, str]  # The offset in bytes, and the text.


def can_be_probed(document: Document) -> bool:
    return document.is_python or document.is_javascript


def with_probes(document: Document, labels: Mapping[Unit, int], variables: bool = False) -> Document:
    """Each labelled function prints its label to standard error, when it starts and when it ends."""
    functions = [node for node in nodes_in(document.path, document.text) if _parameters(node) and _body(node)]
    insertions: list[Insertion] = []
    for unit, label in labels.items():
        if function := next((node for node in functions if _defines(node, unit)), None):
            probe = _python_probes if document.is_python else _javascript_probes
            insertions += probe(function, f"{_ESCAPED_MARK}{label}", variables)
    source = document.text.encode(errors="replace")
    for offset, text in sorted(insertions, reverse=True):
        source = source[:offset] + text.encode() + source[offset:]
    return Document(document.path, source.decode())


def _python_probes(function: Node, heading: str, variables: bool) -> Iterator[Insertion]:
    values = f", {_PYTHON_VARIABLES}" if variables else ""
    probe = f'print("{heading}"{values}, sep="{_ESCAPED_MARK}", file=__import__("sys").stderr)'
    for statement in _probed_statements(function):
        row, column = statement.start_point
        indent = text_of(function).split("\n")[row - function.start_point[0]][:column]
        yield statement.start_byte, f"{probe}\n{indent}" if indent.isspace() else f"{probe}; "


def _javascript_probes(function: Node, heading: str, variables: bool) -> Iterator[Insertion]:
    def probe(place: Node) -> str:
        names = _javascript_names(function, place) if variables else []
        pattern = _ESCAPED_MARK.join([heading, *(f"{name} = %j" for name in names)])
        return f'console.error("{pattern}", {", ".join(names)})'

    body = _body(function)
    if body and body.type != "statement_block":  # An arrow function with a lone expression.
        yield body.start_byte, f"({probe(body)}, "
        yield body.end_byte, ")"
        return
    for statement in _probed_statements(function):
        yield statement.start_byte, f";{probe(statement)};"


def _javascript_names(function: Node, place: Node) -> list[str]:
    """The parameters, and what the function has declared before a place."""
    declarations = [node for node in _statements(function) if node.type == "lexical_declaration"]
    declared = [one for node in declarations if node.end_byte <= place.start_byte for one in node.named_children]
    patterns = [_parameters(function), *(one.child_by_field_name("name") for one in declared)]
    nodes = [node for pattern in patterns if pattern for node in descendants(pattern)]
    names = [text_of(node) for node in nodes if node.type in ("identifier", "shorthand_property_identifier_pattern")]
    has_an_object = function.type == "method_definition" and not text_of(function).startswith("constructor")
    return ["this", *names] if has_an_object else names


def _defines(function: Node, unit: Unit) -> bool:
    first, last = line_range(function)
    return unit.first <= first and last <= unit.last


def _probed_statements(function: Node) -> set[Node]:
    """The first, the last, and each `return` in a block."""
    statements = _statements(function)
    blocks = [node for node in descendants(function) if node.type in ("block", "statement_block")]
    returns = [node for block in blocks for node in block.named_children if node.type == "return_statement"]
    return {*statements[:1], *statements[-1:], *returns}


def _statements(function: Node) -> list[Node]:
    body = _body(function)
    return [node for node in body.named_children if not is_prose(node)] if body else []


def _body(function: Node) -> Node | None:
    return function.child_by_field_name("body")


def _parameters(function: Node) -> Node | None:
    return function.child_by_field_name("parameters") or function.child_by_field_name("parameter")
