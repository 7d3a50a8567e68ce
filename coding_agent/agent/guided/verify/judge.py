"""Judging a patch before anyone sees it: by reading it, by holding it to the request, and by running it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from coding_agent.agent.guided.locate.examples import FLAG
from coding_agent.agent.guided.locate.exclusions import Exclusions
from coding_agent.agent.guided.locate.plan import Plan
from coding_agent.agent.guided.locate.ranking import named_units, paths_in
from coding_agent.agent.guided.locate.suspects import blame, failing_test, lacking_definition
from coding_agent.agent.guided.locate.views import is_program, readable, reads_as_a_program
from coding_agent.agent.guided.turn import Turn
from coding_agent.agent.guided.verify.crashes import CRASH
from coding_agent.agent.guided.verify.programs import MAX_QUOTED, Programs
from coding_agent.agent.guided.verify.wiring import unwired_fields
from coding_agent.agent.verify.checks import NotRun, Run
from coding_agent.agent.verify.confidence import mended_tests
from coding_agent.agent.verify.failures import complaint, report_on
from coding_agent.agent.verify.problems import hazards, type_errors
from coding_agent.code.definitions import LINE_RANGE
from coding_agent.code.edit.document import Document
from coding_agent.code.edit.patch import MAX_HITS, Patch
from coding_agent.code.edit.references import users_of
from coding_agent.code.index.roles import has_several_sources, is_docs, is_own_code, is_test
from coding_agent.code.index.words import is_spoken_of, shares_a_word
from coding_agent.code.outline import Unit
from coding_agent.code.validate.losses import has_lost_most_lines, redefinitions
from coding_agent.code.validate.problem import Problem
from coding_agent.code.validate.reading import find_problems

_DEMONSTRATION = re.compile(r"^(?:for .*\n\s+)?(?:print|console\.log)\(", re.MULTILINE)
_CALL = re.compile(r"`(\w+)(?:\(.*?\)`|` (?:function|method|class|command|helper))")
# Within a sentence, a verb such as "remove" is mostly what the document is to describe.
_SHORTENING = re.compile(
    r"\b(?:shorte|condens|concise)"
    r"|(?:^|[.,;:!?] |\b(?:please|then|you|you to|let's) )(?:trim|cut|rewrite|replace|remove|summari[sz]e)\b",
    re.IGNORECASE | re.MULTILINE,
)
_QUOTED_WORD = re.compile(r"`(\w+)`")
_BARE_NAME = re.compile(r"(?<![\w./-])([a-z]+(?:_[a-z]+|[A-Z][a-z]+)+|[a-z]\w+(?=\((?!e?s\))))(?![\w/-]|\.\w)")


@dataclass(frozen=True)
class Judge:
    turn: Turn
    exclusions: Exclusions
    programs: Programs
    plan: Plan = field(default_factory=Plan)
    changed_by_code: frozenset[str] = frozenset()  # These files lost only what they were asked to.

    async def problems(self, patch: Patch) -> list[Problem]:
        """Run the checks in order, until one finds a blocking problem. The later ones would only echo it."""
        problems: list[Problem] = []
        by_reading = (self._by_reading, self._against_the_request)
        for find in (*by_reading, self.programs.problems, self._by_tests, self._by_types):
            if patch.changed and not any(problem.blocks for problem in problems):
                problems += await find(patch)
        return problems

    async def tests(self, patch: Patch) -> Run | None:
        run = None if self.turn.planning else await self.turn.project.checks.try_out(patch)
        return run if isinstance(run, Run) else None

    async def mended_tests(self, patch: Patch) -> frozenset[str]:
        before, after = await self.tests(self.turn.untouched), await self.tests(patch)
        return await mended_tests(self.turn.project.checks, before, after, patch)

    @property
    def _undrafted(self) -> frozenset[str]:
        """The files that code has changed, and the model has not."""
        return self.changed_by_code - set(self.plan.paths)

    async def _by_reading(self, patch: Patch) -> list[Problem]:
        problems = await find_problems(patch, await self._removable(patch)) or hazards(patch)
        for path in patch.changed:
            is_lost = reads_as_a_program(patch.original(path)) and not reads_as_a_program(patch.document(path))
            if is_lost and self.turn.intent.kind not in ("delete", "move", "rename") and not patch.deletes(path):
                problems.append(Problem(path, "It must still run as a program."))
            if self._is_a_fragment(patch.original(path), patch.document(path)):
                problems.append(Problem(path, "Most of its lines are gone, which nobody asked for. Keep them."))
            if self.turn.intent.kind == "fix" and await _has_gained_a_demonstration(patch, path):
                problems.append(Problem(path, "It must not print anything when it is imported."))
        return [*problems, *self._name_clashes(patch), *self.exclusions.violations(patch)]

    def _name_clashes(self, patch: Patch) -> Iterator[Problem]:
        """New functions that hide one of the user's."""
        if not self.turn.intent.only_adds:
            return
        for path in patch.changed:
            old = patch.original(path)
            for *_, last in redefinitions(old, patch.document(path)):
                if old.named(last.name):
                    text = f"There already is a `{last.name}`. Give the new one another name."
                    yield Problem(path, text, last.first, repairable=True)

    def _is_a_fragment(self, old: Document, new: Document) -> bool:
        """Whether a text, which has no definitions that could be missed, has lost most of its lines unasked."""
        intent = self.turn.intent
        if old.is_code or "delete" in intent.edit_kinds or old.path in self._undrafted:
            return False
        if intent.kind not in ("add", "cli", "create", "change", "fix", "docs"):
            return False
        may_shrink = is_docs(old.path) and _SHORTENING.search(intent.wanted) is not None
        has_shrunk = len(new.text) * 2 < len(old.text) and not may_shrink
        return has_lost_most_lines(old, new) and (intent.only_adds or has_shrunk)

    async def _removable(self, patch: Patch) -> set[str]:
        """The definitions and files that may lose something."""
        intent = self.turn.intent
        if intent.only_adds:
            return set()
        removable = set(re.findall(r"[\w$@./-]*\w|\w+", intent.wanted)) - set(patch.changed)
        if intent.only_fixes:
            return await self._removable_by_a_fix(patch, removable)
        removable |= self._undrafted
        for path in patch.changed:
            old, new = patch.original(path), patch.document(path)
            if "delete" in intent.edit_kinds and not old.is_code:
                removable.add(path)
            removable |= {unit.short_name for unit in old.definitions if self._may_go(unit, old, new)}
        return removable

    async def _removable_by_a_fix(self, patch: Patch, mentioned: set[str]) -> set[str]:
        """A report speaks of much that has to stay, unless it is to get a name that nothing has yet."""
        helpers = {unit.short_name for path in patch.changed for unit in _helpers(patch, path)}
        taken = {unit.short_name for unit in await named_units(self.turn.project.index, self.turn.intent.wanted)}
        if any(_respells(patch, path, mentioned - taken) for path in patch.changed):
            return helpers | mentioned
        return helpers

    def _may_go(self, unit: Unit, old: Document, new: Document) -> bool:
        """Whether the request speaks of a definition, or of the one in its place, or it was only a helper."""
        intent = self.turn.intent
        if "delete" in intent.edit_kinds and shares_a_word(unit.short_name, intent.wanted):
            return True
        gained = [other for other in new.definitions if not old.named(other.name)]
        if any(is_spoken_of(one.short_name, intent.wanted) for one in (unit, *gained)):
            return True
        return _is_a_helper(unit, old, new)

    async def _against_the_request(self, patch: Patch) -> list[Problem]:
        missing = [*await self._missing_names(patch), *self._leftovers(patch), *self._passed_over(patch)]
        return [*missing, *await unwired_fields(self.turn, patch), *await self._without_effect(patch)]

    def _passed_over(self, patch: Patch) -> list[Problem]:
        """Files that the request asks for, and that are as they were."""
        due = [] if self.plan.swept else [path for path in self.plan.required if path not in self.plan.finishing]
        return [Problem(path, f"{path} has to change too.", blocks=False) for path in due if path not in patch.changed]

    async def _missing_names(self, patch: Patch) -> list[Problem]:
        """Names and flags that the user spelled out, and that the project still has nowhere."""
        intent = self.turn.intent
        if intent.kind not in ("add", "cli", "create", "change", "refactor"):
            return []
        certain = _CALL.findall(intent.wanted)
        texts = "\n".join(patch.document(path).text for path in patch.changed)
        blamed = [path for path in patch.changed if is_own_code(path)] or patch.changed
        for flag in FLAG.findall(intent.wanted):
            if not await _has_flag(patch, flag):
                text = f"The task asks for `--{flag}`, by that name."
                return [Problem(blamed[-1], text, blocks=not self.plan.finishing)]
        for name in dict.fromkeys([*certain, *_QUOTED_WORD.findall(intent.wanted), *_BARE_NAME.findall(intent.wanted)]):
            is_there = name in texts or name in " ".join(paths_in(intent.wanted))
            if not is_there and not await patch.tree.search(name, literal=True, limit=1):
                text = f"The task asks for `{name}`, by that name."
                return [Problem(blamed[-1], text, blocks=name in certain and not self.plan.finishing)]
        return []

    async def _without_effect(self, patch: Patch) -> list[Problem]:
        """A program that was to behave differently, and has only gained functions that nothing calls."""
        intent = self.turn.intent
        if intent.kind not in ("change", "fix", "refactor"):
            return []
        if not has_several_sources(await patch.files()):  # A lone file may be a library, whose callers are elsewhere.
            return []
        for path in filter(is_own_code, patch.changed):
            old, new = patch.original(path), patch.document(path)
            for unit in new.functions:
                if old.named(unit.name) or _may_be_a_hook(new, unit) or is_spoken_of(unit.short_name, intent.text):
                    continue
                if not await users_of(patch, unit):
                    may_be_asked_for = intent.kind != "fix" and shares_a_word(unit.name, intent.text)
                    is_useless = not may_be_asked_for and await self._alters_nothing(patch)
                    return [Problem(path, f"Nothing calls the new `{unit.name}`. Use it.", blocks=is_useless)]
        return []

    async def _alters_nothing(self, patch: Patch) -> bool:
        if _keeps_all_old_code(patch):
            return True
        return not self.turn.intent.keeps_behaviour and await self.programs.print_as_before(patch)

    def _leftovers(self, patch: Patch) -> list[Problem]:
        """Lines that a change meant for everywhere has passed over."""
        text = self.plan.swept
        if not text or self.turn.intent.exclusions:
            return []
        if all(patch.document(one).text.count(text) >= patch.original(one).text.count(text) for one in patch.changed):
            return []  # It was not meant to go.
        problems = []
        for path in self.plan.paths:
            old, new = patch.original(path), patch.document(path)
            sites = [n for n in new.code_lines(new.whole) if re.search(rf"\b{re.escape(text)}\b", new.lines[n - 1])]
            left = [number for number in sites if new.lines[number - 1] in old.lines]
            if left and path not in self.plan.finishing:
                remark = f"`{new.lines[left[0] - 1].strip()}` still has `{text}`. Change that too."
                problems.append(Problem(path, remark, left[0], blocks=False, repairable=True))
        return problems

    async def _by_tests(self, patch: Patch) -> list[Problem]:
        if self.turn.planning:
            return []
        before = await self.tests(self.turn.untouched)
        after = await self.turn.project.checks.try_out(patch)
        if isinstance(after, NotRun):
            hangs = after.timed_out and before is not None
            return [Problem(patch.changed[0], f"Not checked: {after.reason}", blocks=False)] if hangs else []
        broken = after.failures - before.failures if before else after.failures
        if not broken or (before is None and not any(map(is_test, patch.changed))):
            return []
        return [await self._blame(patch, report_on(after.output, broken))]

    async def _blame(self, patch: Patch, output: str) -> Problem:
        """A crash is the fault of the code that raised it. A failed assertion is a new test's own, or the change's."""
        said, crashed = complaint(output, MAX_QUOTED), CRASH.search(output) is not None
        raised = await blame(self.turn, patch, output, f"The tests fail:\n{said}")
        if raised and crashed:
            return raised
        test = failing_test(patch, output)
        new_tests = [path for path in patch.changed if is_test(path) and (test is None or test.unit.path == path)]
        if new_tests and not self.turn.intent.keeps_behaviour:
            return Problem(new_tests[0], f"A test like this one fails:\n{said}")
        may_alter = self.turn.intent.kind in ("change", "everywhere", "delete")
        may_be_outdated = (may_alter or any(map(is_test, self.plan.finishing))) and not crashed
        path = next(filter(is_own_code, patch.changed), patch.changed[0])
        return Problem(
            path,
            f"The tests must pass, and not fail with:\n{said}",
            blocks=not may_be_outdated,
            may_be_meant=may_be_outdated and not raised,
        )

    async def _by_types(self, patch: Patch) -> list[Problem]:
        """Python runs whatever its checker says, so there an error does not show that the patch is bad."""
        problems = []
        for path in filter(is_own_code, patch.changed) if self.turn.project.diagnostics else ():
            for error in await type_errors(self.turn.project.servers, patch, path, not self.plan.type_errors):
                blocks = not patch.document(path).is_python and not self.plan.type_errors
                lacking = await lacking_definition(self.turn, patch, error.text)
                problems.append(replace(lacking or error, blocks=blocks))
        return problems


async def _has_flag(patch: Patch, flag: str) -> bool:
    """Whether the project has a flag, before the patch or with it.

    Some parsers take its name without the dashes. A plain word such as "all" counts only in a program.
    """
    hits = await patch.tree.search(flag, literal=True, word=True, limit=MAX_HITS)
    paths = [*patch.changed, *(hit.path for hit in hits)]
    for file in [*readable(patch, paths), *map(patch.original, patch.changed)]:
        if re.search(rf"""(?:--|["']){re.escape(flag)}\b""", file.text):
            return True
        if is_program(file) and is_spoken_of(flag, file.text):
            return True
    return False


def _respells(patch: Patch, path: str, words: set[str]) -> bool:
    """Whether a file is no code, or has gained a definition by one of the words."""
    old, new = patch.original(path), patch.document(path)
    return not old.is_code or any(unit.short_name in words and not old.named(unit.name) for unit in new.definitions)


def _helpers(patch: Patch, path: str) -> list[Unit]:
    old, new = patch.original(path), patch.document(path)
    return [unit for unit in old.definitions if _is_a_helper(unit, old, new)]


def _is_a_helper(unit: Unit, old: Document, new: Document) -> bool:
    """Whether a definition was used by another that is still there."""
    users = {old.unit_at(line) for line in old.lines_using(unit.short_name)} - {unit}
    return any(user.kind != LINE_RANGE and new.named(user.name) for user in users)


def _may_be_a_hook(file: Document, function: Unit) -> bool:
    """Whether a framework, a base class or the language may call a function that the project does not."""
    if file.is_decorated(function):
        return True
    if function.kind != "method":
        return False
    has_a_base = any("(" in owner.signature for owner in file.owners(function))
    return has_a_base or not file.is_python or function.short_name.startswith("__")


def _keeps_all_old_code(patch: Patch) -> bool:
    """Whether a patch has only put new code between the old."""
    for path in patch.changed:
        old, new = patch.original(path), patch.document(path)
        parts = [old.text_of(unit) for unit in old.units if not old.members(unit) and unit.name != "exports"]
        if not old.is_code or any(f"{part}\n" not in f"{new.text}\n" for part in parts):
            return False
    return True


async def _has_gained_a_demonstration(patch: Patch, path: str) -> bool:
    """A model that cannot find a bug acts out the report instead. Repairs would only polish that."""
    old = patch.original(path)
    if not is_own_code(path) or is_program(old) or _DEMONSTRATION.search(old.text):
        return False
    return _DEMONSTRATION.search(patch.document(path).text) is not None and has_several_sources(await patch.files())
