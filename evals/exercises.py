"""The easy practice exercises of Exercism's Python track, as tasks. None of their text is kept in this repository."""

import json
from pathlib import Path

from coding_agent.frontends.bench.tasks import Substitution
from evals.catalog import EvalError, Project, Task

REPOSITORY = "https://github.com/exercism/python"
COMMIT = "007965b291cc3f299fa7087b34744714cc416383"
PREFIX = "exercise-"
HARDEST_EASY = 3  # Of 10.
INSTRUCTIONS = ("instructions.md", "instructions.append.md")


def load_exercises(track: Path) -> dict[str, Task]:
    try:
        listed = json.loads((track / "config.json").read_bytes())["exercises"]["practice"]
        easy = [entry["slug"] for entry in listed if _is_easy(entry["difficulty"], entry.get("status"))]
        return {PREFIX + slug: _task(track / "exercises/practice" / slug) for slug in sorted(easy)}
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise EvalError(f"{track} is not a copy of Exercism's Python track: {error}") from error


def _is_easy(difficulty: int, status: str | None) -> bool:
    return difficulty <= HARDEST_EASY and status not in ("deprecated", "wip")


def _task(folder: Path) -> Task:
    def read(name: str) -> str:
        return (folder / name).read_text(encoding="utf-8")

    module = folder.name.replace("-", "_")
    stub, tests = f"{module}.py", f"{module}_test.py"
    instructions = "\n".join(read(f".docs/{name}") for name in INSTRUCTIONS if (folder / ".docs" / name).exists())
    return Task(
        name=PREFIX + folder.name,
        project=Project(language="python", files={stub: read(stub)}),
        held_out=False,
        kind="exercise",
        group="exercise",
        prompts=(f"Implement {stub} as described below. Keep the names that it has.\n\n{instructions}",),
        # The tests arrive only with the check, so the agent can neither read nor change them.
        check=f"open({tests!r}, 'w', encoding='utf-8').write({read(tests)!r})",
        command=f"pytest -q {tests}",
        solution=(Substitution(file=stub, old=read(stub), new=read(".meta/example.py")),),
        free=(stub,),
    )
