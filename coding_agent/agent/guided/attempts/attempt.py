"""An attempt at a change: draft the files, judge the patch, and repair its faults."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from coding_agent.agent.guided.draft.drafter import CutOff, Drafter
from coding_agent.agent.guided.draft.strays import files_with_invented_values, without_strays
from coding_agent.agent.guided.verify.judge import Judge
from coding_agent.agent.guided.verify.pruning import without_failing_tests
from coding_agent.agent.guided.verify.wiring import missing_field
from coding_agent.code.edit.patch import Patch
from coding_agent.code.validate.problem import Problem

MAX_REPAIRS_A_FILE = 3
MAX_REPAIRS = 10
MAX_RETRY_TOKENS = 1500  # Written after the first draft. That is minutes on a CPU, and later tries rarely win.


@dataclass(frozen=True)
class Attempt:
    patch: Patch
    problems: tuple[Problem, ...] = ()
    mended: frozenset[str] = frozenset()  # The tests that failed before it, and pass with it.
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
    def faults(self) -> list[Problem]:
        return [problem for problem in self.problems if not problem.may_be_meant]

    @property
    def merit(self) -> tuple[int, ...]:
        return self.is_sound, bool(self.patch.changed), len(self.mended), -len(self.faults)


@dataclass
class Attempts:
    """Makes the attempts at one change, and remembers them."""

    drafter: Drafter
    judge: Judge
    start: Patch
    made: list[Attempt] = field(default_factory=list)
    was_cut_off: bool = False
    _token_limit: int = 0

    async def make(self, paths: Sequence[str], seed: int = 0) -> None:
        """Draft each file afresh, and add the result to `made`. Seed 0 gives the model's likeliest reply."""
        patch = self.start
        for path in paths:
            only_hands_on = path != paths[-1]  # The files come in the order of their use.
            missing = await missing_field(self.drafter.turn, patch, path) if only_hands_on else None
            patch = await self.with_draft(patch, path, seed, missing)
        patch = await without_strays(patch, self.drafter.turn.intent, bool(self.drafter.plan.swept))
        invented = files_with_invented_values(patch, self.drafter.turn.intent.text)
        told = [Problem(path, "I left it as it was, since my draft made up values.", blocks=False) for path in invented]
        await self.judge_and_add(patch.with_files(*map(patch.original, invented)), seed, told)

    async def with_draft(self, patch: Patch, path: str, seed: int, problem: Problem | None = None) -> Patch:
        """The patch with a new draft of one file, in which whatever the user excluded is put back."""
        try:
            patch = await self.drafter.draft(patch, path, seed, problem)
        except CutOff:
            self.was_cut_off = True
        exclusions = self.judge.exclusions
        restored = exclusions.restored_in(patch, path)
        if len(self.paths) == 1 and not restored.changed and exclusions.violations(patch):
            return patch  # It is refused for that. Restored, it would pass for a copy, and lead to another file.
        return restored

    async def judge_and_add(self, patch: Patch, seed: int, left_out: Sequence[Problem] = ()) -> None:
        """Judge and repair some drafts, and remember them as an attempt."""
        if not self.made:
            self._token_limit = self._tokens_written + MAX_RETRY_TOKENS
        attempt = await self._with_only_passing_tests(patch) or await self._judged_and_repaired(patch, seed)
        if attempt.is_sound:
            attempt = replace(attempt, mended=await self.judge.mended_tests(attempt.patch))
        self.made.append(attempt.telling(left_out))

    async def judged(self, patch: Patch) -> Attempt:
        return Attempt(patch, tuple(await self.judge.problems(patch)))

    @property
    def best(self) -> Attempt:
        """Of equals the first is kept: the model's likeliest draft gives way only to a fault that code has seen."""
        return max(self.made, key=lambda attempt: attempt.merit)

    @property
    def paths(self) -> tuple[str, ...]:
        """The files that each attempt drafts. Documents and new tests come later."""
        plan = self.drafter.plan
        return tuple(path for path in plan.paths if path not in plan.finishing)

    @property
    def is_out_of_tokens(self) -> bool:
        return self._tokens_written > self._token_limit

    @property
    def _tokens_written(self) -> int:
        return self.drafter.turn.agent.tracker.usage.output_tokens

    async def _with_only_passing_tests(self, patch: Patch) -> Attempt | None:
        """Where only tests were asked for, drop those that fail, and tell the user of each. Else None."""
        if self.drafter.turn.intent.kind != "unittest" or not patch.changed:
            return None
        patch, pruned = await without_failing_tests(self.judge, patch)
        if pruned is None:
            return None
        attempt = await self.judged(patch)
        return attempt.telling([pruned]) if attempt.is_sound else None

    async def _judged_and_repaired(self, patch: Patch, seed: int) -> Attempt:
        """Mend each fault in the draft. Where that fails, or in a patch of several files, the file is drafted anew."""
        repairs: Counter[str] = Counter()
        tried: set[tuple[str, str]] = set()
        versions = [await self.judged(patch)]
        while problem := self._next_problem(versions[-1], repairs):
            repairs[problem.path] += 1
            patch = versions[-1].patch
            if problem.repairable and (problem.path, problem.text) not in tried:
                tried.add((problem.path, problem.text))
                patch = await self.with_draft(patch, problem.path, seed, problem)
            else:
                patch = patch.with_files(self.start.document(problem.path))
                fresh_seed = seed + 10 * repairs[problem.path]
                patch = await self.with_draft(patch, problem.path, fresh_seed, replace(problem, line=0))
            versions.append(await self.judged(patch))
        return max(versions, key=lambda version: (version.is_sound, len(version.patch.changed), -len(version.problems)))

    def _next_problem(self, attempt: Attempt, repairs: Counter[str]) -> Problem | None:
        if repairs.total() >= MAX_REPAIRS or self.is_out_of_tokens:
            return None
        for problem in attempt.worth_mending:
            limit = MAX_REPAIRS_A_FILE if problem.blocks else 1
            is_worth_it = problem.repairable or (len(self.paths) > 1 and not problem.may_be_meant)
            if is_worth_it and repairs[problem.path] < limit and problem.path not in self.judge.exclusions.paths:
                return problem
        return None
