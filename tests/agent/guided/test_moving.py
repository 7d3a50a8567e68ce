import pytest

from tests.support.guided import guide, put, small_model

ROOT = "# Never negative.\ndef root(n):\n    return math.sqrt(abs(n))\n"
NORM = "def norm(a):\n    return root(a * a)\n"
LIBRARY = {
    "lib/shapes.py": f"import math\n\n\n{ROOT}\n\n{NORM}",
    "lib/sums.py": "def double(n):\r\n    return n * 2\r\n",
    "main.py": "from lib.shapes import norm, root\n\nprint(norm(root(4)))\n",
}


def read(project, name):
    return (project / name).read_bytes().decode()


async def test_a_function_takes_its_comment_and_imports_along_and_its_users_follow(tmp_path):
    put(tmp_path, LIBRARY)
    await guide(tmp_path, "move root() to sums.py", small_model())
    moved = f"import math\n\n\ndef double(n):\n    return n * 2\n\n\n{ROOT}"
    assert read(tmp_path, "lib/sums.py") == moved.replace("\n", "\r\n")
    assert read(tmp_path, "lib/shapes.py") == f"import math\nfrom lib.sums import root\n\n\n{NORM}"
    assert read(tmp_path, "main.py").startswith("from lib.shapes import norm\nfrom lib.sums import root\n\nprint")


async def test_a_typescript_function_gets_a_file_and_an_export(tmp_path):
    pad = "function pad(s: string) {\n  return s + ' ';\n}\n"
    put(tmp_path, {"src/a.ts": f"{pad}\nexport const title = pad('x');\n"})
    await guide(tmp_path, "Please move the pad function into a new file text.ts", small_model())
    assert read(tmp_path, "src/text.ts") == f"export {pad}"
    assert read(tmp_path, "src/a.ts") == "import { pad } from \"./text\";\n\nexport const title = pad('x');\n"


async def test_a_use_that_cannot_be_rewritten_keeps_working(tmp_path):
    put(tmp_path, {"a.py": "def one():\n    return 1\n", "main.py": "import a\n\na.one()\n"})
    await guide(tmp_path, "move one to b.py", small_model())
    assert read(tmp_path, "a.py") == "from b import one\n"


@pytest.mark.parametrize(
    ("task", "why"),
    [
        ("move twice to b.py", "import each other"),
        ("move twice to a.py", "already"),
        ("move twice to b.go", "importable"),
        ("move size to b.py", "not one definition"),
        ("move thrice to b.py", "no `thrice`"),
    ],
)
async def test_what_cannot_be_moved_is_left(tmp_path, task, why):
    text = "N = 2\n\n\ndef twice(n):\n    return n * N\n\n\nclass A:\n    def size(self):\n        return twice(1)\n"
    put(tmp_path, {"a.py": text})
    report = await guide(tmp_path, task, small_model())
    assert why in report.answer and not report.files_changed


F = "def f():\n    return N\n"


@pytest.mark.parametrize(
    ("files", "target", "expected"),
    [
        ({"a.py": "def f(): ...\n", "c.py": "from shlex import f\n"}, "b.py", {"c.py": "from shlex import f\n"}),
        ({"a.py": f"import N\n{F}", "c.py": "def N(): ...\n"}, "b.py", {"b.py": f"import N\n\n\n{F}"}),
        ({"a.py": f"from c import (\n    M,\n    N,\n)\n{F}"}, "b.py", {"b.py": f"from c import N\n\n\n{F}"}),
        (
            {"p/a.py": f"from .c import N\n{F}", "p/c.py": "N = 1\n"},
            "q/b.py",
            {"q/b.py": f"from p.c import N\n\n\n{F}"},
        ),
        ({"a.py": f"from b import N\n{F}", "b.py": "N = 1\n"}, "b.py", {"b.py": f"N = 1\n\n\n{F}"}),
        (
            {"a.py": "def f(): ...\n", "b.py": "from a import f\n\n\ndef g(n=f): ...\n"},
            "b.py",
            {"b.py": "def f(): ...\n\n\ndef g(n=f): ...\n"},
        ),
        ({"p/a.py": "def f(): ...\n", "p/c.py": "from .a import f\n"}, "b.py", {"p/c.py": "from .b import f\n"}),
        (
            {"p/a.py": "from .b import N\ndef f(): ...\nf()\n", "p/b.py": "N = 1\n"},
            "b.py",
            {"p/a.py": "from .b import N, f\nf()\n"},
        ),
        ({"a.py": "#!/bin/python\ndef f(): ...  # TODO\n"}, "b.py", {"a.py": "#!/bin/python\n"}),
        (
            {"a.js": "function f() {}\nexport { f };\n", "c.js": "import {f} from './a.js';\n"},
            "b.js",
            {"a.js": 'import { f } from "./b.js";\n\nexport { f };\n'},
        ),
    ],
)
async def test_every_name_keeps_its_meaning(tmp_path, files, target, expected):
    put(tmp_path, files)
    report = await guide(tmp_path, f"move f to {target}", small_model())
    assert report.answer.startswith("Moved") and {name: read(tmp_path, name) for name in expected} == expected


@pytest.mark.parametrize(
    ("files", "target", "why"),
    [
        ({"a.py": f"N = 1\n{F}", "b.py": "N = 99\n"}, "b.py", "means something else"),
        ({"a.js": "const n = 1;\nexport function f() { return n; }\n"}, "b.js", "no way to import"),
        ({"a.py": "def f(): ...\ndef k(): f()\n", "b.py": "from a import k\n"}, "b.py", "import each other"),
        ({"a.js": "export default function f() {}\n"}, "b.js", "only named"),
        ({"p/a.py": f"from . import N\n{F}"}, "q/b.py", "no way to import"),
        ({"my-app/a.py": "def f(): ...\n"}, "b.py", "importable"),
        ({"a.py": "def f(): ...\n"}, "__init__.py", "importable"),
    ],
)
async def test_a_move_that_could_change_a_meaning_is_refused(tmp_path, files, target, why):
    put(tmp_path, files)
    report = await guide(tmp_path, f"move f to {target}", small_model())
    assert why in report.answer and not report.files_changed


async def test_it_is_the_last_place_and_what_is_not_done_is_said(tmp_path):
    put(tmp_path, {"a.py": "def f(): ...\n"})
    first = await guide(tmp_path, "move f to b.py", small_model())
    report = await guide(tmp_path, "move it to c.py and make it async", small_model(), resume=first.session)
    assert report.answer == 'Moved `f` from b.py to c.py. I did nothing about "and make it async".'
