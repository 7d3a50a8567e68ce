"""Tasks whose outcome code can judge, and the TOML files that hold them."""

import tomllib
from collections.abc import Iterable
from fnmatch import fnmatch
from importlib.resources import files

from pydantic import BaseModel, ConfigDict

from coding_agent.core.errors import AgentError

Snapshot = dict[str, bytes]


class TaskData(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class Substitution(TaskData):
    """Replaces every `old` in a file. Without `old`, adds to its end, or creates it."""

    file: str
    old: str = ""
    new: str


class BenchProject(TaskData):
    files: dict[str, str] = {}


class BenchTask(TaskData):
    name: str
    project: BenchProject
    prompts: tuple[str, ...]  # Any after the first are follow-ups.
    plant: tuple[Substitution, ...] = ()

    check: str = ""  # A program in the project's language, which must succeed.
    answer: tuple[str, ...] = ()  # Patterns that the last answer must all match.

    solution: tuple[Substitution, ...] = ()  # If there is none, any edit outside `free` fails the task.
    reference_answer: str = ""
    free: tuple[str, ...] = ()  # Globs of files that may be made or changed at will.

    def is_free(self, name: str) -> bool:
        return any(fnmatch(name, pattern) for pattern in self.free)


def built_in_tasks() -> list[BenchTask]:
    document = tomllib.loads(files(__package__).joinpath("tasks.toml").read_text(encoding="utf-8"))
    return [BenchTask(name=name, project=document["project"], **fields) for name, fields in document["tasks"].items()]


def substituted(before: Snapshot, substitutions: Iterable[Substitution]) -> Snapshot:
    """The new content of the files that the substitutions touch."""
    changed: Snapshot = {}
    for substitution in substitutions:
        content = changed.get(substitution.file, before.get(substitution.file, b""))
        old = substitution.old.encode()
        new = substitution.new.encode()
        if old not in content:
            raise AgentError(f"{substitution.file} does not hold {substitution.old!r}.")
        changed[substitution.file] = content.replace(old, new) if old else content + new
    return changed


def changed_files(before: Snapshot, after: Snapshot) -> list[str]:
    return sorted(name for name in before | after if before.get(name) != after.get(name))
