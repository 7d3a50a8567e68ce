"""How a reply with code starts, and where it is stopped."""

import re

from coding_agent.agent.guided.source import Source
from coding_agent.code.grammars import language_of, whole_name
from coding_agent.code.outline import Unit

_LONGEST_REMINDER = 200


def opening_of(source: Source, unit: Unit, keeps_signature: bool) -> str:
    """The unit's first characters. Given these, a model cannot write another one instead."""
    number = source.name_line(unit)
    line = source.lines[number - 1]
    has_defaults = "=" in line.partition("(")[2].replace("=>", "")  # The fault may be one of them.
    if keeps_signature and not has_defaults and unit.kind in ("function", "method") and line.endswith((":", "{")):
        return f"{line}\n"
    name = re.search(whole_name(unit.short_name), line)
    return line[: name.end()] if name else ""


def stops_after(source: Source, unit: Unit) -> tuple[str, ...]:
    """Where a model that goes on copying the file is stopped."""
    following = next((other for other in source.units if other.first > unit.last), None)
    start = source.lines[following.first - 1].partition("(")[0] if following else ""
    return (f"\n{start}",) if len(start.strip()) > 3 and f"\n{start}" not in source.view(unit) else ()


def new_function(source: Source, owner: Unit | None, name: str) -> tuple[str, tuple[str, ...], str]:
    """How a new function opens, what ends it, and the closing line that the stop then swallows."""
    siblings = source.methods(owner) if owner else []
    indent = source.indent(siblings[-1]) if siblings else "    " * bool(owner)
    if source.is_python:
        return f"{indent}def {name}", (f"\n{indent}def ", f"\n{indent}@", "\nclass "), ""
    if source.language.endswith(("script", "tsx")):
        keyword = "" if owner else "export function " if re.search(r"^export ", source.file.text, re.M) else "function "
    elif source.language == "rust":
        keyword = "pub fn "
    else:
        return "", (), ""  # Its return type or receiver comes first.
    return f"{indent}{keyword}{name}", (f"\n{indent}}}\n",), f"{indent}}}"


def closed(reply: str, closer: str) -> str:
    """The reply with the closing line that its stop swallowed."""
    is_open = closer and closer not in reply.split("\n") and reply.count("{") > reply.count("}")
    return f"{reply}\n{closer}" if is_open else reply


def reminder(source: Source, indent: str, task: str) -> str:
    """The task as a comment above the code. A small model heeds what it has just written more than what it read."""
    if language_of(source.path) is None or len(task) > _LONGEST_REMINDER or "\n" in task:
        return ""
    return f"{comment(source, indent, task)}\n"


def comment(source: Source, indent: str, text: str) -> str:
    return f"{indent}{'#' if source.is_python else '//'} {text}"
