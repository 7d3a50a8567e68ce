"""The tasks and their projects, as read from the TOML files under tasks/."""

import shutil
import tomllib
from collections import Counter
from pathlib import Path
from typing import Literal

from coding_agent.core.errors import AgentError
from coding_agent.core.messages import Json
from coding_agent.frontends.bench.tasks import BenchProject, BenchTask

FOLDER = Path(__file__).parent / "tasks"
SETS = ("dev", "held-out", "sample", "all", "exercises")
TOOLCHAINS = {"go": "go", "java": "javac", "javascript": "node", "php": "php", "ruby": "ruby", "rust": "cargo"}

# A whole job; words that hold the agent back; one edit or bug; and the public ones.
Group = Literal["everyday", "restraint", "edit", "exercise", "public edit", "public bug"]


class EvalError(AgentError):
    """The run cannot go on. The message says why."""


class Project(BenchProject):
    language: str  # Python and TypeScript projects get their test runners. Others use what the machine has.
    package: str = ""  # A real project at a pinned version, as pip or npm names it.
    drop: tuple[str, ...] = ()  # Folders of the package that its repository would not hold.

    @property
    def size(self) -> Literal["small", "large"]:
        return "large" if self.package else "small"

    @property
    def missing_program(self) -> str:
        program = TOOLCHAINS.get(self.language, "")
        return "" if shutil.which(program) else program


class Task(BenchTask):
    project: Project
    held_out: bool
    kind: str
    group: Group = "edit"
    sample: bool = False
    command: str = ""  # A shell command, which must succeed as well as the check.
    reads: tuple[str, ...] = ()  # Files that the task needs and the solution leaves alone.

    @property
    def right_files(self) -> list[str]:
        return sorted({*self.reads, *(patch.file for patch in self.solution)})

    def belongs_to(self, name: str) -> bool:
        if self.group == "exercise":
            return name == "exercises"
        return name in ("all", "held-out" if self.held_out else "dev") or (name == "sample" and self.sample)


def load_projects(folder: Path = FOLDER) -> dict[str, Json]:
    return {name: fields for found in _documents(folder).values() for name, fields in found.get("projects", {}).items()}


def _documents(folder: Path) -> dict[Path, Json]:
    return {path: tomllib.loads(path.read_text(encoding="utf-8")) for path in sorted(folder.rglob("*.toml"))}


def load_tasks(folder: Path = FOLDER) -> dict[str, Task]:
    """Every task by name, those in small projects first. A task may use a project from any file."""
    documents, projects = _documents(folder), load_projects(folder)
    tasks = [
        Task(**fields | {"name": name, "project": projects[fields["project"]], "held_out": "held_out" in path.parts})
        for path, document in documents.items()
        for name, fields in document.get("tasks", {}).items()
    ]
    if twins := [name for name, count in Counter(task.name for task in tasks).items() if count > 1]:
        raise ValueError(f"More than one task is named {', '.join(twins)}.")
    return {task.name: task for task in sorted(tasks, key=lambda task: (task.held_out, task.project.size == "large"))}
