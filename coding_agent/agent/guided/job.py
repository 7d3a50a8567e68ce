"""One item of the work list, with all that working on it needs. Its edits leave through here."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from coding_agent.agent.checks import Checks
from coding_agent.agent.guided import wording
from coding_agent.agent.guided.items import Item, Outcome, Recent
from coding_agent.agent.guided.model import Model
from coding_agent.agent.guided.project import Project
from coding_agent.agent.guided.source import Source
from coding_agent.core.actions import Edit, FileChange
from coding_agent.core.budget import Budget
from coding_agent.core.history import Step, ToolResult
from coding_agent.core.messages import ToolCall, ToolSchema
from coding_agent.core.moves import Moves, act
from coding_agent.workspace.diffs import unified_diff


class Settled(Exception):
    """The item can go no further."""

    def __init__(self, outcome: Outcome) -> None:
        self.outcome = outcome


class Objection(Exception):
    """The user refused, and gave this reason."""


@dataclass(frozen=True)
class Job:
    item: Item
    recent: Recent
    model: Model
    project: Project
    checks: Checks
    budget: Budget
    extra_tools: Sequence[ToolSchema]
    planning: bool
    alone: bool  # Whether the item is the whole task, so that its answer can be streamed.

    @property
    def follows_up(self) -> bool:
        return bool(self.recent.places) and wording.refers_back(self.item.text)

    @property
    def stays_in_place(self) -> bool:
        """Whether the item is a further change to the code that was changed last."""
        is_elsewhere = self.item.objected or re.search(r"\b(?:other|wrong)\b", self.item.text)
        return self.follows_up and self.item.kind in ("change", "remove") and not is_elsewhere

    @property
    def task(self) -> str:
        return f"{self.recent.text}\nThen: {self.item.text}" if self.follows_up else self.item.text

    @property
    def label(self) -> str:
        return "Bug report" if self.item.kind == "bug" else "Task"

    @property
    def statement(self) -> str:
        return f"{self.label}: {self.task}"

    @property
    def is_about_the_check(self) -> bool:
        return self.item.kind == "bug" and wording.blames_the_checks(self.item.text)

    @property
    def failures(self) -> frozenset[str]:
        """What the check failed on when it last ran."""
        return self.checks.latest.failures if self.checks.latest else frozenset()

    def source(self, path: str) -> Source:
        return self.project.source(path, folded=not wording.is_about_prose(self.item.text))

    def check_first(self) -> Moves[None]:
        """Learn how the check stands before this item's edits."""
        if not self.planning:
            yield from self.checks.before_edit()
            yield from self.checks.verify()

    def apply(self, changes: Sequence[FileChange], what: str) -> Moves[ToolResult]:
        """Send an edit through the guard. `what` completes "I would", for plan mode."""
        if self.planning:
            diffs = "".join(unified_diff(change, self.project.paths.display(change.path)) for change in changes)
            raise Settled(Outcome("planned", f"I would {what}:\n\n````diff\n{diffs}````"))
        yield from self.check_first()
        (result,) = yield from act(Step(calls=(self._call(changes),)), Edit(tuple(changes)))
        if result.objection:
            raise Objection(result.objection)
        if result.status != "ok":
            text = f"I did not {what}. {result.text}"
            raise Settled(Outcome("failed" if result.status == "failed" else "refused", text))
        return result

    def _call(self, changes: Sequence[FileChange]) -> ToolCall:
        """The native call that stands for the edit, so that any front end or protocol can show it."""
        path = ", ".join(self.project.paths.display(change.path) for change in changes)
        change = changes[0]
        if change.before is None:
            return ToolCall("write_file", {"path": path, "content": _text(change.after)})
        old, new = _hunks(change)
        return ToolCall("str_replace", {"path": path, "old_str": old, "new_str": new})


def _text(content: bytes | None) -> str:
    return (content or b"").decode(errors="replace")


def _hunks(change: FileChange) -> tuple[str, str]:
    first = change.replacements[0]
    return _text((change.before or b"")[first.start : first.end]), _text(first.data)
