"""The place for one more entry in an object, a class of fields, a settings file or a call."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import TYPE_CHECKING

from coding_agent.code.edit.document import Document
from coding_agent.code.fields import name_set_by, owner_of
from coding_agent.code.grammars import field_text, nodes_in, text_of
from coding_agent.code.validate.problem import Problem
from coding_agent.workspace.editing.indentation import indent_of

if TYPE_CHECKING:
    from tree_sitter import Node

_STRING_OR_MARK = re.compile(r""""(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|`[^`]*`|\s(?:#|//)|[()\[\]{},;\n]""")
_KEY_IN_CODE = re.compile(r"""["']?\w+["']?\??:""")
_JSON_KEY = re.compile(r'(?<!\\)"(\w+)" ?:')
_SETTING = re.compile(r"^[ \t]*(?P<key>(?P<name>\w+) ?[:=]).*", re.MULTILINE)


@dataclass(frozen=True)
class _Entry:
    name: str
    key: str  # The name as it is written, with its quotes and its colon or equals sign.
    start: int
    end: int  # Of its value.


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
        value = re.split(" [#;]", line)[0] if self.is_to_end_of_line else line[: end_of_value(line)]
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
    """After the last of the fields that it belongs with, and spelled like that. None unless the place is clear."""
    entries = _entries_in_code(file, missing.owner) if file.is_code else _entries_in_settings(file)
    entries = [entry for entry in entries if entry.name in missing.beside]
    if not entries or len({entry.name for entry in entries}) < len(entries):  # They are in several sections.
        return None
    last, text = entries[-1], file.text
    key = last.key.replace(last.name, missing.name)
    indent = text[text.rfind("\n", 0, last.start) + 1 : last.start]
    if indent.strip():  # The entries share a line.
        return Gap(f"{text[: last.end]}, {key}", text[last.end :])
    rest_of_line, line_break, below = text[last.end :].partition("\n")
    goes_on = len(indent_of(below.lstrip("\n"))) > len(indent)
    if goes_on or "}" in rest_of_line:
        return None
    separator = rest_of_line[0] if rest_of_line.startswith((",", ";")) else ""
    comma = "," if not separator and below.lstrip().startswith("}") else ""
    before = f"{text[: last.end]}{comma}{rest_of_line}\n{indent}{key}"
    return Gap(before, separator + line_break + below, is_to_end_of_line=_has_a_setting_a_line(file))


def _entries_in_code(file: Document, owner: str) -> list[_Entry]:
    entries, data = [], file.text.encode()
    for node in nodes_in(file.path, file.text):
        name = name_set_by(node)
        key = _KEY_IN_CODE.match(text_of(node)) if name else None
        if key and owner_of(node, file) == owner:
            start = len(data[: node.start_byte].decode())
            entries.append(_Entry(name, key[0], start, start + len(text_of(node))))
    return entries


def _entries_in_settings(file: Document) -> list[_Entry]:
    text = file.text
    if not _has_a_setting_a_line(file):
        return [_Entry(key[1], key[0], key.start(), end_of_value(text, key.end())) for key in _JSON_KEY.finditer(text)]
    if re.search("\"\"\"|'''", text):  # A line inside such a string may look like a setting.
        return []
    return [_Entry(line["name"], line["key"], line.start("key"), line.end()) for line in _SETTING.finditer(text)]


def _has_a_setting_a_line(file: Document) -> bool:
    return not file.is_code and not file.path.endswith(".json")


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
        if names & missing.beside and owner_of(node, file) == missing.owner:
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
