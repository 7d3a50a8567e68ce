from tests.support.project import CART


async def test_only_an_edit_that_breaks_syntax_gets_a_remark(project):
    shop = project({"cart.py": CART})
    assert await shop.edit("cart.py", CART + "x = 1\n") == ""
    assert await shop.edit("cart.py", CART + "x = (\n") == "Syntax error in cart.py, line 8: '(' was never closed"
