"""Comments and docstrings: slow for a model to read and copy, and easily lost when it does."""

import inspect
import re
from dataclasses import dataclass, field

from coding_agent.code.grammars import descendants, is_prose, line_range, parse, text_of

_SUMMARY_LENGTH = 240
_STRINGS = {
    *("string", "string_literal", "raw_string_literal", "template_string", "encapsed_string"),
    *("verbatim_string_literal", "interpolated_string_expression", "heredoc", "heredoc_body", "nowdoc"),
}


@dataclass(frozen=True)
class Prose:
    lines: set[int] = field(default_factory=set)  # Those that hold nothing else, from 1.
    summaries: dict[int, str] = field(default_factory=dict)  # A docstring's first paragraph, by its first line.
    docstring_ends: dict[int, int] = field(default_factory=dict)  # Its last line, likewise.


def find_prose(path: str, text: str) -> Prose:
    tree, lines, prose = parse(path, text), text.split("\n"), Prose()
    for node in descendants(tree.root_node) if tree else ():
        if not is_prose(node):
            continue
        first, last = line_range(node)
        if "\n".join(lines[first - 1 : last]).strip() == text_of(node).strip():
            prose.lines.update(range(first, last + 1))
            if not node.type.endswith("comment"):
                prose.docstring_ends[first] = last
                prose.summaries[first] = f'{indentation(lines[first - 1])}"""{_summary(text_of(node))}"""'
    return prose


def string_spans(path: str, text: str) -> list[tuple[int, int]]:
    """The first and last line of each string that has several and is no docstring. Its indentation is data."""
    tree = parse(path, text)
    strings = [node for node in descendants(tree.root_node) if node.type in _STRINGS] if tree else []
    spans = [line_range(node) for node in strings if not (node.parent and is_prose(node.parent))]
    return [(first, last) for first, last in spans if first < last]


def indentation(line: str) -> str:
    return line[: len(line) - len(line.lstrip())]


def _summary(docstring: str) -> str:
    paragraph = " ".join(inspect.cleandoc(docstring.lstrip("rRu")[3:-3]).partition("\n\n")[0].split())
    sentences = re.match(r".*\.(?= )", paragraph[:_SUMMARY_LENGTH]) if len(paragraph) > _SUMMARY_LENGTH else None
    return (sentences[0] if sentences else paragraph[:_SUMMARY_LENGTH]).rstrip('"\\')
