import pytest

from evals.catalog import Patch, Project, Task
from evals.damage import find_damage

CART = b"import os\n\nRATE = 2\n\ndef total(a):\n    b = a\n    return b - 1\n\ndef other():\n    return 0\n"
FIXED = CART.replace(b"b - 1", b"b + 1")
BEFORE = {"cart.py": CART, "tax.ts": b"export const tax = 1;\n", "test_cart.py": b"assert 1\n", "old.py": b"def (\n"}
TASK = Task(
    name="fix",
    project=Project(language="python"),
    held_out=False,
    kind="bug",
    prompts=("fix it",),
    solution=(Patch(file="cart.py", old="b - 1", new="b + 1"),),
    free=("*.md",),
)


@pytest.mark.parametrize(
    ("changes", "damage"),
    [
        ({}, []),
        ({"cart.py": FIXED}, []),
        ({"cart.py": FIXED.replace(b"b = a", b"b = int(a)").replace(b"import os", b"import sys")}, []),
        ({"cart.py": FIXED + b"\ndef helper():\n    return 1\n", "test_new.py": b"", "NOTES.md": b"x"}, []),
        ({"cart.py": FIXED.replace(b"RATE = 2", b"RATE = 3")}, ["1 unrelated line in cart.py"]),
        ({"cart.py": FIXED.partition(b"def other")[0]}, ["2 unrelated lines in cart.py"]),
        ({"cart.py": FIXED.replace(b"b + 1", b"b +")}, ["syntax error in cart.py"]),
        ({"tax.ts": b"export const tax = 1;\nconst (;\n"}, ["syntax error in tax.ts", "1 unrelated line in tax.ts"]),
        ({"old.py": b"def ((\n"}, ["1 unrelated line in old.py"]),
        ({"test_cart.py": b"pass\n"}, ["1 unrelated line in test_cart.py"]),
        ({"tax.ts": None}, ["1 unrelated line in tax.ts"]),
        ({"copy.py": FIXED}, ["stray file copy.py"]),
    ],
)
def test_damage_is_judged_against_the_reference_solution(changes, damage):
    after = {name: content for name, content in (BEFORE | changes).items() if content is not None}
    assert find_damage(TASK, BEFORE, after) == damage
