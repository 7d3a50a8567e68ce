"""Making attempts at a change until one is shown to be right, or more would not tell. The best one is kept."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from coding_agent.agent.guided.assertions import Assertions, Outcome, write_assertions
from coding_agent.agent.guided.draft import CutOff, Drafter
from coding_agent.agent.guided.judge import Judge
from coding_agent.agent.guided.pruning import without_failing_tests
from coding_agent.agent.guided.trials import Trials
from coding_agent.agent.verify.confidence import mended_tests
from coding_agent.code.edit.patch import Patch
from coding_agent.code.validate.problem import Problem
from coding_agent.core.events import Notice

MAX_ATTEMPTS = 3
MAX_ATTEMPTS_AT_A_TEST = 6
MAX_REPAIRS_A_FILE = 3
MAX_REPAIRS = 10
MAX_RETRY_TOKENS = 1500  # Written after the first draft. That is minutes on a CPU, and later tries rarely win.


@dataclass(frozen=True)
class Attempt:
    patch: Patch
    problems: tuple[Problem, ...] = ()
    mended: frozenset[str] = frozenset()  # The tests that failed before it, and pass with it.
    outcomes: tuple[Outcome, ...] = ()  # Of the model's assertions.
    is_unfinished: bool = False  # A part that was asked for is left out.
    left_out: tuple[Problem, ...] = ()  # What was drafted and dropped, and why.

    def telling(self, left_out: Sequence[Problem]) -> "Attempt":
        return replace(self, left_out=(*self.left_out, *left_out))

    @property
    def still_open(self) -> tuple[Problem, ...]:
        return (*self.left_out, *self.problems)

    @property
    def blocking(self) -> list[Problem]:
        return [problem for problem in self.problems if problem.blocks]

    @property
    def worth_mending(self) -> list[Problem]:
        """No other file is adapted to a draft that has to be thrown away."""
        if all(problem.repairable for problem in self.blocking):
            return list(self.problems)
        return [problem for problem in self.problems if problem.path in self.patch.changed or not problem.repairable]

    @property
    def is_sound(self) -> bool:
        return bool(self.patch.changed) and not self.blocking

    @property
    def is_clean(self) -> bool:
        return bool(self.patch.changed) and not self.problems

    @property
    def has_faults(self) -> bool:
        return any(not problem.may_be_meant for problem in self.problems)

    @property
    def crashes(self) -> list[Outcome]:
        return [outcome for outcome in self.outcomes if outcome.line]


@dataclass
class Attempts:
    drafter: Drafter
    judge: Judge
    trials: Trials
    start: Patch
    made: list[Attempt] = field(default_factory=list)
    assertions: Assertions | None = None
    was_cut_off: bool = False
    _token_limit: int = 0
    _runners_up_tried: int = 0

    async def search(self) -> Attempt:
        for number in range(MAX_ATTEMPTS_AT_A_TEST if self.drafter.brief.evidence else MAX_ATTEMPTS):
            self.made.append(await self._attempt(number))
            if self._is_settled(self.best) or self._is_out_of_tokens:
                break
        return await self._without_unsound_files(self.best) if self.drafter.plan.swept else self.best

    async def _without_unsound_files(self, attempt: Attempt) -> Attempt:
        """The files of a sweep seldom depend on each other, so the others can go ahead."""
        blocking = attempt.blocking
        if not blocking:
            return attempt
        rest = await self._judged(attempt.patch.with_files(*(self.start.document(one.path) for one in blocking)))
        if not rest.is_sound:
            return attempt
        told = [Problem(one.path, f"I left it as it was. {one.text}", blocks=False) for one in blocking]
        return replace(rest, is_unfinished=True).telling(told)

    @property
    def best(self) -> Attempt:
        return max(self.made, key=self._merit)

    def _merit(self, attempt: Attempt) -> tuple[int, ...]:
        """Of equals the first is kept: the model's likeliest draft gives way only to a fault that code has seen."""
        return (
            attempt.is_sound,
            bool(attempt.patch.changed),
            len(attempt.mended),
            -sum(not problem.may_be_meant for problem in attempt.problems),
            sum(not outcome.error for outcome in attempt.outcomes) if self._first_crashed else 0,
        )

    @property
    def _paths(self) -> tuple[str, ...]:
        plan = self.drafter.plan
        return tuple(path for path in plan.paths if path not in plan.finishing)

    @property
    def _tokens_written(self) -> int:
        return self.drafter.turn.agent.tracker.usage.output_tokens

    @property
    def _is_out_of_tokens(self) -> bool:
        return self._tokens_written > self._token_limit

    @property
    def _first_crashed(self) -> bool:
        return next((bool(attempt.crashes) for attempt in self.made if attempt.is_sound), False)

    def _is_settled(self, best: Attempt) -> bool:
        if self.drafter.brief.evidence:
            return best.is_sound and bool(best.mended)
        if self.drafter.plan.swept and best.patch.changed and len(self._paths) > 1:  # Each file has had its own tries.
            return True
        if not best.is_sound:
            return len(self.made) > 1 and len(self._paths) > 1
        if best.crashes:
            return len(self.made) > 1
        return not best.has_faults or len(self._paths) != 1

    async def _attempt(self, number: int) -> Attempt:
        paths, seed = self._paths_for(number)
        patch = self.start
        for path in paths:
            patch = await self._next_draft(patch, path, seed)
        if not number:
            self._token_limit = self._tokens_written + MAX_RETRY_TOKENS
        attempt = await self._pruned(patch) or await self._repaired(patch, seed)
        if not attempt.is_sound:
            return attempt
        before, after = await self.judge.tests(self.drafter.turn.untouched), await self.judge.tests(attempt.patch)
        mended = await mended_tests(self.judge.turn.project.checks, before, after, attempt.patch)
        if self.drafter.brief.evidence:
            return replace(attempt, mended=mended)
        return replace(attempt, mended=mended, outcomes=await self._outcomes(attempt.patch))

    async def _next_draft(self, patch: Patch, path: str, seed: int) -> Patch:
        """Repair a crash, hide the code from a model that copies it, and else sample afresh."""
        if not seed:
            return await self._draft(patch, path, seed)
        best, evidence = self.best, self.drafter.brief.evidence
        if best.crashes:
            crash = best.crashes[0]
            problem = Problem(path, f"`{crash.assertion}` crashes: {crash.error}", crash.line)
            return await self._draft(best.patch, path, 0, problem)
        was_copied = not best.patch.changed and not self.was_cut_off and len(self._paths) == 1
        function = self.drafter.rewritable(patch, path)
        if function and seed % 2 and (evidence or was_copied):
            return await self.drafter.write_anew(patch, function, seed - 1)
        if evidence:
            return await self._draft(patch, path, seed, await self.drafter.diagnose(patch, path, seed - 1))
        return await self._draft(patch, path, seed)

    def _paths_for(self, number: int) -> tuple[tuple[str, ...], int]:
        """The files and the seed. While attempts lead nowhere, every other one goes to a runner-up."""
        runners_up = self.drafter.plan.runners_up[self._runners_up_tried :]
        if not runners_up or len(self._paths) > 1 or not self._is_stuck(number):
            return self._paths, number
        self._runners_up_tried += 1
        self.drafter.turn.agent.emit(Notice(f"Trying {runners_up[0]} instead."))
        return runners_up[:1], 0

    def _is_stuck(self, number: int) -> bool:
        """A first draft that changes nothing says that the file is the wrong one. Other failures get a second try."""
        if self.drafter.brief.evidence:
            return number > 0 and number % 2 == 0
        if number == 1:
            return not self.best.patch.changed and not self.was_cut_off
        return number == 2 and not self._runners_up_tried and not self.best.is_sound

    async def _draft(self, patch: Patch, path: str, seed: int, problem: Problem | None = None) -> Patch:
        try:
            patch = await self.drafter.draft(patch, path, seed, problem)
        except CutOff:
            self.was_cut_off = True
        exclusions = self.judge.exclusions
        restored = exclusions.restored_in(patch, path)
        if len(self._paths) == 1 and not restored.changed and exclusions.violations(patch):
            return patch  # It is refused for that. Restored, it would pass for a copy, and lead to another file.
        return restored

    async def _pruned(self, patch: Patch) -> Attempt | None:
        """Tests for code that the request leaves as it is, without those that fail. The user is told of each."""
        if self.drafter.turn.intent.kind != "unittest" or not patch.changed:
            return None
        patch, pruned = await without_failing_tests(self.judge, patch)
        if pruned is None:
            return None
        attempt = await self._judged(patch)
        return attempt.telling([pruned]) if attempt.is_sound else None

    async def _repaired(self, patch: Patch, seed: int) -> Attempt:
        """Mend each slip in the draft. Where that fails, or in a patch of several files, the file is drafted anew."""
        repairs: Counter[str] = Counter()
        tried: set[tuple[str, str]] = set()
        versions = [await self._judged(patch)]
        while problem := self._next_problem(versions[-1], repairs):
            repairs[problem.path] += 1
            patch = versions[-1].patch
            if problem.repairable and (problem.path, problem.text) not in tried:
                tried.add((problem.path, problem.text))
                patch = await self._draft(patch, problem.path, seed, problem)
            else:
                patch = patch.with_files(self.start.document(problem.path))
                fresh_seed = seed + 10 * repairs[problem.path]
                patch = await self._draft(patch, problem.path, fresh_seed, replace(problem, line=0))
            versions.append(await self._judged(patch))
        return max(versions, key=lambda version: (version.is_sound, len(version.patch.changed), -len(version.problems)))

    async def _judged(self, patch: Patch) -> Attempt:
        return Attempt(patch, tuple(await self.judge.problems(patch)))

    def _next_problem(self, attempt: Attempt, repairs: Counter[str]) -> Problem | None:
        if repairs.total() >= MAX_REPAIRS or self._is_out_of_tokens:
            return None
        for problem in attempt.worth_mending:
            limit = MAX_REPAIRS_A_FILE if problem.blocks else 1
            is_worth_it = problem.repairable or (len(self._paths) > 1 and not problem.may_be_meant)
            if is_worth_it and repairs[problem.path] < limit and problem.path not in self.judge.exclusions.paths:
                return problem
        return None

    async def _outcomes(self, patch: Patch) -> tuple[Outcome, ...]:
        if len(patch.changed) > 1 or patch.is_new(patch.changed[0]):
            return ()
        if self.assertions is None and not any(attempt.is_sound for attempt in self.made):
            self.assertions = await write_assertions(self.drafter, patch)
        if self.assertions is None:
            return ()
        return await self.assertions.run(self.trials, patch)
