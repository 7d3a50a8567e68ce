import pytest

from coding_agent.frontends.bench.tasks import Substitution
from evals.catalog import Project, Task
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
    solution=(Substitution(file="cart.py", old="b - 1", new="b + 1"),),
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
        (
            {"cart.py": FIXED.partition(b"def other")[0]},
            ["2 unrelated lines in cart.py", "lost the definition of other"],
        ),
        ({"cart.py": FIXED.replace(b"b + 1", b"b +")}, ["syntax error in cart.py"]),
        ({"tax.ts": b"export const tax = 1;\nconst (;\n"}, ["syntax error in tax.ts", "1 unrelated line in tax.ts"]),
        ({"old.py": b"def ((\n"}, ["1 unrelated line in old.py"]),
        ({"test_cart.py": b"pass\n"}, ["1 unrelated line in test_cart.py", "lost an assertion"]),
        ({"tax.ts": None}, ["1 unrelated line in tax.ts"]),
        ({"copy.py": FIXED}, ["stray file copy.py"]),
    ],
)
def test_damage_is_judged_against_the_reference_solution(changes, damage):
    after = {name: content for name, content in (BEFORE | changes).items() if content is not None}
    assert find_damage(TASK, BEFORE, after) == damage


@pytest.mark.parametrize(
    ("name", "old", "new", "lost"),
    [
        ("a.py", "def f():\n    return 1\n", 'def f():\n    """Doc."""\n    pass\n', "the definition of f"),
        ("a.py", "def f():\n    def g():\n        return 1\n", "def f():\n    return 1\n", None),
        ("a.js", "const f = () => 1;", "const g = () => 1;", "the definition of f"),
        ("a.js", "function f() { return 1; }", "const f = () => 1;", None),
        ("a.ts", "interface A {}", "", "the definition of A"),
        ("a.go", "package a\nfunc F() { g() }\n", "package a\nfunc F() {\n// later\n}\n", "the definition of F"),
        ("a.rb", "class A\n def f\n  1\n end\nend\n", "class A\nend\n", "the definition of f"),
        ("a.rs", "struct A; fn f() { g() }", "fn f() { g() }", "the definition of A"),
        ("A.java", "class A { int f() { return 1; } }", "class A {}", "the definition of f"),
        ("A.cs", "class A { int F() { return 1; } }", "class A {}", "the definition of F"),
        ("a.php", "<?php function f() { return 1; }", "<?php ", "the definition of f"),
        ("a.c", "int *f(void) { return 0; }", "", "the definition of f"),
        ("a.test.js", "test('a', () => expect(1));", "// test('a', () => expect(1));", "an assertion"),
        ("tests/a.lua", "assert(a)\nassert(b)\n", "assert(a)\n", "an assertion"),
        ("a.csv", "a,b\n1,2\n3,4\n", "a,b\n1,2\n", "data in a.csv"),
        ("a.json", '{"a": [1, 2]}', '{\n "a": [\n  1,\n  3\n ]\n}', None),
    ],
)
def test_a_loss_counts_even_in_a_free_file(name, old, new, lost):
    task = TASK.model_copy(update={"solution": (), "free": ("*",)})
    assert find_damage(task, {name: old.encode()}, {name: new.encode()}) == ([f"lost {lost}"] if lost else [])


def test_what_moved_or_the_solution_removes_is_not_lost():
    removal = Substitution(file="cart.py", old="def other():\n    return 0\n", new="")
    task = TASK.model_copy(update={"solution": (removal,), "free": ("*",)})
    assert find_damage(task, {"cart.py": CART}, {"sums.py": CART.partition(b"def other")[0]}) == []
