import pytest

from coding_agent.core.errors import ToolError

# In each case, OLD marks where the name must change, and the name itself where it must stay.
CASES = {
    "a function, but not its namesakes": {
        "shop/cart.py": '__all__ = ["OLD"]\ndef OLD(items):\n    return "total"  # total\n'
        "def other(total):\n    return total\nclass A:\n    def total(self):\n        return OLD(self.total)\n",
        "main.py": "from shop import cart\nfrom shop.cart import OLD\nprint('😀é', OLD(1), cart.OLD(), f(total=3))\n"
        "def f(row):\n    total = row.total\n    return total\n",
        "own.py": "def total(): ...\ntotal()\n",
        "foreign.py": "from stats import total\ntotal()\n",
        "web.js": "total();\n",
    },
    "a method, with its overrides and untyped callers": {
        "cart.py": "class Cart:\n    def OLD(self):\n        total = 1\n        return total + self.OLD()\n",
        "gift.py": "from cart import Cart\nclass Gift(Cart):\n    def OLD(self):\n        return super().OLD()\n"
        "def show(thing):\n    return thing.OLD()\n",
    },
    "a method, but not another class's": {
        "cart.py": "class Cart:\n    def OLD(self): ...\nclass Bill:\n    def total(self):\n        self.total()\n"
        "cart = Cart()\ncart.OLD()\nBill().total()\n",
    },
    "a parameter, with its keyword arguments": {
        "cart.py": "def pay(OLD):\n    return OLD\ndef other(total):\n    return pay(OLD=total) + dict(total=1)\n",
    },
    "a field": {
        "cart.py": "class Cart:\n    def __init__(self):\n        self.OLD = 1\nprint(Cart().OLD)\n",
    },
    "a global that a function sets": {"cart.py": "OLD = 0\ndef add():\n    global OLD\n    OLD = 1\n"},
    "exports, with line endings kept": {
        "cart.ts": "\ufefffunction OLD() { return 1; }\r\nexport { OLD };\r\n",
        "main.ts": 'import { OLD } from "./cart";\nconst s = "😀" + `total ${OLD()}`;\n'
        "const f = (total: number) => total;\n",
    },
    "CommonJS": {
        "cart.js": "const OLD = () => 1;\nmodule.exports = { OLD };\n",
        "main.js": 'const { OLD } = require("./cart");\nconst cart = require("./cart");\nOLD(cart.OLD());\n',
    },
    "Go": {
        "cart.go": "package a\nfunc OLD() {}\n",
        "b.go": "package a\nfunc f() { OLD() }\nfunc g() { total := 1; h(total) }\n",
    },
    "C": {
        "cart.c": "int OLD(void) { return 1; }\n",
        "cart.h": "int OLD(void);\n",
        "b.c": "int f() { return OLD(); }\n",
    },
    "Java": {"Cart.java": "class Cart {\n int OLD() { return 1; }\n int f(Cart c) { return OLD() + c.OLD(); }\n}\n"},
    "Rust": {"cart.rs": "pub fn OLD() {}\n", "main.rs": "use crate::cart::OLD;\nfn main() { OLD(); cart::OLD(); }\n"},
}


@pytest.mark.parametrize("case", CASES)
async def test_only_the_symbol_is_renamed(project, case):
    files = CASES[case]
    shop = project({path: text.replace("OLD", "total") for path, text in files.items()})
    expected = {path: text.replace("OLD", "amount") for path, text in files.items() if "OLD" in text}
    assert await shop.renamed(next(iter(files)), "total", "amount") == expected


async def test_a_shorthand_property_keeps_its_key(project):
    shop = project({"a.js": "const total = 1;\nsend({ total });\n"})
    assert await shop.renamed("a.js", "total", "sum") == {"a.js": "const sum = 1;\nsend({ total: sum });\n"}


async def test_a_rename_may_start_from_a_file_that_uses_the_name(project):
    shop = project({"a.py": "def total(): ...\n", "b.py": "from a import total\n"})
    assert set(await shop.renamed("b.py", "total", "amount")) == {"a.py", "b.py"}


@pytest.mark.parametrize(
    ("old", "new", "complaint"),
    [
        ("pay", "two words", "not a name"),
        ("pay", "class", "keyword"),
        ("pay", "Cart", "already defines Cart"),
        ("pay", "pay", "the same"),
        ("absent", "other", "No code"),
        ("total", "amount", "Cart.total or Bill.total"),
        ("Cart.total", "amount", "unclear which is meant at a.py:6"),
    ],
)
async def test_a_doubtful_rename_is_refused_with_its_reason(project, old, new, complaint):
    text = "class Cart:\n    def total(self): ...\nclass Bill:\n    def total(self): ...\ndef pay(x):\n    x.total()\n"
    with pytest.raises(ToolError, match=complaint):
        await project({"a.py": text}).renamed("a.py", old, new)
