"""What the request asked for, and a patch has not done."""

import difflib
import re
from collections.abc import Iterator, Sequence

from coding_agent.agent.guided.locate.mentions import paths_in
from coding_agent.agent.guided.locate.views import is_program
from coding_agent.agent.guided.plan.step import PlanStep
from coding_agent.agent.guided.report import touched
from coding_agent.agent.guided.understand.intent import Intent
from coding_agent.agent.guided.validate.settings import settings_problems
from coding_agent.code.edit.document import Document
from coding_agent.code.edit.patch import Patch
from coding_agent.code.index.roles import is_own_code, is_test
from coding_agent.code.names import undefined_names
from coding_agent.code.validate import Problem

_TELLING = 10  # Characters that two lines must share to be repeats.


async def unfinished(intent: Intent, patch: Patch, steps: Sequence[PlanStep]) -> list[Problem]:
    problems = []
    for part in dict.fromkeys(part for step in steps for part in step.parts):
        own = [step for step in steps if part in step.parts]
        if not any(path.endswith(step.path.rpartition("/")[2]) for step in own for path in patch.changed):
            problems.append(
                Problem(
                    own[0].path,
                    f'Nothing has changed for "{part.text}".',
                    blocks=False,
                    is_final=bool(patch.changed) and part.is_main,
                )
            )
    code = [step for step in steps if is_own_code(step.path)]
    for step in (step for step in code if step.path in patch.changed):
        problems += await _unused(patch, step, steps) or await _repeats(patch, step)
    return [
        *problems,
        *_leftovers(intent, patch, steps),
        *_idle_tests(patch, steps),
        *await settings_problems(intent, patch),
        *await _missing_names(intent, patch, code),
    ]


async def _unused(patch: Patch, step: PlanStep, steps: Sequence[PlanStep]) -> list[Problem]:
    """A helper or a feature's logic that nothing calls."""
    old, new = patch.original(step.path), patch.document(step.path)
    programs = [other.path for other in steps if is_program(patch.document(other.path))]
    if not old.text or not (step.has("refactor") or (step.has("feature") and programs)):
        return []
    for unit in (unit for unit in touched(patch, step.path) if unit in new.functions and not old.named(unit.name)):
        users = [user for user in await patch.mentioning(unit.short_name, step.path) if not is_test(user.path)]
        uses = [user.unit_at(line) for user in users for line in user.lines_using(unit.short_name)]
        if not any(use != unit and use.name != "exports" for use in uses) and not unit.short_name.startswith("__"):
            path = programs[0] if step.has("feature") and programs else step.later[0] if step.later else step.path
            return [Problem(path, f"Nothing calls `{unit.short_name}` yet. Use it where the task says.", blocks=False)]
    return []


async def _repeats(patch: Patch, step: PlanStep) -> list[Problem]:
    """Lines that still spell out what a refactor has moved from other lines into a helper."""
    old, new = patch.original(step.path), patch.document(step.path)
    helpers = [unit for unit in touched(patch, step.path) if unit in new.functions and not old.named(unit.name)]
    removed = [
        line.strip()
        for path in patch.changed
        for line in patch.original(path).lines
        if line not in patch.document(path).lines
    ]
    for helper in helpers if step.has("refactor") else ():
        body = "\n".join(new.lines[number - 1] for number in new.body_lines(helper))
        shared = max((_longest_common(line, body) for line in removed), key=len, default="")
        for hit in await patch.tree.search(shared, literal=True, limit=20) if len(shared) >= _TELLING else ():
            user = patch.document(hit.path)
            inside = range(helper.first, helper.last + 1) if user == new else ()
            left = [
                n
                for n, line in enumerate(user.lines, 1)
                if shared in line and n not in inside and helper.short_name not in line
            ]
            if left and is_own_code(hit.path):
                text = f"`{user.lines[left[0] - 1].strip()}` must use `{helper.short_name}` too."
                return [Problem(hit.path, text, left[0], blocks=False)]
    return []


def _longest_common(one: str, other: str) -> str:
    match = difflib.SequenceMatcher(None, one, other, autojunk=False).find_longest_match()
    return one[match.a : match.a + match.size].strip()


def _leftovers(intent: Intent, patch: Patch, steps: Sequence[PlanStep]) -> Iterator[Problem]:
    for step in steps:
        old, new = patch.original(step.path), patch.document(step.path)
        for part in (part for part in step.parts if part.kind == "everywhere" and not intent.exceptions):
            was, now = (
                [n for n in one.code_lines(one.whole) if re.search(rf"\b{re.escape(part.text)}\b", one.lines[n - 1])]
                for one in (old, new)
            )
            left = [number for number in now if new.lines[number - 1] in old.lines]
            if left and (len(now) < len(was) or old == new):
                yield Problem(
                    step.path, f"`{new.lines[left[0] - 1].strip()}` is still as it was.", left[0], blocks=False
                )


def _idle_tests(patch: Patch, steps: Sequence[PlanStep]) -> Iterator[Problem]:
    """A new test that uses nothing from outside itself only checks its own arithmetic."""
    for step in (step for step in steps if step.only("test") and patch.document(step.path).is_python):
        file = patch.document(step.path)
        for test in (unit for unit in touched(patch, step.path) if unit in file.functions):
            alone = Document(step.path, file.text_of(test))
            if re.match(r"def \w+\(\):", alone.text) and "import " not in alone.text and not undefined_names(alone):
                yield Problem(step.path, "The new test must call the project's code.")


async def _missing_names(intent: Intent, patch: Patch, steps: Sequence[PlanStep]) -> list[Problem]:
    """Names and flags that the user spelled out, and that the project still has nowhere."""
    building = [step for step in steps if step.has("add", "feature", "refactor", "create")]
    said = " ".join(part.text for step in building for part in step.parts)
    spelled = re.findall(r"(?<![\w./-])(--[a-z][\w-]+|[a-z]+(?:_[a-z]+|[A-Z][a-z]+)+)(?![\w.]\w)", said)
    for name in (name for name in spelled if intent.names(name) and not paths_in(name)):
        if not any(name in patch.document(path).text for path in patch.changed) and not await patch.tree.search(
            name, literal=True, limit=1
        ):
            return [
                Problem(
                    building[-1 if name.startswith("-") else 0].path,
                    f"The task asks for `{name}`, by that name.",
                    blocks=False,
                )
            ]
    return []
