"""A throwaway copy of a task's project."""

import os
import shutil
import sys
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

from coding_agent.core.errors import AgentError
from coding_agent.frontends.bench.tasks import BenchTask, Snapshot, Substitution, substituted
from coding_agent.guard.paths import PathPolicy
from coding_agent.storage.places import project_dir
from coding_agent.workspace.running.processes import Finished, run_process
from coding_agent.workspace.sandbox import Sandbox

CHECK_SECONDS = 10
CHECK_OUTPUT_BYTES = 1500


@dataclass(frozen=True)
class TaskFolder:
    GENERATED: ClassVar[tuple[str, ...]] = ("__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache")

    task: BenchTask
    project: Path

    def apply(self, substitutions: Iterable[Substitution]) -> None:
        for name, content in substituted(self.snapshot(), substitutions).items():
            (self.project / name).parent.mkdir(parents=True, exist_ok=True)
            (self.project / name).write_bytes(content)

    def lay_out(self) -> None:
        """Write the project's files, with the task's fault in them."""
        files = (Substitution(file=name, new=text) for name, text in self.task.project.files.items())
        self.apply([*files, *self.task.plant])

    def snapshot(self) -> Snapshot:
        files = {}
        for folder, folders, names in os.walk(self.project):
            folders[:] = [name for name in folders if name not in (".git", *self.GENERATED)]
            for path in (Path(folder, name) for name in names):
                if path.is_file() and not path.is_symlink():
                    files[path.relative_to(self.project).as_posix()] = path.read_bytes()
        return files

    async def run_check(self) -> Finished:
        """The check runs what a model wrote, so never outside the sandbox."""
        with closing(Sandbox(PathPolicy(self.project), "on")) as sandbox:
            if sandbox.state == "off":
                raise AgentError(f"The tasks run a model's code, so they need the sandbox. {sandbox.problem}")
            # Cached bytecode would hide an edit that kept a file's size and second.
            python = [sys.executable, "-B", "-X", f"pycache_prefix={os.devnull}"]
            argv = sandbox.wrap([*python, "-c", self.task.check], read_only=True)
            return await run_process(argv, self.project, sandbox.environment(), CHECK_SECONDS, CHECK_OUTPUT_BYTES)


@contextmanager
def task_folder(task: BenchTask) -> Iterator[TaskFolder]:
    """Afterwards nothing is left: neither the project, nor the conversation and checkpoints that it gave rise to."""
    with tempfile.TemporaryDirectory(prefix="coding-agent-bench-") as name:
        folder = TaskFolder(task, Path(name).resolve())
        try:
            folder.lay_out()
            yield folder
        finally:
            shutil.rmtree(project_dir(folder.project))
