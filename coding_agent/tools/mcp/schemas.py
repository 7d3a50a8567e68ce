"""A server's tool, as every provider accepts it and in the fewest tokens."""

import hashlib
import re
from typing import Any

from coding_agent.core.messages import Json

MAX_NAME_LENGTH = 64

_DECORATION = {"title", "$schema", "$id", "$comment", "$defs", "definitions", "$ref"}
_ONE_SCHEMA = {"items", "not"}
_SEVERAL_SCHEMAS = {"anyOf", "oneOf", "allOf", "prefixItems"}
_DEEPEST_REFERENCE = 3  # Types may refer to themselves.


def offered_name(server: str, tool: str) -> str:
    """`server__tool`. A name that had to be changed gets a suffix, which keeps it apart from its like."""
    full = f"{server}__{tool}"
    name = re.sub(r"[^A-Za-z0-9_-]", "_", full)
    if name == full and len(name) <= MAX_NAME_LENGTH and "__" not in f"{server}_":
        return name
    suffix = hashlib.sha256(repr((server, tool)).encode()).hexdigest()[:4]
    return f"{name[: MAX_NAME_LENGTH - len(suffix) - 1]}_{suffix}"


def plain_parameters(schema: Json) -> Json:
    """Write out a schema's references, since Ollama drops them, and show optional values as their plain type."""
    return {"properties": {}} | _plain(schema, schema, 0) | {"type": "object"}


def _plain(node: Any, root: Json, depth: int) -> Json:
    if not isinstance(node, dict):
        return {}
    plain: Json = {}
    if "$ref" in node and depth < _DEEPEST_REFERENCE:
        plain = _plain(_target(node["$ref"], root), root, depth + 1)
    for key, value in node.items():
        if key not in _DECORATION and value is not None:
            plain[key] = _plain_value(key, value, root, depth)
    return _without_null_option(plain)


def _plain_value(key: str, value: Any, root: Json, depth: int) -> Any:
    """A value of the wrong shape becomes an empty one, since a provider would refuse the whole request for it."""
    if key == "properties":
        fields = value if isinstance(value, dict) else {}
        return {name: _plain(field, root, depth) for name, field in fields.items()}
    items = value if isinstance(value, list) else []
    if key in _SEVERAL_SCHEMAS:
        return [_plain(option, root, depth) for option in items]
    if key == "required":
        return [str(name) for name in items]
    if key in _ONE_SCHEMA or (key == "additionalProperties" and isinstance(value, dict)):
        return _plain(value, root, depth)
    return value


def _without_null_option(schema: Json) -> Json:
    options: list[Json] = [option for option in schema.get("anyOf", ()) if option.get("type") != "null"]
    if len(options) != 1:
        return schema
    return options[0] | {key: value for key, value in schema.items() if key != "anyOf"}


def _target(reference: Any, root: Json) -> Any:
    """What a reference into the same schema points at. No other kind is followed."""
    start, *keys = str(reference).split("/")
    node: Any = root if start == "#" else None
    for key in keys:
        node = node.get(key.replace("~1", "/").replace("~0", "~")) if isinstance(node, dict) else None
    return node
