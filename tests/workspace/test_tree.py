import os
import shutil

import pytest

from coding_agent.core.errors import ToolError
from coding_agent.guard.paths import PathPolicy
from coding_agent.workspace import tree as tree_module
from coding_agent.workspace.tree import Hit, ProjectTree

SHOWN = ["-dash.txt", ".env.example", "keep.log", "src/a.py", "src/naïve name.py"]
HIDDEN = ["a.log", "build/a.py", "src/b.log", "src/gen.py", "src/deep/c.py", "node_modules/a.js", ".env", "src/key.pem"]


@pytest.fixture(params=["ripgrep", "ripgrep in a repository", "python"])
def tree(request, tmp_path, monkeypatch):
    if request.param == "python":
        monkeypatch.setattr(shutil, "which", lambda name: None)
    elif not shutil.which("rg"):
        pytest.skip("ripgrep is not installed")
    root = tmp_path / "project"
    for name in SHOWN + HIDDEN:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(b"\xef\xbb\xbfone\r\nplum(1)\r\n")
    if "repository" in request.param:
        (root / ".git").mkdir()
    (root / ".gitignore").write_bytes(b"*.log\r\n!keep.log\r\nbuild/\r\n/src/deep\r\n")
    (root / "src/.ignore").write_text("gen.py\n")
    (tmp_path / ".gitignore").write_text("*.py\n")
    (root / "link.txt").symlink_to(".env")
    os.mkfifo(root / "pipe")
    return ProjectTree(PathPolicy(root))


async def test_ignored_files_secrets_links_and_pipes_are_left_out(tree):
    assert await tree.files() == sorted([*SHOWN, ".gitignore", "src/.ignore"])
    assert await tree.search("plum") == [Hit(name, 2, "plum(1)") for name in SHOWN]


@pytest.mark.parametrize(
    "under, found", [("src", SHOWN[3:]), ("build", ["build/a.py"]), ("a.log", ["a.log"]), ("pipe", [])]
)
async def test_a_search_keeps_to_its_place_even_an_ignored_one(tree, under, found):
    assert [hit.path for hit in await tree.search("plum", under=under)] == found


@pytest.mark.parametrize(
    "pattern, options, lines",
    [
        ("^one$", {}, [1]),
        ("plum(", {}, [2]),
        ("plum(1)", {}, []),
        ("plum(1)", {"or_literal": True}, [2]),
        (".", {"literal": True}, []),
        ("PLUM", {"ignore_case": True}, [2]),
        ("plu", {"word": True}, []),
        ("(?<=p)lum", {}, [2]),
        ("(?i)PLUM", {"word": True}, [2]),
        ("--help", {}, []),
        ("\udce9", {}, []),
    ],
)
async def test_patterns_mean_the_same_with_and_without_ripgrep(tree, pattern, options, lines):
    assert [hit.line for hit in await tree.search(pattern, under="src/a.py", **options)] == lines


async def test_a_pattern_that_backtracks_for_ever_is_stopped(tmp_path, monkeypatch):
    (tmp_path / "a.txt").write_text("a" * 100)
    monkeypatch.setattr(tree_module, "SEARCH_SECONDS", 0.3)
    with pytest.raises(ToolError, match="simpler query"):
        await ProjectTree(PathPolicy(tmp_path)).search("(?=a)(a+)+b")
