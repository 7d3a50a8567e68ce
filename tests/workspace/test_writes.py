import os
import resource
from contextlib import contextmanager
from types import SimpleNamespace

import pytest

from coding_agent.core.actions import FileChange
from coding_agent.workspace.writes import apply_changes, write


@contextmanager
def room_for(size):
    """Writes past this size fail, as they do on a full disk."""
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


@pytest.mark.parametrize("hard_link", [False, True])
def test_a_full_disk_leaves_every_old_file_whole(tmp_path, hard_link):
    small, large = tmp_path / "small", tmp_path / "large"
    small.write_bytes(b"old")
    large.write_bytes(b"old")
    if hard_link:
        os.link(large, tmp_path / "twin")
    before = sorted(tmp_path.iterdir())
    changes = [
        FileChange.whole(small, b"old", b"new"),
        FileChange.whole(tmp_path / "a/b/new", None, b"new"),
        FileChange.whole(large, b"old", b"new" * 1000),
    ]
    with pytest.raises(OSError), room_for(1000):
        apply_changes(changes)
    assert small.read_bytes() == large.read_bytes() == b"old" and sorted(tmp_path.iterdir()) == before


def test_a_reader_of_the_old_file_never_sees_part_of_the_new(tmp_path):
    path = tmp_path / "a"
    path.write_bytes(b"old")
    os.utime(path, (0, 0))
    with path.open("rb") as reader:
        apply_changes([FileChange.whole(path, b"old", b"newer")])
        assert reader.read() == b"old"
    assert path.read_bytes() == b"newer" and path.stat().st_mtime > 0


def test_a_deleted_script_comes_back_executable_when_a_later_change_fails(tmp_path):
    script = tmp_path / "run.sh"
    script.write_text("true\n")
    script.chmod(0o750)
    with pytest.raises(FileNotFoundError):
        apply_changes([FileChange.whole(script, b"true\n", None), FileChange.whole(tmp_path / "gone", b"", None)])
    assert script.stat().st_mode & 0o777 == 0o750


@pytest.mark.parametrize("status", [0, -1])
def test_on_macos_attributes_go_to_the_new_file_or_the_old_one_is_kept(tmp_path, monkeypatch, status):
    path, calls = tmp_path / "a.txt", []
    path.write_text("old")
    inode = path.stat().st_ino
    libc = SimpleNamespace(copyfile=lambda source, _draft, _state, flags: calls.append((source, flags)) or status)
    monkeypatch.setattr("platform.system", lambda: "Darwin")
    monkeypatch.setattr("ctypes.CDLL", lambda _: libc)
    write(path, b"new")
    assert calls == [(bytes(path), 0b101)] and path.read_text() == "new" and list(tmp_path.iterdir()) == [path]
    assert (path.stat().st_ino == inode) == bool(status)
