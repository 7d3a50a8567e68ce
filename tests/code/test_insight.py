import pytest

from coding_agent.core.errors import ToolError
from coding_agent.storage.places import project_dir
from coding_agent.workspace.text import TextFile

CART = (
    "class Cart:\n    def total(self):\n        return shipping_cost(1)\n\n\ndef shipping_cost(weight):\n    return 2\n"
)
LARGE = "".join(f"def shipping_cost_{n}(weight):\n" + "    weight += 1\n" * 20 for n in range(400))


async def test_only_an_edit_that_breaks_syntax_gets_a_remark(project):
    shop = project({"cart.py": CART})
    assert await shop.edit("cart.py", CART + "x = 1\n") == ""
    assert await shop.edit("cart.py", CART + "x = (\n") == "Syntax error in cart.py, line 8: '(' was never closed"


async def test_an_answer_gives_places_and_signatures(project):
    answer = await project({"cart.py": CART}).insight.answer("cost of shipping")
    assert answer == "cart.py:6-7 def shipping_cost(weight)\ncart.py:2-3 def total(self) (in Cart)"


async def test_usages_leave_out_comments(project):
    usages = await project({"cart.py": CART + "# shipping_cost\n"}).insight.usages("shipping_cost")
    assert usages == "Defined: cart.py:6-7 def shipping_cost(weight)\nUsed:\ncart.py:3: return shipping_cost(1)"


async def test_a_symbol_may_come_as_code_but_must_be_a_name(project):
    insight = project({"cart.py": CART}).insight
    assert await insight.usages("def shipping_cost(weight)") == await insight.usages("shipping_cost")
    with pytest.raises(ToolError, match="one symbol"):
        await insight.usages("()")


async def test_a_file_is_read_by_outline_and_by_symbol(project):
    shop = project({"cart.py": CART})
    file = TextFile.load(shop.root / "cart.py")
    assert shop.insight.outline(file) == "1-3 class Cart\n 2-3 def total(self)\n6-7 def shipping_cost(weight)"
    assert shop.insight.symbol_lines(file, "total") == shop.insight.symbol_lines(file, "Cart.total") == (2, 3)
    with pytest.raises(ToolError, match="Nearest: shipping_cost"):
        shop.insight.symbol_lines(file, "shiping")


async def test_outlines_and_attachments_keep_to_their_shares(project):
    shop = project({"cart.py": LARGE})
    outline = shop.insight.outline(TextFile.load(shop.root / "cart.py"))
    assert outline.endswith("more]") and shop.budget.tokens(outline) <= shop.budget.result
    attachment = await shop.insight.attachment("shipping_cost_7 is wrong")
    assert "cart.py:148-168\ndef shipping_cost_7(weight):\n    weight += 1" in attachment
    assert shop.budget.tokens(attachment) <= shop.budget.retrieved


@pytest.mark.parametrize("task", ["hi", "Thanks, that was great!", "hola", ""])
async def test_small_talk_does_not_touch_the_index(project, task):
    shop = project({"cart.py": CART})
    assert await shop.insight.attachment(task) == ""
    assert not list(project_dir(shop.root).glob("index*"))


async def test_one_word_in_common_attaches_nothing(project):
    assert await project({"cart.py": CART}).insight.attachment("write a poem about the weight of clouds") == ""
