"""Running the check, on the project or on a copy, and telling what edits broke from what was failing already."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from coding_agent.agent.loop import Agent
from coding_agent.agent.verify.discovery import find_test_command, named_test_command
from coding_agent.agent.verify.failures import UNNAMED, failing, never_ran, ran_tests, trim_output
from coding_agent.agent.verify.problems import proofread
from coding_agent.agent.verify.reverting import Files, revert
from coding_agent.code.edit.patch import Patch
from coding_agent.code.grammars import language_of
from coding_agent.core.actions import Command, FileChange
from coding_agent.core.history import CheckReport, Step, ToolResult
from coding_agent.core.messages import ToolCall
from coding_agent.guard.paths import PathPolicy
from coding_agent.workspace.checkpoints import Checkpoints
from coding_agent.workspace.tree import ProjectTree

OWN_TIMEOUT = 1800
DISCOVERED_TIMEOUT = 120
MIN_TIMEOUT = 20
_CANNOT_START = (126, 127)  # The shell's statuses for a program that is missing or cannot be executed.


@dataclass(frozen=True)
class Run:
    """One run of the check, and the turn's changes as they then stood."""

    failures: frozenset[str]
    output: str
    files: Files = field(default_factory=dict)
    seconds: float = 0.0


@dataclass(frozen=True)
class NotRun:
    """Why a run says nothing about the code."""

    reason: str
    timed_out: bool = False


class Checks:
    def __init__(
        self, setting: str | None, paths: PathPolicy, tree: ProjectTree, checkpoints: Checkpoints, agent: Agent
    ) -> None:
        self._setting, self._paths, self._tree = setting, paths, tree
        self._checkpoints, self._agent = checkpoints, agent
        self.must_pass = setting not in (None, "off")  # Otherwise it is enough to break nothing.
        self.begin_turn("")

    def begin_turn(self, task: str) -> None:
        self._task = task
        self._command: Command | None = None
        self._has_begun = False
        self._is_skipped = self._setting == "off"
        self._obstacle: NotRun | None = None
        self._attempts: list[Run] = []
        self._trials: dict[object, Run | NotRun] = {}
        self.baseline: Run | None = None
        self.latest: Run | None = None

    def skip(self) -> None:
        """Leave the project's tests alone in this turn. The user's own check still runs."""
        if not self.must_pass:
            self._is_skipped, self._command = True, None

    @property
    def report(self) -> CheckReport | None:
        """How the check stands for the files as they were last verified."""
        if self._command is None:
            return None
        command = self._command.text
        if self.latest is None:
            return CheckReport(command, "not_checked", self._obstacle.reason if self._obstacle else "")
        if not self.latest.failures:
            return CheckReport(command, "passed")
        if self.broken or self.must_pass:
            return CheckReport(command, "failed", self._describe_failure(command, self.latest))
        if self.latest.failures == {UNNAMED}:
            return CheckReport(command, "not_checked", f"`{command}` fails without naming a test, as it did before.")
        return CheckReport(command, "failed_as_before", f"Failing already: {some(self.latest.failures)}.")

    @property
    def broken(self) -> frozenset[str]:
        """What fails now, and did not before the turn's edits."""
        return self._broken_in(self.latest) if self.latest else frozenset()

    async def command(self, files: Sequence[str] | None = None) -> Command | None:
        """The user's check, else the tests of a project with these files, without running it."""
        if self._command or self._is_skipped:
            return self._command
        if self._setting:
            self._command = Command(self._setting, OWN_TIMEOUT, source="user")
            return self._command
        files = files or await self._tree.files()
        if text := named_test_command(self._task) or find_test_command(self._paths.root, files, self._task):
            self._command = Command(text, DISCOVERED_TIMEOUT, source="discovered")
        return self._command

    async def try_out(self, patch: Patch, label: str = "") -> Run | NotRun:
        """Run the check on a throwaway copy of the project that has the patch, once for each patch."""
        command = await self.command(await patch.files())
        if command is None:
            return NotRun("The project has no tests.")
        key = patch.changes()
        if key not in self._trials:
            call = ToolCall("run_command", {"cmd": label or command.text, "trial": True})
            self._trials[key] = await self._execute(call, replace(command, trial=patch.changes()))
        return self._trials[key]

    async def adopt_trials(self, before: Run | None, after: Run, patch: Patch) -> None:
        """Let runs on copies stand for a patch that was applied as tried. The user's check runs for real too."""
        self._has_begun, self.baseline = True, before
        files = await self.snapshot()
        if not self.must_pass and files == {change.path: change.after for change in patch.changes()}:
            self.latest = replace(after, files=files)

    async def before_edit(self) -> None:
        """Run the check on the untouched project, once a turn. Files that a command has left behind do not count."""
        if self._has_begun:
            return
        self._has_begun = True
        changes = await self.changes()
        if not any(change.before is not None or language_of(change.path.name) for change in changes):
            self.baseline = self.latest = await self._run(await self.snapshot())

    async def verify(self) -> CheckReport | None:
        """Run the check unless it has run on the files as they are now."""
        self._has_begun = True
        files = await self.snapshot()
        if self.latest is None or files != self.latest.files:
            self.latest = await self._run(files)
            if self.latest:
                self._attempts.append(self.latest)
        return self.report

    async def proofread(self, answer: str) -> str:
        """Lost definitions, stale callers and undefined names in the files that the agent itself edited."""
        edited = {edit.path for edit in self._checkpoints.edits}
        return await proofread(Patch(self._paths, self._tree), await self.changes(), edited, f"{self._task} {answer}")

    async def adopt(self, call: ToolCall, result: ToolResult) -> None:
        """If the model has just run the check itself and it passed, it need not run again."""
        is_check = self._command and call.arguments.get("cmd") == self._command.text
        plain = call.arguments.keys() <= {"cmd", "timeout", "description"}
        if is_check and plain and result.ran and result.ran.exit_code == 0 and not never_ran(result.text, True):
            seconds = self.baseline.seconds if self.baseline else float("inf")
            self.latest = Run(frozenset(), result.text, await self.snapshot(), seconds)
            self._attempts.append(self.latest)

    async def settle(self) -> str:
        """Go back to the attempt that broke least and fixed most, and say which one is left."""
        if not self._attempts:
            return ""
        best = min(reversed(self._attempts), key=lambda run: (len(self._broken_in(run)), len(run.failures)))
        if best is not self.latest and await self.restore(best.files):
            number, attempts = self._attempts.index(best) + 1, len(self._attempts)
            await self.verify()  # What commands changed has stayed, so the outcome may differ.
            return f"I took back the edits after attempt {number} of {attempts}, the best one."
        return "The files are left as in the last attempt."

    async def restore(self, files: Files) -> bool:
        """Take back the edits made since a snapshot."""
        if not await revert(self._agent, await self.changes(), self._checkpoints.edits, files):
            return False
        files = await self.snapshot()
        self.latest = next((run for run in (self.baseline, *self._attempts) if run and run.files == files), None)
        return True

    async def changes(self) -> list[FileChange]:
        """All that the turn has changed, by edits and by commands."""
        return await self._checkpoints.changes() if self._agent.history.changed_this_turn else []

    async def snapshot(self) -> Files:
        return {change.path: change.after for change in await self.changes()}

    def _broken_in(self, run: Run) -> frozenset[str]:
        return run.failures - self.baseline.failures if self.baseline else run.failures

    def _describe_failure(self, command: str, run: Run) -> str:
        lines = [f"`{command}` fails."]
        if self.broken and self.baseline:
            lines.append(f"Your edits broke: {some(self.broken)}.")
        if old := run.failures - self.broken:
            lines.append(f"Failing before your edits too: {some(old)}.")
        budget = self._agent.budget
        return "\n".join([*lines, trim_output(run.output, budget.size(budget.result // 4))]).strip()

    async def _run(self, files: Files) -> Run | None:
        """A check that could not run is not tried again, unless it did run earlier in the turn."""
        command = await self.command()
        if command is None or (self._obstacle and not self.baseline):
            return None
        outcome = await self._execute(ToolCall("run_command", {"cmd": command.text}), command)
        if isinstance(outcome, NotRun):
            self._obstacle = outcome
            return None
        return replace(outcome, files=files)

    async def _execute(self, call: ToolCall, command: Command) -> Run | NotRun:
        started = time.monotonic()
        (result,) = await self._agent.run(Step(calls=(call,), hidden=True), command)
        seconds = time.monotonic() - started
        if result.ran is None:
            return NotRun(result.summary or result.text)
        exit_code = result.ran.exit_code
        if exit_code is None:
            return NotRun(f"`{command.text}` did not finish in {command.timeout:.0f} s.", timed_out=True)
        if exit_code in _CANNOT_START:
            return NotRun(f"`{command.text}` could not start: {trim_output(result.text, 200)}")
        if command.source == "discovered":
            if never_ran(result.text, exit_code == 0):
                return NotRun("It found no tests, or its runner is not installed.")
            if ran_tests(result.text):  # An edit that makes them hang must not cost the whole timeout.
                timeout = min(MIN_TIMEOUT + 5 * round(seconds), DISCOVERED_TIMEOUT)
                self._command = replace(command, timeout=timeout, trial=None)
        failures = failing(result.text) if exit_code else frozenset()
        return Run(failures, result.text, seconds=seconds)


def some(names: frozenset[str], limit: int = 4) -> str:
    shown = ", ".join(sorted(names)[:limit])
    return shown if len(names) <= limit else f"{shown} and {len(names) - limit} more"
