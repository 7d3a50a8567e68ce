import pytest

from coding_agent.core.actions import Command
from coding_agent.guard.paths import PathPolicy
from coding_agent.guard.policy import Guard


@pytest.fixture
def root(tmp_path):
    """A project with a secret, beside a folder whose name starts like its own."""
    files = "shop/a.py shop/src/b.py shop/tests/test_b.py shop/.env shop/.env.example shop/.git/config shop-old/k.txt"
    for name in [*files.split(), "shop-old/.env"]:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{name}\n")
    (tmp_path / "shop/out").symlink_to(tmp_path / "shop-old")
    (tmp_path / "shop/notes").symlink_to(".env")
    return (tmp_path / "shop").resolve()


@pytest.fixture
def judge(root):
    """The verdict on a command or another action. Nothing is ever run."""

    def judge(action, mode="ask", allow=(), sandbox="on", deny=(), **fields):
        action = Command(action, 10, **fields) if isinstance(action, str) else action
        return Guard(PathPolicy(root, deny=deny), mode, lambda: allow, sandbox).judge(action)

    return judge
