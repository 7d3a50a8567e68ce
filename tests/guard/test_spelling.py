"""On a disk that ignores case and Unicode form, as a Mac's does. Look-ups are patched to behave so on any other."""

import os
import unicodedata

import pytest

from coding_agent.core.errors import ToolError
from tests.support.files import open_desk


def folded(name):
    return unicodedata.normalize("NFD", name).casefold()


@pytest.fixture
async def desk(tmp_path, monkeypatch):
    def real(path):
        if isinstance(path, int) or not os.fsdecode(path).startswith(f"{tmp_path}/"):
            return path
        found = str(tmp_path)
        for name in os.fsdecode(path).removeprefix(f"{tmp_path}/").split("/"):
            listed = next(os.walk(found), (found, [], []))
            found += "/" + next((one for one in listed[1] + listed[2] if folded(one) == folded(name)), name)
        return found

    def ignoring_case(call):
        return lambda path, **options: call(real(path), **options)

    for name in ("stat", "lstat", "unlink"):
        monkeypatch.setattr(os, name, ignoring_case(getattr(os, name)))
    async with open_desk(tmp_path) as desk:
        desk.put("Docs/README.md", "one\n")
        yield desk


async def test_a_path_is_resolved_to_the_names_that_the_disk_has(desk):
    decomposed = desk.put(unicodedata.normalize("NFD", "café.txt"), "")
    assert desk.paths.resolve("docs/readme.md") == desk / "Docs/README.md"
    assert desk.paths.resolve("DOCS/New/File.md") == desk / "Docs/New/File.md"
    assert desk.paths.resolve(unicodedata.normalize("NFC", "café.txt")) == decomposed


@pytest.mark.parametrize("command", ["mv Docs/README.md Docs/readme.md", "mv Docs docs"])
async def test_undoing_a_change_of_case_keeps_the_file(desk, command):
    before = desk.state()
    await desk.shell(command)
    await desk.checkpoints.undo()
    assert desk.state() == before


async def test_a_patch_that_would_only_change_the_case_says_how_to(desk):
    patch = "*** Begin Patch\n*** Update File: Docs/README.md\n*** Move to: Docs/readme.md\n-one\n+two\n*** End Patch"
    with pytest.raises(ToolError, match="mv"):
        await desk.call("apply_patch", input=patch)
