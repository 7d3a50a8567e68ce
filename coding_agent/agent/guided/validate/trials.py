"""Running the tests and the program on a throwaway copy of the project that has the patch."""

import re
import time
from dataclasses import dataclass, field, replace

from coding_agent.agent.checks import DISCOVERED_TIMEOUT, Run
from coding_agent.agent.checks.discovery import find_test_command
from coding_agent.agent.checks.failures import complaint, failing, never_ran, ran_tests, report_on
from coding_agent.agent.guided.locate.suspects import failing_test, raised_in
from coding_agent.agent.guided.turn import GuidedTurn
from coding_agent.code.edit.patch import Patch
from coding_agent.code.index.roles import is_own_code, is_test
from coding_agent.code.validate import Problem
from coding_agent.core.actions import Command
from coding_agent.core.history import CheckReport, Step, ToolResult
from coding_agent.core.messages import ToolCall

_START_SECONDS = 8
_LEAST_PATIENCE = 20
COMPLAINT_SIZE = 400
# Faults of the code itself, whatever its input was. A usage error or a missing file is none.
CRASH = re.compile(
    r"^.*(?:\b(?:Name|Import|ModuleNotFound|Syntax|Attribute|Reference|UnboundLocal|NoMethod|Load|Key)Error\b"
    r"|TypeError: (?!Cannot read|.*(?:None|undefined))|Fatal error|Cannot find module"
    r"|\.go:\d+:\d+: |\.java:\d+: error|^error\[).*",
    re.MULTILINE,
)


@dataclass
class Trials:
    turn: GuidedTurn
    patience: float = 0  # Seconds, once a run has shown how long the tests take.
    is_refused: bool = False
    verdicts: dict[tuple[object, ...], Run] = field(default_factory=dict)
    examples: dict[str, str] = field(default_factory=dict)
    results: dict[tuple[object, ...], ToolResult] = field(default_factory=dict)

    async def tests(self, patch: Patch, remark: str = "") -> Run | None:
        """None if there are none, or they cannot be run."""
        command, started = (await self._check(patch)), time.monotonic()
        result = (
            (await self._run(replace(command, timeout=self.patience or command.timeout), patch, remark))
            if command
            else None
        )
        if not (command and result and result.ran):
            return None
        if command.source == "discovered" and never_ran(result.text, result.ran.exit_code == 0):
            return None
        if not self.patience and ran_tests(result.text):  # A patch that makes the tests hang must not cost minutes.
            self.patience = _LEAST_PATIENCE + 5 * (time.monotonic() - started)
        failures = frozenset() if result.ran.exit_code == 0 else failing(result.text)
        return self.verdicts.setdefault(tuple(patch.texts.items()), Run(failures, result.text))

    async def conclude(self, patch: Patch) -> CheckReport | None:
        """The check's outcome, once the patch is applied. The user's own check runs on the real project too."""
        command, checks = (await self._check(patch)), self.turn.checks
        if command:
            before, after = self.verdicts.get(()), self.verdicts.get(tuple(patch.texts.items()))
            checks.resume_from(command, before, after if command.source == "discovered" else None)
        return checks.report if checks.latest else (await checks.verify())

    async def _check(self, patch: Patch) -> Command | None:
        command = await self.turn.checks.command()
        if command is None and any(map(is_test, patch.changed)) and not self.turn.checks.must_pass:
            text = find_test_command(patch.paths.root, (await patch.files()), "")
            return Command(text, DISCOVERED_TIMEOUT, source="discovered") if text else None
        return command

    async def start(self, command: str, patch: Patch | None = None) -> tuple[str, bool]:
        """What a command prints, and whether it fails. Without a patch, on the project as it is."""
        patch = patch or self.turn.untouched
        unrelated = [patch.original(path) for path in patch.changed if is_test(path) and "test" not in command]
        result = await self._run(Command(command, _START_SECONDS), patch.having(*unrelated))
        if not (result and result.ran):
            return "", False
        return result.text.rpartition(f"[{result.summary}]")[0].strip(), bool(result.ran.exit_code)

    async def broken_tests(self, patch: Patch) -> list[Problem]:
        before, after = (await self.tests(self.turn.untouched)), (await self.tests(patch))
        broken = after.failures - (before.failures if before else frozenset()) if after else frozenset()
        return [self._blame(patch, report_on(after.output, broken))] if after and broken else []

    def _blame(self, patch: Patch, output: str) -> Problem:
        """An error is the fault of the code that raised it. A failed assertion is a new test's own, or the change's."""
        said, test = complaint(output, COMPLAINT_SIZE), failing_test(patch, output)
        raised = next((frame for frame in raised_in(patch, output) if frame.unit.path in patch.changed), None)
        tests = [path for path in patch.changed if is_test(path)]
        if (
            tests
            and self.turn.intent.of("test")
            and (test is None or test.unit.path in tests)
            and not (raised and CRASH.search(output))
        ):
            return Problem(tests[0], f"The new test fails:\n{said}")
        if raised:
            return Problem(raised.unit.path, f"The tests fail:\n{said}", raised.line, was_raised=True)
        may_be_outdated = bool(self.turn.intent.of("change", "remove")) and not CRASH.search(output)
        path = next(filter(is_own_code, patch.changed), patch.changed[0])
        return Problem(path, f"The tests fail:\n{said}", blocks=not may_be_outdated, is_final=may_be_outdated)

    async def _run(self, command: Command, patch: Patch, remark: str = "") -> ToolResult | None:
        key = (command.text, *patch.texts.items())
        if key not in self.results and not (self.is_refused or self.turn.planning):
            call = ToolCall("run_command", {"cmd": remark or command.text, "trial": True})
            (self.results[key],) = await self.turn.project.agent.run(
                Step(calls=(call,), hidden=True), replace(command, trial=patch.changes())
            )
            self.is_refused = self.results[key].status in ("refused", "blocked") and command.source != "model"
        return self.results.get(key)
