"""Fixes that need no model: a bound or a built-in function, in the place of one that people mistake it for."""

from collections.abc import Iterator

from tree_sitter import Node

from coding_agent.code.edit.document import Document
from coding_agent.code.grammars import line_range, nodes_in, text_of
from coding_agent.code.outline import Unit

# Each word of a pair may stand for the other. Other operators are left out, since they often pass a test by chance.
_PAIRS = (
    *("< <=", "> >="),
    *("any all", "min max", "floor ceil", "upper lower", "ljust rjust", "lstrip rstrip", "split rsplit"),
    *("startswith endswith", "find rfind", "partition rpartition", "append extend"),
    *("some every", "padStart padEnd", "trimStart trimEnd", "toUpperCase toLowerCase", "startsWith endsWith"),
    *("indexOf lastIndexOf", "replace replaceAll", "pop shift", "push unshift", "slice splice"),
)
_COMPARISONS = ("comparison_operator", "binary_expression")


def without_a_slip(file: Document, function: Unit) -> Iterator[Document]:
    """Each version of a file that differs in one word of the function."""
    source = file.text.encode(errors="replace")
    for node in nodes_in(file.path, file.text):
        if function.first <= line_range(node)[0] <= function.last and _may_be_a_slip(node, source):
            for word in _mistaken_for(text_of(node)):
                text = source[: node.start_byte] + word.encode() + source[node.end_byte :]
                yield Document(file.path, text.decode())


def _may_be_a_slip(node: Node, source: bytes) -> bool:
    """Whether it is a name that is called, or the operator of a comparison."""
    if node.type.endswith("identifier"):
        return source.startswith(b"(", node.end_byte)
    return not node.is_named and node.parent is not None and node.parent.type in _COMPARISONS


def _mistaken_for(word: str) -> list[str]:
    return [other for pair in map(str.split, _PAIRS) if word in pair for other in pair if other != word]
