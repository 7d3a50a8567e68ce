"""Real language servers, in the sandbox where there is one."""

import os
import shutil
from pathlib import Path

import pytest

from coding_agent.code.lsp import servers as lsp
from coding_agent.code.lsp.catalog import find_launch

pytestmark = pytest.mark.usefixtures("long_timeouts")


def needs(program):
    return pytest.mark.skipif(not shutil.which(program), reason=f"{program} is not on PATH")


@pytest.fixture
def long_timeouts(monkeypatch):
    monkeypatch.setattr(lsp, "WAIT", 60)


@needs("basedpyright-langserver")
async def test_python(project):
    cart = "class Cart:\n    def total(self) -> int: return 1\nclass Bill:\n    def total(self) -> int: return 2\n"
    main = 'from cart import Bill, Cart\nold: int = "wrong"\na, b = Cart(), Bill()\nprint("😀", a.total(), b.total())\n'
    shop = project({"cart.py": cart, "main.py": main}, servers=True, sandbox="on")
    shop.write({".venv/bin/python": f"#!/bin/sh\ntouch '{shop.root}/ran'\n", ".venv/pyvenv.cfg": ""})
    (shop.root / ".venv/bin/python").chmod(0o755)

    remark = await shop.edit("main.py", "\n" + main + "name: str = 5\n")
    assert remark.startswith("New problems:\nmain.py:6: ") and remark.split("\n")[2:] == ["  name: str = 5"]
    assert await shop.edit("main.py", main) == ""

    assert await shop.renamed("cart.py", "Cart.total", "amount") == {
        "cart.py": cart.replace("total", "amount", 1),
        "main.py": main.replace("a.total", "a.amount"),
    }
    assert (await shop.symbols.usages("Cart.total")).endswith(f"Used:\nmain.py:4: {main.splitlines()[3]}")

    shop.write({"cart.py": cart + "RATE = 1\n", "tax.py": "class Tax:\n    def levy(self): ...\n"})
    later = main + "from cart import RATE\nfrom tax import Tax\ndef untyped(x): x.levy()\n"
    assert await shop.edit("main.py", later) == ""
    assert (await shop.renamed("tax.py", "levy", "charge"))["main.py"].endswith("x.charge()\n")
    assert not (shop.root / "ran").exists()


@pytest.fixture(params=["tsserver", "native"])
def typescript(request, monkeypatch):
    """TEST_TYPESCRIPT_7 is a folder with that version's `tsc`, since PATH can lead to only one."""
    if request.param == "native":
        folder = os.environ.get("TEST_TYPESCRIPT_7") or pytest.skip("TEST_TYPESCRIPT_7 is not set")
        monkeypatch.setenv("PATH", folder, prepend=os.pathsep)
        assert find_launch("typescript", Path("/project"), trusted=False).argv[1] == "--lsp"
    elif not shutil.which("typescript-language-server"):
        pytest.skip("typescript-language-server is not on PATH")


async def test_typescript(project, typescript):
    cart = "export class Cart {\n  total() { return 1; }\n}\nexport class Bill {\n  total() { return 2; }\n}\n"
    main = 'import { Bill, Cart } from "./cart";\nconst old: number = "wrong";\nconst a = new Cart(), b = new Bill();\n'
    main += 'console.log("😀", a.total(), b.total());\n'
    planted = {"node_modules/typescript/lib/tsserver.js": "throw 1", "node_modules/typescript/package.json": "{}"}
    shop = project({"cart.ts": cart, "main.ts": main, **planted}, servers=True, sandbox="on")

    remark = await shop.edit("main.ts", "\n" + main + "const label: string = a.total();\n")
    assert remark.split("\n")[1:-1] == ["main.ts:6: Type 'number' is not assignable to type 'string'."]
    assert await shop.edit("main.ts", main) == ""

    assert await shop.renamed("cart.ts", "Cart.total", "amount") == {
        "cart.ts": cart.replace("total", "amount", 1),
        "main.ts": main.replace("a.total", "a.amount"),
    }
    assert "cart.ts:5" not in await shop.symbols.usages("Cart.total")

    shop.write({"cart.ts": cart + "export const RATE = 1;\n", "tax.ts": "export const TAX = 1;\n"})
    later = main + 'import { RATE } from "./cart";\nimport { TAX } from "./tax";\nconsole.log({ TAX });\n'
    assert await shop.edit("main.ts", later) == ""
    assert (await shop.renamed("tax.ts", "TAX", "LEVY"))["main.ts"].endswith("console.log({ TAX: LEVY });\n")
