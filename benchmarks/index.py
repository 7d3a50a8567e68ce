"""What the index costs: a refresh against `git status`, and how a build grows with the tree."""

import asyncio
import multiprocessing
import resource
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from benchmarks.common import commit_all, compare, run, seconds, synthetic_project
from coding_agent.code.index.search import Index
from coding_agent.guard.paths import PathPolicy
from coding_agent.workspace.tree import ProjectTree

SIZES = (2_000, 20_000)


async def measure(root: Path, files: int) -> tuple[float, int]:
    paths = PathPolicy(root)
    index = Index(ProjectTree(paths), paths, None)
    build = await seconds(index.refresh)
    memory = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    await compare(f"{files:,} files, refresh against git status", index.refresh, lambda: run(root, "git", "status"))
    search = await seconds(lambda: index.search("how is the price of an order worked out", 5))
    print(f"{files:,} files: build {build:.1f} s, search {search:.2f} s, peak memory {memory:,} (KB on Linux)")
    await index.close()
    return build, memory


def measure_alone(root: Path, files: int) -> tuple[float, int]:
    return asyncio.run(measure(root, files))


def main() -> None:
    results = []
    for files in SIZES:
        with synthetic_project(files) as root:
            commit_all(root)
            # A fresh process has a peak memory of its own.
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
                results.append(process.submit(measure_alone, root, files).result())
    (small_time, small_memory), (large_time, large_memory) = results
    print(f"{SIZES[1] // SIZES[0]}x the files: {large_time / small_time:.1f}x the time, ", end="")
    print(f"{large_memory / small_memory:.1f}x the memory")


if __name__ == "__main__":
    main()
