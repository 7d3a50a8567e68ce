"""Results that are too long for the window. `read_file` reads on in one, since a call must not be made again."""

from functools import partial
from itertools import count

from coding_agent.core.actions import Read, Verdict
from coding_agent.core.budget import Budget
from coding_agent.core.errors import ToolError
from coding_agent.core.history import ToolResult
from coding_agent.core.ports import Prepared
from coding_agent.tools.pages import PagedText, page_bytes

MAX_KEPT = 8

_PREFIX = "mcp-result:"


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
