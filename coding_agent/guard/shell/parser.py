"""Listing every part of a command line, with the folders that it may run in."""

import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from coding_agent.guard.shell.parts import (
    Assignment,
    Folders,
    ForkBomb,
    Intricate,
    Invocation,
    Part,
    Redirect,
    Unclear,
)
from coding_agent.guard.shell.syntax import descendants, doubt, syntax_tree
from coding_agent.guard.shell.words import Word, evaluate, source

if TYPE_CHECKING:
    from tree_sitter import Node

_UNKNOWN: Folders = frozenset({None})
_MAX_FOLDERS = 8
_REPEATED = ("for_statement", "c_style_for_statement", "while_statement", "function_definition")
_INTRICATE = ("arithmetic_expansion", "c_style_for_statement", "function_definition", "subscript", "unset_command")
_PLAIN_EXPANSION = re.compile(r"\$\{#?\w+((:?-|##?|%%?)[\w./* -]*)?\}")


@dataclass(frozen=True)
class _Flow:
    """Where the shell may be once a statement has succeeded, and once it has ended in any way."""

    success: Folders
    after: Folders


def parse(text: str, folders: Folders) -> list[Part]:
    root, walk = syntax_tree(text), _Walk()
    if reason := doubt(text, root):
        walk.parts.append(Unclear(reason))
    try:
        walk.visit(root, folders)
    except RecursionError:
        walk.parts.append(Unclear("it is nested too deeply"))
    return walk.parts


class _Walk:
    def __init__(self) -> None:
        self.parts: list[Part] = []
        self._trailing: dict[int, list[Node]] = {}  # Arguments that follow a redirect, by their command's id.

    def visit(self, node: "Node", here: Folders) -> _Flow:
        if node.type == "command":
            return self._command(node, here)
        if node.type == "list" and node.child_count == 3:
            return self._list(node, here)
        if node.type == "redirected_statement":
            return self._redirected(node, here)
        self.parts += _own_parts(node, here)
        after = self._children(node, here)
        if node.type in ("subshell", "command_substitution", "process_substitution"):
            after = here
        elif node.type in _REPEATED and after != here:
            after = self._children(node, _UNKNOWN)
        return _Flow(after, after)

    def _children(self, node: "Node", here: Folders) -> Folders:
        for child in node.named_children:
            after = self.visit(child, here).after
            certain = node.type in ("program", "subshell") and not (
                child.next_sibling and child.next_sibling.type == "&"
            )
            here = after if certain else here | after
        return here

    def _list(self, node: "Node", here: Folders) -> _Flow:
        left, operator, right = node.children
        first = self.visit(left, here)
        second = self.visit(right, first.success if operator.type == "&&" else first.after)
        success = second.success if operator.type == "&&" else first.success | second.success
        return _Flow(success, first.after | second.after)

    def _redirected(self, node: "Node", here: Folders) -> _Flow:
        body = node.child_by_field_name("body")
        redirects = [child for child in node.named_children if child != body]
        if trailing := [argument for redirect in redirects for argument in _arguments_after(redirect)]:
            last = body
            while last and last.type in ("list", "pipeline", "negated_command"):
                last = last.named_children[-1]
            if last and last.type == "command":
                self._trailing[last.id] = trailing
            else:
                self.parts.append(Unclear("its words follow a redirect"))
        flow = self.visit(body, here) if body else _Flow(here, here)
        around = here | flow.after
        for redirect in redirects:
            if (after := self.visit(redirect, around).after) != around:
                flow = _Flow(after, after)
        return flow

    def _command(self, node: "Node", here: Folders) -> _Flow:
        variables, arguments = [], []
        for child in node.named_children:
            if child.type == "variable_assignment":
                variables.append(source(child).partition("=")[0].rstrip("+"))
                self._children(child, here)
                continue
            arguments += _arguments_after(child) if "redirect" in child.type else [child]
            self.visit(child, here)
        words = tuple(evaluate(argument) for argument in [*arguments, *self._trailing.get(node.id, [])])
        if not words:
            return _Flow(here, here)
        self.parts.append(Invocation(words, here, tuple(variables)))
        return _moved(words, here)


def _own_parts(node: "Node", here: Folders) -> list[Part]:
    """What a node does by itself, apart from what its children do."""
    if node.type == "file_redirect":
        return _redirect(node, here)
    if node.type == "variable_assignment":
        return [Assignment(source(node).partition("=")[0].rstrip("+"))]
    if node.type == "for_statement":
        return [Assignment(source(name)) for name in node.children_by_field_name("variable")]
    if node.type == "test_command" and source(node).startswith("[ "):
        return [Invocation((Word("test"), *_test_words(node)[1:-1]), here)]
    if node.type == "function_definition" and _forks_itself(node):
        return [ForkBomb()]
    return [Intricate(source(node))] if _is_intricate(node) else []


def _is_intricate(node: "Node") -> bool:
    if node.type == "expansion":
        return not _PLAIN_EXPANSION.fullmatch(source(node).strip())
    if node.type == "declaration_command":
        return source(node.children[0]) != "export" or any(
            child.type != "variable_assignment" for child in node.children[1:]
        )
    if node.type == "compound_statement":
        return source(node).startswith("((")
    return node.type in (*_INTRICATE, "test_command")


def _redirect(node: "Node", here: Folders) -> list[Part]:
    operator = next(child.type for child in node.children if not child.is_named)
    destination = node.child_by_field_name("destination")
    if destination is None or operator.endswith("-") or destination.type == "process_substitution":
        return []
    target = evaluate(destination)
    if operator.endswith("&") and re.fullmatch(r"\d+|-", target.text):
        return []
    return [Redirect(target, ">" in operator, here)]


def _arguments_after(redirect: "Node") -> list["Node"]:
    """Return the arguments that follow a redirect. In `ls >out -l`, the grammar gives `-l` to the redirect."""
    closes = any(child.type in (">&-", "<&-") for child in redirect.children)
    nested = [word for inner in redirect.children_by_field_name("redirect") for word in _arguments_after(inner)]
    destinations = redirect.children_by_field_name("destination")
    return [*destinations[0 if closes else 1 :], *redirect.children_by_field_name("argument"), *nested]


def _test_words(node: "Node") -> list[Word]:
    if node.type != "test_command" and not node.type.endswith("_expression"):
        # Inside single brackets, the shell takes these for redirects and lists.
        return [Word(source(node), known=False) if set(node.type) & set("<>|&") else evaluate(node)]
    return [word for child in node.children for word in _test_words(child)]


def _forks_itself(function: "Node") -> bool:
    name = source(function.named_children[0])
    calls = [node for node in descendants(function) if node.type == "command_name" and source(node) == name]
    return bool(calls) and any(node.type in ("|", "&") for node in descendants(function))


def _moved(words: tuple[Word, ...], here: Folders) -> _Flow:
    names = [word.text for word in words]
    if names[0] == "cd" and len(words) == 2 and words[1] == Word(names[1]) and not names[1].startswith("-"):
        there = frozenset(place for folder in here for place in _destinations(folder, names[1]))
        there = there if len(there) <= _MAX_FOLDERS else _UNKNOWN
        return _Flow(
            there, there if all(place and os.access(f"{place}/.", os.X_OK) for place in there) else there | here
        )
    is_builtin = names[0] in ("cd", "pushd", "popd", "command", "builtin", "time")
    after = here | _UNKNOWN if is_builtin and {"cd", "pushd", "popd"} & set(names) else here
    return _Flow(after, after)


def _destinations(folder: Path | None, target: str) -> list[Path | None]:
    """After a link, `..` leads back along the name or up from the real folder."""
    if folder is None or "\0" in target:
        return [None]
    return [Path(os.path.normpath(folder / target)), Path(os.path.realpath(folder / target))]
