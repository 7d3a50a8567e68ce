"""When another attempt is worth its time, and what to do differently in it."""

from dataclasses import replace

from coding_agent.agent.guided.attempts.attempt import Attempt, Attempts
from coding_agent.code.edit.patch import Patch
from coding_agent.code.validate.problem import Problem
from coding_agent.core.events import Notice

MAX_ATTEMPTS = 3
MAX_ATTEMPTS_AT_A_TEST = 6


async def best_after_retries(attempts: Attempts) -> Attempt:
    """The best attempt. If the first has no fault that code can see, there is no other."""
    if attempts.drafter.brief.failing_test:
        await _retry_until_the_test_passes(attempts)
    elif attempts.drafter.brief.crash and len(attempts.paths) == 1:
        await _retry_until_it_runs(attempts)
    else:
        await _retry_while_faulty(attempts)
    if attempts.drafter.plan.swept:
        return await _without_unsound_files(attempts)
    return attempts.best


async def _retry_while_faulty(attempts: Attempts) -> None:
    """A first draft that changes nothing says that the file is the wrong one. Other failures get a second try there."""
    runners_up = _runners_up(attempts)[:1]
    for seed in range(1, MAX_ATTEMPTS):
        if _is_settled(attempts) or attempts.is_out_of_tokens:
            return
        is_stuck = _has_only_copied(attempts) if seed == 1 else not attempts.best.is_sound
        if is_stuck and runners_up:
            await _try_instead(attempts, runners_up.pop())
        elif is_stuck and seed == 1:
            await _write_anew(attempts, seed)
        else:
            await attempts.make(attempts.paths, seed)


def _is_settled(attempts: Attempts) -> bool:
    """Several files are not drafted again and again, since each has had its own repairs."""
    best, has_retried = attempts.best, len(attempts.made) > 1
    has_several_files = len(attempts.paths) > 1
    if attempts.drafter.plan.swept and best.patch.changed and has_several_files:
        return True
    if not best.is_sound:
        return has_retried and has_several_files
    return not best.faults or len(attempts.paths) != 1


def _has_only_copied(attempts: Attempts) -> bool:
    return len(attempts.paths) == 1 and not attempts.best.patch.changed and not attempts.was_cut_off


async def _write_anew(attempts: Attempts, seed: int) -> None:
    """Hide the code from a model that copies it."""
    patch = await attempts.drafter.write_anew(attempts.start, attempts.paths[0], seed - 1)
    if patch is None:
        await attempts.make(attempts.paths, seed)
    else:
        await attempts.judge_and_add(patch, seed)


async def _retry_until_the_test_passes(attempts: Attempts) -> None:
    """Every other attempt goes to a runner-up, while there is one."""
    runners_up = _runners_up(attempts)
    for seed in range(1, MAX_ATTEMPTS_AT_A_TEST):
        if attempts.best.mended or attempts.is_out_of_tokens:
            return
        if runners_up and seed % 2 == 0:
            await _try_instead(attempts, runners_up.pop(0))
            continue
        patch = attempts.start
        for path in attempts.paths:
            patch = await _next_fix(attempts, patch, path, seed)
        await attempts.judge_and_add(patch, seed)


async def _retry_until_it_runs(attempts: Attempts) -> None:
    """A traceback is a good lead, so a runner-up gets only one turn."""
    runners_up = _runners_up(attempts)[:1]
    for seed in range(1, MAX_ATTEMPTS_AT_A_TEST):
        if _is_settled(attempts) or attempts.is_out_of_tokens:
            return
        if runners_up and seed == MAX_ATTEMPTS:
            await _try_instead(attempts, runners_up.pop())
        else:
            await attempts.make(attempts.paths, seed)


async def _next_fix(attempts: Attempts, patch: Patch, path: str, seed: int) -> Patch:
    """By turns, the model writes the function anew, and mends what it has said is wrong."""
    drafter = attempts.drafter
    if seed % 2 and (rewritten := await drafter.write_anew(patch, path, seed - 1)):
        return rewritten
    return await attempts.with_draft(patch, path, seed, await drafter.diagnose(patch, path, seed - 1))


def _runners_up(attempts: Attempts) -> list[str]:
    return [] if len(attempts.paths) > 1 else list(attempts.drafter.plan.runners_up)


async def _try_instead(attempts: Attempts, path: str) -> None:
    attempts.drafter.turn.agent.emit(Notice(f"Trying {path} instead."))
    await attempts.make([path])


async def _without_unsound_files(attempts: Attempts) -> Attempt:
    """The files of a sweep seldom depend on each other, so the others can go ahead."""
    best = attempts.best
    if not best.blocking:
        return best
    originals = [attempts.start.document(problem.path) for problem in best.blocking]
    rest = await attempts.judged(best.patch.with_files(*originals))
    if not rest.is_sound:
        return best
    told = [Problem(problem.path, f"I left it as it was. {problem.text}", blocks=False) for problem in best.blocking]
    return replace(rest, is_unfinished=True).telling(told)
