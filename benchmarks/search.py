"""The search_code tool against ripgrep, on 20,000 files."""

import asyncio
from functools import partial
from pathlib import Path

from benchmarks.common import compare, run, synthetic_project
from coding_agent.app import open_workbench
from coding_agent.core.actions import Verdict
from coding_agent.core.settings import Settings
from coding_agent.tools.files.finder import Finder
from coding_agent.tools.files.searching import SearchCode, Searcher
from coding_agent.tools.symbols import Symbols

FILES = 20_000
QUERIES = {"a rare word": "_12345", "a regex": r"def \w+_order_77\d\b", "a common word": "price"}


async def measure(root: Path) -> None:
    async with open_workbench(Settings(root, sandbox="off")) as bench:
        paths = bench.paths
        tree = bench.tree
        budget = bench.budget
        symbols = Symbols(paths, tree, bench.index, bench.language_servers, budget)
        searcher = Searcher(paths, Finder(paths, tree), tree, budget, symbols)

        async def search(query: str) -> None:
            prepared = await searcher.plan(SearchCode(query=query))
            await prepared.run(Verdict("allow"))

        for label, query in QUERIES.items():
            ripgrep = partial(run, root, "rg", "--line-number", query, ".")
            await compare(f"search_code against rg, {label}", partial(search, query), ripgrep)


if __name__ == "__main__":
    with synthetic_project(FILES) as project:
        asyncio.run(measure(project))
