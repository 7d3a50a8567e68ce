"""A file's top-level statements, each of whole lines."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import TYPE_CHECKING

from coding_agent.code.edit.document import Document
from coding_agent.code.grammars import is_prose, line_range, parse, text_of

if TYPE_CHECKING:
    from tree_sitter import Node

_IMPORT_NODE = re.compile(r"import|package_")
_IMPORT_TEXT = re.compile(r"(?:(?:const|let|var) [^=]+= *)?require\b|['\"]use \w+")


@dataclass(frozen=True)
class Statement:
    first: int
    last: int
    code: str
    is_import: bool  # Or whatever else belongs at the head of a file, such as its package.


@lru_cache(maxsize=32)
def statements(document: Document) -> tuple[Statement, ...]:
    tree = parse(document.path, document.text)
    if tree is None:
        return ()
    found: list[Statement] = []
    for node in tree.root_node.named_children:
        if is_prose(node) or node.type == "hash_bang_line":
            continue
        first, last = line_range(node)
        if found and first <= found[-1].last:  # It shares a line with the one before.
            found[-1] = replace(found[-1], last=last)
        else:
            found.append(Statement(first, last, text_of(node), _is_import(document, node)))
    return tuple(found)


def _is_import(document: Document, node: Node) -> bool:
    if _IMPORT_NODE.search(node.type):
        return True
    return not document.is_python and _IMPORT_TEXT.match(text_of(node)) is not None
