"""A tool's result, as text for the model."""

import json
from collections.abc import Iterator

from mcp import types


def text_of(result: types.CallToolResult) -> str:
    parts = [_block_text(block) for block in result.content]
    if result.structured_content is not None and not _is_repeated(result.structured_content, "\n".join(parts)):
        parts.append(json.dumps(result.structured_content, ensure_ascii=False))
    return "\n".join(parts) or "(no output)"


def _is_repeated(data: object, text: str) -> bool:
    """Return whether the text holds every value of the data. Most servers send both, and some only a remark."""
    return bool(text) and all(_is_in(value, text) for value in _values(data))


def _values(data: object) -> Iterator[object]:
    if isinstance(data, dict):
        data = list(data.values())
    if isinstance(data, list):
        for item in data:
            yield from _values(item)
    else:
        yield data


def _is_in(value: object, text: str) -> bool:
    spellings = (str(value), json.dumps(value).strip('"'), json.dumps(value, ensure_ascii=False).strip('"'))
    return any(spelling in text for spelling in spellings)


def _block_text(block: types.ContentBlock) -> str:
    match block:
        case types.TextContent(text=text) | types.EmbeddedResource(resource=types.TextResourceContents(text=text)):
            return text
        case types.ResourceLink():
            return f"{block.name}: {block.uri}"
        case _:
            return f"[{block.type} left out: only text is passed on]"
