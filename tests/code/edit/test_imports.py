import pytest

from coding_agent.code.edit.document import Document
from coding_agent.code.edit.imports import with_imports
from coding_agent.code.edit.modules import Import, exporting, importing, unexporting, unimporting
from coding_agent.code.edit.moving import move_definitions, move_file, without, without_calls
from coding_agent.code.edit.patch import Patch
from coding_agent.core.errors import ToolError
from coding_agent.guard.paths import PathPolicy
from coding_agent.workspace.tree import ProjectTree
from tests.support.guided import put


def project(root, files):
    put(root, files)
    paths = PathPolicy(root.resolve())
    return Patch(paths, ProjectTree(paths))


@pytest.mark.parametrize(
    ("path", "text", "left"),
    [
        ("a.py", "import a, b\n", "import a, b\n"),
        ("a.py", "import a; run()\n", "import a; run()\n"),
        ("a.py", "from m import x as a, b  # noqa\n", "from m import b  # noqa\n"),
        ("a.py", "from m import b, \\\n    a\n", "from m import b\n"),
        ("a.py", "from m import (\n    a,\n    b,  # Why, (not)?\n)\n", "from m import (\n    b,  # Why, (not)?\n)\n"),
        ("a.js", 'import a, { b } from "m";\n', 'import a, { b } from "m";\n'),
        ("a.js", 'import {\n  b, // Why.\n  a,\n} from "m";\n', 'import {\n  b, // Why.\n} from "m";\n'),
    ],
)
def test_dropping_an_import_drops_nothing_else(path, text, left):
    assert unimporting(Document(path, text), "a").text == left


@pytest.mark.parametrize(
    ("path", "template", "added"),
    [
        ("a.py", "from m import b{}  # noqa\n", ", a"),
        ("a.py", "from m import (\n    b,  # Why.\n{})\n", "    a,\n"),
        ("a.py", "#!/bin/python\n\n'''Doc.'''\n{}\na()\n", "\nfrom m import a\n"),
        ("a.py", "import os\n{}a()\nimport late\n", "from m import a\n"),
        ("a.js", 'import R, {{ b{} }} from "m";\n', ", a"),
        ("a.js", '"use client";\n{}a();\n', 'import { a } from "m";\n'),
        ("a.js", "{}/** Doc. */\nfunction f() {{}}\n", 'import { a } from "m";\n\n'),
    ],
)
def test_a_new_import_goes_where_a_person_would_put_it(path, template, added):
    new = Import.read("from m import a" if path == "a.py" else 'import { a } from "m";')
    assert importing(Document(path, template.format("")), new).text == template.format(added)


def test_a_list_of_exports_keeps_its_comments():
    text = "function f() {}\nmodule.exports = {\n  a, // One, two.\n};\n"
    exported = exporting(Document("a.js", text), "f", True)
    assert exported.text == text.replace("};", "  f,\n};")
    assert unexporting(exported, "f").text == text


@pytest.mark.parametrize(
    ("imports", "body", "wanted"),
    [
        ('import "github.com/pkg/errors"', 'errors.New("")', 'import "github.com/pkg/errors"'),
        ('import "fmt" // Why.', "fmt.Print()", 'import "fmt" // Why.'),
        ('import (\n\t"os"\n)\nimport "os"', "os.Exit(1)", 'import (\n\t"os"\n)'),
        ('import (\n\t"os"\n)', "fmt.Print()", 'import (\n\t"fmt"\n)'),
        ('import "C"', "flag := g()\n\tflag.Set()", 'import "C"'),
    ],
)
async def test_go_imports_each_package_once(tmp_path, imports, body, wanted):
    text = f"package a\n\n{imports}\n\nfunc f() {{\n\t{body}\n}}\n"
    patch = await with_imports(project(tmp_path, {}).with_files(Document("a.go", text)), "a.go")
    assert patch.document("a.go").text == text.replace(imports, wanted)


async def test_a_component_is_imported(tmp_path):
    patch = project(tmp_path, {"b.jsx": "export function Button() {}\n"})
    patch = await with_imports(patch.with_files(Document("a.jsx", "f(<p><Button /></p>);\n")), "a.jsx")
    assert patch.document("a.jsx").lines[0] == 'import { Button } from "./b.jsx";'


@pytest.mark.parametrize(
    ("old", "new", "user", "wanted"),
    [
        ("m.py", "n.py", "from m import (\n    m_sum,\n)\n", "from n import (\n    m_sum,\n)\n"),
        ("p/m.py", "p/n.py", "from p import k, m\n", "from p import k, n as m\n"),
        ("m.py", "n.py", "import m\n# See m.py.\nm.f()\n", "import n\n# See m.py.\nn.f()\n"),
        ("m.py", "n.py", "import m\nm.f('é m.f', m.g().h)  # m.f\n", "import n\nn.f('é m.f', n.g().h)  # m.f\n"),
        ("m.py", "n.py", "import m\nx: list[m.T] = f'{m.X} m.X'\n", "import n\nx: list[n.T] = f'{n.X} m.X'\n"),
        ("m.py", "n.py", "import m\nmatch 1:\n case m.A | m.B(): 0\n", "import n\nmatch 1:\n case n.A | n.B(): 0\n"),
        ("p/m.py", "q/sums.py", "import p.m\np.m.f(a.p.m.g)\n", "import q.sums\nq.sums.f(a.p.m.g)\n"),
    ],
)
async def test_importers_follow_a_moved_file(tmp_path, old, new, user, wanted):
    patch = await move_file(project(tmp_path, {old: "", "user.py": user}), old, new)
    assert patch.document("user.py").text == wanted
    assert new in patch.changed


async def test_an_importer_that_never_names_a_moved_package_follows_it(tmp_path):
    patch = project(tmp_path, {"p/__init__.py": "X = 1\n", "p/user.py": "from . import X\n"})
    patch = await move_file(patch, "p/__init__.py", "p/base.py")
    assert patch.document("p/user.py").text == "from p.base import X\n"


async def test_an_importer_keeps_its_undecodable_bytes(tmp_path):
    content = b"\xef\xbb\xbfimport m\n# caf\xe9\nm.f()\n"
    (tmp_path / "user.py").write_bytes(content)
    patch = await move_file(project(tmp_path, {"m.py": ""}), "m.py", "n.py")
    assert patch.changes()[-1].after == content.replace(b" m", b" n").replace(b"m.f", b"n.f")


async def test_a_moved_file_keeps_its_bytes_and_its_relative_imports(tmp_path):
    content = b'\xef\xbb\xbfimport b from "./b.js";\r\n// caf\xe9\r\n'
    (tmp_path / "a.js").write_bytes(content)
    patch = await move_file(project(tmp_path, {}), "a.js", "lib/a.js")
    assert [change.after for change in patch.changes()] == [None, content.replace(b"./b", b"../b")]


async def test_a_moved_function_keeps_its_alias(tmp_path):
    patch = project(tmp_path, {"a.py": "def f():\n    return 1\n", "user.py": "from a import f as g\n\ng()\n"})
    patch = await move_definitions(patch, [patch.document("a.py").named("f")], "b.py")
    assert patch.document("user.py").lines[0] == "from b import f as g"


async def test_a_function_that_sets_a_global_is_not_moved(tmp_path):
    patch = project(tmp_path, {"a.py": "n = 0\ndef f():\n    global n\n    n = 1\n"})
    with pytest.raises(ToolError, match="global `n`"):
        await move_definitions(patch, [patch.document("a.py").named("f")], "b.py")


def test_a_removal_takes_no_other_code_on_its_line():
    file = Document("a.js", "class A { f() {} g() {} }\nlog(1).then(save);\n")
    assert without_calls(file, "log") == file
    with pytest.raises(ToolError, match="shares a line"):
        without(file, file.named("A.f"))
