"""Mending what a compiler or a language server says that an edit broke. Each complaint names its place."""

import re
from dataclasses import replace

from coding_agent.agent.guided.drafting import Drafter
from coding_agent.agent.guided.job import Job
from coding_agent.agent.guided.model import Misfit
from coding_agent.agent.guided.project import is_own_code
from coding_agent.agent.guided.scenes import excerpts
from coding_agent.agent.guided.suspects import frames
from coding_agent.code.outline import Unit
from coding_agent.core.moves import Moves, wait
from coding_agent.tools.review import NEW_PROBLEMS

_ROUNDS = 3
_TRIES_AT_ONE = 2
_COMPILER_ERROR = re.compile(r"^\S+?[(:]\d+[,:\d)]*:? (?:- )?error\b.*|^\S+\.go:\d+:\d+: .*", re.MULTILINE)
_SERVER_PROBLEM = re.compile(r"^\S+:\d+: .*", re.MULTILINE)
_MISSING_MEMBER = re.compile(r"'(\w+)' does not exist (?:on|in) type '(\w+)'(?!\. Did you mean)")


def repair(job: Job, failed_before: frozenset[str], review: str) -> Moves[str]:
    """Mend what can be after a verified edit whose result is `review`, and say what else that changed."""
    mended: list[str] = []
    problems: list[str] = []
    for attempt in range(_ROUNDS):
        problem = _first_problem(job, failed_before, review)
        if not problem or problems.count(problem) == _TRIES_AT_ONE:
            break
        problems.append(problem)
        target, task = yield from wait(_what_to_do(job, problem))
        if target is None:
            break
        fixing = replace(job, item=replace(job.item, kind="change"))
        scene = excerpts(
            fixing, [target, *(yield from wait(job.project.named_units(problem)))[:2]], job.budget.retrieved
        )
        try:
            draft = yield from Drafter(fixing, scene, task, temperature=attempt * 0.4).rewrite(target)
        except Misfit:
            continue
        review = (yield from job.apply([draft.change], f"change `{target.name}` in {target.path}")).text
        mended.append(f"`{target.name}` in {target.path}")
        yield from job.checks.verify()
    note = f"To mend an error that this brought, I changed {', '.join(dict.fromkeys(mended))}." if mended else ""
    left = _SERVER_PROBLEM.search(review.partition(NEW_PROBLEMS)[2])
    return f"{note} The language server still reports: {left[0]}".strip() if left else note


def _first_problem(job: Job, failed_before: frozenset[str], review: str) -> str:
    broke = job.failures - failed_before
    errors = _COMPILER_ERROR.findall(job.checks.latest.output) if broke and job.checks.latest else []
    new = [error for error in errors if any(name in error for name in broke)] or errors
    return str(next(iter([*new, *_SERVER_PROBLEM.findall(review.partition(NEW_PROBLEMS)[2])]), ""))


async def _what_to_do(job: Job, problem: str) -> tuple[Unit | None, str]:
    if missing := _MISSING_MEMBER.search(problem):
        types = [unit for unit in await job.project.index.named(missing[2]) if is_own_code(unit.path)]
        if len(types) == 1 and not job.source(types[0].path).methods(types[0]):
            wanted = f"Add the optional property `{missing[1]}?` to {missing[2]}"
            return types[0], f"{wanted}, for this line:\n{_line(job, problem)}"
    places = [frame.unit for frame in frames(job.project, problem) if is_own_code(frame.unit.path)]
    message = re.sub(r"^\S+ (?:- )?(?:error \w*:? ?)?", "", problem)
    task = f"{job.task}\nThat is done, but `{_line(job, problem)}` now has an error: {message}"
    return next(iter(places), None), task


def _line(job: Job, problem: str) -> str:
    return "".join(job.source(f.unit.path).lines[f.line - 1].strip() for f in frames(job.project, problem)[:1])
