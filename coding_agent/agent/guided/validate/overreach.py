"""What a patch breaks, or changes without having been asked to."""

import re
from collections.abc import Iterator, Sequence

from coding_agent.agent.guided.plan.step import PlanStep
from coding_agent.agent.guided.report import touched
from coding_agent.agent.guided.understand.intent import Intent
from coding_agent.code.edit.patch import Patch
from coding_agent.code.index.roles import is_own_code, is_test
from coding_agent.code.validate import Problem, find_problems
from coding_agent.code.validate.losses import assertions
from coding_agent.code.validate.stranded import stranded

_CASE = re.compile(r"""["']([\w-]+)["']""")
_SIGNATURES = "argument arg parameter param signature caller async await callback promise pass"


async def overreach(intent: Intent, patch: Patch, steps: Sequence[PlanStep]) -> list[Problem]:
    problems = [_traced_back(intent, problem) for problem in await find_problems(patch, _removable(intent, patch))]
    return problems or [*_displaced(patch, steps), *_bent_assertions(intent, patch)]


async def cut_out(intent: Intent, patch: Patch) -> list[Problem]:
    """What a bug fix has stopped using. That may be right, so it is only told."""
    if any(part.is_main and part.kind != "fix" for part in intent.parts):
        return []
    return [
        Problem(unit.path, f"Nothing uses `{unit.name}` any more.", unit.first, blocks=False, is_final=True)
        for unit in await stranded(patch)
        if not intent.names(unit.short_name)
    ]


def _traced_back(intent: Intent, problem: Problem) -> Problem:
    """A signature that nobody asked to change is put back. Its callers are not made to follow it."""
    unit = problem.cause
    if unit and intent.adds_an_option:
        text = f"Calls of `{unit.signature}` must work as before. Give the new parameter a default."
        return Problem(unit.path, text, unit.first, was_raised=True)
    if unit is None or not is_test(problem.path) or intent.names(unit.short_name) or intent.speaks_of(_SIGNATURES):
        return problem
    return Problem(unit.path, f"Its callers rely on `{unit.signature}`. Keep those parameters.", unit.first)


def _bent_assertions(intent: Intent, patch: Patch) -> Iterator[Problem]:
    """An assertion may follow a function that it calls. It may not be bent to fit what the new code does."""
    if intent.speaks_of("test spec assert") or intent.of("remove", "rename", "move", "everywhere"):
        return
    names = [unit.short_name for path in filter(is_own_code, patch.changed) for unit in touched(patch, path)]
    for path in filter(is_test, patch.changed):
        kept = assertions(patch.document(path))
        for line in assertions(patch.original(path)):
            if line not in kept and not any(f"{name}(" in line for name in names):
                yield Problem(path, f"`{line}` must stay as it is.")


def _removable(intent: Intent, patch: Patch) -> set[str]:
    """What the request names, in a request that takes something away. The tests of a removed function go with it."""
    if not (intent.of("remove", "refactor", "rename", "move") or intent.says_to_delete):
        return set()
    olds = [patch.original(path) for path in patch.changed]
    words = {word for old in olds for word in re.findall(r"[\w$@/-]+", old.text)}
    names = {word for word in words if intent.names(word) or (intent.says_to_delete and intent.speaks_of(word))}
    names |= {part.text.partition("->")[0].strip() for part in intent.of("rename")}
    tests = [(old, unit) for old in olds if is_test(old.path) for unit in old.functions]
    gone = {name for name in names if any(old.named(name) and not patch.document(old.path).named(name) for old in olds)}
    names |= {unit.short_name for old, unit in tests if any(name in old.text_of(unit) for name in gone)}
    return {name for name in names if not intent.protects(name)} | {
        path
        for path in patch.changed
        if intent.of("remove")
        and intent.names(path.rpartition("/")[2])
        and (patch.deletes(path) or not patch.document(path).is_code)
    }


def _displaced(patch: Patch, steps: Sequence[PlanStep]) -> Iterator[Problem]:
    """A command or a case that an addition has taken the place of. Its word is gone from the file's strings."""
    for step in (step for step in steps if step.only("add", "feature") and is_own_code(step.path)):
        old = patch.original(step.path)
        words = _CASE.findall(old.folded(old.whole))
        if lost := [word for word in words if not re.search(rf"""["']{word}["']""", patch.document(step.path).text)]:
            yield Problem(step.path, f'The code for "{lost[0]}" is gone. Keep it, and add the new code beside it.')
