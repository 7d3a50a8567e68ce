import pytest

from coding_agent.code.outline import outline
from coding_agent.core.budget import Budget
from coding_agent.core.errors import ToolError
from coding_agent.tools.files.reading import outline_text, symbol_lines
from tests.support.project import CART, LARGE


def test_a_file_is_read_by_outline_and_by_symbol():
    units = outline("cart.py", CART)
    assert outline_text(units, Budget(8192)) == "1-3 class Cart\n 2-3 def total(self)\n6-7 def shipping_cost(weight)"
    assert symbol_lines("cart.py", units, "total") == symbol_lines("cart.py", units, "Cart.total") == (2, 3)
    with pytest.raises(ToolError, match="Nearest: shipping_cost"):
        symbol_lines("cart.py", units, "shiping")


def test_an_outline_keeps_to_its_share():
    budget = Budget(8192)
    shown = outline_text(outline("cart.py", LARGE), budget)
    assert shown.endswith("more]") and budget.tokens(shown) <= budget.result
