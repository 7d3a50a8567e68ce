"""Making attempts at a change until one is shown to be right, or more would not tell. The best one is kept."""

from collections import Counter
from dataclasses import dataclass, field, replace

from coding_agent.agent.guided.assertions import Assertions, Outcome, write_assertions
from coding_agent.agent.guided.draft import MAX_WHOLE, CutOff, Drafter
from coding_agent.agent.guided.judge import Judge
from coding_agent.agent.guided.trials import Trials
from coding_agent.agent.verify.confidence import mended_tests
from coding_agent.code.edit.patch import Patch
from coding_agent.code.index.roles import is_own_code
from coding_agent.code.validate.problem import Problem
from coding_agent.core.events import Notice

MAX_ATTEMPTS = 3
MAX_ATTEMPTS_AT_A_TEST = 6
MAX_REPAIRS_A_FILE = 2
MAX_REPAIRS = 10
MAX_COMPARED = 1200  # Characters. A longer draft takes too long to write again only for a second opinion.


@dataclass(frozen=True)
class Attempt:
    patch: Patch
    problems: tuple[Problem, ...] = ()
    mended: frozenset[str] = frozenset()  # The tests that failed before it, and pass with it.
    outcomes: tuple[Outcome, ...] = ()  # Of the model's assertions.
    is_unfinished: bool = False  # A part that was asked for is left out.

    @property
    def is_sound(self) -> bool:
        return bool(self.patch.changed) and not any(problem.blocks for problem in self.problems)

    @property
    def is_clean(self) -> bool:
        return bool(self.patch.changed) and not self.problems


@dataclass
class Attempts:
    drafter: Drafter
    judge: Judge
    trials: Trials
    start: Patch
    made: list[Attempt] = field(default_factory=list)
    assertions: Assertions | None = None
    was_cut_off: bool = False
    _before: tuple[Outcome, ...] = ()  # What the assertions gave on the untouched project.

    async def search(self) -> Attempt:
        for number in range(MAX_ATTEMPTS_AT_A_TEST if self.drafter.evidence else MAX_ATTEMPTS):
            self.made.append(await self._attempt(number))
            if self._is_settled(self.best):
                break
        return self.best

    @property
    def best(self) -> Attempt:
        return max(self.made, key=self._merit)

    def agreeing(self, attempt: Attempt) -> int:
        """How many attempts, this one included, have the same code or the same new behaviour."""
        return sum(self._agree(attempt, other) for other in self.made if other.is_sound)

    def _agree(self, one: Attempt, other: Attempt) -> bool:
        if _tokens(one.patch) == _tokens(other.patch):  # Copying the file with another comment is no agreement.
            return any(one.patch.document(path).tokens != one.patch.original(path).tokens for path in one.patch.changed)
        return self._has_an_effect(one) and _values(one.outcomes) == _values(other.outcomes)

    def _has_an_effect(self, attempt: Attempt) -> bool:
        runs = any(not outcome.error for outcome in attempt.outcomes)
        return runs and _values(attempt.outcomes) != _values(self._before)

    def _merit(self, attempt: Attempt) -> tuple[int, ...]:
        crashes = sum(outcome.line > 0 for outcome in attempt.outcomes)
        return (
            attempt.is_sound,
            bool(attempt.patch.changed),
            len(attempt.mended),
            -sum(not problem.may_be_meant for problem in attempt.problems),
            -crashes,
            self._has_an_effect(attempt),
            self.agreeing(attempt),
            sum(outcome.holds for outcome in attempt.outcomes),
        )

    def _is_settled(self, best: Attempt) -> bool:
        if self.drafter.evidence:
            return best.is_sound and bool(best.mended)
        if not best.is_sound:
            return len(self.made) > 1 and len(self.drafter.plan.paths) > 1
        if any(problem.may_be_meant for problem in best.problems):
            return True
        if len(best.patch.changed) > 1 or sum(map(len, _new_code(best.patch))) > MAX_COMPARED:
            return True
        if any(outcome.line for outcome in best.outcomes):
            return False
        if self.agreeing(best) > 1:
            return True
        return len(self.made) > 1 and not best.outcomes  # Without behaviour to compare, a third rarely breaks the tie.

    async def _attempt(self, number: int) -> Attempt:
        paths, seed = self._paths_for(number)
        patch = self.start
        for path in paths:
            if self.drafter.evidence and seed:
                patch = await self._fix_another_way(patch, path, seed)
            else:
                patch = await self._draft(patch, path, seed)
        attempt = await self._repaired(patch, seed)
        if not attempt.is_sound:
            return attempt
        before, after = await self.judge.tests(self.drafter.turn.untouched), await self.judge.tests(attempt.patch)
        attempt = replace(attempt, mended=mended_tests(before, after, attempt.patch))
        return attempt if self.drafter.evidence else replace(attempt, outcomes=await self._outcomes(attempt.patch))

    async def _fix_another_way(self, patch: Patch, path: str, seed: int) -> Patch:
        """Only a failing test can tell whether these bolder attempts are right."""
        suspect = self.drafter.documented_suspect(patch, path)
        if suspect and seed % 2:
            return await self.drafter.write_anew(patch, suspect, seed - 1)
        return await self._draft(patch, path, seed, await self.drafter.diagnose(patch, path, seed - 1))

    def _paths_for(self, number: int) -> tuple[tuple[str, ...], int]:
        """The files and the seed. After two attempts that lead nowhere, every other one goes to a runner-up."""
        plan = self.drafter.plan
        is_stuck = number >= 2 and (bool(self.drafter.evidence) or not self.best.is_sound)
        runners_up = plan.runners_up[number // 2 - 1 :]
        if is_stuck and number % 2 == 0 and runners_up and len(plan.paths) == 1:
            self.drafter.turn.agent.emit(Notice(f"Trying {runners_up[0]} instead."))
            return runners_up[:1], 0
        return plan.paths, number

    async def _draft(self, patch: Patch, path: str, seed: int, problem: Problem | None = None) -> Patch:
        try:
            patch = await self.drafter.draft(patch, path, seed, problem)
        except CutOff:
            self.was_cut_off = True
        return patch.with_files(self.judge.exclusions.restored(patch.original(path), patch.document(path)))

    async def _repaired(self, patch: Patch, seed: int) -> Attempt:
        """Mend each slip in the draft. In a patch of several files, any other problem has its one file drafted anew."""
        repairs: Counter[str] = Counter()
        versions = [await self._judged(patch)]
        while problem := self._next_problem(versions[-1], repairs):
            repairs[problem.path] += 1
            patch = versions[-1].patch
            if problem.repairable:
                patch = await self._draft(
                    patch, problem.path, seed if repairs[problem.path] == 1 else seed + 10, problem
                )
            else:
                patch = patch.with_files(self.start.document(problem.path))
                patch = await self._draft(
                    patch, problem.path, seed + 10 * repairs[problem.path], replace(problem, line=0)
                )
            versions.append(await self._judged(patch))
        return max(versions, key=lambda version: (version.is_sound, len(version.patch.changed), -len(version.problems)))

    async def _judged(self, patch: Patch) -> Attempt:
        problems = await self.judge.problems(patch)
        if patch.changed and not self.drafter.plan.swept:
            unchanged = [path for path in self.drafter.plan.required if path not in patch.changed]
            problems += [Problem(path, f"{path} has to change too.", blocks=False) for path in unchanged]
        return Attempt(patch, tuple(problems))

    def _next_problem(self, attempt: Attempt, repairs: Counter[str]) -> Problem | None:
        if repairs.total() >= MAX_REPAIRS:
            return None
        for problem in attempt.problems:
            limit = MAX_REPAIRS_A_FILE if problem.blocks else 1
            is_worth_it = problem.repairable or (len(self.drafter.plan.paths) > 1 and not problem.may_be_meant)
            if is_worth_it and repairs[problem.path] < limit and problem.path not in self.judge.exclusions.paths:
                return problem
        return None

    async def _outcomes(self, patch: Patch) -> tuple[Outcome, ...]:
        if len(patch.changed) > 1:
            return ()
        if self.assertions is None and not any(attempt.is_sound for attempt in self.made):
            self.assertions = await write_assertions(self.drafter, patch)
        if self.assertions is None:
            return ()
        self._before = await self.assertions.run(self.trials, self.drafter.turn.untouched)
        return await self.assertions.run(self.trials, patch)


def _values(outcomes: tuple[Outcome, ...]) -> list[str]:
    return [outcome.value for outcome in outcomes]


def _tokens(patch: Patch) -> dict[str, list[str]]:
    return {path: patch.document(path).tokens for path in patch.changed}


def _new_code(patch: Patch) -> list[str]:
    """What a second opinion would have to write: the changed definitions of source, and all of any other file."""
    texts: list[str] = []
    for path in patch.changed:
        document = patch.document(path)
        is_large = is_own_code(path) and len(patch.original(path).text) > MAX_WHOLE
        texts += map(document.text_of, patch.touched(path)) if is_large else [document.text]
    return texts
