"""A file as a list of units: the pieces that are searched for, shown and rewritten."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

from coding_agent.code.definitions import LINE_RANGE, READERS, Definition, Kind, plain_definition
from coding_agent.code.grammars import family_of, field_text, line_range, parse, text_of

if TYPE_CHECKING:
    from tree_sitter import Node

RANGE_LINES = 40
_SIGNATURE_LENGTH = 160
_MAX_DEPTH = 30

# Nodes that hold definitions without owning them: conditionals, namespaces and groups.
_GROUPS = {
    *("if_statement", "elif_clause", "else_clause", "try_statement", "except_clause", "block", "statement_block"),
    *("export_statement", "ambient_declaration", "expression_statement", "internal_module", "module"),
    *("type_declaration", "const_declaration", "var_declaration", "var_spec_list", "mod_item", "declaration_list"),
    *("preproc_if", "preproc_ifdef", "preproc_else", "preproc_elif", "namespace_definition", "linkage_specification"),
    *("enum_body_declarations", "namespace_declaration", "compound_statement", "ERROR"),
}
_DECORATORS = {"decorator", "attribute_item"}  # Where a grammar puts them beside the definition.
_PREAMBLE = ("comment", "import", "package", "use_declaration", "preproc_include", "hash_bang", "using_dir", "php_tag")


@dataclass(frozen=True)
class Unit:
    path: str
    name: str  # Qualified, as in "Cart.total".
    kind: Kind
    first: int  # From 1, with decorators and `export`.
    last: int
    signature: str

    @property
    def short_name(self) -> str:
        return self.name.rpartition(".")[2]

    def is_named(self, name: str) -> bool:
        """Whether the name is this unit's, with or without its owners."""
        return f".{self.name}".endswith("." + name.replace("::", "."))

    def contains(self, other: Unit) -> bool:
        return self != other and self.path == other.path and self.first <= other.first and other.last <= self.last


def outline(path: str, text: str) -> list[Unit]:
    """The definitions in order, a class before its methods. Code that defines nothing comes as ranges of lines."""
    lines = text.removesuffix("\n").split("\n")
    tree, family = parse(path, text), family_of(path)
    if tree is None or family is None:
        return list(_line_ranges(path, lines, 1, len(lines)))
    found = list(_definitions(path, tree.root_node, READERS.get(family, plain_definition)))
    defined = {unit.name for unit, declared_only in found if not declared_only}
    units = [unit for unit, declared_only in found if not (declared_only and unit.name in defined)]
    for first, last in _loose_code(tree.root_node, [unit for unit, _ in found]):
        units += _line_ranges(path, lines, first, min(last, len(lines)))
    return sorted(units, key=lambda unit: (unit.first, -unit.last))


def _definitions(
    path: str, parent: Node, read: Callable[[Node], Definition | None], owner: str = "", depth: int = 0
) -> Iterator[tuple[Unit, bool]]:
    if depth >= _MAX_DEPTH:
        return
    for node in parent.named_children:
        found = read(node)
        if found is None:
            if node.type in _GROUPS and not field_text(node, "condition").startswith("__name__"):
                yield from _definitions(path, node, read, owner, depth + 1)
        elif found.kind != "constant" or not owner or found.name.isupper():
            kind = "method" if owner and found.kind == "function" else found.kind
            name = owner + found.name
            unit = Unit(path, name, kind, _first_line(node), line_range(node)[1], _signature(found.node))
            yield unit, found.declared_only
            if found.members:
                yield from _definitions(path, found.members, read, f"{name}.", depth + 1)


def _first_line(node: Node) -> int:
    while (previous := node.prev_named_sibling) and previous.type in _DECORATORS:
        node = previous
    return line_range(node)[0]


def _signature(node: Node) -> str:
    """What comes before the body, on one line."""
    value = node.child_by_field_name("value")
    body = node.child_by_field_name("body") or (value.child_by_field_name("body") if value else None)
    if body is None:
        head = text_of(node).partition("\n")[0]
    else:
        head = (node.text or b"")[: body.start_byte - node.start_byte].decode(errors="replace")
    words = " ".join(line for line in head.split("\n") if not line.lstrip().startswith(("# ", "//"))).split()
    return " ".join(words)[:_SIGNATURE_LENGTH].rstrip(" :{")


def _loose_code(root: Node, units: list[Unit]) -> list[tuple[int, int]]:
    """The line ranges of top-level statements that are neither definitions nor imports."""
    taken = {line for unit in units for line in range(unit.first, unit.last + 1)}
    ranges: list[tuple[int, int]] = []
    joined = False
    for node in root.named_children:
        first, last = line_range(node)
        if any(word in node.type for word in _PREAMBLE):
            continue
        # A conditional is loose although it may define names.
        loose = taken.isdisjoint(range(first, last + 1)) or node.type in ("if_statement", "try_statement")
        if loose and joined and (last - ranges[-1][0] < RANGE_LINES or first == ranges[-1][1]):
            ranges[-1] = ranges[-1][0], last
        elif loose:
            ranges.append((first, last))
        joined = loose
    return ranges


def _line_ranges(path: str, lines: list[str], first: int, last: int) -> Iterator[Unit]:
    """Cut lines into ranges, at a blank line where one is near."""
    while first <= last:
        if not lines[first - 1].strip():
            first += 1
            continue
        end = min(first + RANGE_LINES - 1, last)
        if end < last:
            end = next((line for line in range(end, first + RANGE_LINES // 2, -1) if not lines[line].strip()), end)
        yield Unit(path, f"lines {first}-{end}", LINE_RANGE, first, end, lines[first - 1].strip()[:_SIGNATURE_LENGTH])
        first = end + 1
