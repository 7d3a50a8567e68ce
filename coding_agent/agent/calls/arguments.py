"""Near misses of a call's arguments. Only the tool's schema decides what is converted."""

import json
import shlex
from collections.abc import Collection
from typing import Any

from coding_agent.agent.calls.literals import decode
from coding_agent.agent.calls.tool_names import squash
from coding_agent.core.messages import Json

_SYNONYMS = [
    {squash(name) for name in names.split()}
    for names in (
        "path file_path filename file target_file absolute_path relative_path dir directory dir_path folder",
        "content contents text file_text file_content data body code",
        "old_str old_string old_text old old_content search find",
        "new_str new_string new_text new new_content replace replacement",
        "query pattern regex search search_term text keyword q",
        "cmd command script shell_command command_line",
        "start_line line_start from_line first_line start offset",
        "end_line line_end to_line last_line end",
        "all replace_all all_occurrences",
        "timeout timeout_seconds",
        "background is_background run_in_background",
    )
]
ARGUMENT_KEYS = ("arguments", "parameters", "args", "input")
_PYTHON_TYPES: dict[str, tuple[type, ...]] = {
    "string": (str,),
    "integer": (int,),
    "number": (int, float),
    "boolean": (bool,),
    "array": (list,),
    "object": (dict,),
    "null": (type(None),),
}


def fit_arguments(arguments: Json, schema: Json) -> Json:
    """The arguments under the schema's names and types. What cannot be fixed is left for the tool to report."""
    properties = schema.get("properties")
    if not isinstance(properties, dict) or not properties:
        return arguments
    arguments = _unwrapped(arguments, properties)
    fitted: Json = {}
    for key, value in arguments.items():
        name = key if key in properties else _meant_name(key, properties.keys() - arguments.keys() - fitted.keys())
        if name in ("cmd", "command") and _types(properties.get(name)) == ["string"] and _is_words(value):
            value = shlex.join(value) if len(value) > 1 else value[0]
        if value is not None or name in schema.get("required", ()) or "null" in _types(properties.get(name)):
            fitted[name] = _coerced(value, properties.get(name))
    return fitted


def listed_edits(arguments: Json) -> list[Json]:
    """The arguments of each edit, where one call holds a list of them, as other agents' tools take."""
    edits = _coerced(arguments.get("edits"), {"type": "array", "items": {"type": "object"}})
    if not (isinstance(edits, list) and edits and all(isinstance(edit, dict) for edit in edits)):
        return [arguments]
    return [{key: value for key, value in arguments.items() if key != "edits"} | edit for edit in edits]


def _unwrapped(arguments: Json, properties: Json) -> Json:
    for key in ARGUMENT_KEYS:
        if key in arguments and key not in properties and arguments.keys() <= {key, "name"} - properties.keys():
            inner = decode(arguments[key]) if isinstance(arguments[key], str) else arguments[key]
            return inner if isinstance(inner, dict) else arguments
    return arguments


def _meant_name(key: str, free: Collection[str]) -> str:
    synonyms = {name for group in _SYNONYMS if squash(key) in group for name in group}
    names = [name for name in free if squash(name) == squash(key)]
    if not names:
        names = [name for name in free if squash(name) in synonyms]
    return names[0] if len(names) == 1 else key


def _is_words(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(word, str) for word in value)


def _types(schema: Any) -> list[str]:
    if not isinstance(schema, dict):
        return []
    named = schema.get("type", [])
    if isinstance(named, str):
        named = [named]
    options = [kind for option in schema.get("anyOf", ()) for kind in _types(option)]
    return [kind for kind in named + options if kind in _PYTHON_TYPES]


def _fits(value: Any, types: list[str]) -> bool:
    return any(type(value) in _PYTHON_TYPES[kind] for kind in types)


def _coerced(value: Any, schema: Any) -> Any:
    types = _types(schema)
    if not types or value is None:
        return value
    if not _fits(value, types):
        value = _converted(value, types)
    if isinstance(value, list):
        return [_coerced(item, schema.get("items")) for item in value]
    return fit_arguments(value, schema) if isinstance(value, dict) else value


def _converted(value: Any, types: list[str]) -> Any:
    if "string" in types:
        return json.dumps(value, indent=2, ensure_ascii=False)
    decoded = value
    if isinstance(value, str):
        decoded = decode(value.lower() if "boolean" in types else value)
    if "integer" in types and isinstance(decoded, float) and decoded.is_integer():
        decoded = int(decoded)
    if decoded is not None and _fits(decoded, types):
        return decoded
    unreadable_list = isinstance(value, str) and value.lstrip().startswith("[")
    return [value] if "array" in types and not unreadable_list else value
