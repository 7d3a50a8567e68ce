"""Reading a large file by its units."""

import difflib

from coding_agent.code.outline import Unit
from coding_agent.core.budget import Budget
from coding_agent.core.errors import ToolError
from coding_agent.tools.pages import fitted
from coding_agent.tools.symbols import only_named


def listed(units: list[Unit], budget: Budget) -> str:
    """Each unit's lines and signature. Names stand in for signatures that would not fit."""
    lines = [f"{' ' * unit.name.count('.')}{unit.first}-{unit.last} {unit.signature}" for unit in units]
    if budget.tokens("\n".join(lines)) > budget.result:
        lines = [f"{unit.first}-{unit.last} {unit.signature if unit.kind == 'window' else unit.name}" for unit in units]
    return fitted(lines, budget)


def symbol_lines(path: str, units: list[Unit], symbol: str) -> tuple[int, int]:
    units = [unit for unit in units if unit.kind != "window"]
    if found := only_named(units, symbol):  # A property's getter and setter share a name.
        return found[0].first, found[-1].last
    nearest = difflib.get_close_matches(symbol, {unit.name for unit in units}, n=5, cutoff=0.3)
    advice = f"Nearest: {', '.join(nearest)}." if nearest else "Read it by lines."
    raise ToolError(f"{path} does not define {symbol}. {advice}")
