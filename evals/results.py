"""What each attempt came to, as stored and as printed."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ValidationError

from evals.catalog import EvalError, Group

COLUMNS = ("Run", "Tasks", "Passed", "Seconds", "Seconds a pass", "Tokens read", "Tokens written", "With damage")


class Result(BaseModel):
    version: Literal[1] = 1
    run: str  # The agent, the model and any settings.
    task: str
    group: Group = "edit"
    size: Literal["small", "large"]
    held_out: bool
    passed: bool
    seconds: float
    prompt_tokens: int
    output_tokens: int
    stop_reason: str
    confidence: str | None = None
    failure: str  # Without the check's output, which names folders of the machine.
    damage: list[str]

    @property
    def row(self) -> str:
        """Where the table counts it."""
        if self.group == "exercise":
            return "exercises"
        group = f"edit, {self.size}" if self.group == "edit" else self.group
        return f"{'held-out' if self.held_out else 'dev'}, {group}"

    def line(self) -> str:
        notes = "; ".join(filter(None, [self.stop_reason, self.confidence, self.failure, *self.damage]))
        figures = f"{self.seconds:4.0f} s {self.prompt_tokens:6} + {self.output_tokens:<4} tokens"
        return f"{'pass' if self.passed else 'FAIL'}  {self.task:28} {figures}  {notes}"


def load_results(path: Path) -> list[Result]:
    lines = path.read_bytes().splitlines() if path.exists() else []
    try:
        return [Result.model_validate_json(line) for line in lines if line.strip()]
    except ValidationError as error:
        raise EvalError(f"{path} holds a line that is not a result: {error.errors()[0]['msg']}") from error


def append_result(path: Path, result: Result) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a", encoding="utf-8") as file:
        print(result.model_dump_json(), file=file)


def table(results: Sequence[Result]) -> str:
    """A Markdown table of each run, by set and group. A pass costs the seconds of the failed attempts too."""
    rows: list[tuple[str, ...]] = [COLUMNS]
    for run in dict.fromkeys(result.run for result in results):
        own = [result for result in results if result.run == run]
        for label in sorted({result.row for result in own}):
            rows.append((run, label, *_figures([result for result in own if result.row == label])))
        rows.append((run, "all", *_figures(own)))
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = [[cell.ljust(width) for cell, width in zip(row, widths, strict=True)] for row in rows]
    lines.insert(1, ["-" * width for width in widths])
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def comparison(results: Sequence[Result], baseline: str) -> str:
    """For each other run, the tasks that it won and lost against the baseline. Only tasks that both ran count."""
    passed = {result.task: result.passed for result in results if result.run == baseline}
    if not passed:
        raise EvalError(f"The results have no run named {baseline!r}.")
    groups = defaultdict(list)
    for result in results:
        if result.run != baseline and result.task in passed:
            groups[result.run, result.row].append(result)
    lines = []
    for (run, row), paired in sorted(groups.items()):
        won = [result.task for result in paired if result.passed > passed[result.task]]
        lost = [result.task for result in paired if result.passed < passed[result.task]]
        lines.append(f"{run}; {row}; {len(paired)} tasks: won {len(won)} {won}, lost {len(lost)} {lost}")
    return "\n".join(lines)


def calibration(results: Sequence[Result]) -> str:
    """How often each level of confidence was right."""
    lines = []
    for run, level in sorted({(result.run, result.confidence) for result in results if result.confidence}):
        passes = [result.passed for result in results if (result.run, result.confidence) == (run, level)]
        lines.append(f"{run}; {level}: {sum(passes)} of {len(passes)} right")
    return "\n".join(lines)


def _figures(results: Sequence[Result]) -> tuple[str, str, str, str, str, str]:
    passes, seconds = sum(result.passed for result in results), sum(result.seconds for result in results)
    return (
        f"{passes} of {len(results)}",
        f"{seconds:,.0f}",
        f"{seconds / passes:,.0f}" if passes else "-",
        f"{sum(result.prompt_tokens for result in results):,}",
        f"{sum(result.output_tokens for result in results):,}",
        str(sum(bool(result.damage) for result in results)),
    )
