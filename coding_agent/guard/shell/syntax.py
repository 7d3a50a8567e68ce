"""Parsing with tree-sitter, and noticing where its grammar and bash disagree."""

import re
from collections.abc import Iterator
from functools import cache
from typing import TYPE_CHECKING

from coding_agent.guard.shell.words import source

if TYPE_CHECKING:
    from tree_sitter import Node, Parser

_INERT = ("raw_string", "ansi_c_string", "comment", "heredoc_start", "heredoc_end")
_TEXT = ("string_content", "heredoc_content", "heredoc_body")
_LOST_DASH = re.compile(r"(?<= )-(?= +(<<|\d+[<>]))")  # The grammar drops the dash of `python - <<END` unless escaped.


def syntax_tree(text: str) -> "Node":
    return _parser().parse(_LOST_DASH.sub(r"\\-", text).encode(errors="replace")).root_node


def descendants(root: "Node") -> Iterator["Node"]:
    pending = [root]
    while pending:
        node = pending.pop()
        yield node
        pending += node.children


def starts_a_child(text: str) -> bool:
    """Whether the command puts something in the background with `&`."""
    return "&" in text and any(node.type == "&" for node in descendants(syntax_tree(text)))


def doubt(text: str, root: "Node") -> str:
    """Why the tree may not be what bash will run, or nothing."""
    if root.has_error:
        return "its syntax could not be parsed"
    if re.search(r"[\x00-\x08\x0b-\x1f\x7f]", text):
        return "it holds control characters"
    for node in descendants(root):
        if _hides_a_command(node) or _splits_a_word(node):
            return "its quoting is too intricate to check"
    return ""


@cache
def _parser() -> "Parser":
    import tree_sitter
    import tree_sitter_bash

    return tree_sitter.Parser(tree_sitter.Language(tree_sitter_bash.language()))


def _hides_a_command(node: "Node") -> bool:
    """The grammar takes some substitutions, and some line breaks, for plain text."""
    if node.type == "heredoc_body":
        return _heredoc_hides_a_command(node)
    if node.type == "command_substitution":
        return source(node).startswith("`") and "\\" in source(node)
    if node.child_count or not node.is_named or node.type in _INERT:
        return False
    unescaped = re.sub(r"\\[^\n]", "", source(node))
    return re.search(r"`|\$\(" if node.type in _TEXT else r"`|[$<>]\(|\n", unescaped) is not None


def _heredoc_hides_a_command(body: "Node") -> bool:
    siblings = body.parent.children if body.parent else []
    start = next((source(node) for node in siblings if node.type == "heredoc_start"), "")
    if any(line.strip() == re.sub(r"""['"\\]""", "", start) for line in source(body).split("\n")):
        return True
    if re.search(r"""['"\\]""", start):
        return False
    unescaped = re.sub(r"\\[^\n]", "", source(body))
    parsed = sum(node.type in ("command_substitution", "arithmetic_expansion") for node in descendants(body))
    return "`" in unescaped or "\\\n" in unescaped or unescaped.count("$(") > parsed


def _splits_a_word(node: "Node") -> bool:
    """Bash joins what only a continued line separates, and ends a command at any other line break."""
    if node.type not in ("command", "file_redirect", "redirected_statement"):
        return False
    text = node.text or b""
    start = node.start_byte
    for left, right in zip(node.children, node.children[1:], strict=False):
        gap = text[left.end_byte - start : right.start_byte - start]
        joined = gap.replace(b"\\\n", b"")
        touching = not joined and left.is_named and left.type != "file_descriptor" and "redirect" not in right.type
        if joined.strip(b" \t") or touching:
            return True
    return False
