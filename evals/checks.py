"""Testing a task itself, without a model."""

from coding_agent.frontends.bench.runner import failure
from evals.catalog import Task
from evals.damage import find_damage
from evals.scratch import complete, scratch_for


def flaw(task: Task) -> str:
    """What is wrong with the task itself, or nothing."""
    with scratch_for(task) as scratch:
        # Repeating the question must not pass for answering it.
        if not complete(failure(scratch, scratch.snapshot(), " ".join(task.prompts))):
            return "it passes on the untouched project"
    with scratch_for(task) as scratch:
        before = scratch.snapshot()
        if missing := [name for name in task.reads if name not in before]:
            return f"it reads {missing[0]}, which does not exist"
        scratch.apply(task.solution)
        if damage := find_damage(task, before, scratch.snapshot()):
            return f"the reference solution does damage: {damage[0]}"
        problem = complete(failure(scratch, before, task.reference_answer))
        return problem and f"the reference solution fails: {problem}"
