"""How often the right file is among the first five, in three real projects that are fetched at pinned versions."""

import argparse
import asyncio
import os
import subprocess
import tempfile
import tomllib
from collections import Counter
from pathlib import Path

from coding_agent.code.index import Index
from coding_agent.code.index.words import Query
from coding_agent.guard.paths import PathPolicy
from coding_agent.providers.ollama.embeddings import OllamaEmbedder
from coding_agent.workspace.tree import ProjectTree

PROJECTS = tomllib.loads(Path(__file__).with_name("retrieval_questions.toml").read_text())
TOP = 5


def fetch(name: str, cache: Path) -> Path:
    root = cache / name / PROJECTS[name]["root"]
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


async def score(name: str, root: Path, embedder: OllamaEmbedder | None, tally: dict[str, Counter[str]]) -> None:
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
        for group in (name, "held out" if number % 3 == 0 else "tuned on", "all"):
            tally[group].update(["questions", *(method for method in rankings if answer in rankings[method][:TOP])])
        tally["all, first place"].update(["questions", *(m for m in rankings if answer in rankings[m][:1])])
    for index in indexes.values():
        await index.close()


async def main(cache: Path, model: str | None) -> None:
    roots = {name: fetch(name, cache) for name in PROJECTS}
    os.environ["XDG_DATA_HOME"] = str(cache / "data")
    embedder = OllamaEmbedder(os.environ.get("OLLAMA_HOST"), model) if model else None
    tally = {group: Counter[str]() for group in (*PROJECTS, "tuned on", "held out", "all", "all, first place")}
    for name, root in roots.items():
        await score(name, root, embedder, tally)
    for group, counts in tally.items():
        methods = ["rg", "BM25", "fused"] if embedder else ["rg", "BM25"]
        shares = (f"{method} {counts[method]} ({counts[method] / counts['questions']:.0%})" for method in methods)
        print(f"{group}, of {counts['questions']}: {', '.join(shares)}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--embedder", metavar="MODEL", help="an embedding model in Ollama, to score fused ranking")
    parser.add_argument("--cache", type=Path, help="a folder that keeps the projects and their vectors between runs")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        asyncio.run(main((arguments.cache or Path(scratch)).resolve(), arguments.embedder))
