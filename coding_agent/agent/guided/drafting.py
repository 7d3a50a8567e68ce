"""The ways to get an edit out of a small model: rewrite a unit or one statement, or add a definition."""

import re
from dataclasses import dataclass, replace

from coding_agent.agent.guided import wording
from coding_agent.agent.guided.drafts import Draft
from coding_agent.agent.guided.imports import split_imports, with_imports
from coding_agent.agent.guided.job import Job
from coding_agent.agent.guided.merge import Written, extended, rewritten, spliced
from coding_agent.agent.guided.model import Form, Misfit
from coding_agent.agent.guided.openings import closed, comment, new_function, opening_of, reminder, stops_after
from coding_agent.agent.guided.prose import indentation
from coding_agent.agent.guided.scenes import Scene
from coding_agent.agent.guided.source import Source
from coding_agent.agent.guided.splice import blend
from coding_agent.code.outline import Unit
from coding_agent.core.moves import Moves, wait

LONGEST_REWRITE = 450  # Tokens. Copying more takes a small model over a minute, and it starts to drop lines.
_ROOM_TO_GROW = 250
_LONGEST_COMMENT = 60
_ABOUT_A_SIGNATURE = re.compile(r"\b(?:param|arg|option|flag|default|type|signature|async|accept|take)", re.IGNORECASE)
_PLAIN_FUNCTIONS = re.compile(r"\b(?:property|getter|static|classmethod|async|an? (?:\S+ )?(?:class|interface|type))\b")


@dataclass(frozen=True)
class Drafter:
    job: Job
    scene: Scene
    task: str
    hint: str = ""  # What was wrong with the last try.
    temperature: float = 0.0

    def rewrite(self, target: Unit, explained: bool = False) -> Moves[Draft]:
        """If `explained`, the model first writes its fix as a comment, and is then less apt to copy the fault."""
        source = self.job.source(target.path)
        code = source.view(target)
        if self.job.budget.tokens(code) > LONGEST_REWRITE:
            return (yield from self.rewrite_line(target))
        if target.kind == "window":
            return (yield from self._finish(source, target, *(yield from self.passage(source, target))))
        shown = "" if self.scene.shows(target) else f"\n{source.fenced(code)}"
        is_bug = self.job.item.kind == "bug"
        order = "Fix the bug in" if is_bug else "Change"
        question = self.question(f"{order} `{target.short_name}`.{shown}\nReply with its new code only.")
        form = self._form(source, code, opening_of(source, target, is_bug), stops_after(source, target))
        if explained:
            form = replace(form, above=(yield from self._fix_in_words(source, target, question)))
        elif source.folded and not is_bug and self.task == self.job.task:
            form = replace(form, above=reminder(source, source.indent(target), self.task))
        reply = yield from self.job.model.write(question, form, self.temperature)
        return (yield from self.in_place_of(target, reply))

    def in_place_of(self, target: Unit, reply: str) -> Moves[Draft]:
        source = self.job.source(target.path)
        written = Written.read(source, source.owner(target), reply)
        return (yield from self._finish(source, target, rewritten(source, target, written), written.imports))

    def rewrite_line(self, target: Unit) -> Moves[Draft]:
        """For a long unit, and for a model that copies the fault back."""
        source = self.job.source(target.path)
        numbers = [number for number in source.code_lines(target) if re.search(r"\w", source.lines[number - 1])]
        if target.kind in ("function", "method") and not _ABOUT_A_SIGNATURE.search(self.job.task):
            numbers = sorted(set(numbers).intersection(source.body_lines(target))) or numbers
        lines = {source.lines[number - 1].strip()[:120]: number for number in reversed(numbers)}
        if not lines:
            raise Misfit("There is no code to change there.")
        asked = "has the bug" if self.job.item.kind == "bug" else "must change"
        drafter = self if self.scene.shows(target) else replace(self, scene=self.scene.with_code(source, target))
        question = drafter.question(f"Which line of `{target.short_name}` {asked}?")
        line = yield from self.job.model.choose(question, "line", list(reversed(lines)), self.temperature)
        return (yield from drafter.rewrite_statement(target, lines[line]))

    def rewrite_statement(self, target: Unit, line: int) -> Moves[Draft]:
        source = self.job.source(target.path)
        return (yield from self._finish(source, target, *(yield from self.passage(source, source.passage_at(line)))))

    def passage(self, source: Source, passage: Unit) -> Moves[tuple[list[str], list[str]]]:
        """The file's lines with a few of them rewritten, and the imports that came with those."""
        new, imports = yield from self.passage_lines(source, passage)
        return spliced(source, [(passage.first, passage.last, new)]), imports

    def passage_lines(self, source: Source, passage: Unit) -> Moves[tuple[list[str], list[str]]]:
        code = source.view(passage)
        what = "this line" if passage.first == passage.last else "these lines"
        order = f"Rewrite {what} of {source.path}:\n{source.fenced(code)}\nReply with only what replaces {what}."
        below = source.code_lines(source.window(passage.last + 1, len(source.lines)))[:1]
        above = source.code_lines(source.window(1, passage.first - 1))[-30:]
        following = [source.lines[number - 1] for number in below if source.lines[number - 1] not in code.split("\n")]
        stop = tuple(f"\n{line}\n" for line in following if re.search(r"\w", line))
        reply = yield from self.job.model.write(
            self.question(order), self._form(source, code, "", stop), self.temperature
        )
        imports, lines = (
            ([], reply.split("\n")) if split_imports(code.split("\n"))[0] else split_imports(reply.split("\n"))
        )
        lines = _without_context(lines, code, [source.lines[number - 1] for number in above], following)
        if len(lines) == 1 and code.endswith("{") and lines[0].count("{") < code.count("{"):
            lines = [f"{lines[0].rstrip('; ')} {{"]  # It was closed as if it stood alone.
        return blend(source, passage, lines), imports

    def add(self, source: Source, owner: Unit | None, name: str) -> Moves[Draft]:
        """With a name, the model writes that function alone. Without, it may alter the class's other members too."""
        where = f"class {owner.short_name}" if owner else source.path
        opening, stop, closer = new_function(source, owner, name) if name else ("", (), "")
        what = "the new method" if owner else "the new code"
        also = ", and any member that must change with it" if owner and not name else " only"
        question = self.question(f"Write {what} for {where}. Reply with {what}{also}.")
        above = reminder(source, indentation(opening), self.task) if opening else ""
        form = Form(source.language, LONGEST_REWRITE + _ROOM_TO_GROW, opening, stop, source.fence, above)
        reply = yield from self.job.model.write(question, form, self.temperature)
        written = Written.read(source, owner, closed(reply, closer))
        lines, added = extended(source, owner, written, self.task, alters=not name)
        lines = yield from wait(with_imports(self.job.project, source, lines, written.imports))
        return Draft(source, lines, added).checked()

    def new_name(self, owner: Unit | None) -> Moves[str]:
        """The new function's name, or "" where the task wants something else, or several."""
        if _PLAIN_FUNCTIONS.search(self.task) or re.search(r"\b(?:methods|functions|tests)\b", self.task):
            return ""
        if said := wording.function_name(self.task):
            return said
        question = self.question(f"What is the name of the new {'method' if owner else 'function'}?")
        name = (yield from self.job.model.name(question, "name")).partition("(")[0].rpartition(".")[2]
        return name if name.isidentifier() else ""

    def question(self, order: str) -> str:
        return self.scene.ask("\n".join(filter(None, [f"{self.job.label}: {self.task}", order, self.hint])))

    def _fix_in_words(self, source: Source, target: Unit, question: str) -> Moves[str]:
        opening = comment(source, source.indent(target), "Fixed:")
        try:
            form = Form(source.language, _LONGEST_COMMENT, opening, ("\n",), source.fence)
            return (yield from self.job.model.write(question, form, self.temperature)).partition("\n")[0] + "\n"
        except Misfit:
            return ""

    def _form(self, source: Source, code: str, opening: str, stop: tuple[str, ...]) -> Form:
        return Form(source.language, self.job.budget.tokens(code) + _ROOM_TO_GROW, opening, stop, source.fence)

    def _finish(self, source: Source, target: Unit, lines: list[str], imports: list[str]) -> Moves[Draft]:
        lines = yield from wait(with_imports(self.job.project, source, lines, imports))
        return Draft(source, lines, target.name).checked()


def _without_context(lines: list[str], code: str, above: list[str], below: list[str]) -> list[str]:
    """A reply less the neighbouring lines that a model copies along."""
    own, stripped = {line.strip() for line in code.split("\n")}, [line.strip() for line in lines]
    neighbours = {line.strip() for line in above} - own
    start = next((n for n, line in enumerate(stripped) if line and line not in neighbours), len(lines))
    ends = [
        n for n, line in enumerate(stripped) if n > start and below and line == below[0].strip() and line not in own
    ]
    wordy = bool(below) and re.search(r"\w", below[0]) is not None
    opened = "".join(lines[start:]).count("{") - "".join(lines[start:]).count("}")
    overshoots = wordy or opened < code.count("{") - code.count("}")
    return lines[start : (ends[0] if wordy else ends[-1]) if ends and overshoots else None]
