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
        ("move twice to b.go", "only between"),
        ("move size to b.py", "not one definition"),
        ("move thrice to b.py", "no `thrice`"),
    ],
)
async def test_what_cannot_be_moved_is_left(tmp_path, task, why):
    text = "N = 2\n\n\ndef twice(n):\n    return n * N\n\n\nclass A:\n    def size(self):\n        return twice(1)\n"
    put(tmp_path, {"a.py": text})
    report = await guide(tmp_path, task, small_model())
    assert why in report.answer and not report.files_changed
