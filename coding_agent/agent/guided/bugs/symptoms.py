"""What shows a bug in a command's output, and so tells when it is fixed."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from textwrap import dedent

from coding_agent.agent.context.trimming import clip
from coding_agent.agent.guided.bugs.values import ROUND_NUMBERS, Value, figures_in, is_a_figure, values_in
from coding_agent.agent.guided.locate.examples import prints
from coding_agent.agent.guided.verify.programs import MAX_QUOTED
from coding_agent.core.history import Confidence


@dataclass(frozen=True)
class Symptom(ABC):
    command: str  # It runs the faulty code.

    @property
    @abstractmethod
    def goal(self) -> str:
        """The end of the sentence "I am looking for a fix with which"."""

    @property
    @abstractmethod
    def own_values(self) -> set[Value]:
        """A function that comes to spell one of these out may pass, and fix nothing."""

    @abstractmethod
    def cure_in(self, output: str) -> Confidence | None:
        """How well a new output of the command shows that the bug is fixed. None if the symptom is still there."""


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

    def cure_in(self, output: str) -> Confidence | None:
        line = next(filter(self._has_the_value, output.split("\n")), None)
        if line is None:
            return None
        evidence = f"`{self.command}` now prints: {clip(' '.join(line.split()), MAX_QUOTED)}"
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

    def _has_the_value(self, line: str) -> bool:
        if self._is_a_phrase:
            return prints(line, self.expected)
        return values_in(self.expected) <= values_in(line)

    def _persists_in(self, output: str) -> bool:
        """Whether each line with a figure of the report is printed as before. The right one is then in another row."""
        figures = values_in(" ".join(figures_in(self.report)))
        reported = [line.split() for line in self.printed.split("\n") if figures & values_in(line)]
        now = [line.split() for line in output.split("\n")]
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

    def cure_in(self, output: str) -> Confidence | None:
        if not self.has(output, self.right):
            return None
        if self.has(output, self.wrong) and not self.has(self.right, self.wrong):
            return None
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
