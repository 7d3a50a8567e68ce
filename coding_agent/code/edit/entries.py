"""The place for one more entry in an object, a class of fields, a settings file or a call."""

from __future__ import annotations

import re
from collections.abc import Collection
from dataclasses import dataclass
from typing import TYPE_CHECKING

from coding_agent.code.edit.document import Document
from coding_agent.code.grammars import field_text, nodes_in, text_of
from coding_agent.code.validate.problem import Problem
from coding_agent.workspace.editing.indentation import indent_of

if TYPE_CHECKING:
    from tree_sitter import Node

_STRING_OR_MARK = re.compile(r""""(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|`[^`]*`|\s(?:#|//)|[()\[\]{},;\n]""")


@dataclass(frozen=True)
class MissingField(Problem):
    name: str = ""
    owner: str = ""  # The definition that lacks it. It is empty in a settings file.
    beside: frozenset[str] = frozenset()  # The fields that it belongs with.


@dataclass(frozen=True)
class Gap:
    """A file's text around a value that is yet to be written."""

    before: str
    after: str
    is_to_end_of_line: bool = False  # As in an INI file, where a value may have commas.

    def filled(self, written: str) -> str:
        """Of what a model has written from here on, only the value is kept."""
        line = written.partition("\n")[0]
        value = line if self.is_to_end_of_line else line[: end_of_value(line)]
        space = " " if line.startswith(" ") else ""
        return f"{self.before}{space}{value.strip()}{self.after}" if value.strip() else ""


def end_of_value(text: str, start: int = 0) -> int:
    """Where the expression at `start` ends: at a separator, a comment, or a bracket that it did not open."""
    depth, end = 0, len(text)
    for mark in _STRING_OR_MARK.finditer(text, start):
        if mark[0] in "([{":
            depth += 1
        elif mark[0] in ")]}" and depth:
            depth -= 1
        elif not depth and mark[0][0] not in "\"'`":
            end = mark.start()
            break
    return len(text[:end].rstrip())


def gap_for_an_entry(file: Document, missing: MissingField) -> Gap | None:
    """After the last of the fields that it belongs with, and spelled like that. None if there is no such entry."""
    key = _last_key(file, missing.owner, missing.beside)
    if key is None:
        return None
    text = file.text
    entry = f"{key['quote']}{missing.name}{key['quote']}{key['mark']}"
    indent = text[text.rfind("\n", 0, key.start()) + 1 : key.start()]
    has_separators = file.is_code or file.path.endswith(".json")
    end = end_of_value(text, key.end()) if has_separators else key.end()
    if indent.strip():  # The entries share a line.
        return Gap(f"{text[:end]}, {entry}", text[end:]) if has_separators else None
    rest_of_line, line_break, below = text[end:].partition("\n")
    if (
        len(indent_of(below.lstrip("\n"))) > len(indent) or "}" in rest_of_line
    ):  # The value goes on, or the object ends.
        return None
    if not has_separators:
        return Gap(f"{text[:end]}{rest_of_line}\n{indent}{entry}", line_break + below, is_to_end_of_line=True)
    if rest_of_line.startswith((",", ";")):
        return Gap(f"{text[:end]}{rest_of_line}\n{indent}{entry}", rest_of_line[0] + line_break + below)
    comma = "," if below.lstrip().startswith("}") else ""
    return Gap(f"{text[:end]}{comma}{rest_of_line}\n{indent}{entry}", line_break + below)


def _last_key(file: Document, owner: str, names: Collection[str]) -> re.Match[str] | None:
    unit = file.named(owner) or file.whole
    start = len("\n".join(file.lines[: unit.first - 1]))
    end = len("\n".join(file.lines[: unit.last]))
    mark = r"\??:" if file.is_code else r" ?[:=]"
    any_name = "|".join(map(re.escape, names))
    pattern = rf"""(?P<quote>["']?)(?:{any_name})(?P=quote)(?P<mark>{mark})"""
    keys = [key for key in re.compile(pattern).finditer(file.text, start, end) if _opens_an_entry(file.text, key)]
    return keys[-1] if keys else None


def _opens_an_entry(text: str, key: re.Match[str]) -> bool:
    return text[: key.start()].rstrip(" \t")[-1:] in ("", "\n", "{", ",")


def gap_for_an_argument(file: Document, callee: str, keyword: str) -> Gap | None:
    """A keyword at the end of a Python file's only call of a class."""
    calls = [node for node in nodes_in(file.path, file.text) if node.type == "call"]
    calls = [node for node in calls if field_text(node, "function") == callee]
    arguments = calls[0].child_by_field_name("arguments") if len(calls) == 1 else None
    if arguments is None or not arguments.named_children or "*" in field_text(calls[0], "arguments"):
        return None
    data, end = file.text.encode(), _last_item(arguments).end_byte
    return Gap(f"{data[:end].decode()}, {keyword}=", data[end:].decode())


def with_shorthand(file: Document, missing: MissingField) -> Document | None:
    """For JavaScript's `const { a, b } = row; return { a, b }`, where both lists only need the name."""
    lists = []
    for node in nodes_in(file.path, file.text):
        names = set(map(text_of, node.named_children)) if node.type in ("object_pattern", "object") else set()
        if names & missing.beside and file.unit_at(node.start_point[0] + 1).name == missing.owner:
            lists.append(node)
    if [node.type for node in lists] != ["object_pattern", "object"] or "..." in text_of(lists[0]):
        return None
    data = file.text.encode()
    for node in reversed(lists):
        end = _last_item(node).end_byte
        data = data[:end] + f", {missing.name}".encode() + data[end:]
    return Document(file.path, data.decode())


def _last_item(node: Node) -> Node:
    return [child for child in node.named_children if child.type != "comment"][-1]
