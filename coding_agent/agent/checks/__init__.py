"""Verifying a turn's edits, and telling what they broke from what was failing already."""

import time
from dataclasses import dataclass, field, replace

from coding_agent.agent.checks.discovery import find_test_command, named_test_command
from coding_agent.agent.checks.failures import essence, failing, never_ran, ran_tests
from coding_agent.agent.checks.findings import findings
from coding_agent.agent.checks.reverting import Files, revert
from coding_agent.agent.loop import Agent
from coding_agent.code.edit.patch import Patch
from coding_agent.code.grammars import language_of
from coding_agent.core.actions import Command, FileChange
from coding_agent.core.budget import Budget
from coding_agent.core.history import CheckReport, Step, ToolResult
from coding_agent.core.messages import ToolCall
from coding_agent.guard.paths import PathPolicy
from coding_agent.workspace.checkpoints import Checkpoints
from coding_agent.workspace.tree import ProjectTree

OWN_TIMEOUT = 1800
DISCOVERED_TIMEOUT = 120
_LEAST_PATIENCE = 15


@dataclass(frozen=True)
class Run:
    """One run of the check, and the turn's changes as they then stood."""

    failures: frozenset[str]
    output: str
    files: Files = field(default_factory=dict)


class Checks:
    def __init__(
        self,
        setting: str | None,
        paths: PathPolicy,
        tree: ProjectTree,
        checkpoints: Checkpoints,
        agent: Agent,
        budget: Budget,
    ) -> None:
        self._setting, self._paths, self._tree = setting, paths, tree
        self._agent, self._history = agent, agent.history
        self._checkpoints, self._budget = checkpoints, budget
        self.begin_turn("")

    def begin_turn(self, task: str) -> None:
        self._task = task
        self._begun = False
        self._command: Command | None = None
        self._obstacle = ""
        self._attempts: list[Run] = []
        self.baseline: Run | None = None
        self.latest: Run | None = None
        self.must_pass = self._setting is not None  # Otherwise it is enough to break nothing.

    @property
    def report(self) -> CheckReport | None:
        """How the check stands for the files as they were last verified."""
        if self._command is None or not self._history.changed_this_turn:
            return None
        command = self._command.text
        if self._obstacle or self.latest is None:
            return CheckReport(command, "not_checked", self._obstacle)
        if not self.latest.failures:
            return CheckReport(command, "passed")
        if not self.broken and not self.must_pass:
            return CheckReport(command, "failed_as_before", f"Failing already: {_some(self.latest.failures)}.")
        old = self.latest.failures - self.broken
        lines = [
            f"`{command}` fails.",
            f"Your edits broke: {_some(self.broken)}." if self.broken and self.baseline else "",
            f"Failing before your edits too: {_some(old)}." if old else "",
            essence(self.latest.output, self._budget.size(self._budget.result // 4)),
        ]
        return CheckReport(command, "failed", "\n".join(filter(None, lines)))

    @property
    def broken(self) -> frozenset[str]:
        """What fails now, and did not before the turn's edits."""
        return self._broken_in(self.latest) if self.latest else frozenset()

    async def command(self) -> Command | None:
        """The user's check, else the project's tests, without running it."""
        if self._setting:
            return None if self._setting == "off" else Command(self._setting, OWN_TIMEOUT, source="user")
        files = await self._tree.files()
        text = named_test_command(self._task) or find_test_command(self._paths.root, files, self._task)
        return Command(text, DISCOVERED_TIMEOUT, source="discovered") if text else None

    def resume_from(self, command: Command, baseline: Run | None, latest: Run | None) -> None:
        """Take over runs that were made on copies of the project, before and after the turn's edits."""
        self._begun, self._command, self.baseline, self.latest = True, command, baseline, latest

    async def before_edit(self) -> None:
        """Run the check on the untouched project, once a turn. Files that a command has left behind do not count."""
        if self._begun:
            return
        await self._begin()
        changes = await self._changes()
        if not any(change.before is not None or language_of(change.path.name) for change in changes):
            self.baseline = self.latest = await self._run(await self.snapshot())

    async def verify(self) -> CheckReport | None:
        if not self._history.changed_this_turn:
            return None
        await self._begin()
        files = await self.snapshot()
        if self.latest is None or files != self.latest.files:
            self.latest = await self._run(files)
            self._attempts += [self.latest] if self.latest else []
        return self.report

    async def proofread(self, answer: str) -> str:
        """Lost definitions, stale callers and undefined names in the files that the agent itself edited."""
        edited = {edit.path for edit in self._checkpoints.edits}
        changes = await self._changes()
        return await findings(Patch(self._paths, self._tree), changes, edited, f"{self._task} {answer}")

    async def adopt(self, call: ToolCall, result: ToolResult) -> None:
        """If the model has just run the check itself and it passed, it need not run again."""
        is_check = self._command and call.arguments.get("cmd") == self._command.text
        plain = call.arguments.keys() <= {"cmd", "timeout", "description"}
        if is_check and plain and result.ran and result.ran.exit_code == 0 and not never_ran(result.text, True):
            self.latest = Run(frozenset(), result.text, (await self.snapshot()))
            self._attempts.append(self.latest)

    async def settle(self) -> str:
        """Go back to the attempt that broke least and fixed most, and say which one is left."""
        if not self._attempts:
            return ""
        best = min(reversed(self._attempts), key=lambda run: (len(self._broken_in(run)), len(run.failures)))
        if best is not self.latest and (await self.restore(best.files)):
            number, attempts = self._attempts.index(best) + 1, len(self._attempts)
            await self.verify()  # What commands changed has stayed, so the outcome may differ.
            return f"I took back the edits after attempt {number} of {attempts}, the best one."
        return "The files are left as in the last attempt."

    async def snapshot(self) -> Files:
        """What the turn has made of each file that it changed."""
        return {change.path: change.after for change in (await self._changes())}

    async def restore(self, files: Files) -> bool:
        """Take back the edits made since a snapshot."""
        if not (await revert(self._agent, (await self._changes()), self._checkpoints.edits, files)):
            return False
        files = await self.snapshot()
        self.latest = next((run for run in (self.baseline, *self._attempts) if run and run.files == files), None)
        return True

    async def _begin(self) -> None:
        if not self._begun:
            self._begun, self._command = True, (await self.command())

    async def _changes(self) -> list[FileChange]:
        return (await self._checkpoints.changes()) if self._history.changed_this_turn else []

    def _broken_in(self, run: Run) -> frozenset[str]:
        return run.failures - self.baseline.failures if self.baseline else run.failures

    async def _run(self, files: Files) -> Run | None:
        command = self._command
        if command is None or self._obstacle:
            return None
        call = ToolCall("run_command", {"cmd": command.text})
        started = time.monotonic()
        (result,) = await self._agent.run(Step(calls=(call,), hidden=True), command)
        if command.source == "discovered" and self.latest is None and result.ran and ran_tests(result.text):
            # An edit that makes the tests hang must not cost the whole timeout at each attempt.
            patience = _LEAST_PATIENCE + 5 * round(time.monotonic() - started)
            self._command = replace(command, timeout=min(patience, DISCOVERED_TIMEOUT))
        if result.ran is None:
            self._obstacle = result.summary or result.text
        elif command.source == "discovered" and never_ran(result.text, result.ran.exit_code == 0):
            self._obstacle = "It found no tests, or its runner is not installed."
        elif result.ran.exit_code == 0:
            return Run(frozenset(), result.text, files)
        elif command.source == "discovered" and result.ran.exit_code is None and self.baseline is None:
            self._obstacle = f"It takes more than {DISCOVERED_TIMEOUT} s. Name a quicker one with --check."
        else:
            return Run(failing(result.text), result.text, files)
        return None


def _some(names: frozenset[str], limit: int = 4) -> str:
    shown = ", ".join(sorted(names)[:limit])
    return shown if len(names) <= limit else f"{shown} and {len(names) - limit} more"
