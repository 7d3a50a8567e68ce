"""Deleting a statement without a model, where that cannot change what the code around it means."""

from collections.abc import Sequence

from coding_agent.agent.guided.merge import Splice
from coding_agent.agent.guided.prose import indentation
from coding_agent.agent.guided.source import Source
from coding_agent.code.grammars import ancestors, line_range, parse, text_of

_BLOCKS = ("block", "module", "program", "statement_block", "compound_statement", "switch_case", "statement_list")


def deletion(source: Source, line: int, start: str, earlier: Sequence[Splice]) -> Splice | None:
    """The splice that deletes the comment on a line, or the statement that fills it and begins with `start`."""
    tree, text = parse(source.path, source.file.text), source.lines[line - 1]
    point = (line - 1, len(indentation(text)))
    leaf = tree.root_node.descendant_for_point_range(point, point) if tree else None
    if leaf is None:
        return None
    node = next((part for part in (leaf, *ancestors(leaf)) if part.parent and part.parent.type in _BLOCKS), None)
    node = leaf if leaf.type.endswith("comment") else node
    if node is None or node.parent is None:
        return None
    first, last = line_range(node)
    if node.type.endswith("comment"):
        return (line, line, []) if first == last else None
    rest = "\n".join(source.lines[first - 1 : last]).strip().removeprefix(text_of(node)).strip()
    is_simple = node.type in ("expression_statement", "debugger_statement", "print_statement")
    if not is_simple or first != line or not text_of(node).startswith(start) or rest[:1] not in ("", "#", "/"):
        return None
    gone = {line, *(splice[0] for splice in earlier if not splice[2])}
    siblings = [line_range(child)[0] for child in node.parent.named_children if child.type != "comment"]
    needs_pass = source.is_python and node.parent.type == "block" and gone.issuperset(siblings)
    return first, last, [f"{indentation(text)}pass"] if needs_pass else []
