"""Fixes that need no model: an operator or a built-in function, in the place of one that people mistake it for."""

from collections.abc import Iterator, Sequence

from tree_sitter import Node

from coding_agent.code.edit.document import Document
from coding_agent.code.grammars import line_range, nodes_in, text_of
from coding_agent.code.outline import Unit

# Each word of a group may stand for another.
_BOUNDS = ("< <=", "> >=")
_NAMES = (
    *("any all", "min max", "floor ceil", "upper lower", "ljust rjust", "lstrip rstrip", "split rsplit"),
    *("startswith endswith", "find rfind", "partition rpartition", "append extend", "pop popleft"),
    *("some every", "padStart padEnd", "trimStart trimEnd", "toUpperCase toLowerCase", "startsWith endsWith"),
    *("indexOf lastIndexOf", "replace replaceAll", "pop shift", "push unshift", "slice splice"),
)
SLIPS = (*_BOUNDS, *_NAMES)
# These often give a wanted figure by chance. A negation is left out, since it even passes many a test by chance.
BOLD_SLIPS = ("|| ??", "= +=", "/ //", "and or", "&& ||", "+= -=", "+ -", "break continue")


def without_a_slip(file: Document, function: Unit, slips: Sequence[str]) -> Iterator[Document]:
    """Each version of a file that differs in one word of the function."""
    source = file.text.encode(errors="replace")
    for node in nodes_in(file.path, file.text):
        is_inside = function.first <= line_range(node)[0] <= function.last
        if node.child_count or not is_inside:
            continue
        for word in _mistaken_for(text_of(node), slips, file):
            if _may_be_a_slip(node, file, function):
                text = source[: node.start_byte] + word.encode() + source[node.end_byte :]
                yield Document(file.path, text.decode())


def _may_be_a_slip(node: Node, file: Document, function: Unit) -> bool:
    """A name counts where it is called, and `=` where it sets a field, or a variable that has a value already."""
    if node.parent is None or "string" in node.type:
        return False
    if node.type.endswith("identifier"):
        return file.text.encode(errors="replace").startswith(b"(", node.end_byte)
    if node.type == "=":
        return _sets_again(node.parent, file, function)
    return True


def _sets_again(assignment: Node, file: Document, function: Unit) -> bool:
    target = assignment.child_by_field_name("left")
    if target is None or function.short_name in ("__init__", "constructor"):
        return False
    if target.type != "identifier":
        return True
    return any(function.first <= line < line_range(target)[0] for line in file.lines_using(text_of(target)))


def _mistaken_for(word: str, slips: Sequence[str], file: Document) -> list[str]:
    others = [other for group in map(str.split, slips) if word in group for other in group if other != word]
    return others if file.is_python else [other for other in others if other != "//"]  # There it opens a comment.
