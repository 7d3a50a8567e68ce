"""Drafting and applying an edit again and again, while a misfit or the check gives a reason."""

import re
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple

from coding_agent.agent.checks.failures import complaint, report_on
from coding_agent.agent.guided.blind import guess_body, guess_line, guessable_lines
from coding_agent.agent.guided.drafting import Drafter
from coding_agent.agent.guided.drafts import Draft, Unchanged
from coding_agent.agent.guided.imitating import NewTest, write_test
from coding_agent.agent.guided.items import Outcome
from coding_agent.agent.guided.job import Job, Settled
from coding_agent.agent.guided.model import Misfit
from coding_agent.agent.guided.repairing import repair
from coding_agent.agent.guided.scenes import Scene, excerpts
from coding_agent.agent.guided.targets import Addition, Target
from coding_agent.code.outline import Unit
from coding_agent.core.moves import Moves
from coding_agent.tools.review import NEW_PROBLEMS

_MOST_SEARCHED = 5
_SHORT = 15  # Lines.
_MOST_APPLIED = 10  # Each is a run of the check, and in ask mode a question.


class Try(NamedTuple):
    target: Target
    way: Literal["whole", "explained", "line", "blind line", "blind body"] = "whole"
    temperature: float = 0.0
    line: int = 0

    @property
    def is_blind(self) -> bool:
        return self.way in ("blind line", "blind body")


@dataclass
class Tries:
    job: Job
    scene: Scene
    targets: list[Target]
    goal: frozenset[str]  # The failures to mend.
    hints: dict[Target, str] = field(default_factory=dict)  # What was wrong with the last try at each.
    seen: list[str] = field(default_factory=list)
    fallback: Draft | None = None  # The try to leave if none is better.
    name: str | None = None  # Of the function to add.

    def run(self, sure: bool) -> Moves[Outcome]:
        """`sure` says that the search and the model agree on the first target."""
        for attempt in self._plan(sure):
            if len(self.seen) < _MOST_APPLIED and (outcome := (yield from self._once(attempt))):
                return outcome
        return (yield from self._give_up())

    def _plan(self, sure: bool) -> list[Try]:
        first = self.targets[0]
        usual = [Try(first), Try(first, "line", 0.3), Try(first, "whole", 0.8), Try(first, "line", 0.9)]
        if not isinstance(first, Unit) or self.job.item.kind != "bug":
            return usual
        # A model that explains finds a fault in sound code too, so that comes first only where the place is sure.
        explained = Try(first, "explained")
        if sure and not self.goal:
            return [explained, *usual[:3]]
        # A sound function comes back as it was, so rewriting the short ones is a cheap search for the faulty one.
        units = [unit for unit in self.targets[:_MOST_SEARCHED] if isinstance(unit, Unit)]
        short = [unit for unit in units if unit.kind != "constant" and len(self._code_of(unit)) <= _SHORT]
        if not self.goal:
            return [*map(Try, dict.fromkeys([first, *short])), explained, Try(first, "line", 0.3)]
        # Blind tries put the scene out of the server's cache, so they are not mixed with the others.
        lines = [(unit, line) for unit in units for line in guessable_lines(self.job.source(unit.path), unit)]
        blind = [Try(unit, "blind line", line=line) for unit, line in lines]
        blind += [Try(unit, "blind body") for unit in short[:2] if unit.kind in ("function", "method")]
        return [*map(Try, short[:3]), *blind, *(Try(unit, "explained") for unit in units[:2]), Try(first, "line", 0.3)]

    def _code_of(self, unit: Unit) -> list[int]:
        return self.job.source(unit.path).code_lines(unit)

    def _once(self, attempt: Try) -> Moves[Outcome | None]:
        target = attempt.target
        drafter = Drafter(self.job, self.scene, self.job.task, self.hints.setdefault(target, ""), attempt.temperature)
        try:
            if isinstance(target, Unit):
                draft = yield from _rewrite(drafter, target, attempt)
            elif isinstance(target, NewTest):
                draft = yield from write_test(drafter, target)
            else:
                draft = yield from self._add(drafter, target, alone=attempt.way == "whole" or bool(drafter.hint))
        except Misfit as misfit:
            self.hints[target] = "" if isinstance(misfit, Unchanged) or attempt.is_blind else str(misfit)
            return None
        if draft.text in self.seen:
            return None
        self.seen.append(draft.text)
        return (yield from self._judge(target, draft))

    def _add(self, drafter: Drafter, target: Addition, alone: bool) -> Moves[Draft]:
        source = self.job.source(target.path)
        if target.owner and target.owner not in self.scene.listed:
            drafter = replace(drafter, scene=excerpts(self.job, [target.owner], self.job.budget.retrieved))
        if self.name is None:
            self.name = yield from drafter.new_name(target.owner)
            if existing := source.named(f"{target.owner.name}.{self.name}" if target.owner else self.name):
                self._stop_if_named(existing)
                self.name = ""
        return (yield from drafter.add(source, target.owner, self.name if alone else ""))

    def _stop_if_named(self, existing: Unit) -> None:
        if existing.short_name in re.findall(r"\w+", self.job.task):
            text = f"{existing.name} already exists in {existing.path}, so I changed nothing. Say how it should differ."
            raise Settled(Outcome("unchanged", text, ((existing.path, existing.name),)))

    def _judge(self, target: Target, draft: Draft) -> Moves[Outcome | None]:
        job = self.job
        yield from job.check_first()
        before, start = job.failures, (yield from job.checks.snapshot())
        result = yield from job.apply([draft.change], _describe(draft, "add", "change"))
        yield from job.checks.verify()
        # A fix needs no new names or types, so a new error means that the model mangled the code as it copied it.
        mangled = job.item.kind == "bug" and not self.goal and NEW_PROBLEMS in result.text
        in_vain = bool(self.goal) and job.failures == before
        repaired = "" if mangled or in_vain else (yield from repair(job, [draft.change], result.text, before))
        broke = job.failures - before
        if not broke and not mangled and (not self.goal or self.goal - job.failures):
            done = _done(draft)
            return Outcome("done", f"{done.text} {repaired}".rstrip(), done.places)
        # A requested change may rightly outdate a test, but not with an error in the new code itself.
        # A fix that breaks a test, or mends none, is no fix.
        is_faulty = bool(broke) and (job.item.kind == "bug" or NEW_PROBLEMS in result.text)
        worth_keeping = not (is_faulty or job.is_about_the_check)
        self.fallback = self.fallback or (draft if worth_keeping else None)
        if broke and job.checks.latest:
            report = report_on(job.checks.latest.output, broke)
            self.hints[target] = f"Your last try made the tests fail:\n{complaint(report, 300)}"
        if not (yield from job.checks.restore(start)):
            raise Settled(Outcome("failed", f"{_done(draft).text} That did not help, and it was not taken back."))
        return None

    def _give_up(self) -> Moves[Outcome]:
        if self.fallback:
            yield from self.job.apply([self.fallback.change], _describe(self.fallback, "add", "change"))
            done = _done(self.fallback)
            return replace(done, text=f"{done.text} None of my tries was free of errors, and I left the first.")
        places = ", ".join(f"{t.name} in {t.path}" if isinstance(t, Unit) else t.path for t in self.hints)
        why = "None of my tries satisfied the check, so I took them back" if self.seen else "I found no change to make"
        return Outcome("failed", f"{why}. I looked at {places}.")


def _rewrite(drafter: Drafter, target: Unit, attempt: Try) -> Moves[Draft]:
    if attempt.way == "blind line":
        return guess_line(drafter, target, attempt.line)
    if attempt.way == "blind body":
        return guess_body(drafter, target)
    by_line = attempt.way == "line" and not drafter.hint and target.first < target.last
    return drafter.rewrite_line(target) if by_line else drafter.rewrite(target, explained=attempt.way == "explained")


def _describe(draft: Draft, add: str, change: str) -> str:
    if draft.name.startswith("lines "):
        return f"{change} {draft.source.path}"
    if draft.source.named(draft.name):
        return f"{change} `{draft.name}` in {draft.source.path}"
    return f"{add} `{draft.name}` to {draft.source.path}"


def _done(draft: Draft) -> Outcome:
    return Outcome("done", f"{_describe(draft, 'Added', 'Changed')}.", ((draft.source.path, draft.name),))
