"""Putting one step to the model."""

import difflib
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import PurePosixPath

from coding_agent.agent.guided.locate import Leads
from coding_agent.agent.guided.locate.records import data_files, records_in
from coding_agent.agent.guided.locate.views import glimpse, is_program, readable, shown
from coding_agent.agent.guided.model import CodeForm, Written
from coding_agent.agent.guided.plan.step import PlanStep
from coding_agent.agent.guided.turn import GuidedTurn
from coding_agent.code.edit.document import Document
from coding_agent.code.edit.patch import Patch
from coding_agent.code.index.roles import is_docs, is_own_code, is_test
from coding_agent.code.languages import language_for
from coding_agent.code.outline import Unit
from coding_agent.code.syntax import new_syntax_errors

LONGEST_REWRITE = 450  # Tokens. Copying more takes a small model over a minute, and it starts to drop lines.
ROOM_TO_GROW = 400
_MOST_CLOSERS = 3
_MOST_ALIKE = 20
_LONGEST_REMINDER = 200
_COMMAND = re.compile(r"""(?:==|case) ?["'](\w+)["']""")


@dataclass(frozen=True)
class Writer:
    turn: GuidedTurn
    patch: Patch
    step: PlanStep
    leads: Leads
    temperature: float = 0.0

    @property
    def file(self) -> Document:
        return self.patch.document(self.step.path)

    @property
    def is_new_library(self) -> bool:
        """Whether the step writes a file that is only to be imported."""
        if self.patch.original(self.step.path).text.strip() or is_program(Document(self.step.path, "")):
            return False
        intent, later = self.turn.intent, list(map(self.patch.document, self.step.later))
        is_imported = intent.wants_a_library or any(document.is_code for document in later)
        return any(map(is_program, later)) or (bool(self.leads.files) and is_imported and not intent.wants_a_program)

    def current(self, unit: Unit) -> Unit:
        """A definition where it now stands, after earlier changes to its file."""
        return unit if unit in self.file.units else self.file.named(unit.name) or unit

    def tokens(self, text: str) -> int:
        return self.turn.budget.tokens(text)

    def view(self, unit: Unit) -> str:
        return self.file.text_of(unit) if self.turn.intent.is_about_comments else self.file.folded(unit)

    def comment(self, indent: str, text: str) -> str:
        language = language_for(self.step.path)
        return f"{indent}{language.comment if language else '#'} {text}"

    def reminder(self, indent: str) -> str:
        """The task as a comment above the code. A small model heeds what it has just written more than what it read."""
        task = " ".join(self.turn.intent.text.split())
        return f"{self.comment(indent, task)}\n" if len(task) <= _LONGEST_REMINDER else ""

    async def write(self, text: str, order: str, form: CodeForm, beside: tuple[str, ...] = ()) -> Written:
        """`text` is what to rewrite. It comes last, since a small model copies from whatever it read last."""
        turn, model = self.turn, self.turn.model
        views = (*self._records(), *self._references(), *beside)
        context = [view for view in views if not model.has_seen(view.partition("\n")[2])]
        is_fresh = bool(model.thread) and model.thread[-1].content.strip("`\n").endswith(text.strip())
        is_a_follow_up = self.step.path in dict(turn.recent.places) and turn.recent.text not in turn.intent.text
        task = f"Earlier task, done: {turn.recent.text}\n{turn.task}" if is_a_follow_up else turn.task
        wrong = f"In {self.step.path}: {self.step.note}" if self.step.note else ""
        parts = [
            *context,
            shown(self.file, text) if text and not is_fresh else "",
            "\n".join(filter(None, [task, wrong, order])),
        ]
        return await model.write("\n\n".join(filter(None, parts)), form, self.temperature)

    def parsed(self, written: Written) -> Document | None:
        """The reply as code that parses, less the statement that was cut off."""
        code = written.code.rpartition("\n\n")[0] if written.cut_off else written.code
        if self.file.text.startswith("<?php") and "<?php" not in code:
            code = f"<?php\n{code}"
        sound = (one for one in self._readings(code) if not new_syntax_errors(self.step.path, "", one))
        return next((Document(self.step.path, f"{one}\n") for one in sound), None) if code.strip() else None

    def _readings(self, code: str) -> Iterator[str]:
        """The code as written, then with its open blocks closed, then with one miscopied line put back."""
        closed = code
        for _ in range(_MOST_CLOSERS + 1):
            yield closed
            closed += f"\n{_open_indent(closed)}{self.file.block_end}"
        lines = code.split("\n")
        for place, line in enumerate(lines):
            for old in difflib.get_close_matches(line, self.file.lines, 1, 0.85) if line not in self.file.lines else ():
                yield "\n".join([*lines[:place], old, *lines[place + 1 :]])

    def _records(self) -> list[str]:
        step, leads = self.step, self.leads
        is_new_code = step.has("add", "feature", "create") and (self.file.is_code or step.path.endswith(".sql"))
        if not (is_new_code and leads.is_small) or (is_program(self.file) and self.patch.changed):
            return []
        others = readable(self.patch, [path for path in leads.files if path not in (step.path, *leads.named_files)])
        return records_in(f"{self.turn.intent.wanted}\n{self.file.text}", others)

    def _references(self) -> list[str]:
        """What the request names for reading. A new file also gets one to imitate, and a manifest gets the program."""
        intent, step, leads = self.turn.intent, self.step, self.leads
        paths = [path for path in leads.named_files if not (is_docs(path) and intent.of("docs"))]
        if not self.file.is_code and not step.has("docs"):
            programs = filter(is_program, readable(self.patch, leads.files if leads.is_small else []))
            paths = [path for path in paths if not is_own_code(path)]
            paths += [one.path for one in programs if any(map(intent.names, _COMMAND.findall(one.text)))]
        if not self.file.text and not (paths and self.file.is_code):
            data = data_files(self.patch, leads) if self.file.is_code and intent.wants_a_program else []
            paths += data[:2] or self._neighbours()[: 1 if self.file.is_code else 2]
        paths = [path for path in paths if path not in (step.path, *step.later, *self.patch.changed)]
        return [] if step.note else [glimpse(self.turn, document) for document in readable(self.patch, paths[:3])]

    def _neighbours(self) -> list[str]:
        new = PurePosixPath(self.step.path)
        paths = [*(unit.path for unit in self.leads.ranked if is_own_code(unit.path)), *sorted(self.leads.files)]
        alike = [path for path in paths if PurePosixPath(path).parent == new.parent and path.endswith(new.suffix)]
        if self.file.is_code:  # Shown another program, it would copy that.
            alike = [one.path for one in readable(self.patch, alike[:_MOST_ALIKE]) if not is_program(one)]
            alike = [path for path in alike if is_test(path) == is_test(self.step.path)]
        return list(dict.fromkeys(alike)) if new.suffix and (self.file.is_code or new.parent.name) else []


def _open_indent(code: str) -> str:
    """The indentation of the innermost block that is still open."""
    depths = [len(line) - len(line.lstrip()) for line in code.split("\n") if line.strip()]
    outer = next(
        (line for line in reversed(code.split("\n")) if line.strip() and len(line) - len(line.lstrip()) < depths[-1]),
        "",
    )
    return outer[: len(outer) - len(outer.lstrip())]
