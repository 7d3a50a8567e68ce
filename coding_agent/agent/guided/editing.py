"""A fix or a change in one place: draft, apply, and go on only while the check gives a reason."""

import re
from dataclasses import dataclass, field, replace

from coding_agent.agent.checks.failures import essence
from coding_agent.agent.guided import wording
from coding_agent.agent.guided.drafting import Drafter
from coding_agent.agent.guided.drafts import Draft, Unchanged
from coding_agent.agent.guided.items import Outcome
from coding_agent.agent.guided.job import Job, Settled
from coding_agent.agent.guided.locating import rank, set_scene
from coding_agent.agent.guided.model import Misfit
from coding_agent.agent.guided.premises import check_premises
from coding_agent.agent.guided.repairing import repair
from coding_agent.agent.guided.scenes import Scene, excerpts
from coding_agent.agent.guided.targets import Addition, Target, choose_target
from coding_agent.code.index.words import Query
from coding_agent.code.outline import Unit
from coding_agent.core.moves import Moves, wait

# Each try: which of the targets, whether to narrow it to one line, and the temperature.
# Only a failing test can tell a right target from a wrong one, so without one the first pick stands.
_UNJUDGED = [(0, False, 0.0), (0, True, 0.3), (0, False, 0.8), (0, True, 0.9)]
_JUDGED = [(0, False, 0.0), (1, False, 0.0), (0, True, 0.3), (2, False, 0.0), (1, True, 0.5), *_UNJUDGED[2:]]
_MOST_FAULTS = 3


def edit(job: Job) -> Moves[Outcome]:
    yield from check_premises(job)
    outcomes = [(yield from _edit_one_place(job))]
    # Tests may fail for several reasons. Each success has mended at least one.
    while outcomes[-1].status == "done" and _is_about_the_check(job) and job.failures and len(outcomes) < _MOST_FAULTS:
        outcomes.append((yield from _edit_one_place(job)))
    places = tuple(place for outcome in outcomes for place in outcome.places)
    return Outcome(outcomes[-1].status, " ".join(outcome.text for outcome in outcomes), places)


def _edit_one_place(job: Job) -> Moves[Outcome]:
    goal = yield from _failures_to_mend(job)
    failure = job.checks.latest.output if goal and job.checks.latest else ""
    ranked = yield from wait(rank(job, failure))
    scene = yield from wait(set_scene(job, ranked, failure))
    if wording.is_conditional(job.item.text) and not failure:
        yield from _stop_if_already_so(job, scene)
    tries = _Tries(job, scene, ranked, goal)
    for number, narrow, temperature in _JUDGED if goal else _UNJUDGED:
        if outcome := (yield from tries.once(number, narrow, temperature)):
            return outcome
    return (yield from tries.give_up())


@dataclass
class _Tries:
    job: Job
    scene: Scene
    ranked: list[Unit]
    goal: frozenset[str]
    targets: list[Target] = field(default_factory=list)
    hints: dict[Target, str] = field(default_factory=dict)
    seen: list[str] = field(default_factory=list)
    fallback: Draft | None = None  # The try to leave if none is better.
    name: str | None = None  # Of the function to add.

    def once(self, number: int, narrow: bool, temperature: float) -> Moves[Outcome | None]:
        if number >= len(self.targets):
            picked = yield from choose_target(self.job, self.scene, self.ranked, self.targets)
            if picked is None or picked in self.targets:
                return None
            self.targets.append(picked)
        target = self.targets[min(number, len(self.targets) - 1)]
        try:
            draft = yield from self._draft(target, narrow, temperature)
        except Misfit as misfit:
            self.hints[target] = "" if isinstance(misfit, Unchanged) else str(misfit)
            return None
        if draft.text in self.seen:
            return None
        self.seen.append(draft.text)
        return (yield from self._judge(target, draft))

    def give_up(self) -> Moves[Outcome]:
        if self.fallback:
            yield from self.job.apply([self.fallback.change], _describe(self.fallback, "add", "change"))
            done = _done(self.fallback)
            return replace(done, text=f"{done.text} None of my tries satisfied the check, and I left the first.")
        if not self.targets:
            return Outcome("failed", "I could not find the code that this is about. Name a file or a function.")
        places = ", ".join(t.path if isinstance(t, Addition) else f"{t.name} in {t.path}" for t in self.targets)
        why = "None of my tries satisfied the check, so I took them back" if self.seen else "I found no change to make"
        return Outcome("failed", f"{why}. I looked at {places}.")

    def _draft(self, target: Target, narrow: bool, temperature: float) -> Moves[Draft]:
        drafter = Drafter(self.job, self.scene, self.job.task, self.hints.get(target, ""), temperature)
        if isinstance(target, Unit):
            by_line = narrow and not self.hints.get(target) and target.first < target.last
            return (yield from drafter.rewrite_line(target) if by_line else drafter.rewrite(target))
        source = self.job.source(target.path)
        if target.owner and target.owner not in self.scene.listed:
            drafter = replace(drafter, scene=excerpts(self.job, [target.owner], self.job.budget.retrieved))
        if self.name is None:
            self.name = yield from drafter.new_name(target.owner)
            if existing := source.named(f"{target.owner.name}.{self.name}" if target.owner else self.name):
                self._stop_if_named(existing)
                self.name = ""
        return (yield from drafter.add(source, target.owner, "" if narrow else self.name))

    def _stop_if_named(self, existing: Unit) -> None:
        if existing.short_name in re.findall(r"\w+", self.job.task):
            text = f"{existing.name} already exists in {existing.path}, so I changed nothing. Say how it should differ."
            raise Settled(Outcome("unchanged", text, ((existing.path, existing.name),)))

    def _judge(self, target: Target, draft: Draft) -> Moves[Outcome | None]:
        job = self.job
        yield from job.check_first()
        before, start = job.failures, (yield from job.checks.snapshot())
        result = yield from job.apply([draft.change], _describe(draft, "add", "change"))
        repaired = yield from repair(job, before, result.text)
        broke = job.failures - before
        if not broke and (not self.goal or self.goal - job.failures):
            done = _done(draft)
            return Outcome("done", f"{done.text} {repaired}".rstrip(), done.places)
        # A requested change may rightly outdate a test. A fix that breaks one, or mends none, is no fix.
        worth_keeping = job.item.kind != "bug" or not (broke or _is_about_the_check(job))
        self.fallback = self.fallback or (draft if worth_keeping else None)
        if broke and job.checks.latest:
            self.hints[target] = f"Your last try made the tests fail:\n{essence(job.checks.latest.output, 300)}"
        if not (yield from job.checks.restore(start)):
            raise Settled(Outcome("failed", f"{_done(draft).text} That did not help, and it was not taken back."))
        return None


def _failures_to_mend(job: Job) -> Moves[frozenset[str]]:
    """The failures that the item is about: all if it says so, else those whose names share its words."""
    if job.item.kind != "bug" and not job.checks.must_pass:
        return frozenset()
    yield from job.check_first()
    passes = job.checks.latest is not None and not job.failures
    if passes and _is_about_the_check(job) and not job.item.notes and wording.says_only_that_tests_fail(job.item.text):
        raise Settled(Outcome("unchanged", "The tests pass as they are, so I changed nothing."))
    if _is_about_the_check(job) or job.checks.must_pass:
        return job.failures
    terms = set(Query.parse(job.task).terms)
    return frozenset(name for name in job.failures if terms & set(Query.parse(name.rpartition("::")[2]).terms))


def _is_about_the_check(job: Job) -> bool:
    return job.item.kind == "bug" and wording.blames_the_checks(job.item.text)


def _stop_if_already_so(job: Job, scene: Scene) -> Moves[None]:
    question = scene.ask(f"Task: {job.task}\nLook at the code. Does it already take care of this?")
    if (yield from job.model.choose(question, "already", ["no", "yes"])) == "yes":
        where = yield from job.model.say(f"{question} Yes. Say where, in one sentence.", max_tokens=80)
        raise Settled(Outcome("unchanged", f"No change is needed. {where}"))


def _describe(draft: Draft, add: str, change: str) -> str:
    if draft.name.startswith("lines "):
        return f"{change} {draft.source.path}"
    if draft.source.named(draft.name):
        return f"{change} `{draft.name}` in {draft.source.path}"
    return f"{add} `{draft.name}` to {draft.source.path}"


def _done(draft: Draft) -> Outcome:
    return Outcome("done", f"{_describe(draft, 'Added', 'Changed')}.", ((draft.source.path, draft.name),))
