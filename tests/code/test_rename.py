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
    "a field, but not its parameter or another class's": {
        "cart.py": "class Cart:\n    def __init__(self, total):\n        self.OLD = total\n"
        "a = Cart(total=1)\nprint(a.OLD)\n",
        "bill.py": "class Bill:\n    total = 0\nb = Bill()\nprint(b.total)\n",
    },
    "a dataclass's field, with its keyword arguments": {
        "cart.py": "@dataclass\nclass Cart:\n    OLD: int\ndef f(total):\n    return Cart(OLD=total).OLD, g(total=1)\n",
    },
    "an interface's field, with its literals": {
        "cart.ts": "interface Cart {\n  OLD: number;\n}\nconst total = 1;\nlet c: Cart = { OLD: total };\nf(c.OLD);\n",
    },
    "a parameter property": {
        "cart.ts": "class Cart {\n  constructor(private OLD: number) {}\n  f() { return this.OLD; }\n}\n",
    },
    "a local variable, though another file defines the name": {
        "a.py": "def f():\n    OLD = 1\n    return OLD\n",
        "b.py": "def total(): ...\n",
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
    old = "Cart.total" if case.startswith(("a method, but", "an interface")) else "total"
    assert await shop.renamed(next(iter(files)), old, "amount") == expected


BAG = (
    "class Bag:\n    def __init__(self):\n        self.seen = set()\n    def OLD(self, x):\n        self.seen.add(x)\n"
    "b = Bag()\nb.OLD(1)\n"
)


async def test_a_built_in_type_keeps_its_method_of_the_same_name(project):
    shop = project({"a.py": BAG.replace("OLD", "add"), "b.py": "def f(things):\n    things.add(1)\n"})
    assert await shop.renamed("a.py", "add", "put") == {"a.py": BAG.replace("OLD", "put")}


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
        ("x", "self", "a.py:6 has a self already"),
        ("absent", "other", "No code"),
        ("total", "amount", "Cart.total or Bill.total"),
        ("Cart.total", "amount", "unclear which is meant at a.py:6"),
    ],
)
async def test_a_doubtful_rename_is_refused_with_its_reason(project, old, new, complaint):
    text = "class Cart:\n    def total(self): ...\nclass Bill:\n    def total(self): ...\n"
    text += "def pay(x):\n    self = x.total()\n"
    with pytest.raises(ToolError, match=complaint):
        await project({"a.py": text}).renamed("a.py", old, new)
