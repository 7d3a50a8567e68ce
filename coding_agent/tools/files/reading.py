"""read_file. Unless asked for, lines come without numbers, which would cost tokens and be copied into edits."""

import asyncio
import difflib
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Annotated

from pydantic import BaseModel, Field, NonNegativeInt

from coding_agent.code.definitions import LINE_RANGE
from coding_agent.code.outline import Unit, outline
from coding_agent.core.actions import Read, Verdict
from coding_agent.core.budget import Budget
from coding_agent.core.errors import ToolError
from coding_agent.core.history import ToolResult
from coding_agent.core.ports import Prepared, TextSource
from coding_agent.guard.paths import PathPolicy
from coding_agent.tools.base import Unadvertised, named
from coding_agent.tools.files.finder import Finder
from coding_agent.tools.images import is_image, load_image
from coding_agent.tools.pages import fitted, fitting, page_bytes
from coding_agent.tools.seen import SeenFiles
from coding_agent.tools.symbols import only_named
from coding_agent.workspace.text import TextFile

_HUGE_LINE_SHOWN = 500
_OVERRUN = 8  # A page may be an eighth too long if that saves a call for its last few lines.


class ReadFile(BaseModel):
    path: str
    start_line: int | None = Field(None, validation_alias=named("start_line line_start start offset line_offset"))
    end_line: int | None = Field(None, validation_alias=named("end_line line_end end"))
    symbol: str | None = Field(None, description="only this; * for an outline")
    line_numbers: bool | None = Field(None, validation_alias=named("line_numbers numbered show_line_numbers"))
    limit: Annotated[NonNegativeInt, Unadvertised] = Field(0, validation_alias=named("limit n_lines num_lines"))
    view_range: Annotated[tuple[int, int] | None, Unadvertised] = None

    @property
    def span(self) -> tuple[int, int]:
        """The first line and the last, which is 0 for the file's end."""
        first, last = self.view_range or (self.start_line or 1, self.end_line or 0)
        first = max(first, 1)
        return first, min((end for end in (last, self.limit and first + self.limit - 1) if end > 0), default=0)


class Reader:
    def __init__(
        self, paths: PathPolicy, finder: Finder, seen: SeenFiles, budget: Budget, sources: Sequence[TextSource]
    ) -> None:
        self._sources = sources
        self._paths = paths
        self._finder = finder
        self._seen = seen
        self._budget = budget

    async def plan(self, arguments: ReadFile) -> Prepared:
        for source in self._sources:
            if prepared := source.plan_read(arguments.path, *arguments.span):
                return prepared
        path = await self._finder.existing(arguments.path)
        return Prepared(Read((path,)), partial(self._read, path, arguments))

    async def _read(self, path: Path, arguments: ReadFile, _: Verdict) -> ToolResult:
        if is_image(path):
            return ToolResult(f"[The image {self._paths.display(path)}]", summary="image", images=(load_image(path),))
        file = TextFile.load(path)
        await asyncio.to_thread(self._paths.secrets.scan, file.text, self._paths.display(path))
        if not file.lines:
            self._seen.note(path, file.content)
            return ToolResult("[The file is empty.]", summary="empty")
        total, (first, last) = len(file.lines), arguments.span
        numbered = bool(arguments.line_numbers)
        if arguments.symbol:
            return self._by_symbol(file, arguments.symbol, first, last or total, numbered)
        if first > total:
            raise ToolError(f"{path.name} has only {total} lines.")
        if 0 < last < first:
            raise ToolError("end_line comes before start_line.")
        return self._page(file, first, min(last, total) if last > 0 else total, numbered)

    def _by_symbol(self, file: TextFile, symbol: str, first: int, last: int, numbered: bool) -> ToolResult:
        name = self._paths.display(file.path)
        units = outline(name, file.text)
        if symbol == "*":
            units = [unit for unit in units if unit.last >= first and unit.first <= last]
            return ToolResult(outline_text(units, self._budget) or "[No outline. Read it by lines.]", summary="outline")
        start, end = symbol_lines(name, units, symbol)
        if start > last or end < first:
            raise ToolError(f"{symbol} is at lines {start}-{end}. Leave out start_line and end_line, or symbol.")
        return self._page(file, max(start, first), min(end, last), numbered)

    def _page(self, file: TextFile, first: int, last: int, numbered: bool) -> ToolResult:
        room = page_bytes(self._budget)
        total = len(file.lines)
        wanted = file.lines[first - 1 : last]
        wanted = [f"{number}\t{line}" for number, line in enumerate(wanted, first)] if numbered else wanted
        shown = fitting((_cut(line, room) for line in wanted), room + room // _OVERRUN)
        shown = shown if len(shown) == len(wanted) else fitting(shown, room)
        whole = {first + index for index, line in enumerate(shown) if line == wanted[index]}
        self._seen.note_lines(file.path, file.content, whole, total)
        if len(shown) == total:
            return ToolResult("\n".join(shown), summary=f"{total} lines" if total > 1 else f"{total} line")
        end = first + len(shown) - 1
        place = f"lines {first}-{end} of {total}"
        more = f" For more, set start_line={end + 1}, or symbol." if end < last else ""
        return ToolResult("\n".join([*shown, f"[{place.capitalize()}.{more}]"]), summary=place, partial=end < last)


def _cut(line: str, room: int) -> str:
    """A line that would not fit a page even alone."""
    if len(line.encode()) < room:
        return line
    start = line.encode()[:_HUGE_LINE_SHOWN].decode(errors="ignore")
    return f"{start}[... {len(line) - len(start):,} more characters; use search_code]"


def outline_text(units: list[Unit], budget: Budget) -> str:
    """Each unit's lines and signature. Names stand in for signatures that would not fit."""
    lines = [f"{' ' * unit.name.count('.')}{unit.first}-{unit.last} {unit.signature}" for unit in units]
    if budget.tokens("\n".join(lines)) > budget.result:
        lines = [
            f"{unit.first}-{unit.last} {unit.signature if unit.kind == LINE_RANGE else unit.name}" for unit in units
        ]
    return fitted(lines, budget)


def symbol_lines(path: str, units: list[Unit], symbol: str) -> tuple[int, int]:
    units = [unit for unit in units if unit.kind != LINE_RANGE]
    if found := only_named(units, symbol):  # A property's getter and setter share a name.
        return found[0].first, found[-1].last
    nearest = difflib.get_close_matches(symbol, {unit.name for unit in units}, n=5, cutoff=0.3)
    advice = f"Nearest: {', '.join(nearest)}." if nearest else "Read it by lines."
    raise ToolError(f"{path} does not define {symbol}. {advice}")
