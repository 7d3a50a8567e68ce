"""Comments and docstrings: which a preview of code leaves out."""

import inspect
import re
from dataclasses import dataclass, field

from coding_agent.code.grammars import descendants, is_prose, line_range, parse, text_of
from coding_agent.workspace.editing.indentation import indent_of

_SUMMARY_LENGTH = 240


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
                prose.summaries[first] = f'{indent_of(lines[first - 1])}"""{_summary(text_of(node))}"""'
    return prose


def _summary(docstring: str) -> str:
    paragraph = " ".join(inspect.cleandoc(docstring.lstrip("rRu")[3:-3]).partition("\n\n")[0].split())
    sentences = re.match(r".*\.(?= )", paragraph[:_SUMMARY_LENGTH]) if len(paragraph) > _SUMMARY_LENGTH else None
    return (sentences[0] if sentences else paragraph[:_SUMMARY_LENGTH]).rstrip('"\\')
