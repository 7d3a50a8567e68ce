import asyncio
import os
import sys
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from coding_agent.code.lsp import servers as lsp
from coding_agent.code.lsp.catalog import survey
from coding_agent.code.lsp.positions import Spot, to_position, to_spot

GO = "package a\n// BAD old\n"


def install(folder, name="gopls"):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / name).write_text(
        f"#!/bin/sh\nexec '{sys.executable}' '{Path(__file__).with_name('pushing_server.py')}'\n"
    )
    (folder / name).chmod(0o755)


def command(root, file, trusted):
    (status,) = survey(root, [file, "notes.md"], trusted)
    assert status.install_hint
    return status.command


@pytest.fixture
def shop(project, tmp_path, monkeypatch):
    install(tmp_path / "bin")
    monkeypatch.setenv("PATH", f"{tmp_path / 'bin'}{os.pathsep}{os.environ['PATH']}")
    return project({"a.go": GO}, servers=True)


@given(st.text(st.sampled_from("aé😀")), st.text())
def test_positions_count_utf_16_units(before, after):
    spot, lines = Spot(Path("a"), 1, len(before)), [before + after]
    position = to_position(spot, lines)
    assert position == {"line": 0, "character": len(before) + before.count("😀")}
    assert to_spot(Path("a"), position, lines) == spot


async def test_of_pushed_problems_only_the_new_one_is_told(shop):
    assert await shop.edit("a.go", GO + "// BAD new\n") == "New problems:\na.go:3: bad\n  // BAD new"


async def test_a_server_that_dies_is_started_once_more(shop):
    assert await shop.edit("b.go", "package a // DIE\n") == ""
    assert await shop.edit("c.go", GO) == "New problems:\nc.go:2: bad\n  // BAD old"
    assert await shop.edit("d.go", "package a // DIE\n") == ""
    assert await shop.edit("e.go", GO) == ""


async def test_a_stuck_server_is_waited_for_only_once(shop, monkeypatch):
    assert await shop.edit("first.go", GO), "it must have started before it can be stuck"
    monkeypatch.setattr(lsp, "WAIT", 0.5)
    assert await shop.edit("b.go", "package a // HANG BAD\n") == ""
    monkeypatch.setattr(lsp, "WAIT", 600)
    assert await asyncio.wait_for(shop.edit("c.go", GO), 20) == ""


async def test_a_slow_server_is_hardly_waited_for_until_it_is_quick_again(shop, monkeypatch):
    monkeypatch.setattr(lsp, "WAIT", 0)
    await shop.edit("b.go", GO)
    await shop.servers._work["go"]
    monkeypatch.setattr(lsp, "WAIT", 600)
    monkeypatch.setattr(lsp, "SHORT_WAIT", 0)
    assert await shop.edit("c.go", GO) == ""
    await shop.servers._work["go"]
    assert await shop.edit("d.go", GO)


async def test_rename_falls_back_on_syntax_when_the_server_cannot(shop):
    shop.write({"a.go": "package a\nfunc f() { f() }\n"})
    assert await shop.renamed("a.go", "f", "g") == {"a.go": "package a\nfunc g() { g() }\n"}


async def test_a_project_s_own_server_needs_trust_even_on_the_path(project, monkeypatch):
    folder = project().root / ".venv/bin"
    install(folder)
    monkeypatch.setenv("PATH", str(folder))
    assert command(project().root, "a.go", trusted=False) is None
    monkeypatch.setenv("PATH", "")
    assert command(project().root, "a.go", trusted=True) == str(folder / "gopls")


async def test_a_server_that_runs_build_scripts_needs_trust(project, tmp_path, monkeypatch):
    install(tmp_path / "bin", "rust-analyzer")
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    assert command(project().root, "a.rs", trusted=False) is None
    assert command(project().root, "a.rs", trusted=True)
