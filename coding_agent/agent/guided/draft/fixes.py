"""Finding and fixing a bug. A small model copies a fault that it can see, so there are several ways round that."""

import difflib
import re
from collections.abc import Awaitable, Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice

from coding_agent.agent.checks.failures import complaint
from coding_agent.agent.guided.draft.functions import rewrite
from coding_agent.agent.guided.draft.writer import Writer
from coding_agent.agent.guided.locate import Leads, locate
from coding_agent.agent.guided.locate.suspects import failing_test, suspects
from coding_agent.agent.guided.locate.views import code_for, shown
from coding_agent.agent.guided.model import CodeForm
from coding_agent.agent.guided.plan.places import units_in
from coding_agent.agent.guided.plan.step import PlanStep
from coding_agent.agent.guided.turn import GuidedTurn
from coding_agent.agent.guided.understand.intent import Part
from coding_agent.agent.guided.validate.overreach import cut_out
from coding_agent.agent.guided.validate.trials import Trials
from coding_agent.code.edit.blend import blend
from coding_agent.code.edit.patch import Patch
from coding_agent.code.index.roles import is_own_code
from coding_agent.code.outline import Unit
from coding_agent.code.validate import find_problems

_STEM = re.compile(r"\s*(?:return|yield|while|if|elif|for .+? in|[\w.,:\[\] ]+ [-+*/]{0,2}=)(?= \S)")
_SHORT = 15  # Lines.
_MOST_SUSPECTS = 5
_MOST_GUESSES = 24
_FEW_ATTEMPTS = 2
_SPARE_ATTEMPTS = 4
_LEAST_LIKENESS = 0.5  # A guess that is less like the old line is another step, and no correction of this one.
_FAILURE_SIZE = 500

_Attempt = Callable[[], Awaitable[Patch]]


async def fix(turn: GuidedTurn, patch: Patch, part: Part, leads: Leads, trials: Trials) -> Patch:
    """The first attempt that breaks nothing, and that makes a failing test pass if one is about this bug.

    Cutting a feature out also ends its bug. Such an attempt is kept only if the next few find nothing better.
    """
    before = await trials.tests(patch)
    failing = (await suspects(patch, turn.project.index, before.output)) if before and before.failures else []
    is_judged = bool(before and before.failures) and (
        turn.intent.speaks_of("test pytest fail build") or any(unit in failing for unit in leads.ranked[:2])
    )
    output = before.output if before and is_judged else ""
    leads = await locate(turn, turn.intent.wanted if turn.intent.is_single else part.text, output)
    search = _Search(turn, patch, part, leads, _evidence(patch, output))
    seen = [patch.texts]

    async def first_sound(attempts: Iterable[_Attempt]) -> Patch | None:
        for attempt in attempts:
            with turn.model.aside():
                fixed = await attempt()
            if fixed.texts in seen or (await find_problems(fixed)):
                continue
            seen.append(fixed.texts)
            after = await trials.tests(fixed)
            if not (before and after) or (
                after.failures < before.failures if is_judged else after.failures <= before.failures
            ):
                return fixed
        return None

    may_be_cured = not is_judged and patch.changed and part != turn.intent.of("fix")[0]  # By the fix before this one.
    attempts = islice(search.attempts(await search.suspects()), _FEW_ATTEMPTS if may_be_cured else None)
    first = await first_sound(attempts)
    if first and is_judged and (await cut_out(turn.intent, first)):
        spare = islice(attempts, _SPARE_ATTEMPTS)
        while other := (await first_sound(spare)):
            if not (await cut_out(turn.intent, other)):
                return other
    return first or patch


def _evidence(patch: Patch, output: str) -> str:
    test = failing_test(patch, output)
    if test is None:
        return output and f"The tests fail:\n{complaint(output, _FAILURE_SIZE)}"
    file = patch.document(test.unit.path)
    code = file.folded(file.window(max(test.unit.first, test.line - 10), test.line))
    return f"The failing test, in {shown(file, code)}\n\nIts output:\n{complaint(output, _FAILURE_SIZE)}"


@dataclass(frozen=True)
class _Search:
    turn: GuidedTurn
    patch: Patch
    part: Part
    leads: Leads
    evidence: str

    async def suspects(self) -> list[Unit]:
        code, units = code_for(self.turn, self.leads, only_source=True)
        ranked = [unit for unit in (*self.leads.ranked, *units) if is_own_code(unit.path) and unit.kind != "class"]
        options = [unit for unit in dict.fromkeys(ranked) if not self.turn.intent.protects(unit.short_name)]
        if not self.evidence:  # Nothing could show that a change far from what the user named is the fix.
            options = [unit for unit in options if any(unit.path == one.path for one in self.leads.named)] or options
        report = self.turn.intent.text if self.turn.intent.is_single else self.part.text
        question = (
            f"{code}\n\n{self.evidence}\n\nBug report: {report}\nWhich function has the bug? Answer in one sentence."
        )
        sentence = await self.turn.model.say(
            question, 24, "The bug is in the function `", ("\n", ". ", ", ", " because", " wh")
        )
        return list(dict.fromkeys([*units_in(sentence, options), *options]))[:_MOST_SUSPECTS]

    def attempts(self, units: list[Unit]) -> Iterator[_Attempt]:
        short = [
            unit
            for unit in units
            if len(self.patch.original(unit.path).code_lines(unit)) <= _SHORT and unit.kind != "constant"
        ]
        if self.evidence:  # Most guesses are wrong too, so they are made only where a test can judge them.
            yield from (partial(self._plain, unit) for unit in short[:2])
            lines = [(unit, line) for unit in units for line in self._computing_lines(unit)]
            yield from (partial(self._guess, *place) for place in lines[:_MOST_GUESSES])
        yield from (partial(self._explained, unit) for unit in units[:1])
        yield from (partial(self._plain, unit) for unit in dict.fromkeys([*units[:1], *short]) if not self.evidence)
        yield from (partial(self._explained, unit, 0.7) for unit in units[:2])

    def _writer(self, unit: Unit, temperature: float = 0.0) -> tuple[Writer, Unit]:
        writer = Writer(
            self.turn, self.patch, PlanStep(unit.path, (self.part,)), replace(self.leads, named_files=[]), temperature
        )
        return writer, writer.current(unit)

    async def _plain(self, unit: Unit) -> Patch:
        """A sound function comes back as it was, so this is a cheap search for the faulty one."""
        fixed = await rewrite(*self._writer(unit), "Fix the bug in")
        only_drops = set(fixed.document(unit.path).lines) <= set(self.patch.document(unit.path).lines)
        now = fixed.document(unit.path).named(unit.name)
        is_another_feature = now is not None and now.signature.count(",") != unit.signature.count(",")
        return self.patch if (only_drops or is_another_feature) and not self.evidence else fixed

    async def _explained(self, unit: Unit, temperature: float = 0.0) -> Patch:
        """A model that first writes its fix as a comment is less apt to copy the fault."""
        writer, unit = self._writer(unit, temperature)
        return await rewrite(writer, unit, "Fix the bug in", explained=True)

    def _computing_lines(self, unit: Unit) -> list[int]:
        """From the last up, so that each prompt is in the server's cache."""
        writer, unit = self._writer(unit)
        lines = {number: writer.file.lines[number - 1] for number in writer.file.body_lines(unit)[::-1]}
        return [number for number, line in lines.items() if line.count("(") == line.count(")") and _STEM.match(line)]

    async def _guess(self, unit: Unit, number: int) -> Patch:
        """The model completes a line that it is not shown."""
        writer, unit = self._writer(unit)
        file, old = writer.file, writer.file.lines[number - 1]
        start, stem = file.folded(file.window(unit.first, number - 1)), _STEM.findall(old)[0]
        constants = "".join(
            f"{file.folded(one)}\n"
            for one in file.definitions
            if one.kind == "constant" and one.name in file.folded(unit)
        )
        question = f"{self.evidence}\n\nBug report: {self.turn.intent.text}\nWrite the code without this bug."
        with self.turn.model.aside(alone=True):
            written = await self.turn.model.write(
                question, CodeForm(file.language, 48, f"{start}\n{stem}", ("\n",), above=constants)
            )
        new = next((line for line in written.code.split("\n")[start.count("\n") + 1 :] if line.startswith(stem)), old)
        is_alike = difflib.SequenceMatcher(None, old.strip(), new.strip()).ratio() >= _LEAST_LIKENESS
        return (
            self.patch.having(file.spliced([(number, number, blend(file, file.window(number, number), [new]))]))
            if is_alike
            else self.patch
        )
