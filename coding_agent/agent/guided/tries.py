"""Drafting and applying an edit again and again, while a misfit or the check gives a reason."""

import re
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple

from coding_agent.agent.checks.failures import complaint
from coding_agent.agent.guided.drafting import Drafter
from coding_agent.agent.guided.drafts import Draft, Unchanged
from coding_agent.agent.guided.items import Outcome
from coding_agent.agent.guided.job import Job, Settled
from coding_agent.agent.guided.model import Misfit
from coding_agent.agent.guided.openings import body_statements
from coding_agent.agent.guided.repairing import repair
from coding_agent.agent.guided.scenes import Scene, excerpts
from coding_agent.agent.guided.targets import Addition, Target
from coding_agent.code.outline import Unit
from coding_agent.core.moves import Moves

# "ending" and "body" are written blind: a function's last statement, and all of it.
Way = Literal["whole", "line", "ending", "body"]


class Try(NamedTuple):
    rank: int  # Of the target.
    way: Way = "whole"
    temperature: float = 0.0


_MOST_SEARCHED = 4
_UNJUDGED = [Try(0), Try(0, "line", 0.3), Try(0, "whole", 0.8), Try(0, "line", 0.9)]
# Blind tries come last: they put the scene out of the server's cache.
_JUDGED = [Try(0), Try(1), Try(0, "line", 0.3), Try(2), Try(0, "whole", 0.8)]
_JUDGED += [Try(rank, "ending") for rank in range(5)] + [Try(rank, "body") for rank in range(3)]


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
        for rank, way, temperature in self._plan(sure):
            if rank < len(self.targets) and (outcome := (yield from self._once(self.targets[rank], way, temperature))):
                return outcome
        return (yield from self._give_up())

    def _plan(self, sure: bool) -> list[Try]:
        if not isinstance(self.targets[0], Unit):
            return _UNJUDGED
        if self.goal:
            return _JUDGED
        if sure or self.job.item.kind != "bug":
            return _UNJUDGED
        # A sound function comes back as it was, so rewriting the short ones is a cheap search for the faulty one.
        short = [rank for rank, target in enumerate(self.targets) if rank and _is_short(target)]
        return [Try(0), *map(Try, short[:_MOST_SEARCHED]), Try(0, "line", 0.3)]

    def _once(self, target: Target, way: Way, temperature: float) -> Moves[Outcome | None]:
        drafter = Drafter(self.job, self.scene, self.job.task, self.hints.setdefault(target, ""), temperature)
        try:
            if isinstance(target, Unit):
                draft = yield from self._rewrite(drafter, target, way)
            else:
                draft = yield from self._add(drafter, target, alone=way == "whole")
        except Misfit as misfit:
            self.hints[target] = "" if isinstance(misfit, Unchanged) else str(misfit)
            return None
        if draft.text in self.seen:
            return None
        self.seen.append(draft.text)
        return (yield from self._judge(target, draft))

    def _rewrite(self, drafter: Drafter, target: Unit, way: Way) -> Moves[Draft]:
        if way in ("ending", "body"):
            starts = body_statements(self.job.source(target.path), target)
            if not starts or (way == "body" and len(starts) == 1):
                raise Unchanged
            return (yield from drafter.rewrite_blind(target, starts[-1 if way == "ending" else 0]))
        if way == "line" and not drafter.hint and target.first < target.last:
            return (yield from drafter.rewrite_line(target))
        if self.job.item.kind == "bug" and target.kind in ("function", "method") and not drafter.hint:
            drafter = yield from drafter.showing(target).with_aim(target.short_name)
        return (yield from drafter.rewrite(target))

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
        mangled = job.item.kind == "bug" and not self.goal and "New problems:" in result.text
        in_vain = bool(self.goal) and job.failures == before
        repaired = "" if mangled or in_vain else (yield from repair(job, before, result.text))
        broke = job.failures - before
        if not broke and not mangled and (not self.goal or self.goal - job.failures):
            done = _done(draft)
            return Outcome("done", f"{done.text} {repaired}".rstrip(), done.places)
        # A requested change may rightly outdate a test. A fix that breaks one, or mends none, is no fix.
        worth_keeping = job.item.kind != "bug" or not (broke or job.is_about_the_check)
        self.fallback = self.fallback or (draft if worth_keeping else None)
        if broke and job.checks.latest:
            self.hints[target] = f"Your last try made the tests fail:\n{complaint(job.checks.latest.output, 300)}"
        if not (yield from job.checks.restore(start)):
            raise Settled(Outcome("failed", f"{_done(draft).text} That did not help, and it was not taken back."))
        return None

    def _give_up(self) -> Moves[Outcome]:
        if self.fallback:
            yield from self.job.apply([self.fallback.change], _describe(self.fallback, "add", "change"))
            done = _done(self.fallback)
            return replace(done, text=f"{done.text} None of my tries was free of errors, and I left the first.")
        places = ", ".join(t.path if isinstance(t, Addition) else f"{t.name} in {t.path}" for t in self.hints)
        why = "None of my tries satisfied the check, so I took them back" if self.seen else "I found no change to make"
        return Outcome("failed", f"{why}. I looked at {places}.")


def _is_short(target: Target) -> bool:
    return isinstance(target, Unit) and target.kind in ("function", "method") and target.last - target.first < 12


def _describe(draft: Draft, add: str, change: str) -> str:
    if draft.name.startswith("lines "):
        return f"{change} {draft.source.path}"
    if draft.source.named(draft.name):
        return f"{change} `{draft.name}` in {draft.source.path}"
    return f"{add} `{draft.name}` to {draft.source.path}"


def _done(draft: Draft) -> Outcome:
    return Outcome("done", f"{_describe(draft, 'Added', 'Changed')}.", ((draft.source.path, draft.name),))
