"""Spotting a call in a form of the model's own, which cannot be run but is no answer either."""

import re
from collections.abc import Sequence

from coding_agent.agent.calls.leaks import without_code
from coding_agent.agent.calls.tool_names import resolve_tool, squash
from coding_agent.core.messages import ToolSchema

_LEADING_TAG = re.compile(r"^[ \t]*<([^\s<>]{1,60})[ >]", re.MULTILINE)
_CALL_WORD = re.compile(r"(?:tool|function)[_▁-]?(?:call|use|code)|invoke$", re.IGNORECASE)
_FAMILY_MARKER = re.compile(r"(?<! )<[|｜][^\s<>]{0,30}(?:tool|function)[_▁]call")
_BARE_CALL = re.compile(r"(?:```tool_\w+\s+)?\[?(?:print\()?(?:\w+\.)?(\w+)\(.*\)\]?(?:\s+```)?", re.DOTALL)

_BRACKET = r"(?<![\w\]])[\[【⟦]{1,2} ?"  # After a word or a bracket, it would be an index.
_NOT_A_LINK = r"(?![^\[\]\n]{0,200}\]\()"
_BRACKETED_MARKER = re.compile(
    rf"^[ \t]*{_BRACKET}{_NOT_A_LINK}(?:tool|function)[ _-]?(?:call|use|request)s?\]|\[TOOL_REQUEST\]",
    re.IGNORECASE | re.MULTILINE,
)
_LABEL = r"(?:(?:call(?:ing|ed)?|us(?:e|ing)|invok(?:e|ing)|tool|function|action)[ _:=]+){1,3}"
_LABELLED_NAME = re.compile(rf"{_BRACKET}{_NOT_A_LINK}{_LABEL}(?:name=)?[\"']?([\w.-]+)", re.IGNORECASE)
_ARGUMENTS = r"[(:{|]| [^\s\]]|\]+\s*\{|\]+ *$"  # Inside the brackets, after them, or on the next lines.
_BRACKETED_NAME = re.compile(rf"{_BRACKET}{_NOT_A_LINK}([\w.-]{{1,80}})(?:{_ARGUMENTS})", re.MULTILINE)


def imitates_a_call(text: str, schemas: Sequence[ToolSchema]) -> bool:
    """Outside any code, markup that names a tool or a call, or a reply that is nothing but `tool(...)`."""
    names = {schema.name for schema in schemas}
    bare = _BARE_CALL.fullmatch(text.strip())
    if bare and bare[1] in names:
        return True
    prose = without_code(text)
    if any(tag in names or _CALL_WORD.search(tag) for tag in _LEADING_TAG.findall(prose)):
        return True
    return bool(_FAMILY_MARKER.search(prose)) or _has_bracketed_call(prose, schemas)


def _has_bracketed_call(prose: str, schemas: Sequence[ToolSchema]) -> bool:
    """A name such as "task" or "shell" is an ordinary word too, so it counts only after a label such as "tool:"."""
    if _BRACKETED_MARKER.search(prose):
        return True
    if any(resolve_tool(name, schemas) for name in _LABELLED_NAME.findall(prose)):
        return True
    names = {squash(schema.name) for schema in schemas if "_" in schema.name}
    return any(squash(name) in names for name in _BRACKETED_NAME.findall(prose))
