"""Edits that look fine and are not."""

import codecs

import pytest

from coding_agent.core.errors import ToolError
from coding_agent.guard.masks import mask_of
from tests.support.files import open_desk

PYTHON = "".join(f"def f{n}():\n    return {n}\n\n" for n in range(9))
SCRIPT = "".join(f"function f{n}() {{\n  return {n};\n}}\n" for n in range(9))
NOTES = "# Notes\n\n" + "".join(f"Point {n}.\n" for n in range(9))
KEY = "q7Zk2mV9xT4bN8cR1wL5yH3d"


@pytest.fixture
async def desk(tmp_path):
    async with open_desk(tmp_path / "shop") as desk:
        desk.root.mkdir()
        yield desk


async def write(desk, name, content, before=None):
    if before is not None:
        desk.put(name, before)
        await desk.call("read_file", path=name)
    return await desk.call("write_file", path=name, content=content)


@pytest.mark.parametrize(
    "name, before, content, advice",
    [
        ("a.py", PYTHON, "def f0():\n    return 9\n\n# f1 to f8 stay as they are\n", "replace real code"),
        ("a.py", PYTHON, "def f0():\n    return 0\n\n# 其余不变\n\ndef f8():\n    return 1\n", "replace real code"),
        ("a.js", SCRIPT, "/* die anderen wie gehabt */\nfunction f8() {\n  return 8;\n}\n", "replace real code"),
        ("a.md", NOTES, "# Notes\n\nPoint 0.\n[earlier points kept]\n", "replace real code"),
        ("a.py", None, r"# Prints.\nimport os\nprint(os.getcwd())", "real line breaks"),
        ("a.sh", None, r"#!/bin/sh\necho hi", "real line breaks"),
        ("a.yml", None, r"name: a\nsteps:\n  - b", "real line breaks"),
        ("a.txt", None, "hello\n</content>\n<parameter=append>\nfalse", "markup"),
        ("a.py", None, "x = 1<|im_end|>", "markup"),
        ("a.py", None, "```python\nx = 1\n```\n", "fence"),
        ("a.sh", None, "1\tset -e\n2\tcd a\n3\tmake\n", "line numbers"),
        ("a.ipynb", '{"cells": ["a"]}', '{"cells": ["a\nb"]}', "no longer parse"),
        ("a.yaml", "a: 1\n", "a: 1\n b: [2\n", "no longer parse"),
        ("a.toml", "a = 1\n", "a = 1\na = 2\n", "no longer parse"),
        ("a.py", None, 'KEY = "[secret]"\n', "hidden value"),
        ("**src/cart.py**", None, "x = 1\n", "plain path"),
        ("a.py</parameter>", None, "x = 1\n", "plain path"),
        ("a.py:12", None, "x = 1\n", "plain path"),
    ],
)
async def test_a_slip_is_sent_back_and_goes_through_if_it_is_meant(desk, name, before, content, advice):
    with pytest.raises(ToolError, match=advice):
        await write(desk, name, content, before)
    assert [path.read_text() for path in desk.root.rglob("*")] == ([before] if before else [])
    assert "Written, though" in await write(desk, name, content)
    assert (desk / name).read_text() == content


@pytest.mark.parametrize(
    "name, before, content",
    [
        ("a.py", PYTHON, "# One table will do.\nVALUES = list(range(9))\n"),
        ("a.py", PYTHON, "".join(f"# {line}\n" for line in PYTHON.splitlines())),
        ("a.py", PYTHON, "def f0():\n    return 0\n"),
        ("a.md", NOTES, "# Notes\n\n## Later\n"),
        ("a.md", None, "```sh\nmake\n```\n"),
        ("a.xml", None, "<content>\nhello\n</content>\n"),
        ("a.py", "x = 1\n", "x = 1\n# Splits on \\n and \\r\\n alike.\ny = table[secret]\n"),
        ("a.json", '{\n// kept\n"a": 1}', '{\n// kept\n"a": 2,}'),
        ("app/(shop)/[id]/page.tsx", None, "export {};\n"),
    ],
)
async def test_an_ordinary_edit_of_a_like_shape_is_written_at_once(desk, name, before, content):
    assert "though" not in await write(desk, name, content, before)


@pytest.mark.parametrize(
    "real, name, meant",
    [
        ("AI工具/a.md", "AI 工具/new.md", "AI工具"),
        ("src/cart.py", "cart.py", "src/cart.py"),
        ("src/cart.py", "shop/src/cart.py", "src/cart.py"),
        ("src/cart.py", "src/Cart.py", "src/cart.py"),
        ("caf\u00e9.md", "cafe\u0301.md", "caf\u00e9.md"),
        ("tests/test_a.py", "test/test_b.py", "tests"),
        ("src/components/A.js", "components/B.js", "src/components"),
        ("src/components/A.js", "src/compnents/B.js", "src/components"),
    ],
)
async def test_a_near_miss_of_a_path_makes_no_twin(desk, real, name, meant):
    desk.put(real, "1\n")
    with pytest.raises(ToolError, match=f"but {meant} exists"):
        await write(desk, name, "2\n")


@pytest.mark.parametrize(
    "real, name",
    [("docs/README.md", "README.md"), ("api/v1/a.py", "api/v2/a.py"), ("cart.py", "card.py"), ("a/x.py", "b/x.py")],
)
async def test_a_new_file_may_resemble_another(desk, real, name):
    desk.put(real, "1\n")
    assert await write(desk, name, "2\n") == f"Created {name}."


CONF, MASK = f'API_KEY = "{KEY}"\r\nDEBUG = 1\r\n', mask_of(KEY)
HUNK = f'-API_KEY = "{MASK}"\n+TOKEN = "{MASK}"'


@pytest.mark.parametrize(
    "tool, arguments",
    [
        ("write_file", {"path": "conf.py", "content": f'TOKEN = "{MASK}"\nDEBUG = 1\n'}),
        ("str_replace", {"path": "conf.py", "old_str": f'API_KEY = "{MASK}"', "new_str": f'TOKEN = "{MASK}"'}),
        ("apply_patch", {"input": f"*** Begin Patch\n*** Update File: conf.py\n{HUNK}\n*** End Patch"}),
    ],
)
async def test_a_mask_that_is_copied_gets_its_value_back(desk, tool, arguments):
    path = desk.put("conf.py", CONF)
    await desk.call("read_file", path="conf.py")
    await desk.call(tool, **arguments)
    assert path.read_bytes() == CONF.replace("API_KEY", "TOKEN").encode()


async def test_an_entry_keeps_its_own_secret_when_its_neighbour_goes(desk):
    other = KEY[::-1]
    await write(desk, "a.yaml", f"- token: {mask_of(other)}\n", f"- token: {KEY}\n- token: {other}\n")
    assert (desk / "a.yaml").read_text() == f"- token: {other}\n"


@pytest.mark.parametrize("mask", ["[secret]", "[secret-012345]"])
async def test_a_mask_of_no_known_value_never_replaces_a_secret(desk, mask):
    for _ in range(2):
        with pytest.raises(ToolError, match="real secret"):
            await write(desk, "conf.py", f'API_KEY = "{mask}"\nDEBUG = 0\n', CONF)
    assert (desk / "conf.py").read_bytes() == CONF.encode()


async def test_a_secret_can_be_moved_into_dotenv_but_not_into_its_example(desk):
    desk.put("conf.py", CONF)
    await desk.call("read_file", path="conf.py")
    for _ in range(2):
        with pytest.raises(ToolError, match="from elsewhere"):
            await write(desk, ".env.example", f"API_KEY={MASK}\n")
    await write(desk, ".env", f"API_KEY={MASK}\n")
    assert (desk / ".env").read_text() == f"API_KEY={KEY}\n"


async def test_a_new_dotenv_stays_open_until_the_user_fills_it_in(desk):
    await write(desk, ".env", "PORT=1\nTOKEN=\n")
    await desk.call("str_replace", path=".env", old_str="PORT=1", new_str="PORT=2")
    desk.put(".env", "PORT=2\nTOKEN=mine\n")
    with pytest.raises(ToolError, match="secrets"):
        await desk.call("read_file", path=".env")


@pytest.mark.parametrize("encoding, mark", [("utf-16-le", codecs.BOM_UTF16_LE), ("utf-16-be", codecs.BOM_UTF16_BE)])
async def test_utf16_is_read_searched_and_written_back_as_it_was(desk, encoding, mark):
    path = desk.put("r.txt", mark + "# é 🚀\r\nflask==3\r\n".encode(encoding))
    assert "é 🚀" in await desk.call("read_file", path="r.txt")
    assert "flask==3" in await desk.call("search_code", query="flask")
    assert "(+2 -1)" in await desk.call("str_replace", path="r.txt", old_str="flask==3", new_str="flask==4\nrich")
    assert path.read_bytes() == mark + "# é 🚀\r\nflask==4\r\nrich\r\n".encode(encoding)


@pytest.mark.parametrize(
    "real, quoted, named",
    [
        ("Total:\u00a010", "Total: 10", r"Line 2 has U\+00A0 \(no-break space\)"),
        ("To\u200btal", "Total", r"U\+200B"),
        ("it\u2019s", "it's", r"U\+2019"),
        ("cafe\u0301 noir", "caf\u00e9 noir", r"U\+0301"),
        ("a - b", "a \u2013 b", r"old_str has U\+2013"),
    ],
)
async def test_a_miss_for_an_invisible_character_names_it(desk, real, quoted, named):
    desk.put("n.md", f"first\nA long line that holds {real} and goes on.\n")
    with pytest.raises(ToolError, match=named):
        await desk.call("str_replace", path="n.md", old_str=quoted, new_str="x")
