"""What a node of a syntax tree defines, in each family of languages.

The grammars' own tag queries do not serve. They miss constants in Go and C, and enums and type aliases in TypeScript,
name no owners, and give ranges that lack a Python decorator or a C function's body, so an edit could not use them.
"""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Final, Literal

from coding_agent.code.grammars import field_text, text_of

if TYPE_CHECKING:
    from tree_sitter import Node

Kind = Literal["function", "method", "class", "constant", "window"]
LINE_RANGE: Final = "window"  # The kind of lines that define nothing, as the index stores it.


@dataclass(frozen=True)
class Definition:
    name: str  # With its owner, where that is part of the definition: a Go receiver, a C++ scope.
    kind: Kind
    node: Node  # Less its decorators and `export`.
    members: Node | None = None
    declared_only: bool = False  # A prototype or an overload, which gives way to the real definition.


def _table(**kinds: str) -> dict[str, str]:
    return {node_type: kind for kind, node_types in kinds.items() for node_type in node_types.split()}


_PLAIN = _table(
    function="""function_definition function_declaration generator_function_declaration method_definition
        function_item macro_definition method_declaration constructor_declaration preproc_function_def
        method singleton_method""",
    declared="function_signature function_signature_item abstract_method_signature",
    type="""class_definition class_declaration abstract_class_declaration interface_declaration enum_declaration
        type_alias_declaration struct_item enum_item union_item trait_item type_item type_spec type_alias
        record_declaration annotation_type_declaration alias_declaration struct_declaration trait_declaration""",
    constant="const_item static_item const_spec var_spec preproc_def",
)
_FUNCTION_VALUES = {"arrow_function", "function_expression", "generator_function"}
_C_TYPES = {"struct_specifier", "class_specifier", "enum_specifier", "union_specifier"}


def plain_definition(node: Node) -> Definition | None:
    """A definition that has a `name`, as most do in every language."""
    kind, name = _PLAIN.get(node.type), field_text(node, "name")
    if kind is None or not name:
        return None
    if kind == "type":
        return Definition(name, "class", node, node.child_by_field_name("body"))
    return Definition(name, "constant" if kind == "constant" else "function", node, declared_only=kind == "declared")


def _python(node: Node) -> Definition | None:
    if node.type == "decorated_definition":
        found = _python(node.named_children[-1])
        overload = any(text_of(child).endswith(("@overload", ".overload")) for child in node.named_children[:-1])
        return found and replace(found, declared_only=overload)
    if node.type == "expression_statement":
        return _python(node.children[0])
    if node.type in ("assignment", "type_alias_statement"):
        name = field_text(node, "left")
        return Definition(name, "constant", node) if name.isidentifier() else None
    return plain_definition(node)


def _typescript(node: Node) -> Definition | None:
    match node.type:
        case "export_statement" if value := node.child_by_field_name("value"):
            return None if value.type == "identifier" else _bound(field_text(value, "name") or "default", node, value)
        case "export_statement" | "ambient_declaration" | "lexical_declaration" | "variable_declaration":
            return next(filter(None, map(_typescript, node.named_children)), None)
        case "variable_declarator" | "public_field_definition" | "field_definition" | "pair":
            name = field_text(node, "name") or field_text(node, "property") or field_text(node, "key")
            return _bound(name.strip("'\""), node, node.child_by_field_name("value"))
        case "expression_statement" if node.children[0].type == "assignment_expression":
            assignment = node.children[0]
            name = re.sub(r"^(module\.)?exports\.|prototype\.|^module\.", "", field_text(assignment, "left"))
            found = _bound(name, node, assignment.child_by_field_name("right"))
            is_export = "exports" in text_of(assignment)[:16]
            if found and found.kind == "constant" and not is_export:
                return None
            return found
    return plain_definition(node)


def _bound(name: str, node: Node, value: Node | None) -> Definition | None:
    """A JavaScript name, whose kind depends on the value that it is given."""
    if not re.fullmatch(r"[\w$#.]+", name) or text_of(value).startswith("require("):
        return None
    while value and value.type in ("as_expression", "satisfies_expression", "parenthesized_expression"):
        value = value.named_children[0]
    if value and value.type in _FUNCTION_VALUES:
        return Definition(name, "function", node)
    if value and value.type == "class":
        return Definition(name, "class", node, value.child_by_field_name("body"))
    return Definition(name, "constant", node, value if value and value.type == "object" else None)


def _go(node: Node) -> Definition | None:
    if node.type in ("type_declaration", "const_declaration", "var_declaration"):
        return plain_definition(node.named_children[0]) if node.named_child_count == 1 else None
    found = plain_definition(node)
    if found and (receiver := re.search(r"(\w+)(\[.*\])?\s*\)$", field_text(node, "receiver"))):
        return replace(found, name=f"{receiver[1]}.{found.name}", kind="method")
    return found


def _rust(node: Node) -> Definition | None:
    if node.type == "impl_item":
        name = field_text(node, "type").partition("<")[0].rpartition("::")[2]
        return Definition(name, "class", node, node.child_by_field_name("body"))
    return plain_definition(node)


def _java(node: Node) -> Definition | None:
    declarator = node.child_by_field_name("declarator")
    if node.type in ("field_declaration", "constant_declaration") and declarator:
        name = field_text(declarator, "name")
        return Definition(name, "constant", node) if name.isupper() else None
    return plain_definition(node)


def _ruby(node: Node) -> Definition | None:
    if node.type in ("class", "module"):
        return Definition(field_text(node, "name").replace("::", "."), "class", node, node.child_by_field_name("body"))
    if node.type == "assignment" and (name := field_text(node, "left")).isidentifier() and name[0].isupper():
        return Definition(name, "constant", node)
    return plain_definition(node)


def _c(node: Node) -> Definition | None:
    if node.type == "template_declaration":
        return _c(node.named_children[-1])
    if node.type in _C_TYPES:
        name = field_text(node, "name")
        body = node.child_by_field_name("body")
        return Definition(name, "class", node, body) if name and body else None
    if node.type not in ("function_definition", "declaration", "field_declaration", "type_definition"):
        return plain_definition(node)
    name, is_function = _declared_name(node)
    if not name:
        inner = node.child_by_field_name("type")
        return _c(inner) if inner else None
    if node.type == "type_definition":
        return Definition(name, "class", node)
    if not is_function:
        return Definition(name, "constant", node)
    return Definition(name, "method" if "." in name else "function", node, None, node.type != "function_definition")


def _declared_name(node: Node) -> tuple[str, bool]:
    """The name in the middle of a C declarator, and whether it has parameters."""
    inner = node.child_by_field_name("declarator")
    is_function = False
    while inner and inner.type.endswith("declarator"):
        is_function |= inner.type == "function_declarator"
        inner = inner.child_by_field_name("declarator") or next(reversed(inner.named_children), None)
    return re.sub(r"(<.*?>)?::", ".", text_of(inner)), is_function


READERS: dict[str, Callable[[Node], Definition | None]] = {
    "python": _python,
    "typescript": _typescript,
    "go": _go,
    "rust": _rust,
    "java": _java,
    "ruby": _ruby,
    "c": _c,
}
