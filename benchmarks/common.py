"""A synthetic project, and timings side by side."""

import inspect
import os
import random
import socket
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

WORDS = ("cart", "user", "order", "price", "token", "route", "cache", "event", "stock", "mail", "queue", "report")
FILES_PER_FOLDER = 20
IGNORED = ("*.pyc", "*.log", "*.so", "build/", "dist/", "/coverage", ".idea/", "*.egg-info/", "!keep.log")


@contextmanager
def synthetic_project(files: int) -> Iterator[Path]:
    """A seeded tree of small Python modules. The agent's own state goes to a scratch home beside it."""
    with tempfile.TemporaryDirectory() as scratch:
        home = Path(scratch).resolve() / "home"
        root = Path(scratch).resolve() / "project"
        home.mkdir()
        os.environ.update(HOME=str(home), XDG_DATA_HOME=str(home / "data"))
        chance = random.Random(0)
        for number in range(files):
            folder = number // FILES_PER_FOLDER
            path = root / f"package_{folder // 25}" / f"part_{folder}" / f"module_{number}.py"
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text("\n\n".join(_function(chance, number) for _ in range(8)))
        (root / ".gitignore").write_text("\n".join(IGNORED) + "\n")
        yield root


def run(root: Path, *command: str) -> None:
    subprocess.run(command, cwd=root, check=True, stdin=subprocess.DEVNULL, capture_output=True)


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


def commit_all(root: Path) -> None:
    """Make the project a repository in which `git status` finds nothing."""
    run(root, "git", "init")
    run(root, "git", "add", ".")
    identity = ("-c", "user.name=benchmark", "-c", "user.email=benchmark@example.com", "-c", "gc.auto=0")
    run(root, "git", *identity, "commit", "--quiet", "--message", "Start")


async def seconds(work: Callable[[], object]) -> float:
    """Time one call, awaiting its result if need be."""
    start = time.perf_counter()
    if inspect.isawaitable(result := work()):
        await result
    return time.perf_counter() - start


async def compare(label: str, ours: Callable[[], object], baseline: Callable[[], object], rounds: int = 11) -> None:
    """Print the ratio of two medians. The two take turns, so that they meet the same noise."""
    pairs = [(await seconds(ours), await seconds(baseline)) for _ in range(rounds)]
    print_ratio(label, statistics.median(pair[0] for pair in pairs), statistics.median(pair[1] for pair in pairs))


def print_ratio(label: str, ours: float, baseline: float) -> None:
    print(f"{label}: {ours / baseline:.2f}x ({ours * 1000:.0f} ms against {baseline * 1000:.0f} ms)")


def _function(chance: random.Random, number: int) -> str:
    verb, noun, other = chance.sample(WORDS, 3)
    return (
        f"def {verb}_{noun}_{number}({noun}, {other}):\n"
        f'    """Work out the {verb} of a {noun}."""\n'
        f"    return {noun}.{verb} + {other}.total * {chance.randrange(100)}\n"
    )
