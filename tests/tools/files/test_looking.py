import os
import re

import pytest

from coding_agent.core.errors import ToolError

CART = "class Cart:\n    def total(self):\n        return sum(self.prices)\n\n\ndef empty_basket(c):\n    c.clear()\n"


async def test_pages_fit_the_window_and_add_up_to_the_file(desk):
    lines = [f"entry {i} ñ" for i in range(2000)]
    desk.put("big.log", "\r\n".join(lines))
    read, start = [], 1
    while start:
        page = await desk.call("read_file", path="big.log", start_line=start)
        assert desk.budget.tokens(page) <= desk.budget.result
        *text, footer = page.split("\n")
        read += text
        start = next(iter(re.findall(r"start_line=(\d+)", footer)), None)
    assert read == lines


async def test_a_file_is_read_by_symbol_or_as_an_outline(desk):
    desk.put("cart.py", CART)
    method = await desk.call("read_file", path="cart.py", symbol="total")
    assert method == "    def total(self):\n        return sum(self.prices)\n[Lines 2-3 of 7.]"
    outline = await desk.call("read_file", path="cart.py", symbol="*")
    assert "empty_basket" in outline and "clear" not in outline


async def test_lines_are_numbered_on_request_and_still_fit_their_page(desk):
    desk.put("cart.py", CART)
    assert (await desk.call("read_file", path="cart.py", symbol="total", numbered=True)).startswith("2\t    def total")
    desk.put("big.log", "x\n" * 20_000)
    page = await desk.call("read_file", path="big.log", start_line=100, line_numbers=True)
    assert page.startswith("100\tx\n101\tx\n") and desk.budget.tokens(page) <= desk.budget.result


async def test_a_huge_line_is_cut_and_the_next_one_shown(desk):
    desk.put("bundle.js", "é" * 2_000_000 + "\nend\n")
    page = await desk.call("read_file", path="bundle.js")
    assert len(page) < 1000 and "more characters" in page and page.endswith("\nend")


@pytest.mark.parametrize(
    "tool, arguments, advice",
    [
        ("read_file", {"path": "cart.py"}, "Nearest: src/shop/cart.py"),
        ("read_file", {"path": "src/shop/Carts.py"}, "Nearest: src/shop/cart.py"),
        ("read_file", {"path": "zebra"}, "Use list_dir"),
        ("read_file", {"path": "x" * 5000}, "does not exist"),
        ("read_file", {"path": "a\0b"}, "not a valid path"),
        ("read_file", {"path": "src"}, "is a folder"),
        ("read_file", {"path": "logo.png"}, "not a PNG"),
        ("read_file", {"path": "pipe"}, "not a file"),
        ("read_file", {"path": "loop"}, "Cannot read"),
        ("read_file", {"path": "src/shop/cart.py", "start_line": 99}, "only 7 lines"),
        ("read_file", {"path": "src/shop/cart.py", "start_line": 3, "end_line": 2}, "before start_line"),
        ("str_replace", {"path": "cart.py", "old_str": "a", "new_str": "b"}, "Nearest: src/shop/cart.py"),
        ("list_dir", {"path": "shop"}, "Nearest: src/shop"),
        ("list_dir", {"path": "logo.png"}, "not a folder"),
        ("search_code", {"query": " "}, "empty"),
        ("search_code", {"query": "a\nb"}, "one line"),
        ("search_code", {"query": "a", "path": ".."}, "outside"),
    ],
)
async def test_a_slip_gets_advice(desk, tool, arguments, advice):
    desk.put("src/shop/cart.py", CART)
    desk.put("logo.png", b"\x89PNG\0")
    os.mkfifo(desk / "pipe")
    (desk / "loop").symlink_to("loop")
    with pytest.raises(ToolError, match=advice):
        await desk.call(tool, **arguments)


async def test_a_small_tree_is_listed_whole_less_what_is_ignored_or_secret(desk):
    for name in ("src/a/b.py", "src/c.log", "node_modules/x.js", ".env", ".env.example", "odd\nname"):
        desk.put(name, "")
    desk.put(".gitignore", "*.log\n")
    (desk / "empty").mkdir()
    listing = await desk.call("list_dir")
    assert listing.split("\n") == [".env.example", ".gitignore", "empty/", "'odd\\nname'", "src/a/b.py"]
    assert await desk.call("list_dir", path="node_modules") == "node_modules/x.js"


async def test_a_large_folder_stays_closed_and_is_listed_by_patterns(desk):
    for i in range(900):
        desk.put(f"data/{i:03}.json", "")
    assert await desk.call("list_dir", path="") == "data/"
    page = await desk.call("list_dir", path="data")
    assert desk.budget.tokens(page) <= desk.budget.result
    more = await desk.call("list_dir", path=re.search(r"such as (\S+)]", page)[1])
    assert set(more.split("\n")) - set(page.split("\n"))


@pytest.mark.parametrize("query", ["sum(self.prices)", "sum(", r"sum\(\w+", "SUM|sum", "return sum"])
async def test_a_query_is_text_or_a_regex(desk, query):
    desk.put("cart.py", CART)
    assert await desk.call("search_code", query=query) == "cart.py\n3: return sum(self.prices)"


async def test_lower_case_matches_any_case(desk):
    desk.put("a.txt", "Rate\nrate\n")
    assert await desk.call("search_code", query="rate") == "a.txt\n1: Rate\n2: rate"
    assert await desk.call("search_code", query="Rate") == "a.txt\n1: Rate"
    assert await desk.call("search_code", query="RATE") == "No matches."


async def test_many_hits_are_cut_and_a_long_line_shows_its_match(desk):
    desk.put("a.txt", "plum\n" * 5000)
    desk.put("b.txt", "x" * 900 + "quince" + "x" * 900)
    assert (await desk.call("search_code", query="plum")).endswith(
        "100: plum\n[There are more. Give a path or a narrower query.]"
    )
    assert "quince" in (found := await desk.call("search_code", query="quince")) and len(found) < 250


async def test_a_question_and_a_symbols_usages_are_answered(desk):
    desk.put("cart.py", CART)
    desk.put("main.py", "from cart import empty_basket\n\nempty_basket([])\n")
    assert "cart.py:6-7" in await desk.call("search_code", query="where is the basket emptied?")
    assert "main.py:3" in await desk.call("search_code", query="empty_basket", usages=True)
