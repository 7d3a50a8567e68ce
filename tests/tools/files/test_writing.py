import os

import pytest

from coding_agent.core.actions import Edit, FileChange
from coding_agent.core.errors import ToolError
from coding_agent.tools.editor import Editor
from tests.support.files import ALLOWED

MODULE = "".join(f"def f{i}():\n    return {i}\n\n" for i in range(30))


async def overwrite(desk, name, content):
    await desk.call("read_file", path=name)
    return await desk.call("write_file", path=name, content=content)


async def test_a_new_file_gets_its_folders_and_can_be_written_again(desk):
    assert await desk.call("write_file", path="a/b/c.txt", content="one\r\n") == "Created a/b/c.txt."
    assert (desk / "a/b/c.txt").read_bytes() == b"one\r\n"
    await desk.call("str_replace", path="a/b/c.txt", old_str="one", new_str="two")
    await desk.call("write_file", path="a/b/c.txt", content="three\n")
    assert (desk / "a/b/c.txt").read_bytes() == b"three\r\n"


async def test_only_a_file_that_is_wholly_in_the_window_is_overwritten(desk):
    path = desk.put("a.txt", "one\ntwo\n")

    async def refused(why):
        with pytest.raises(ToolError, match=why):
            await desk.call("write_file", path="a.txt", content="new\n")

    await refused("not read")
    await desk.call("str_replace", path="a.txt", old_str="one", new_str="uno")
    await desk.call("read_file", path="a.txt", end_line=1)
    await refused("not read")
    await desk.call("read_file", path="a.txt", start_line=2)
    path.write_text("uno\ntwo\nmine\n")
    await refused("changed since")
    await desk.call("read_file", path="a.txt")
    desk.seen.forget_all()
    await refused("not read")
    await overwrite(desk, "a.txt", "new\n")
    assert path.read_text() == "new\n"


@pytest.mark.parametrize("how", [{"append": True}, {"mode": "a"}])
async def test_a_request_to_append_never_replaces(desk, how):
    path = desk.put("a.txt", "one\r\n")
    await desk.call("write_file", path="a.txt", content="two\n", **how)
    assert path.read_bytes() == b"one\r\ntwo\r\n"
    with pytest.raises(ToolError, match="not read"):
        await desk.call("write_file", path="a.txt", content="three\n")


async def test_a_line_that_was_cut_does_not_count_as_read(desk):
    desk.put("bundle.js", "x" * 50_000 + "\n")
    with pytest.raises(ToolError, match="not read"):
        await overwrite(desk, "bundle.js", "y\n")


@pytest.mark.parametrize("name", ["a.txt", "new.txt"])
async def test_a_change_made_while_approval_is_pending_is_kept(desk, name):
    desk.put("a.txt", "one\n")
    await desk.call("read_file", path="a.txt")
    prepared = await desk.tools["write_file"].prepare({"path": name, "content": "two\n"})
    path = desk.put(name, "mine\n")
    with pytest.raises(ToolError, match="changed by someone else"):
        await prepared.run(ALLOWED)
    assert path.read_text() == "mine\n"


async def test_a_folder_swapped_for_a_link_while_approval_is_pending_is_not_followed(desk, tmp_path_factory):
    outside = tmp_path_factory.mktemp("outside")
    prepared = await desk.tools["write_file"].prepare({"path": "out/a.txt", "content": "x"})
    (desk / "out").symlink_to(outside)
    with pytest.raises(ToolError):
        await prepared.run(ALLOWED)
    assert not list(outside.iterdir())


async def test_an_omission_comment_is_refused_by_both_tools(desk):
    path, stub = desk.put("m.py", MODULE), "def f0():\n    return 9\n\n# ... other functions as before\n"
    with pytest.raises(ToolError, match="other functions as before"):
        await overwrite(desk, "m.py", stub)
    with pytest.raises(ToolError, match="would replace real code"):
        await desk.call("str_replace", path="m.py", old_str=MODULE[:100], new_str=stub)
    assert path.read_text() == MODULE


async def test_a_large_shrink_is_pointed_out(desk):
    desk.put("m.py", MODULE)
    assert "had 90 lines and now has only 1" in await overwrite(desk, "m.py", "x = 1\n")


@pytest.mark.parametrize(
    "name, content",
    [
        ("a.py", r"import os\nx = 1\n"),
        ("a.py", r"# Settings.\nRATE = 7\nLIMIT = 9\n"),
        ("a.json", r"{\n  \"a\": 1\n}"),
        ("a.ts", r"const a = 1;\nconst b = 2;\n"),
        ("a.sh", r"#!/bin/sh\nset -e\necho hi\n"),
        ("a.md", r"# Title\n\nSome text.\n"),
    ],
)
async def test_double_escaped_text_is_sent_back(desk, name, content):
    with pytest.raises(ToolError, match="real line breaks"):
        await desk.call("write_file", path=name, content=content)
    assert not (desk / name).exists()


@pytest.mark.parametrize(
    "name, content",
    [
        ("a.py", r'print("a\n")'),
        ("a.py", r'print("a\nb\nc\n")'),
        ("a.txt", r"C:\new"),
        ("a.txt", r"C:\new\notes\names.txt"),
        ("a.c", r'#define END "\u00e9\n"'),
        ("a.json", r'{"text": "a\nb\n"}'),
    ],
)
async def test_real_escapes_are_written_as_given(desk, name, content):
    await desk.call("write_file", path=name, content=content)
    assert (desk / name).read_text() == content


@pytest.mark.parametrize(
    "arguments, advice",
    [
        ({"path": "a.txt", "content": "\ud83d"}, "surrogate"),
        ({"path": "a.txt", "content": "a\0b"}, "NUL"),
        ({"path": "src", "content": "x"}, "is a folder"),
        ({"path": "lib/", "content": "x"}, "file's path"),
        ({"path": "src/logo.png", "content": "x"}, "binary"),
        ({"path": "src/logo.png/a.txt", "content": "x"}, "Nothing was changed"),
        ({"path": "x" * 300, "content": "x"}, "too long"),
        ({"path": "uv.lock", "content": "x"}, "read-only"),
    ],
)
async def test_a_write_that_cannot_be_made_says_why(desk, arguments, advice):
    desk.put("src/logo.png", b"\x89PNG\0")
    before = desk.state()
    with pytest.raises(ToolError, match=advice):
        await desk.call("write_file", **arguments)
    assert desk.state() == before


async def test_links_and_modes_survive(desk):
    real, twin = desk.put("real.sh", "echo one\n"), desk.put("twin.sh", "echo one\n")
    real.chmod(0o751)
    (desk / "soft.sh").symlink_to("real.sh")
    os.link(twin, desk / "hard.sh")
    for name in ("soft.sh", "hard.sh"):
        await desk.call("str_replace", path=name, old_str="one", new_str="2")
    assert (desk / "soft.sh").is_symlink() and real.stat().st_mode & 0o777 == 0o751
    assert real.read_text() == twin.read_text() == "echo 2\n" and twin.samefile(desk / "hard.sh")


async def test_a_new_syntax_error_is_in_the_result(desk):
    desk.put("a.py", "x = (1)\n")
    result = await desk.call("str_replace", path="a.py", old_str="(1)", new_str="(1")
    assert result.startswith("Edited a.py (+1 -1).\nSyntax error in a.py")


async def test_a_failing_reviewer_does_not_hide_that_the_edit_was_made(desk):
    async def broken(change):
        raise RuntimeError

    edit = Edit((FileChange.whole(desk.put("a.txt", "x"), b"x", None),))
    result = await Editor(desk.paths, desk.seen, broken).prepare(edit).run(ALLOWED)
    assert (result.text, result.changed, desk.state()) == ("Deleted a.txt.", ("a.txt",), {})
    edit = Edit((FileChange.whole(desk / "a.txt", None, b"x"),))
    assert (await Editor(desk.paths, desk.seen, broken).prepare(edit).run(ALLOWED)).text == "Created a.txt."


async def test_an_edit_that_changes_nothing_is_no_success(desk):
    desk.put("a.txt", "one\r\n")
    with pytest.raises(ToolError, match="changes nothing"):
        await overwrite(desk, "a.txt", "one")


async def test_a_rename_reaches_every_file(desk):
    desk.put("a.py", "def total():\r\n    return 1\r\n")
    desk.put("b.py", "from a import total\n\nsubtotal = total()\n")
    await desk.call("str_replace", path="a.py", old_str="total", new_str="amount", rename=True)
    assert (desk / "a.py").read_bytes() == b"def amount():\r\n    return 1\r\n"
    assert (desk / "b.py").read_text() == "from a import amount\n\nsubtotal = amount()\n"
