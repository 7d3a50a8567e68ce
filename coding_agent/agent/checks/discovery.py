"""Finding the command that runs a project's tests."""

import re
import shutil
from collections.abc import Sequence
from pathlib import Path

_NAMED = re.compile(
    r"`((?:python3? -m (?:pytest|unittest)|pytest|(?:npm|pnpm|yarn) (?:run )?test|node --test|(?:make|go|cargo) test)"
    r"[^`\n]*)`"
)
_PYTHON_TEST = re.compile(r"(?:^|/)(?:test_[^/]*|[^/]*_test)\.py$")
_NODE_RUNNERS = {"pnpm-lock.yaml": "pnpm test", "yarn.lock": "yarn test"}


def named_test_command(task: str) -> str | None:
    """A test command that the task quotes in backticks."""
    return match[1] if (match := _NAMED.search(task)) else None


def find_test_command(root: Path, files: Sequence[str], task: str) -> str | None:
    """The project's usual test command, narrowed to the Python test files that the task names."""
    present = set(files)

    def holds(name: str, pattern: str) -> bool:
        return name in present and re.search(pattern, (root / name).read_text(errors="replace"), re.M) is not None

    if holds("package.json", r'"test"\s*:\s*"(?!echo )'):
        return next((command for lock, command in _NODE_RUNNERS.items() if lock in present), "npm test --silent")
    if "Cargo.toml" in present:
        return "cargo test --quiet --offline"
    if "go.mod" in present:
        return "go test ./..."
    if tests := [name for name in files if _PYTHON_TEST.search(name)]:
        words = set(re.findall(r"[\w./-]+\.py", task))
        return _python_tests(
            root, [name for name in tests if name in words or (Path(name).name in words and _plain(name))]
        )
    return "make test" if holds("Makefile", r"^test\s*:") else None


def _plain(name: str) -> bool:
    return re.fullmatch(r"\w[\w./-]*", name) is not None


def _python_tests(root: Path, chosen: Sequence[str]) -> str:
    own = [f"{folder}/bin/python" for folder in (".venv", "venv") if (root / folder / "bin/pytest").exists()]
    if not own and not shutil.which("pytest"):
        return " ".join(["python3 -m unittest", *chosen])
    runner = f"{own[0]} -m pytest" if own else "pytest -o pythonpath=." if _flat(root) else "pytest"
    return " ".join([runner, "-q --tb=short -p no:cacheprovider", *chosen])


def _flat(root: Path) -> bool:
    """Without settings of its own, a project's tests expect to import from its top folder."""
    configs = (root / name for name in ("pyproject.toml", "pytest.ini", "setup.cfg", "tox.ini"))
    return not any(path.is_file() and b"pythonpath" in path.read_bytes() for path in configs)
