"""What code does without a draft."""

import subprocess
import sys

import pytest

from coding_agent.guard.paths import PathPolicy
from coding_agent.workspace.checkpoints import Checkpoints
from tests.support.guided import drafts_asked_of, files_in, guide, put, replacing, small_model

SUMS = "import math\n\nRATE = 2\n\n\n# Rounded up.\ndef scale(n):\n    return math.ceil(n * RATE)"
SUMS += "\n\n\ndef spare():\n    return 0\n"
TESTS = "from sums import scale, spare\n\n\ndef test_scale():\n    assert scale(1)\n"
TESTS += "\n\ndef test_spare():\n    assert not spare()\n"
PYTHON = {"sums.py": SUMS, "main.py": "from sums import scale\n\nprint(scale(1))\n", "test_sums.py": TESTS}


async def done(project, files, task, label, old, new="", whole=None):
    put(project, files)
    model = small_model(label, old_name=old, new_name=new, moved=old.split(), to=new, delete=old, asks_to_delete=whole)
    report = await guide(project, task, model)
    assert not drafts_asked_of(model)
    return report, files_in(project)


@pytest.mark.parametrize(
    ("task", "labels"), [("call scale grow", "rename"), ("call scale grow, and update its callers", "rename rename")]
)
async def test_a_rename_reaches_every_use(tmp_path, task, labels):
    _, files = await done(tmp_path, PYTHON, task, labels, "scale", "grow")
    assert files == {path: text.replace(" scale", " grow").replace("(scale", "(grow") for path, text in PYTHON.items()}


async def test_a_removed_function_takes_its_test_along(tmp_path):
    _, files = await done(
        tmp_path, PYTHON, "delete the spare function", "delete", "spare", whole="the whole function spare"
    )
    assert files["sums.py"] == SUMS.partition("\n\ndef spare")[0]
    assert files["test_sums.py"] == "from sums import scale\n\n\ndef test_scale():\n    assert scale(1)\n"


async def test_a_function_in_use_is_not_removed(tmp_path):
    report, files = await done(tmp_path, PYTHON, "delete scale", "delete", "scale", whole="the whole function scale")
    assert files == PYTHON and "main.py:3" in report.answer


async def test_a_removed_method_takes_no_test_of_a_namesake(tmp_path):
    cart = "class Cart:\n    def get(self):\n        return 1\n\n    def put(self):\n        return 2\n"
    files = {"cart.py": cart, "test_map.py": "def test_map():\n    assert {1: 2}.get(1)\n"}
    assert (await done(tmp_path, files, "delete Cart.get", "delete", "Cart.get", whole="the whole method Cart.get"))[
        1
    ] == files


async def test_a_move_brings_its_comment_and_imports_and_redirects_its_users(tmp_path):
    files = PYTHON | {"sums.py": SUMS.replace("RATE)", "2)")}
    _, files = await done(tmp_path, files, "move scale to sizes.py", "move", "scale", "sizes.py")
    assert files["sizes.py"] == "import math\n\n\n# Rounded up.\ndef scale(n):\n    return math.ceil(n * 2)\n"
    assert files["sums.py"] == "RATE = 2\n\n\ndef spare():\n    return 0\n"
    assert files["main.py"] == "from sizes import scale\n\n\nprint(scale(1))\n"


async def test_a_move_between_commonjs_modules_moves_the_export(tmp_path):
    one, two = "function one() {\n  return 1;\n}\n", "function two() {\n  return one() + 1;\n}\n"
    files = {
        "a.js": f"{one}\n{two}\nmodule.exports = {{ one, two }};\n",
        "m.js": 'const { one, two } = require("./a");\none(two);\n',
    }
    _, files = await done(tmp_path, files, "move one to b.js", "move", "one", "b.js")
    assert files == {
        "a.js": f'const {{ one }} = require("./b");\n\n{two}\nmodule.exports = {{ two }};\n',
        "b.js": f"{one}\nmodule.exports = {{ one }};\n",
        "m.js": 'const { two } = require("./a");\nconst { one } = require("./b");\none(two);\n',
    }


async def test_several_definitions_move_together_whatever_their_order(tmp_path):
    outer, inner = "function outer() {\n  return inner();\n}\n", "function inner() {\n  return 1;\n}\n"
    rest = "function rest() {\n  return outer();\n}\n"
    files = {"src/a.js": f"{outer}\n{inner}\n{rest}\nmodule.exports = {{ rest }};\n"}
    task = "move inner and outer to src/b.js. I want to use them elsewhere"
    _, files = await done(tmp_path, files, task, "move move move", "inner outer", "b.js")
    assert files == {
        "src/a.js": f'const {{ outer }} = require("./b");\n\n{rest}\nmodule.exports = {{ rest }};\n',
        "src/b.js": f"{outer}\n{inner}\nmodule.exports = {{ outer, inner }};\n",
    }


async def test_a_function_moves_with_the_constant_that_it_needs(tmp_path):
    files = PYTHON | {"sums.py": SUMS.replace("return 0", "return scale(0)")}
    _, files = await done(tmp_path, files, "move scale and RATE to sizes.py", "move move", "scale RATE", "sizes.py")
    assert files["sizes.py"].split() == SUMS.partition("def spare")[0].split()
    assert files["sums.py"] == "from sizes import scale\n\n\ndef spare():\n    return scale(0)\n"


async def test_the_file_that_code_is_moved_out_of_stays(tmp_path):
    put(tmp_path, PYTHON)
    model = small_model("move", moved=["sums.py"], to="sizes.py", drafts=[""])
    await guide(tmp_path, "move `spare` from sums.py to sizes.py", model)
    assert files_in(tmp_path) == PYTHON


@pytest.mark.parametrize(
    ("task", "labels"),
    [
        ("move spare to sizes.py and the rest to other.py", "move move"),
        ("Move spare to sizes.py. RATE goes to other.py", "move move"),
        ("move spare to sizes.py and move RATE to sizes.py", "move move"),
        ("delete spare and the comments", "delete delete"),
        ("Delete spare. Delete the comments too", "delete delete"),
        ("Delete spare. main.py can go too", "delete delete"),
    ],
)
async def test_code_does_not_do_half_of_a_request(tmp_path, task, labels):
    put(tmp_path, PYTHON)
    fields = {"to": "sizes.py", "delete": "spare", "asks_to_delete": "the whole function spare"}
    model = small_model(labels, moved=["spare"], drafts=[""], **fields)
    await guide(tmp_path, task, model)
    assert drafts_asked_of(model) and files_in(tmp_path) == PYTHON


async def test_a_model_that_moves_code_is_shown_that_code(tmp_path):
    put(tmp_path, PYTHON)
    model = small_model("move change", "sums.py", drafts=[""])
    await guide(tmp_path, "move scale to sizes.py and make it round down", model)
    assert "math.ceil(n * RATE)" in next(prompt for prompt in drafts_asked_of(model) if prompt.endswith(" sizes.py."))


async def test_a_move_that_would_make_a_cycle_is_refused(tmp_path):
    files = PYTHON | {"sums.py": SUMS.replace("return 0", "return scale(0)")}
    report, after = await done(tmp_path, files, "move scale to sizes.py", "move", "scale", "sizes.py")
    assert after == files and "import each other" in report.answer


async def test_a_renamed_file_keeps_its_importers(tmp_path):
    files = {"sums.py": SUMS, "main.py": "import sums\n\nprint(sums.scale(1))\n"}
    _, files = await done(tmp_path, files, "rename sums.py to calc.py", "rename", "sums.py", "calc.py")
    assert files == {"calc.py": SUMS, "main.py": "import calc\n\nprint(calc.scale(1))\n"}


async def test_calls_are_deleted_where_that_is_the_whole_request(tmp_path):
    files = {"a.js": "function f() {\n  console.log(\n    1,\n  );\n  return 2;\n}\nconsole.log(f());\n"}
    _, files = await done(tmp_path, files, "remove all console.log", "delete", "console.log", whole="every console.log")
    assert files == {"a.js": "function f() {\n  return 2;\n}\n"}


async def test_a_request_that_says_more_goes_to_the_model(tmp_path):
    put(tmp_path, {"a.js": 'console.log("debug");\nconsole.log("total");\n'})
    model = small_model("delete", delete="console.log", names="a.js", drafts=['console.log("total");'])
    await guide(tmp_path, "remove the debug console.log", model)
    assert files_in(tmp_path) == {"a.js": 'console.log("total");\n'}


async def test_a_moved_script_is_still_executable(tmp_path):
    put(tmp_path, {"tool.py": "print(1)\n"})
    (tmp_path / "tool.py").chmod(0o750)
    _, files = await done(tmp_path, {}, "rename tool.py to report.py", "rename", "tool.py", "report.py")
    assert list(files) == ["report.py"] and (tmp_path / "report.py").stat().st_mode & 0o777 == 0o750
    checkpoints = Checkpoints(PathPolicy(tmp_path))
    await checkpoints.undo()
    assert (tmp_path / "tool.py").stat().st_mode & 0o777 == 0o750
    await checkpoints.redo()
    await checkpoints.close()
    assert (tmp_path / "report.py").stat().st_mode & 0o777 == 0o750


async def test_calls_that_code_cannot_delete_go_to_the_model(tmp_path):
    put(tmp_path, {"a.js": "console.log(1);\nrun();\n", "b.js": "console.log(2);\nrun().catch(console.log);\n"})
    model = small_model("delete", delete="console.log", asks_to_delete="every console.log", drafts=["run();"])
    await guide(tmp_path, "remove all console.log", model)
    assert files_in(tmp_path) == {"a.js": "run();\n", "b.js": "run();\n"} and len(drafts_asked_of(model)) == 1


@pytest.mark.parametrize(
    ("moved", "main", "is_done"),
    [
        ("scale", "import lib.sums\n\nprint(lib.sums.scale(1))\n", False),
        ("scale", "from lib import sums as z\n\nprint(z.scale(1))\n", True),
        ("scale", "from lib.sums import *\n\nprint(scale(1))\n", False),
        ("scale", "def show():\n    from lib.sums import scale\n    print(scale(1))\n\n\nshow()\n", False),
        (
            "scale",
            "from lib import sums\n\n\ndef show():\n    scale = sums.scale(1)\n    print(scale)\n\n\nshow()\n",
            False,
        ),
        ("scale", "from lib import sums\n\nprint('see sums.scale', sums.scale(1))\n", True),
        ("lib/sums.py", "def show():\n    import lib.sums\n    print(lib.sums.scale(1))\n\n\nshow()\n", False),
        ("lib/sums.py", "import os, lib.sums\n\nprint(lib.sums.scale(1))\n", False),
    ],
)
async def test_a_move_keeps_the_program_working_or_names_what_stops_it(tmp_path, moved, main, is_done):
    def output():
        return subprocess.run([sys.executable, "-B", "main.py"], cwd=tmp_path, capture_output=True, check=True).stdout

    files = {"lib/__init__.py": "", "lib/sums.py": SUMS, "main.py": main}
    put(tmp_path, files)
    before = output()
    report, _ = await done(tmp_path, files, f"move {moved} to lib/rates.py", "move", moved, "lib/rates.py")
    assert output() == before and bool(report.files_changed) == is_done and "main.py" in report.answer


FLOOR = "from eu import RATE\n\n\ndef floor(n):\n    return n * RATE\n"
TOTAL = "export function total() {\n  return 1;\n}\n"


@pytest.mark.parametrize(
    ("files", "old", "new"),
    [
        ({"a.py": FLOOR, "b.py": "from us import RATE\n\nprint(RATE)\n"}, "floor", "b.py"),
        ({"a.py": FLOOR, "b.py": "from math import floor\n\nprint(floor(1))\n"}, "floor", "b.py"),
        ({"cart.py": FLOOR, "b.py": "import cart\n\n\ndef show(cart):\n    return cart.items\n"}, "cart.py", "bag.py"),
        ({"lib/a.py": "def load():\n    from .db import rows\n    return rows\n"}, "lib/a.py", "app/a.py"),
        ({"cart.js": TOTAL, "index.js": "export { total } from './cart.js';\n"}, "total", "sums.js"),
        ({"cart.js": TOTAL, "index.js": "export const load = () => import('./cart.js');\n"}, "cart.js", "bag.js"),
    ],
    ids=["another constant", "a namesake", "a parameter", "an inner import", "a re-export", "a dynamic import"],
)
async def test_a_move_that_would_change_what_a_name_means_is_refused(tmp_path, files, old, new):
    report, after = await done(tmp_path, files, f"move {old} to {new}", "move", old, new)
    assert after == files and report.answer.startswith("I could not do this")


async def test_a_move_leaves_the_calls_of_another_package_alone(tmp_path):
    main = "from blog import utils\n\nprint(utils.floor(1))\n"
    _, files = await done(
        tmp_path, {"shop/utils.py": FLOOR, "main.py": main}, "move floor to b.py", "move", "floor", "b.py"
    )
    assert files["main.py"] == main and "def floor" in files["shop/b.py"]


async def test_a_removed_function_takes_no_test_of_a_namesake(tmp_path):
    tests = "import ast\n\n\ndef test_source():\n    assert ast.parse('1')\n"
    project = {"util.py": f"{SUMS}\n\ndef parse():\n    return 1\n", "test_util.py": tests}
    _, files = await done(tmp_path, project, "delete parse", "delete", "parse", whole="the whole function parse")
    assert files == project | {"util.py": SUMS}


SCRIPTS = {"old.py": "print('debug')\nWIDTH = 80\n", "cli.py": "print('usage')\n"}


async def test_a_file_is_deleted_if_that_is_the_request(tmp_path):
    _, files = await done(tmp_path, SCRIPTS, "delete old.py", "delete", "old.py", whole="the whole file old.py")
    assert files == {"cli.py": SCRIPTS["cli.py"]}


@pytest.mark.parametrize(
    ("task", "labels", "path"),
    [
        ("remove the debug output from old.py", "delete", "old.py"),
        ("remove all prints except in cli.py", "delete exclude", "cli.py"),
        ("remove all prints except cli.py", "delete exclude", "cli.py"),
    ],
)
async def test_a_file_that_only_says_where_is_not_deleted_whatever_the_model_says(tmp_path, task, labels, path):
    put(tmp_path, SCRIPTS)
    draft = replacing("print('debug')\n", "")
    model = small_model(labels, delete=path, asks_to_delete=f"the whole file {path}", drafts=[draft])
    await guide(tmp_path, task, model)
    assert files_in(tmp_path) == SCRIPTS | {"old.py": "WIDTH = 80\n"}


async def test_the_file_of_a_mislabelled_exception_is_not_deleted(tmp_path):
    put(tmp_path, SCRIPTS)
    draft = replacing("print('debug')\n", "")
    model = small_model("delete runtime", delete="cli.py", asks_to_delete="the whole file cli.py", drafts=[draft])
    await guide(tmp_path, "remove all prints except in cli.py", model)
    assert files_in(tmp_path)["cli.py"] == SCRIPTS["cli.py"]
