"""What shows a bug, and so tells when it is fixed."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from textwrap import dedent

from coding_agent.agent.context.trimming import clip
from coding_agent.agent.guided.attempts.attempt import Attempt
from coding_agent.agent.guided.attempts.evidence import confidence_in
from coding_agent.agent.guided.bugs.values import ROUND_NUMBERS, Value, figures_in, is_a_figure, values_in
from coding_agent.agent.guided.locate.examples import prints
from coding_agent.agent.guided.verify.judge import Judge
from coding_agent.agent.guided.verify.programs import MAX_QUOTED
from coding_agent.agent.guided.verify.trials import Output
from coding_agent.agent.verify.failures import failing
from coding_agent.code.edit.patch import Patch
from coding_agent.core.history import Confidence

MAX_SLIPS = 60
MAX_SECONDS_FOR_SLIPS = 40


@dataclass(frozen=True)
class Symptom(ABC):
    command: str  # It runs the faulty code.

    @property
    @abstractmethod
    def goal(self) -> str:
        """The end of the sentence "I am looking for a fix with which"."""

    @property
    def own_values(self) -> set[Value]:
        """A function that comes to spell one of these out may pass, and fix nothing."""
        return set()

    @property
    def max_slips(self) -> int:
        """How many fixes of one word to try."""
        return MAX_SLIPS

    @abstractmethod
    async def is_cured(self, judge: Judge, patch: Patch) -> bool: ...

    async def confidence(self, judge: Judge, attempt: Attempt) -> Confidence | None:
        return await confidence_in(attempt, judge)


@dataclass(frozen=True)
class FailingTest(Symptom):
    names: frozenset[str]  # Those that the user names, else all that fail.
    alone: Patch  # The project, with its other tests switched off.
    seconds: float  # That the tests take.

    @property
    def goal(self) -> str:
        return "the failing test passes"

    @property
    def max_slips(self) -> int:
        return min(MAX_SLIPS, int(MAX_SECONDS_FOR_SLIPS / self.seconds))

    async def is_cured(self, judge: Judge, patch: Patch) -> bool:
        """The one test goes first, under a short time limit, since a fix may loop for ever."""
        trials = judge.programs.trials
        before = await trials.run(self.command, self.alone)
        after = await trials.run(self.command, self.alone.including(*patch.changes()))
        if before is None or after is None or (after.failed and failing(after.text) >= failing(before.text)):
            return False
        return bool(await judge.mended_tests(patch) & self.names)


@dataclass(frozen=True)
class MissingValue(Symptom):
    report: str
    printed: str  # What the command prints today.
    expected: str  # The figure, name or phrase that it should print too, as the user wrote it.

    @property
    def goal(self) -> str:
        return f"`{self.command}` prints {self.expected}"

    @property
    def own_values(self) -> set[Value]:
        if self._is_a_phrase:
            return _spelled_out(f"{self.command} {self.printed}", self.expected)
        values = values_in(f"{self.command} {self.printed} {self.expected}") - ROUND_NUMBERS
        return values | values_in(self.expected) if self._is_exacting else values

    async def is_cured(self, judge: Judge, patch: Patch) -> bool:
        return bool(self._cured_line(await judge.programs.trials.run(self.command, patch)))

    async def confidence(self, judge: Judge, attempt: Attempt) -> Confidence:
        output = await judge.programs.trials.run(self.command, attempt.patch)
        line = self._cured_line(output)
        if output is None or not line:
            return Confidence("unsure", f"`{self.command}` does not print {self.expected}.")
        evidence = f"`{self.command}` now prints: {line}"
        if not self._is_exacting:
            return Confidence("likely", evidence)
        if self._persists_in(output):
            return Confidence("unsure", f"The lines with the figures that you reported are as they were. {evidence}")
        return Confidence("tested", evidence)

    @property
    def _is_a_phrase(self) -> bool:
        return " " in self.expected

    @property
    def _is_exacting(self) -> bool:
        """Whether the expected value can hardly come by chance. One digit can, and a name that a filter lets by."""
        return self._is_a_phrase or (is_a_figure(self.expected) and len(self.expected) > 1)

    def _cured_line(self, output: Output | None) -> str:
        """The line of a new output that has what is expected, or nothing."""
        lines = output.text.split("\n") if output and not output.failed else []
        line = next(filter(self._has_the_value, lines), "")
        return clip(" ".join(line.split()), MAX_QUOTED)

    def _has_the_value(self, line: str) -> bool:
        if self._is_a_phrase:
            return prints(line, self.expected)
        return values_in(self.expected) <= values_in(line)

    def _persists_in(self, output: Output) -> bool:
        """Whether each line with a figure of the report is printed as before. The right one is then in another row."""
        figures = values_in(" ".join(figures_in(self.report)))
        reported = [line.split() for line in self.printed.split("\n") if figures & values_in(line)]
        now = [line.split() for line in output.text.split("\n")]
        return bool(reported) and all(line in now for line in reported)


@dataclass(frozen=True)
class WrongLines(Symptom):
    wrong: str  # Lines that the user has pasted, and that the command prints today.
    right: str  # Those that the user has pasted to take their place.
    has: Callable[[str, str], bool]  # Whether a text has some lines.

    @property
    def goal(self) -> str:
        return f"`{self.command}` prints the lines that you expect"

    @property
    def own_values(self) -> set[Value]:
        return _spelled_out(f"{self.command} {self.wrong}", self.right)

    async def is_cured(self, judge: Judge, patch: Patch) -> bool:
        output = await judge.programs.trials.run(self.command, patch)
        if output is None or output.failed or not self.has(output.text, self.right):
            return False
        return self.has(self.right, self.wrong) or not self.has(output.text, self.wrong)

    async def confidence(self, judge: Judge, attempt: Attempt) -> Confidence:
        return Confidence("tested", f"`{self.command}` now prints the lines that you expect.")


def _spelled_out(today: str, expected: str) -> set[Value]:
    """A word that is only expected may rightly come into the code, to mend its wording."""
    return values_in(" ".join([today, *figures_in(expected)])) - ROUND_NUMBERS


def has_lines(text: str, lines: str) -> bool:
    """Whether a text has some whole lines in a row, whatever their spacing."""
    return _unspaced(lines) in _unspaced(text)


def has_spaced_lines(text: str, lines: str) -> bool:
    """The same, where the spacing is the bug."""
    return _trimmed(dedent(lines)) in _trimmed(text)


def _trimmed(text: str) -> str:
    return "\n".join(map(str.rstrip, text.strip().split("\n"))) + "\n"


def _unspaced(text: str) -> str:
    return "".join(f"\n{' '.join(line.split())}" for line in text.split("\n") if line.strip()) + "\n"
