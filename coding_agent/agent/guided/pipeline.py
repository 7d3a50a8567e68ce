"""A request that changes files: locate, plan, draft, validate, apply."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from coding_agent.agent.guided.apply import apply, diff_of
from coding_agent.agent.guided.draft import draft
from coding_agent.agent.guided.draft.fixes import fix
from coding_agent.agent.guided.locate import Leads, locate
from coding_agent.agent.guided.plan import plan
from coding_agent.agent.guided.plan.companions import companion_steps
from coding_agent.agent.guided.plan.mechanical import by_code
from coding_agent.agent.guided.plan.step import PlanStep
from coding_agent.agent.guided.report import Outcome, account, places
from coding_agent.agent.guided.turn import GuidedTurn
from coding_agent.agent.guided.understand.intent import Part
from coding_agent.agent.guided.validate import diagnostics, validate
from coding_agent.agent.guided.validate.coverage import coverage
from coding_agent.agent.guided.validate.trials import Trials
from coding_agent.code.edit.patch import Patch
from coding_agent.code.index.roles import is_own_code
from coding_agent.code.validate import Problem

_MOST_REPAIRS = 10
_MOST_REPAIRS_A_FILE = 3
_CAREFUL, _BOLD = 0.2, 0.7  # Temperatures.
_MOST_TYPE_CHECKED = 40


async def change(turn: GuidedTurn) -> tuple[Outcome, Patch]:
    """What to tell the user, and what was applied."""
    leads = await locate(turn, turn.intent.wanted)
    work, main_parts = _Work(turn, leads, Trials(turn), turn.untouched), [p for p in turn.intent.parts if p.is_main]
    parts = await work.do_without_a_plan(main_parts)
    steps = await plan(turn, parts, leads)
    unplaced = [part for part in parts if leads.files and not any(part.kind == p.kind for s in steps for p in s.parts)]
    work.undone += [f'I found no place for "{part.text}".' for part in unplaced]
    problems = await work.carry_out(steps)
    if unsound := next((problem for problem in problems if problem.blocks), None):
        text = f"I changed nothing, since my best attempt was unsound.\n\n{unsound}"
        return Outcome(text, failed=True), turn.untouched
    if work.patch.changed or not main_parts:
        problems = (await work.add_tests_and_docs()) or problems
    return await _finish(work, problems)


@dataclass
class _Work:
    turn: GuidedTurn
    leads: Leads
    trials: Trials
    patch: Patch
    steps: list[PlanStep] = field(default_factory=list)
    undone: list[str] = field(default_factory=list)
    repairs: list[Problem] = field(default_factory=list)

    async def do_without_a_plan(self, parts: Sequence[Part]) -> list[Part]:
        """What code can do alone, and bugs and type errors, which show their own place. The rest is returned."""
        turn, left = self.turn, []
        is_in_code = all(map(is_own_code, self.leads.named_files[:1])) or turn.intent.speaks_of("test")
        for part in sorted(parts, key=lambda part: part.kind != "rename"):
            if done := (await by_code(turn, self.patch, part)):
                self.patch = done
            elif steps := (await self._type_errors(part)):
                await self.carry_out(steps)
            elif part.kind == "fix" and is_in_code and any(map(is_own_code, self.leads.files)):
                fixed = await fix(turn, self.patch, part, self.leads, self.trials)
                if fixed == self.patch:
                    self.undone.append(f'I found no sound fix for "{part.text}".')
                self.patch = fixed
            else:
                left.append(part)
        return left

    async def carry_out(self, steps: Sequence[PlanStep]) -> list[Problem]:
        """Draft the steps, then send each problem back a few times. The best version is kept, and its problems told."""
        model, start, versions, openings = self.turn.model, self.patch, [], {}
        self.steps += steps
        for step in steps:
            openings[step.path] = step, list(model.thread)
            self.patch = await draft(self.turn, self.patch, step, self.leads)
        while True:
            problems = await validate(self.turn, self.patch, self.steps, self.trials)
            versions.append((self.patch, problems))
            if (problem := next(filter(self._may_repair, problems), None)) is None:
                self.patch, problems = min(reversed(versions), key=lambda version: _badness(*version))
                return problems
            step, earlier = self._step_for(problem), self._repairs_of(problem.path)
            self.repairs.append(problem)
            is_stuck = problem.text in earlier
            if step.only("test") or (is_stuck and step.path in openings and step.path in self.patch.changed):
                self.patch = self.patch.having(start.document(step.path))
                if not step.only("test"):  # It keeps copying a fault that it can see, so it starts over.
                    step, model.thread = openings[step.path]
            temperature = _BOLD if is_stuck or (earlier and step.only("test")) else _CAREFUL
            self.patch = await draft(self.turn, self.patch, step, self.leads, temperature)

    async def add_tests_and_docs(self) -> list[Problem]:
        """If a test stays unsound, the sound code goes ahead without it."""
        sound = self.patch
        steps = await companion_steps(self.turn, sound, self.leads)
        problems = (await self.carry_out(steps)) if steps else []
        if unsound := [problem.path for problem in problems if problem.blocks]:
            docs = [step.path for step in steps if step.has("docs") and step.path not in unsound]
            self.patch = sound.having(*map(self.patch.document, docs))
        return problems

    def _may_repair(self, problem: Problem) -> bool:
        earlier = self._repairs_of(problem.path)
        attempts = _MOST_REPAIRS_A_FILE if problem.blocks or not self.patch.changed else 1
        is_open = not problem.is_final and not self.turn.intent.protects(problem.path)
        is_in_vain = len(set(earlier)) < len(earlier)
        return is_open and not is_in_vain and len(earlier) < attempts and len(self.repairs) < _MOST_REPAIRS

    def _repairs_of(self, path: str) -> list[str]:
        return [problem.text for problem in self.repairs if problem.path == path]

    def _step_for(self, problem: Problem) -> PlanStep:
        """A problem in a file that the plan lacks adds a step to it."""
        known = next((step for step in reversed(self.steps) if step.path == problem.path), None)
        step = known or PlanStep(problem.path, tuple(part for part in self.turn.intent.parts if part.is_main))
        return replace(step, note=problem.text, line=problem.line, was_raised=problem.was_raised)

    async def _type_errors(self, part: Part) -> list[PlanStep]:
        if not self.turn.intent.is_about_types:
            return []
        named = [*self.leads.named_files, *(unit.path for unit in self.leads.named)]
        paths = list(dict.fromkeys(filter(is_own_code, named or self.leads.files)))[:_MOST_TYPE_CHECKED]
        errors = {error.path: error for error in await diagnostics(self.turn, self.patch, paths)}
        return [PlanStep(path, (part,), note=error.text, line=error.line) for path, error in errors.items()]


def _badness(patch: Patch, problems: Sequence[Problem]) -> tuple[bool, bool, int]:
    return any(problem.blocks for problem in problems), not patch.changed, len(problems)


async def _finish(work: _Work, problems: Sequence[Problem]) -> tuple[Outcome, Patch]:
    turn, patch = work.turn, work.patch
    told = problems[: 3 if patch.changed else 1]
    left = [*work.undone, *(f"{'Left out' if one.blocks else 'Still open'}, in {one}" for one in told)]
    if not patch.changed:
        text = "\n\n".join(["I changed nothing.", *(left or ["I found no change to make."])])
        return Outcome(text, failed=True), patch
    if turn.planning:
        text = "\n\n".join([f"I would make this change:\n\n````diff\n{diff_of(patch)}````", *left])
        return Outcome(text), turn.untouched
    run = await work.trials.tests(patch)
    covered = (await coverage(patch, work.trials)) if run and not run.failures else ""
    result = await apply(turn, patch)
    if result.status != "ok":
        return Outcome(f"I changed nothing. {result.text}", failed=result.status == "failed"), turn.untouched
    check = await work.trials.conclude(patch)
    if check and check.outcome == "passed":
        check = replace(check, detail=covered or "What it covers is unknown.")
    is_partial = bool(work.undone) or any(problem.blocks for problem in problems)
    return Outcome("\n\n".join([account(patch), *left]), is_partial, places(patch), check), patch
