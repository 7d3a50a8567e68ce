"""The calls in a file, and the parameters that a function takes."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

from coding_agent.code.edit.document import Document
from coding_agent.code.grammars import field_text, line_range, nodes_in, text_of
from coding_agent.code.outline import Unit

if TYPE_CHECKING:
    from tree_sitter import Node

_VARIADIC = re.compile(r"\*+\w|\.\.\.|params ")
_CALLEE_FIELDS = ("function", "method", "name", "constructor", "type")
_OPTIONAL = re.compile(r"=(?!>)|^[\w ]+\?")


@dataclass(frozen=True)
class Call:
    node: Node
    owner: str  # What stands before the name, as `report` does in `report.table()`.
    name: str
    arguments: list[str]

    @property
    def line(self) -> int:
        return line_range(self.node)[0]

    @property
    def keywords(self) -> list[str]:
        return [match[1] for argument in self.arguments if (match := re.match(r"(\w+)=(?![=>])", argument))]


@dataclass(frozen=True)
class Parameters:
    names: tuple[str, ...]
    least: int
    most: float
    is_async: bool

    def accepts(self, count: int) -> bool:
        return self.least <= count <= self.most


def calls_in(document: Document) -> Iterator[Call]:
    for node in nodes_in(document.path, document.text):
        if not node.child_by_field_name("arguments"):
            continue
        callee = next(filter(None, (field_text(node, field) for field in _CALLEE_FIELDS)), "")
        if callee == "new":
            callee = field_text(node, "receiver")
        *owners, name = re.split(r"\.|::|->", callee)
        yield Call(node, "".join(owners[-1:]), name, _arguments(node))


def _arguments(call: Node) -> list[str]:
    listed = call.child_by_field_name("arguments")
    if listed and listed.type == "generator_expression":
        return [text_of(listed)]
    return _entries(listed)


def _entries(listed: Node | None) -> list[str]:
    if listed is None:
        return []
    return [text_of(node) for node in listed.named_children if "comment" not in node.type]


def parameters_of(document: Document, unit: Unit) -> Parameters:
    texts = _parameter_texts(document, unit)
    names = tuple(text if text == "*" else _name_in(text, document) for text in texts)
    plain = [text for text in texts if text != "*" and not _VARIADIC.match(text) and "..." not in text]
    least = sum(not _OPTIONAL.search(text) for text in plain)
    is_variadic = len(plain) < len(texts) - texts.count("*")
    most = float("inf") if is_variadic else len(plain)
    return Parameters(names, least, most, "async " in unit.signature)


def _parameter_texts(document: Document, unit: Unit) -> list[str]:
    """Return each parameter as it is written, less the receiver."""
    texts = _entries(_parameter_list(document, unit))
    if document.language == "go":  # `a, b int` is one node.
        texts = [part for text in texts for part in re.sub(r"\(.*\)", "", text).split(",")]
    if document.language == "ruby":  # `a: 1` is a default, and a block is no argument.
        texts = [re.sub(r":\s*(?=\S)", "=", text, count=1) for text in texts if not text.startswith("&")]
    return [text for text in texts if text != "/" and not re.match(r"&?(?:mut )?(?:self|cls)\b", text)]


def _parameter_list(document: Document, unit: Unit) -> Node | None:
    for node in nodes_in(document.path, document.text):
        if unit.first <= line_range(node)[0] <= unit.last and (listed := node.child_by_field_name("parameters")):
            return listed
    return None


def _name_in(parameter: str, document: Document) -> str:
    words = re.findall(r"\w+", re.split(r"[:=]", parameter)[0]) or [parameter]
    return str(words[0] if document.language == "go" else words[-1])
