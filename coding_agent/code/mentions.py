"""Where a name stands in code, and in what role, as far as a syntax tree can tell."""

from __future__ import annotations

import re
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Literal

from coding_agent.code.grammars import (
    ancestors,
    field_text,
    is_prose,
    nodes_in,
    text_of,
    whole_name,
)
from coding_agent.code.lsp.positions import Spot
from coding_agent.code.outline import Unit, outline
from coding_agent.workspace.text import TextFile

if TYPE_CHECKING:
    from tree_sitter import Node

# A "member" follows a dot. A "label" names a keyword argument, a key or a field. "shorthand" is `{ name }`, which
# is both a key and a use. "listed" is a string in `__all__`.
Role = Literal["plain", "member", "label", "shorthand", "local", "listed"]

_MEMBER_FIELDS = {
    "attribute": "attribute",
    "member_expression": "property",
    "selector_expression": "field",
    "field_expression": "field",
    "field_access": "field",
    **dict.fromkeys(("method_invocation", "member_access_expression", "member_call_expression"), "name"),
    "call": "method",
}
_BINDING_FIELDS = {
    **dict.fromkeys(("assignment", "for_statement", "for_in_statement", "for_in_clause", "assignment_pattern"), "left"),
    **dict.fromkeys(("variable_declarator", "default_parameter", "typed_default_parameter", "var_spec"), "name"),
    **dict.fromkeys(("formal_parameter", "named_expression", "function_definition", "function_declaration"), "name"),
    **dict.fromkeys(("required_parameter", "optional_parameter", "let_declaration", "parameter"), "pattern"),
    **dict.fromkeys(("init_declarator", "declaration", "pointer_declarator"), "declarator"),
    "arrow_function": "parameter",
}
_BINDING_PARENTS = {
    *("parameters", "formal_parameters", "lambda_parameters", "typed_parameter", "parameter_declaration"),
    *("pattern_list", "tuple_pattern", "array_pattern", "object_pattern", "as_pattern_target", "closure_parameters"),
}
_FUNCTIONS = {
    *("function_definition", "function_declaration", "function_expression", "function_item", "arrow_function"),
    *("method_definition", "method_declaration", "constructor_declaration", "lambda", "func_literal"),
}
_IMPORTS = {"import_statement", "import_from_statement", "import_spec", "import_declaration", "use_declaration"}


@dataclass(frozen=True)
class Mention:
    spot: Spot
    role: Role
    receiver: str = ""  # What stands before a member's dot.
    imported_by: str = ""  # The import statement that it is part of.


@dataclass(frozen=True)
class Source:
    """A file, and what its code says of one name."""

    path: str
    file: TextFile
    mentions: list[Mention]
    imports: list[str]

    @classmethod
    def read(cls, path: str, file: TextFile, name: str) -> Source:
        nodes = list(nodes_in(path, file.text))
        spelling = name.encode()
        found = [node for node in nodes if node.child_count == 0 and node.text == spelling and _is_name(node)]
        shadowed = {scope.id for node in found if (scope := _scope_bound_in(node))}
        mentions = [_mention(node, file, shadowed) for node in found]
        return cls(path, file, mentions, [text_of(node) for node in nodes if _is_import(node)])

    @cached_property
    def units(self) -> list[Unit]:
        return outline(self.path, self.file.text)

    def in_prose(self, name: str) -> list[Mention]:
        """Return where comments and docstrings have the name."""
        found = []
        for node in filter(is_prose, nodes_in(self.path, self.file.text)):
            opening = _spot(node, self.file)
            for number, text in enumerate(text_of(node).split("\n"), opening.line):
                start = opening.column if number == opening.line else 0
                matches = re.finditer(whole_name(name), text)
                found += [Mention(Spot(self.file.path, number, start + match.start()), "plain") for match in matches]
        return found

    def around(self, mention: Mention) -> list[Unit]:
        """The units that hold a mention, the innermost last."""
        return [unit for unit in self.units if unit.first <= mention.spot.line <= unit.last]

    def within(self, unit: Unit) -> list[Mention]:
        return [mention for mention in self.mentions if unit.first <= mention.spot.line <= unit.last]

    def first_in(self, unit: Unit) -> Mention | None:
        """The first mention past a unit's decorators. In a unit of that name, it is the one that gives the name."""
        inside = self.within(unit)
        undecorated = (m for m in inside if not self.file.lines[m.spot.line - 1].lstrip().startswith("@"))
        return next(undecorated, inside[0] if inside else None)


def _is_name(node: Node) -> bool:
    if node.type == "string_content":
        return any(field_text(parent, "left") == "__all__" for parent in ancestors(node))
    return "identifier" in node.type or node.type in ("name", "constant")


def _is_import(node: Node) -> bool:
    if node.type == "variable_declarator":
        return bool(re.match(r"require\(|await import\(", field_text(node, "value")))
    return node.type in _IMPORTS or (node.type == "export_statement" and bool(field_text(node, "source")))


def _fills(node: Node, fields: dict[str, str]) -> bool:
    parent = node.parent
    return parent is not None and parent.type in fields and parent.child_by_field_name(fields[parent.type]) == node


def _scope_bound_in(node: Node) -> Node | None:
    """The function in which this node makes the name a parameter or a local variable."""
    parents = list(ancestors(node))
    in_go_list = parents[0].type == "expression_list" and _fills(parents[0], {"short_var_declaration": "left"})
    binds = _fills(node, _BINDING_FIELDS) or parents[0].type in _BINDING_PARENTS or in_go_list
    if not binds or node.type == "type_identifier" or any(map(_is_import, parents)):
        return None
    if parents[0].child_by_field_name("name") == node:
        parents = parents[1:]  # A function's own name is bound outside it.
    scope = next((parent for parent in parents if parent.type in _FUNCTIONS), None)
    declared_global = scope and re.search(rf"\bglobal [\w, ]*\b{re.escape(text_of(node))}\b", text_of(scope))
    return None if declared_global else scope


def _spot(node: Node, file: TextFile) -> Spot:
    row, byte = node.start_point
    return Spot(file.path, row + 1, len(file.lines[row].encode()[:byte].decode()))


def _mention(node: Node, file: TextFile, shadowed: set[int]) -> Mention:
    spot, parents = _spot(node, file), list(ancestors(node))
    if _fills(node, _MEMBER_FIELDS) and parents[0].named_children[0] != node:
        return Mention(spot, "member", text_of(parents[0].named_children[0]))
    role: Role = "plain"
    if node.type == "string_content":
        role = "listed"
    elif node.type in ("property_identifier", "field_identifier") or _fills(node, {"keyword_argument": "name"}):
        role = "label"
    elif any(parent.id in shadowed for parent in parents):
        role = "local"
    elif node.type == "shorthand_property_identifier" and not text_of(parents[1]).startswith("module.exports"):
        role = "shorthand"
    return Mention(spot, role, imported_by=text_of(next(filter(_is_import, parents), None)))
