from pathlib import Path

import pytest

from coding_agent.guard.paths import PathPolicy, Refusal, nearby_place
from coding_agent.guard.scan import Scanner

SECRETS = """
    .env .ENV .env.local api/.env.production prod.env .envrc notes certs/site.pem tls.key id_ed25519 .npmrc .netrc
    secrets.yaml credentials.json prod.tfvars .ssh/config .aws/credentials .git/config
"""


@pytest.mark.parametrize(
    "path",
    ["..", "../shop-old/k.txt", "{root}-old/k.txt", "out/k.txt", "out/new/file", "src/../../k", "/etc/hosts", "~/k"],
)
def test_nothing_outside_the_project_is_open(root, path):
    with pytest.raises(Refusal, match="outside the project"):
        PathPolicy(root).readable(path.format(root=root))


def test_a_dangling_link_cannot_create_a_file_outside(root):
    (root / "new").symlink_to("../elsewhere")
    with pytest.raises(Refusal, match="outside the project"):
        PathPolicy(root).writable("new")


@pytest.mark.parametrize("path", ["src/b.py", "./src/../src/b.py", "{root}/src/b.py", "../shop/src/b.py"])
def test_every_spelling_of_a_path_inside_is_open(root, path):
    assert PathPolicy(root).writable(path.format(root=root)) == root / "src/b.py"


def test_an_added_folder_is_open_but_for_its_secrets(root):
    paths = PathPolicy(root, [root.parent / "shop-old"])
    assert paths.writable("out/k.txt") == root.parent / "shop-old/k.txt"
    with pytest.raises(Refusal, match="secrets"):
        paths.readable("out/.env")


@pytest.mark.parametrize("path", SECRETS.split())
def test_secrets_cannot_be_read(root, path):
    (root / "api").mkdir()
    for name in (".env.local", "api/.env.production"):  # One that does not exist yet may be made.
        (root / name).write_text("A=1\n")
    with pytest.raises(Refusal, match="secrets"):
        PathPolicy(root).readable(path)


@pytest.mark.parametrize(
    "path", [".env.example", ".env.local.sample", "env.py", "env.d.ts", "secrets.py", "id_rsa.pub", ".gitignore"]
)
def test_names_that_only_resemble_secrets_are_open(root, path):
    assert PathPolicy(root).writable(path) == root / path


def test_a_virtual_environment_may_be_called_dot_env(root):
    (root / "src/.env").mkdir()
    assert PathPolicy(root).readable("src/.env") == root / "src/.env"


@pytest.mark.parametrize("path", [".config/coding-agent/config.toml", ".local/share/coding-agent/x", ".config/gh/a"])
def test_logins_and_our_own_state_stay_shut_when_the_home_folder_is_the_project(home, path):
    with pytest.raises(Refusal, match="secrets"):
        PathPolicy(home).readable(path)


@pytest.mark.parametrize(
    "path", [".git/HEAD", ".GIT/hooks/pre-commit", "lib/.git", "uv.lock", "web/Cargo.lock", ".coding-agent.toml"]
)
def test_some_files_can_be_read_and_not_written(root, path):
    assert PathPolicy(root).readable(path) == root / path
    with pytest.raises(Refusal, match="read-only"):
        PathPolicy(root).writable(path)


def test_a_link_does_not_make_a_file_writable(root):
    (root / "hooks").symlink_to(".git/hooks")
    with pytest.raises(Refusal, match="belongs to git"):
        PathPolicy(root).writable("hooks/pre-commit")


@pytest.mark.parametrize("path", ["a\0b", "a\ud800"])
def test_an_impossible_path_is_refused_by_name(root, path):
    with pytest.raises(Refusal, match="not a valid path"):
        PathPolicy(root).readable(path)


def test_a_scan_notices_a_secret_that_has_appeared_since_the_last(root):
    scanner = Scanner()
    assert scanner.scan(root).secrets == [root / ".env"]
    (root / "src/tls.key").touch()
    assert scanner.scan(root).secrets == [root / ".env", root / "src/tls.key"]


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
