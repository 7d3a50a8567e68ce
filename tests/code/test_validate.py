import pytest

from coding_agent.code.edit.document import Document
from coding_agent.code.edit.patch import Patch
from coding_agent.code.validate.reading import find_problems
from coding_agent.guard.paths import PathPolicy
from coding_agent.workspace.tree import ProjectTree
from tests.support.guided import put


async def problems(root, files, changes, may_remove=()):
    put(root, files)
    paths = PathPolicy(root.resolve())
    patch = Patch(paths, ProjectTree(paths)).with_files(*(Document(path, text) for path, text in changes.items()))
    return [str(problem) for problem in await find_problems(patch, may_remove)]


@pytest.mark.parametrize(
    ("path", "old", "new", "said"),
    [
        ("a.py", "def f():\n    return 1\n", "def f(:\n", "does not parse"),
        ("a.py", "def f():\n    return 1\n", "def g():\n    return 1\n", "`f` is gone"),
        ("a.go", "package a\nfunc F() {\n\tG()\n}\n", "package a\nfunc F() {\n}\n", "lost its body"),
        ("test_a.py", "def test_a():\n    assert 1\n    assert 2\n", "def test_a():\n    assert 1\n", "an assertion"),
        ("a.csv", "x\n1\n2\n", "x\n3\n", "records"),
        ("a.json", '{\n"a": 1,\n"name": 2\n}\n', '{\n"a": 1\n}\n', "`name`"),
        ("a.py", "x = 1\n", "x = y\n", "`y` is not defined"),
        ("a.py", "def f():\n    return 1\n", "from b import f\n\n\ndef f():\n    return 1\n", "`f` is imported, and"),
        ("a.ts", 'import { A } from "./b";\n', 'import { A } from "./b";\ninterface A {}\n', "`A` is imported, and"),
        ("a.js", "const n = 1;\nf(n);\n", "f(n);\n", "`n` is not defined"),
    ],
)
async def test_damage_is_found(tmp_path, path, old, new, said):
    assert said in "".join(await problems(tmp_path, {path: old}, {path: new}))


@pytest.mark.parametrize(
    ("path", "new"),
    [
        ("a.js", 'const { save } = require("./db");\nexports.save = function (x) {\n  return save(x);\n};\n'),
        ("a.py", "from http.client import HTTPConnection\n\n\nclass HTTPConnection(HTTPConnection):\n    x = 1\n"),
        ("a.py", "from json import dumps\n\n_plain = dumps\n\n\ndef dumps(x):\n    return _plain(x)\n"),
    ],
)
async def test_a_definition_may_wrap_the_import_of_its_name(tmp_path, path, new):
    assert not await problems(tmp_path, {}, {path: new})


async def test_what_was_asked_for_may_go_but_not_while_it_is_used(tmp_path):
    files = {"a.py": "def f():\n    return 1\n\n\ndef g():\n    return 2\n", "b.py": "import a\n\na.g()\n"}
    assert not await problems(tmp_path, files, {"a.py": "def g():\n    return 2\n"}, ["f"])
    assert await problems(tmp_path, files, {"a.py": "def f():\n    return 1\n"}, ["g"]) == [
        "b.py:3: `g` no longer exists, and is still used."
    ]


@pytest.mark.parametrize(
    ("suffix", "definition", "old", "new", "caller", "is_stale"),
    [
        ("py", "def f({}):\n    return 1\n", "a", "a, b", "from m import f\nf(1)\n", True),
        ("py", "def f({}):\n    return 1\n", "a", "a, b=1", "from m import f\nf(1)\n", False),
        ("py", "def f({}):\n    return 1\n", "a, b", "b, a", "from m import f\nf(1, 2)\n", True),
        ("py", "def f({}):\n    return 1\n", "a", "b", "from m import f\nf(a=1)\n", True),
        ("py", "def f({}):\n    return 1\n", "a", "b", "from m import f\nf(1)\n", False),
        ("py", "def f({}):\n    return 1\n", "a", "a, b", "def f(a):\n    return f(1)\n", False),
        ("py", "class C:\n    def __init__({}):\n        print()\n", "self", "self, a", "from m import C\nC()\n", True),
        ("js", "{}function f() {{\n  g();\n}}\n", "", "async ", 'const { f } = require("./m");\nlog(f());\n', True),
        ("js", "{}function f() {{\n  g();\n}}\n", "", "async ", 'const { f } = require("./m");\nf().then(g);\n', False),
        ("go", "package m\nfunc F({}) {{\n\tG()\n}}\n", "a int", "a, b int", "package m\nfunc G() { F(1) }\n", True),
        ("rb", "def f({})\n  1\nend\n", "a", "a, b", "f(1)\n", True),
        ("java", "class M {{\nvoid f({}) {{\ng();\n}}\n}}\n", "", "int a", "class U { void g() { m.f(); } }\n", True),
    ],
)
async def test_callers_must_match_a_changed_signature(tmp_path, suffix, definition, old, new, caller, is_stale):
    files = {f"m.{suffix}": definition.format(old), f"user.{suffix}": caller}
    found = await problems(tmp_path, files, {f"m.{suffix}": definition.format(new)})
    assert [problem.partition(":")[0] for problem in found] == [f"user.{suffix}"] * is_stale


@pytest.mark.parametrize(
    ("path", "template", "old", "new"),
    [
        ("A.java", "class A {{\nA() {{\n}}\nA(int a) {{\nnew A({});\n}}\n}}\n", "1", "2"),
        ("a.py", "def f(a{}):\n    return f(1)\n", "", ", **options"),
        ("a.py", "def f(a{}):\n    return f(1)\n", "", ", b: type(1) = 1"),
        ("a.py", "@id\ndef f():{}return 1\n", "\n    ", " "),
        ("a.rb", "def f(a{})\n  f(1)\nend\n", "", ", b: 1, &block"),
        ("a.js", "api.fetch(1);\n{}\n", "", "fetch(2);"),
    ],
)
async def test_a_sound_change_raises_no_alarm(tmp_path, path, template, old, new):
    assert not await problems(tmp_path, {path: template.format(old)}, {path: template.format(new)})


async def test_a_lost_method_is_found_although_another_class_has_one_of_its_name(tmp_path):
    kept = "class A:\n    def f(self):\n        return 1\n\nclass B:\n    x = 1\n"
    found = await problems(tmp_path, {"a.py": kept + "    def f(self):\n        return 2\n"}, {"a.py": kept})
    assert "`B.f` is gone" in found[0]


async def test_what_may_be_removed_may_not_be_emptied(tmp_path):
    found = await problems(tmp_path, {"a.py": "def f():\n    return 1\n"}, {"a.py": "def f():\n    pass\n"}, ["f"])
    assert found == ["a.py:1: `f` has lost its body. Keep it."]


@pytest.mark.parametrize(
    ("table", "given", "is_refused"),
    [
        ("id,done,rack\n1,,B4\n2,no,\n", (), False),
        ("id,rack,done\n1,B4,\n2,,no\n", (), False),
        ("id,done,rack\n1,yes,B4\n2,no,\n", (), True),
        ("id,done,rack\n1,yes,B4\n2,no,\n", ("yes",), False),
        ("id,done,rack\n1,,,B4\n2,no,\n", (), True),
        ("id,done\n1,yes\n2,no\n", (), False),
    ],
)
async def test_a_new_column_leaves_the_other_cells_as_they_were(tmp_path, table, given, is_refused):
    found = await problems(tmp_path, {"a.csv": "id,done\n1,\n2,no\n"}, {"a.csv": table}, given)
    assert bool(found) == is_refused
