"""A tool's result, as text for the model.

`read_file` reads on in one that is too long for the window, since a call must not be made again.
"""

import json
from collections.abc import Iterator
from functools import partial
from itertools import count

from mcp import types

from coding_agent.core.actions import Read, Verdict
from coding_agent.core.budget import Budget
from coding_agent.core.errors import ToolError
from coding_agent.core.history import ToolResult
from coding_agent.core.ports import Prepared
from coding_agent.tools.pages import PagedText, page_bytes

MAX_KEPT = 8

_PREFIX = "mcp-result:"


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


class LongResults:
    def __init__(self, budget: Budget) -> None:
        self._budget = budget
        self._kept: dict[str, PagedText] = {}
        self._numbers = count(1)

    def first_page(self, text: str) -> str:
        if len(text.encode(errors="replace")) <= page_bytes(self._budget):
            return text
        path = f"{_PREFIX}{next(self._numbers)}"
        self._kept[path] = PagedText(text)
        if len(self._kept) > MAX_KEPT:
            del self._kept[next(iter(self._kept))]
        return self._page(path, 1, 0)

    def plan_read(self, path: str, first: int, last: int) -> Prepared | None:
        if not path.startswith(_PREFIX):
            return None
        if path not in self._kept:
            raise ToolError(f"{path} is not kept any more.")
        return Prepared(Read(), partial(self._read, path, first, last))

    async def _read(self, path: str, first: int, last: int, _: Verdict) -> ToolResult:
        return ToolResult(self._page(path, first, last), summary=f"from line {first}")

    def _page(self, path: str, first: int, last: int) -> str:
        text = self._kept[path]
        page, end = text.page(first, page_bytes(self._budget), last)
        if end == len(text):
            return page
        return f'{page}\n[Lines {first}-{end} of {len(text)}. For more: read_file path="{path}" start_line={end + 1}]'
