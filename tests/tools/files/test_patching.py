import pytest

from coding_agent.core.errors import ToolError
from tests.support.agent import play
from tests.support.provider import ScriptedProvider, calls

TWINS = "def a():\n    return 1\n\ndef b():\n    return 1\n"
SAVES = "class A:\n    def save(self):\n        x()\n\nclass B:\n    def save(self):\n        x()\n"
C_TWINS = "int a()\n{\n  go();\n}\n\nint b()\n{\n  stop();\n}\n"


def patch(body):
    return f"*** Begin Patch\n{body}\n*** End Patch"


@pytest.mark.parametrize(
    ("before", "hunks", "after"),
    [
        (TWINS, "@@ def b():\n-    return 1\n+    return 2", TWINS[:-2] + "2\n"),
        (TWINS, "@@\n-    return 1\n+    return 2\n*** End of File", TWINS[:-2] + "2\n"),
        (TWINS, "@@\n-    return 1\n+    return 2\n" * 2, TWINS.replace("1", "2")),
        (TWINS, "@@ -2,3 +2,3 @@\n     return 1\n\n-def b():\n+def c():", TWINS.replace("b()", "c()")),
        ("\ufeffa \r\nb\r\n", " a\n+new\n b", "\ufeffa \r\nnew\r\nb\r\n"),
        ("a\nb", "@@\n-b\n+c", "a\nc"),
        ("a\nb", "@@\n+c", "a\nb\nc"),
        ("a\nb\n", "@@\n-a", "b\n"),
        ("if a:\n\tb()\n", "@@\n if a:\n-    b()\n+    c()", "if a:\n\tc()\n"),
        ("a\nb", "@@\n-b\n\\ No newline at end of file\n+b", "a\nb\n"),
        ("a\n", "@@ -0,0 +1 @@\n+top", "top\na\n"),
        (TWINS, "@@ -9 +9 @@ def b\n-    return 1\n+    return 2", TWINS[:-2] + "2\n"),
        (TWINS, "@@ def b():\n-  return 1\n+  return 2", TWINS[:-2] + "2\n"),
        (
            TWINS,
            "@@ def b():\n-    return 1\n+    return 2\n@@ def a():\n-    return 1\n+    return 3",
            "def a():\n    return 3\n\ndef b():\n    return 2\n",
        ),
        (SAVES, "@@ class B:\n@@ def save(self):\n-        x()\n+        y()", SAVES[:-4] + "y()\n"),
        (SAVES, "@@ class A:\n-        x()\n+        y()", SAVES.replace("x", "y", 1)),
        ("[a]\nk = 1\nn = 1\n[b]\nn = 1\n", "@@ [a]\n-n = 1\n+n = 2", "[a]\nk = 1\nn = 2\n[b]\nn = 1\n"),
    ],
)
async def test_an_update_changes_only_what_it_says(desk, before, hunks, after):
    path = desk.put("m.txt", before)
    await desk.call("apply_patch", input=patch(f"*** Update File: m.txt\n{hunks}"))
    assert path.read_bytes() == after.encode()


@pytest.mark.parametrize(
    ("before", "hunks", "advice"),
    [
        (SAVES, "@@ def save(self):\n-        x()\n+        y()", "lines 3 and 7"),
        (SAVES, "@@ class C:\n-class A:\n+class D:", "no line `class C:`"),
        (C_TWINS, "@@ int a()\n-  stop();\n+  end();", "not under `int a"),
        (C_TWINS, "@@ int b()\n-  go();\n+  end();", "not under `int b"),
        (C_TWINS, "@@\n-  go();\n+  end();\n*** End of File", "not at the end"),
        ("## Use\na\n## Test\nb\n", "@@ ## Use\n-b\n+c", "not under"),
        (TWINS, "@@ -2,0 +3 @@\n+    pass", "line of context"),
        (TWINS, "@@\n+import os\n@@\n-def b():\n+def c():", "line of context"),
        (TWINS, "@@ -5 +5 @@\n-    return 1\n+    return 2\n@@\n-def b():\n+def c():", "lines 2 and 5"),
    ],
)
async def test_a_hunk_that_cannot_land_where_it_says_is_refused(desk, before, hunks, advice):
    desk.put("m.txt", before)
    with pytest.raises(ToolError, match=advice):
        await desk.call("apply_patch", input=patch(f"*** Update File: m.txt\n{hunks}"))


async def test_one_patch_adds_moves_and_deletes(desk):
    desk.put("old.txt", "a\n"), desk.put("junk.txt", "j\n")
    body = "*** Add File: d/new.txt\n+n\n*** Update File: old.txt\n*** Move to: moved.txt\n@@\n-a\n+b\n"
    await desk.call("apply_patch", input=patch(f"{body}*** Delete File: junk.txt"))
    files = {name: content for name, (_, content) in desk.state().items() if content}
    assert files == {"d/new.txt": b"n\n", "moved.txt": b"b\n"}


@pytest.mark.parametrize(
    ("body", "advice"),
    [
        ("*** Update File: m.py\n@@\n-    return 1\n+    return 2", "lines 2 and 5"),
        ("*** Update File: m.py\n@@\n-def z():\n+def y():", "nearest text"),
        ("*** Update File: m.py\n@@\n-def a\n+def y", "whole lines"),
        ("*** Update File: m.py\n@@ def a():\n+    pass", "line of context"),
        ("*** Update File: m.py\n@@\nstray", "'stray'"),
        ("*** Update File: n.py\n@@\n-a\n+b", "does not exist"),
        ("*** Update File: m.py\n*** Move to: first.txt", "exists already"),
        ("*** Add File: m.py\n+x = 1", "not read"),
        ("*** Add File: ../out.py\n+x = 1", "outside"),
        ("*** Delete File: link.py", "is a link"),
    ],
)
async def test_a_bad_patch_changes_nothing_and_says_why(desk, body, advice):
    (desk / "link.py").symlink_to(desk.put("m.py", TWINS))
    before = desk.state()
    with pytest.raises(ToolError, match=advice):
        await desk.call("apply_patch", input=patch(f"*** Add File: first.txt\n+1\n{body}"))
    assert desk.state() == before


ADD = patch("*** Add File: a.txt\n+$HOME")


@pytest.mark.parametrize(
    "call",
    [
        calls("run_command", cmd=f"cd sub && apply_patch <<'EOF'\n{ADD}\nEOF\n"),
        calls("shell", command=["apply_patch", ADD], workdir="sub"),
        calls("shell", command=["bash", "-lc", f'apply_patch << "PATCH"\n{ADD}\nPATCH'], workdir="sub"),
        calls("apply_patch", patch=ADD, workdir="sub"),
        calls("str_replace_editor", command="create", path="sub/a.txt", file_text="$HOME\n"),
    ],
)
async def test_each_dialect_is_an_edit_and_no_command(tmp_path, call):
    report = await play(tmp_path, ScriptedProvider(call), mode="edit")
    assert ((tmp_path / "sub/a.txt").read_text(), report.commands) == ("$HOME\n", ())


async def test_a_moved_script_is_still_executable(desk):
    desk.put("old.sh", "a\n").chmod(0o750)
    moves = "*** Update File: old.sh\n*** Move to: mid.sh\n*** Update File: mid.sh\n*** Move to: new.sh\n"
    await desk.call("apply_patch", input=patch(f"{moves}*** Update File: new.sh\n@@\n-a\n+b"))
    assert (desk / "new.sh").read_text() == "b\n" and (desk / "new.sh").stat().st_mode & 0o777 == 0o750
