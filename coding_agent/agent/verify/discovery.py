"""Finding the command that runs a project's tests."""

import json
import re
import shutil
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from coding_agent.code import languages

_NAMED = re.compile(
    r"`((?:python3? -m (?:pytest|unittest)|pytest|(?:npm|pnpm|yarn) (?:run )?test|node --test|(?:make|go|cargo) test)"
    r"(?: [^`\n]*)?)`"
)
_PYTHON_TEST = re.compile(r"(?:^|/)(?:test_[^/]*|[^/]*_test)\.py$")
_PLAIN = re.compile(r"\w[\w./-]*")  # A name that neither the shell nor the runner could take for anything else.
# One test file that cannot be imported must not hide what an edit does to the others.
_PYTEST_OPTIONS = "-q --tb=short -p no:cacheprovider --continue-on-collection-errors"
_NODE_RUNNERS = {"pnpm-lock.yaml": "pnpm test", "yarn.lock": "yarn test"}
_MAX_NAMED_FILES = 30


def named_test_command(task: str) -> str | None:
    """A test command that the task quotes in backticks."""
    return match[1] if (match := _NAMED.search(task)) else None


def find_test_command(root: Path, files: Sequence[str], task: str) -> str | None:
    """The project's usual test command, narrowed to the Python test files that the task names."""
    present = set(files)
    if "package.json" in present and _has_test_script(_text(root / "package.json")):
        return next((command for lock, command in _NODE_RUNNERS.items() if (root / lock).exists()), "npm test --silent")
    if "Cargo.toml" in present:
        return "cargo test --quiet --offline"
    if "go.mod" in present:
        return "go test ./..."
    if tests := [name for name in files if _PYTHON_TEST.search(name)]:
        return _python_tests(root, tests, task)
    if "Makefile" in present and re.search(r"^test\s*:(?!=)", _text(root / "Makefile"), re.M):
        return "make test"
    return languages.test_command(files)


def _has_test_script(package: str) -> bool:
    """The script that `npm init` writes only prints an error."""
    with suppress(ValueError, LookupError, TypeError):
        script = json.loads(package)["scripts"]["test"]
        return isinstance(script, str) and not re.fullmatch(r"\s*(?:echo [^&;]*)?(?:&& )?(?:exit \d)?\s*", script)
    return False


def _python_tests(root: Path, tests: Sequence[str], task: str) -> str:
    words = {word.removeprefix("./") for word in re.findall(r"[\w./-]+\.py", task)}
    tests = [name for name in tests if _PLAIN.fullmatch(name)]
    named = [name for name in tests if name in words or Path(name).name in words]
    own = [f"{folder}/bin/python" for folder in (".venv", "venv") if (root / folder / "bin/pytest").exists()]
    if own:
        return " ".join([f"{own[0]} -m pytest", _PYTEST_OPTIONS, *named])
    if shutil.which("pytest"):
        return " ".join(["pytest", *_import_path(root), _PYTEST_OPTIONS, *named])
    # By itself, unittest finds no tests in a folder that is not a package.
    return " ".join(["python3 -m unittest", *(named or (tests if len(tests) <= _MAX_NAMED_FILES else ()))])


def _import_path(root: Path) -> list[str]:
    """Without settings of its own, a project's tests expect to import from its top folder, or from src."""
    if any("pythonpath" in _text(root / name) for name in ("pyproject.toml", "pytest.ini", "setup.cfg", "tox.ini")):
        return []
    return ["-o 'pythonpath=. src'" if (root / "src").is_dir() else "-o pythonpath=."]


def _text(path: Path) -> str:
    with suppress(OSError):
        if path.is_file():
            return path.read_text(encoding="utf-8-sig", errors="replace")
    return ""
