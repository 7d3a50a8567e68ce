from pathlib import Path

import pytest

from coding_agent.guard.nearby import nearby_place


@pytest.mark.parametrize(
    ("root", "wanted", "place"),
    [
        ("me/app", "me/lib/src/a.py", "me/lib"),
        ("me/app", "me/notes.txt", "me/notes.txt"),
        ("me/app", "me/.config/tool", None),
        ("me/app", "me", None),
        ("me/app", "me/absent/a.py", None),
        ("me/lib/src", "me/app/a.py", None),
        ("me/repo/packages/web", "me/repo/packages/api/a.js", "me/repo/packages/api"),
        ("me/repo/packages/web", "me/repo/docs/a.md", "me/repo/docs"),
        ("me/repo/packages/web", "me/repo/packages", None),
        ("me/repo/packages/web", "me/lib/a.py", None),
        ("me/repo/packages/web", "me/repo/.git/config", None),
        ("other", "me/notes.txt", None),
    ],
)
def test_only_a_neighbour_is_near(tmp_path, monkeypatch, root, wanted, place):
    for folder in ("app", "lib/src", ".config", "repo/.git", "repo/docs", "repo/packages/api", "repo/packages/web"):
        (tmp_path / "me" / folder).mkdir(parents=True)
    (tmp_path / "me/notes.txt").touch()
    monkeypatch.setenv("HOME", str(tmp_path / "me"))
    assert nearby_place(tmp_path / root, tmp_path / wanted) == (place and tmp_path / place)


def test_the_systems_folders_are_no_neighbours():
    assert nearby_place(Path("/app"), Path("/usr/bin")) is None
