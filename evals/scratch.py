"""A throwaway copy of a task's project, with a home folder of its own."""

import asyncio
import os
import shutil
import signal
import subprocess
import tempfile
from collections.abc import Coroutine, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from coding_agent.frontends.bench.folder import CHECK_OUTPUT_BYTES, TaskFolder
from coding_agent.frontends.bench.tasks import Substitution
from coding_agent.workspace.running.processes import Finished
from evals import downloads
from evals.catalog import EvalError, Task

T = TypeVar("T")

USER_SETTINGS = ("CODING_AGENT_", "AIDER_", "XDG_", "GIT_", "PROJECT_DIR", "VIRTUAL_ENV")
GRACE_SECONDS = 3
CHECK_SECONDS = 30
INTERPRETERS = {
    "python": ("check.py", "python"),
    "typescript": ("check.ts", "node --import tsx"),
    "javascript": ("check.cjs", "node"),
    "ruby": ("check.rb", "ruby"),
}


@dataclass(frozen=True)
class Ended:
    exit_code: int | None  # None if time ran out.
    stdout: str
    stderr: str


@dataclass(frozen=True)
class Scratch(TaskFolder):
    GENERATED = (*TaskFolder.GENERATED, "node_modules", ".aider.tags.cache.v4")

    task: Task

    @property
    def root(self) -> Path:
        return self.project.parent

    @property
    def home(self) -> Path:
        return self.root / "home"

    async def run_check(self) -> Finished:
        """In the project's language, and with the evals' own tools."""
        commands = [[self.task.command]] if self.task.command else []
        if self.task.check:
            if self.task.project.language not in INTERPRETERS:
                raise EvalError(f"{self.task.name}: a `check` can be in {', '.join(INTERPRETERS)}. Use `command`.")
            name, interpreter = INTERPRETERS[self.task.project.language]
            # Written from inside the sandbox, since the model may have left a link by this name.
            commands.insert(0, [f'printf %s "$1" > _{name} && {interpreter} _{name} && rm _{name}', self.task.check])
        for command, *arguments in commands:
            ended = self.run(self.confine(["sh", "-c", command, "sh", *arguments]), CHECK_SECONDS, PYTHONPATH="src")
            if ended.exit_code != 0:
                return Finished((ended.stdout + ended.stderr)[-CHECK_OUTPUT_BYTES:], ended.exit_code)
        return Finished("", 0)

    def confine(self, argv: Sequence[str], network: bool = False) -> list[str]:
        """The same command, able to write only here."""
        if not shutil.which("bwrap"):
            raise EvalError("The evals run code that a model wrote, and need bubblewrap (bwrap) to confine it.")
        mounts = ["--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc", "--bind", str(self.root), str(self.root)]
        isolation = ["--unshare-all", "--cap-drop", "ALL", "--die-with-parent", *(["--share-net"] if network else [])]
        return ["bwrap", *mounts, *isolation, "--setenv", "TMPDIR", str(self.home), "--", *argv]

    def run(self, argv: Sequence[str], seconds: float, **variables: str) -> Ended:
        """Run a command in the project. When time runs out it is interrupted, and then killed."""
        with tempfile.TemporaryFile() as stdout, tempfile.TemporaryFile() as stderr:
            process = subprocess.Popen(
                argv,
                cwd=self.project,
                env=self._environment() | variables,
                stdin=subprocess.DEVNULL,
                stdout=stdout,
                stderr=stderr,
                start_new_session=True,
            )
            try:
                exit_code = process.wait(seconds)
            except subprocess.TimeoutExpired:
                exit_code = None
            finally:
                _end(process)
            stdout.seek(0)
            stderr.seek(0)
            return Ended(exit_code, stdout.read().decode(errors="replace"), stderr.read().decode(errors="replace"))

    def _environment(self) -> dict[str, str]:
        inherited = {name: value for name, value in os.environ.items() if not name.startswith(USER_SETTINGS)}
        path = [downloads.python_tools() / "bin", self.project / "node_modules/.bin", os.environ["PATH"]]
        return inherited | {"HOME": str(self.home), "PATH": os.pathsep.join(map(str, path))}


@contextmanager
def scratch_for(task: Task) -> Iterator[Scratch]:
    """The project as the agent finds it: a git repository with the fault committed."""
    with tempfile.TemporaryDirectory(prefix="eval-") as root:
        scratch, project = Scratch(task, Path(root).resolve() / "project"), task.project
        scratch.home.mkdir()
        scratch.project.mkdir()
        if project.package:
            ignore = shutil.ignore_patterns(*project.drop)
            shutil.copytree(downloads.source(project), scratch.project, ignore=ignore, dirs_exist_ok=True)
        if project.language == "typescript":
            # A copy, since the agent's sandbox hides the user's cache.
            shutil.copytree(downloads.node_tools(), scratch.project / "node_modules", symlinks=True)
        if (project.files or project.package) and ".gitignore" not in project.files:
            scratch.apply([Substitution(file=".gitignore", new="\n".join(Scratch.GENERATED) + "\n")])
        scratch.lay_out()
        author = "-c user.name=Eval -c user.email=eval@example.com"
        commit = f"git init -q && git add -A && git {author} commit --allow-empty -qm Start"
        if (committed := scratch.run(["sh", "-c", commit], 60)).exit_code != 0:
            raise EvalError(f"git could not commit the project: {committed.stderr}")
        yield scratch


def complete(work: Coroutine[Any, Any, T]) -> T:
    """Unlike asyncio.run, this lets Ctrl-C interrupt a wait for a process."""
    with closing(asyncio.new_event_loop()) as loop:
        return loop.run_until_complete(work)


def _end(process: subprocess.Popen[bytes]) -> None:
    with suppress(ProcessLookupError, subprocess.TimeoutExpired):
        os.killpg(process.pid, signal.SIGINT)
        process.wait(GRACE_SECONDS)
    with suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGKILL)
    process.wait()
