"""How often a question finds its file and a task its definition, in three real projects fetched at pinned versions."""

import argparse
import asyncio
import os
import subprocess
import tempfile
import tomllib
from collections import Counter, defaultdict
from fnmatch import fnmatchcase
from pathlib import Path

from coding_agent.code.index.search import Embedder, Index
from coding_agent.code.index.words import Query
from coding_agent.guard.paths import PathPolicy
from coding_agent.providers.ollama.embeddings import OllamaEmbedder
from coding_agent.workspace.tree import ProjectTree

CASES = Path(__file__).parent / "cases"
PROJECTS = tomllib.loads((CASES / "retrieval_questions.toml").read_text(encoding="utf-8"))
TASKS = tomllib.loads((CASES / "retrieval_tasks.toml").read_text(encoding="utf-8"))
TOP = 5


class Tally:
    """For each group of questions or tasks, how many each method got right."""

    def __init__(self) -> None:
        self._asked: Counter[str] = Counter()
        self._right: defaultdict[str, Counter[str]] = defaultdict(Counter)

    def add(self, kind: str, project: str, number: int, hits: dict[str, list[bool]]) -> None:
        """`hits` says, for each method, which of its results were right."""
        for group in (project, "held out" if number % 3 == 0 else "tuned on", "total"):
            for top in (TOP, 1):
                label = f"{kind}, top {top}, {group}"
                self._asked[label] += 1
                self._right[label].update({method: int(any(right[:top])) for method, right in hits.items()})

    def show(self) -> None:
        for label, asked in sorted(self._asked.items()):
            shares = (f"{method} {right} ({right / asked:.0%})" for method, right in self._right[label].items())
            print(f"{label}, of {asked}: {', '.join(shares)}")


def fetch(name: str, cache: Path) -> Path:
    root: Path = cache / name / PROJECTS[name]["root"]
    if not root.exists():
        (cache / name).mkdir(parents=True, exist_ok=True)
        subprocess.run(PROJECTS[name]["fetch"], shell=True, cwd=cache / name, check=True, stdout=subprocess.DEVNULL)
    return root


def by_ripgrep(root: Path, question: str) -> list[str]:
    """Files by how many of the question's words they hold, then by how many lines match."""
    words: Counter[str] = Counter()
    lines: Counter[str] = Counter()
    for term in Query.parse(question).terms:
        found = subprocess.run(["rg", "--count", "--ignore-case", term, "."], cwd=root, capture_output=True, text=True)
        for path, _, count in (line.removeprefix("./").rpartition(":") for line in found.stdout.splitlines()):
            words[path] += 1
            lines[path] += int(count)
    return sorted(words, key=lambda path: (-words[path], -lines[path], path))


async def by_index(index: Index, question: str) -> list[str]:
    return list(dict.fromkeys(unit.path for unit in await index.search(question, 200)))


async def unit_hits(index: Index, task: str, patterns: str) -> list[bool]:
    units = await index.search(task, TOP)
    return [any(fnmatchcase(unit.name, pattern) for pattern in patterns.split()) for unit in units]


async def score(name: str, root: Path, embedder: Embedder | None, tally: Tally) -> None:
    paths = PathPolicy(root)
    indexes = {"BM25": Index(ProjectTree(paths), paths, None)}
    if embedder:
        indexes["fused"] = Index(ProjectTree(paths), paths, embedder)
    for index in indexes.values():
        await index.refresh()
    for number, (question, answer) in enumerate(PROJECTS[name]["questions"], 1):
        assert (root / answer).is_file(), answer
        rankings = {"rg": by_ripgrep(root, question)}
        rankings |= {method: await by_index(index, question) for method, index in indexes.items()}
        hits = {method: [path == answer for path in ranking] for method, ranking in rankings.items()}
        tally.add("questions", name, number, hits)
    for number, (task, patterns) in enumerate(TASKS[name], 1):
        hits = {method: await unit_hits(index, task, patterns) for method, index in indexes.items()}
        tally.add("tasks", name, number, hits)
    for index in indexes.values():
        await index.close()


async def main(cache: Path, model: str | None) -> None:
    roots = {name: fetch(name, cache) for name in PROJECTS}
    os.environ["XDG_DATA_HOME"] = str(cache / "data")
    embedder = OllamaEmbedder(os.environ.get("OLLAMA_HOST"), model) if model else None
    tally = Tally()
    for name, root in roots.items():
        await score(name, root, embedder, tally)
    tally.show()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--embedder", metavar="MODEL", help="an embedding model in Ollama, to score fused ranking")
    parser.add_argument("--cache", type=Path, help="a folder that keeps the projects and their vectors between runs")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        asyncio.run(main((arguments.cache or Path(scratch)).resolve(), arguments.embedder))
