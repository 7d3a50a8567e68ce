import pytest

from coding_agent.core.errors import ToolError
from tests.support.project import CART


async def test_an_answer_gives_places_and_signatures(project):
    answer = await project({"cart.py": CART}).symbols.answer("cost of shipping")
    assert answer == "cart.py:6-7 def shipping_cost(weight)\ncart.py:2-3 def total(self) (in Cart)"


async def test_usages_leave_out_comments(project):
    usages = await project({"cart.py": CART + "# shipping_cost\n"}).symbols.usages("shipping_cost")
    assert usages == "Defined: cart.py:6-7 def shipping_cost(weight)\nUsed:\ncart.py:3: return shipping_cost(1)"


async def test_a_symbol_may_come_as_code_but_must_be_a_name(project):
    symbols = project({"cart.py": CART}).symbols
    assert await symbols.usages("def shipping_cost(weight)") == await symbols.usages("shipping_cost")
    with pytest.raises(ToolError, match="one symbol"):
        await symbols.usages("()")
