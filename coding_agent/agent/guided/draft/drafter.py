"""Drafting one file. A small file is shown whole and comes back whole; of a large one, only an excerpt does."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from coding_agent.agent.guided.draft.brief import Brief
from coding_agent.agent.guided.draft.cleanup import (
    has_rewritten,
    is_a_copy,
    lacks_definitions,
    own_part,
    with_its_old_name,
    with_its_spacing,
    with_one_definition_each,
    with_unswept_lines,
)
from coding_agent.agent.guided.draft.fields import add_field
from coding_agent.agent.guided.locate.plan import Plan
from coding_agent.agent.guided.locate.ranking import functions_named_in
from coding_agent.agent.guided.locate.views import is_program
from coding_agent.agent.guided.model import CodeForm, fence_for
from coding_agent.agent.guided.turn import Turn
from coding_agent.code.definitions import LINE_RANGE
from coding_agent.code.edit.document import Document
from coding_agent.code.edit.entries import MissingField
from coding_agent.code.edit.excerpts import Excerpt, excerpt_around, with_definitions
from coding_agent.code.edit.imports import with_imports
from coding_agent.code.edit.patch import Patch
from coding_agent.code.edit.testcases import cases_in, without_last_case
from coding_agent.code.grammars import whole_name
from coding_agent.code.index.roles import has_several_sources, is_docs, is_test
from coding_agent.code.index.words import Query, words
from coding_agent.code.languages import language_for
from coding_agent.code.outline import Unit
from coding_agent.code.validate.problem import Problem

MAX_WHOLE = 2400  # Characters. Copying more takes a small model minutes, and it starts to drop lines.
ROOM_TO_GROW = 400  # Tokens.
ROOM_FOR_A_FIX = 120
MAX_NEW_FILE_TOKENS = 900
MAX_NEW_TESTS_TOKENS = 300
MAX_EXCERPTS = 40
MAX_NAMED_UNITS = 4
MAX_DIAGNOSIS_TOKENS = 70
MAX_REWRITTEN_LINES = 25


class CutOff(Exception):
    """The model wrote on until its limit."""


@dataclass(frozen=True)
class Drafter:
    brief: Brief

    @property
    def turn(self) -> Turn:
        return self.brief.turn

    @property
    def plan(self) -> Plan:
        return self.brief.plan

    async def draft(self, patch: Patch, path: str, seed: int = 0, problem: Problem | None = None) -> Patch:
        """The patch with the model's new version of a file. `problem` is what was wrong with the last one."""
        document, problem = patch.document(path), problem or self.plan.type_errors.get(path)
        if isinstance(problem, MissingField) and (added := await add_field(self.brief, patch, problem, seed)):
            return added
        if len(document.text) > MAX_WHOLE:
            return await self._draft_in_parts(patch, document, seed, problem)
        if seed and self.brief.crash and self._may_focus(document):  # A sample of the whole file acts out the report.
            return await self._draft_function(patch, document, seed) or patch
        if seed and problem is None and (focused := await self._draft_function(patch, document, seed)):
            return focused
        return await self._draft_whole(patch, document, seed, problem)

    async def _draft_in_parts(self, patch: Patch, old: Document, seed: int, problem: Problem | None) -> Patch:
        for line in self._lines_to_change(old, seed, problem):
            excerpt = excerpt_around(patch.document(old.path), line, MAX_WHOLE)
            patch = await self._draft_excerpt(patch, excerpt, seed, problem)
        return patch

    async def diagnose(self, patch: Patch, path: str, seed: int) -> Problem:
        """The model's own account of a bug. Asked only for the code, it tends to copy the fault."""
        document = patch.document(path)
        code = document.text.strip("\n")
        if len(document.text) > MAX_WHOLE:
            code = excerpt_around(document, self._lines_to_change(document, seed, None)[0], MAX_WHOLE).text
        prompt = self.brief.prompt(
            patch, path, code, "Which line is wrong, and what should it be? Answer in one sentence."
        )
        return Problem(path, await self.turn.model.say(prompt, MAX_DIAGNOSIS_TOKENS, "The bug is", ("\n",), seed))

    def _rewritable(self, patch: Patch, path: str) -> Unit | None:
        """The likeliest function, if it is short, and its docstring or the request says what it should do."""
        document = patch.document(path)
        functions = [unit for unit in self.brief.candidates.units_in(path) if unit in document.functions]
        unit = next(iter(functions or document.functions[-1:]), None)
        if unit is None or not document.is_python or len(document.body_lines(unit)) > MAX_REWRITTEN_LINES:
            return None
        is_documented = _end_of_signature(document, unit) + 1 in document.prose.docstring_ends
        is_the_subject = (
            len(document.functions) == 1 and not self.brief.failing_test
        )  # A test alone invites hard-coding.
        return unit if is_documented or is_the_subject else None

    async def write_anew(self, patch: Patch, path: str, seed: int) -> Patch | None:
        """Have a function written again with its faulty body out of sight. None if the file has none that suits."""
        unit = self._rewritable(patch, path)
        if unit is None:
            return None
        document = patch.document(path)
        excerpt = Excerpt(document, unit)
        colon = _end_of_signature(document, unit)
        start = document.text_of(document.line_range(unit.first, document.prose.docstring_ends.get(colon + 1, colon)))
        others = [one.signature for one in document.definitions if one != unit and one.short_name in excerpt.text]
        wanted = self.brief.failing_test or self.turn.intent.text
        prompt = "\n\n".join(filter(None, [wanted, "\n".join(others), f"Write a correct `{unit.short_name}`."]))
        indent = document.indent(unit)
        stop = (f"\n{indent}def ", f"\n{indent}@", "\nclass ", "\n\n\n", "\n#", "\nprint", "\nassert")
        form = CodeForm(document.language, ROOM_TO_GROW, f"{excerpt.head}{start}\n", stop)
        written = await self.turn.model.write(prompt, form, seed)
        if written.cut_off:
            return patch
        return await with_imports(patch.with_files(excerpt.replaced(written.code)), unit.path)

    @property
    def _is_one_of_several(self) -> bool:
        """Whether the project has more source files. Shown only one, a small model writes the rest into it."""
        return len(self.plan.paths) > 1 or has_several_sources(self.brief.candidates.files)

    async def _draft_function(self, patch: Patch, old: Document, seed: int) -> Patch | None:
        """A later attempt: the model picks one function, and writes only that. None if it takes the whole file."""
        if not self._may_focus(old):
            return None
        order = "Say in one sentence what must change, then give the whole new version of that function."
        prompt = self.brief.prompt(patch, old.path, old.text.strip("\n"), order)
        said = await self.turn.model.say(
            prompt, MAX_DIAGNOSIS_TOKENS, "I will change the function `", ("\n", ". "), seed
        )
        function = next(iter(self._functions_in(said, old)), None)
        if function is None:
            return None
        excerpt = Excerpt(old, function)
        head = old.text_of(old.line_range(function.first, old.name_line(function)))
        opening = excerpt.head + "".join(head.rpartition(function.short_name)[:2])
        max_tokens = self.turn.budget.tokens(excerpt.text) + ROOM_TO_GROW // 2
        form = CodeForm(old.language, max_tokens, opening, self._stops(old), lead=said)
        written = await self.turn.model.write(prompt, form, seed)
        draft = Document(old.path, written.code)
        new = None if written.cut_off else with_definitions(old, draft, replaceable=old.definitions)
        if new is None or not has_rewritten(function, old, new) or is_a_copy(old, new, self.turn.intent):
            return None
        new = with_its_spacing(old, new, self.turn.intent.text)
        return await with_imports(patch.with_files(new), old.path, [draft])

    def _may_focus(self, file: Document) -> bool:
        """Whether the change is likely to lie in one of a file's several functions."""
        brief = self.brief
        if brief.turn.intent.kind not in ("fix", "change") or brief.turn.intent.is_sweeping or brief.failing_test:
            return False
        if self.plan.swept or is_test(file.path) or len(file.functions) < 2 or not self._is_one_of_several:
            return False
        named = [unit for unit in brief.candidates.named_units if unit.path == file.path]
        return len(named) <= 1 and all(unit.kind != "constant" for unit in brief.candidates.units_in(file.path)[:1])

    def _functions_in(self, sentence: str, file: Document) -> list[Unit]:
        """Those that may change, and that share their name with no other."""
        named = functions_named_in(sentence, file)
        counts = Counter(unit.short_name for unit in named)
        return [unit for unit in named if counts[unit.short_name] == 1 and unit.name not in self.brief.exclusions.names]

    async def _draft_whole(self, patch: Patch, old: Document, seed: int, problem: Problem | None) -> Patch:
        """Show the model the file and the request, and take its reply for the new file."""
        code = old.text.strip("\n")
        prompt = self.brief.prompt(patch, old.path, code, self._order_for(patch, old), problem)
        lead = self.brief.lead_for(old, is_first=not seed and problem is None)
        written = await self._ask_for_code(prompt, old, code, "", seed, lead)
        new = self._cleaned_up(old, old.with_body(written))
        if not new.text.strip() or is_a_copy(old, new, self.turn.intent):
            return patch
        drafted = patch.with_files(new)
        return await with_imports(drafted, old.path)

    def _cleaned_up(self, old: Document, new: Document) -> Document:
        """Put back what the model has changed or dropped unasked. A faultless draft comes through as it is."""
        new = with_one_definition_each(old, new, self.turn.intent)
        new = with_its_spacing(old, new, self.turn.intent.text)
        if self.turn.intent.kind in ("change", "fix"):
            new = with_its_old_name(old, new, self.turn.intent.text)
        elif self._is_only_the_new_part(old, new):
            new = with_definitions(old, new, replaceable=old.definitions) or new
        if self.plan.swept and old.is_code:
            new = with_unswept_lines(old, new, self.plan.swept)
        return new

    def _is_only_the_new_part(self, old: Document, new: Document) -> bool:
        if self.turn.intent.only_adds:
            return lacks_definitions(old, new)
        has_none_left = bool(old.definitions) and not any(new.named(unit.name) for unit in old.definitions)
        is_the_first_of_several = len(self.plan.paths) > 1 and old.path == self.plan.paths[0]
        return self.turn.intent.kind == "refactor" and is_the_first_of_several and has_none_left

    def _order_for(self, patch: Patch, file: Document) -> str:
        if not file.text.strip("\n"):
            return f"Reply with the whole of {file.path}."
        if self.brief.has_company(patch, file.path):
            return f"Reply with the whole new {file.path}."
        return "Reply with the whole new file."

    async def _draft_excerpt(self, patch: Patch, excerpt: Excerpt, seed: int, problem: Problem | None) -> Patch:
        old = excerpt.document
        order = "That is part of the file. Reply with the whole new version of that part."
        prompt = self.brief.prompt(patch, old.path, excerpt.text, order, problem)
        written = await self._ask_for_code(prompt, old, excerpt.text, excerpt.head, seed)
        if self.turn.intent.kind in ("change", "fix"):
            before, after = Document(old.path, excerpt.text), Document(old.path, written)
            written = with_its_old_name(before, after, self.turn.intent.text).text
        new = excerpt.replaced(written)
        return await with_imports(patch.with_files(new), old.path, [Document(old.path, written)])

    async def _ask_for_code(
        self, prompt: str, file: Document, code: str, opening: str, seed: int, lead: str = ""
    ) -> str:
        max_tokens = self._max_tokens(file, code, seed)
        fence = fence_for(f"{code}\n```" if is_docs(file.path) else code)
        form = CodeForm(file.language, max_tokens, opening, self._stops(file) if code else (), fence, lead)
        written = await self.turn.model.write(prompt, form, seed)
        draft = Document(file.path, written.code)
        if written.cut_off:
            if code or len(cases_in(draft)) < 2:  # Of a new file of tests, the whole ones are of use.
                raise CutOff
            draft = without_last_case(draft)
        own = own_part(draft.text, file, [*self.plan.paths, *self.plan.references])
        if draft.text and not own and not lead:  # It gave the file's name, and was about to open another fence.
            return await self._ask_for_code(prompt, file, code, opening, seed, lead=file.path)
        return own

    def _max_tokens(self, file: Document, code: str, seed: int) -> int:
        if code and self.brief.crash:  # A draft that grows more than this acts out the report.
            return self.turn.budget.tokens(code) + ROOM_FOR_A_FIX
        if code:
            max_tokens = self.turn.budget.tokens(code) + ROOM_TO_GROW
        else:
            max_tokens = MAX_NEW_TESTS_TOKENS if is_test(file.path) else MAX_NEW_FILE_TOKENS
        return max_tokens * 3 // 2 if seed else max_tokens  # The first draft may have run out of room.

    def _stops(self, file: Document) -> tuple[str, ...]:
        """How a small model goes on to show off its code. What the file has already is no such sign."""
        language = language_for(file.path)
        if language is None or is_test(file.path):
            return ()
        request = self.turn.intent.text.lower()
        is_library = all(unit.kind != LINE_RANGE for unit in file.units)  # Else the file's own last lines could be cut.
        words_for_it = [word for word in ("Example", "Usage", "Test") if word.lower() not in request]
        stops = [f"\n{language.comment} {word}" for word in words_for_it if is_library]
        ends_in_a_definition = all(unit.kind != LINE_RANGE for unit in file.units[-1:])
        if self._is_one_of_several and ends_in_a_definition and not is_program(file):
            stops += ["\ndef main(", "\nif __name__"]
        return tuple(stop for stop in stops if stop not in f"\n{file.text}")

    def _lines_to_change(self, document: Document, seed: int, problem: Problem | None) -> list[int]:
        """A line in each place to redraft, from the last up."""
        if problem and problem.line:
            return [min(problem.line, len(document.lines))]
        if sites := _sites(document, self.plan.swept):
            return sites[:MAX_EXCERPTS][::-1]
        if is_test(document.path) and document.units:
            return [document.units[-1].last]
        units = [document.named(unit.name) or unit for unit in self.brief.candidates.units_in(document.path)]
        return self._likeliest_lines(document, [unit for unit in units if not any(map(unit.contains, units))], seed)

    def _likeliest_lines(self, document: Document, units: list[Unit], seed: int) -> list[int]:
        """In each function that the request names, else in the best one. Every other sample goes to the next best."""
        names = {unit.name for unit in self.brief.candidates.named_units}
        named = [unit for unit in units if unit.name in names]
        if len(named) > 1 and not self.brief.failing_test:
            return sorted({unit.last for unit in named[:MAX_NAMED_UNITS]}, reverse=True)
        unit = units[seed // 2 % len(units)] if units else document.whole
        numbers = range(unit.first, min(unit.last, len(document.lines)) + 1)
        return [_best_line(document, numbers, self.turn.intent.wanted)]


def _end_of_signature(document: Document, function: Unit) -> int:
    numbers = range(document.name_line(function), function.last + 1)
    return next((number for number in numbers if document.lines[number - 1].rstrip().endswith(":")), numbers[0])


def _sites(document: Document, text: str) -> list[int]:
    """The first line with the text in each unit."""
    pattern = re.compile(whole_name(text))
    numbers = [number for number, line in enumerate(document.lines, 1) if text and pattern.search(line)]
    return sorted({document.unit_at(number): number for number in reversed(numbers)}.values())


def _best_line(document: Document, numbers: Sequence[int], request: str) -> int:
    terms = set(Query.parse(request).terms)
    return max(
        numbers, key=lambda number: len(terms.intersection(words(document.lines[number - 1]).split())), default=1
    )
