"""The named fields of records and settings: where a file sets them, and where it reads them."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

from coding_agent.code.edit.document import Document
from coding_agent.code.grammars import ancestors, descendants, field_text, nodes_in, text_of
from coding_agent.code.validate.losses import is_data, is_settings

if TYPE_CHECKING:
    from tree_sitter import Node

_MEMBERS = {"attribute": "attribute", "member_expression": "property"}  # The child that has the name, by type.
_SUBSCRIPTS = {"subscript": "subscript", "subscript_expression": "index"}
_CALLS = ("call", "call_expression")
_ASSIGNMENTS = ("assignment", "assignment_expression")
_KEY = re.compile(r"""(?:^|[{,])\s*["']?(\w+)["']?\s*[:=]""", re.MULTILINE)


@dataclass(frozen=True)
class Fields:
    """Those that belong together: the keys of one object, or all that a file reads from one variable."""

    path: str
    owner: str  # The definition that sets them, or the variable that they are read from.
    names: frozenset[str]


def fields_set(file: Document) -> list[Fields]:
    """What each definition sets. A settings file counts as one, and a file of records as none."""
    if is_settings(file.path) and not is_data(file):
        return [Fields(file.path, "", frozenset(_KEY.findall(file.text)))]
    found: dict[str, set[str]] = {}
    open_ended = {"exports"}
    for node in nodes_in(file.path, file.text):
        if name := name_set_by(node):
            found.setdefault(owner_of(node, file), set()).add(name)
        elif _copies_all_fields(node):
            open_ended.add(owner_of(node, file))
    return [Fields(file.path, owner, frozenset(names)) for owner, names in found.items() if owner not in open_ended]


def fields_read(file: Document) -> list[Fields]:
    found: dict[str, set[str]] = {}
    for node in nodes_in(file.path, file.text):
        for name in filter(str.isidentifier, _names_read_by(node)):
            found.setdefault(_receiver_of(node), set()).add(name)
    return [Fields(file.path, variable, frozenset(names)) for variable, names in found.items()]


def names_in(groups: Iterable[Fields]) -> set[str]:
    return {name for fields in groups for name in fields.names}


def owner_of(node: Node, file: Document) -> str:
    """The name of the innermost definition around a node."""
    return file.unit_at(node.start_point[0] + 1).name


def _copies_all_fields(node: Node) -> bool:
    """As `{ ...row }` and `{**row}` do."""
    is_in_an_object = node.parent is not None and node.parent.type in ("object", "dictionary")
    return is_in_an_object and node.type in ("spread_element", "dictionary_splat")


def name_set_by(node: Node) -> str:
    """Empty if the node sets no field."""
    if node.type == "pair":
        return _unquoted(field_text(node, "key"))
    if node.type == "shorthand_property_identifier":
        return text_of(node)
    if node.type in ("property_signature", "public_field_definition"):
        return field_text(node, "name")
    if node.type not in _ASSIGNMENTS:
        return ""
    owner, _, name = field_text(node, "left").rpartition(".")
    if owner in ("self", "this") or (not owner and _is_in_a_class_body(node)):
        return name
    return ""


def _is_in_a_class_body(node: Node) -> bool:
    scopes = [one.type for one in ancestors(node) if one.type.endswith("_definition")]
    return scopes[:1] == ["class_definition"]


def _names_read_by(node: Node) -> Iterator[str]:
    """As in `row.name`, `row["name"]`, `row.get("name")` and `const { name } = row`."""
    if node.type in _MEMBERS and not _is_called_or_assigned(node):
        yield field_text(node, _MEMBERS[node.type])
    elif node.type in _SUBSCRIPTS and not _is_called_or_assigned(node):
        yield from _strings([node.child_by_field_name(_SUBSCRIPTS[node.type])])
    elif node.type in _CALLS and (arguments := node.child_by_field_name("arguments")):
        if field_text(node, "function").rpartition(".")[2].startswith("get"):
            yield from _strings([*arguments.named_children])
    elif node.type == "object_pattern":
        yield from (text_of(one) for one in descendants(node) if one.type == "shorthand_property_identifier_pattern")


def _is_called_or_assigned(node: Node) -> bool:
    parent = node.parent
    return parent is not None and parent.type in (*_CALLS, *_ASSIGNMENTS) and parent.children[0] == node


def _receiver_of(node: Node) -> str:
    """What the field is read from. Each pattern counts as one of its own."""
    if node.type == "object_pattern":
        return text_of(node)
    if node.type in _CALLS:
        return field_text(node, "function").rpartition(".")[0]
    return text_of(node.children[0])


def _strings(nodes: list[Node | None]) -> list[str]:
    return [_unquoted(text_of(node)) for node in nodes if node and node.type == "string"]


def _unquoted(text: str) -> str:
    return text.strip("\"'")
