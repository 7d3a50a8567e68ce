"""What is kept of a draft. A small model makes the wanted change, and then goes on to make others."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from coding_agent.agent.guided.draft.writer import Writer
from coding_agent.agent.guided.locate.views import is_program
from coding_agent.agent.guided.report import touched
from coding_agent.code.edit.document import Document, Splice
from coding_agent.code.edit.imports import with_imports
from coding_agent.code.edit.merge import Revision, removal, revised, revisions
from coding_agent.code.edit.modules import exporting, is_commonjs, unexporting
from coding_agent.code.edit.patch import Patch
from coding_agent.code.edit.statements import statements
from coding_agent.code.grammars import whole_name
from coding_agent.code.index.roles import is_own_code, is_test
from coding_agent.workspace.diffs import line_changes

_CATCH_ALL = re.compile(r"\bexcept(?: Exception(?: as \w+)?)?:|\} catch\b")


async def keep(writer: Writer, draft: Document, is_whole: bool) -> Patch:
    """The patch with those of the draft's revisions that serve the step, and with the imports that they need."""
    file, patch = writer.file, writer.patch
    if writer.step.note and _hides_errors(writer, draft):
        return patch
    if not patch.original(file.path).text.strip():
        copies = {unit.name for unit in draft.functions if await _is_elsewhere(writer, unit.name, patch.changed)}
        new = draft.spliced((unit.first, unit.last, []) for unit in draft.functions if unit.name in copies)
        new = _without_examples(new) if writer.is_new_library else new
        return await with_imports(patch.having(new), file.path) if new.text.strip() else patch
    offered = revisions(file, draft, writer.turn.intent.is_about_comments)
    copies = {one.new.name for one in offered if one.new and not one.old and await _is_elsewhere(writer, one.new.name)}
    intent, dropped = writer.turn.intent, sum(not one.new for one in offered)
    # A draft that lacks most of the file is only a piece of it, unless all but a few things were to go.
    keeps_few = intent.says_to_delete and bool(intent.exceptions)
    judge = _Judge(writer, draft, is_whole and (keeps_few or dropped <= len(statements(file)) / 2))
    taken = judge.select([one for one in offered if one.statement.name not in copies])
    new = spare_the_exception(writer, revised(file, taken))
    for one in taken:
        if not one.new:
            new = unexporting(new, one.statement.name)
        elif (
            not one.old and len(new.lines_using(one.new.name)) == 1 and re.search(r"^export |exports", file.text, re.M)
        ):
            new = exporting(new, one.new.name, is_commonjs(file))
    return await with_imports(patch.having(new), file.path, [draft])


def spare_the_exception(writer: Writer, new: Document) -> Document:
    """With each line put back that speaks of what the user said to leave alone."""
    old, protects = writer.file, writer.turn.intent.protects
    splices: list[Splice] = []
    for tag, i, i_end, j, j_end in line_changes(old.lines, new.lines):
        spared = [place for place in range(i, i_end) if protects(old.lines[place])] if tag != "equal" else []
        if i_end - i == j_end - j:
            splices += [(j + place - i + 1, j + place - i + 1, [old.lines[place]]) for place in spared]
        elif j == j_end:
            splices.append((j + 1, j, [old.lines[place] for place in spared]))
    return new.spliced(splices)


def _hides_errors(writer: Writer, draft: Document) -> bool:
    """Told of a crash, a small model likes to catch it."""
    is_new = _CATCH_ALL.search(draft.text) and not _CATCH_ALL.search(writer.file.text)
    return bool(is_new) and not writer.turn.intent.speaks_of("error exception crash catch handle fail")


def _without_examples(library: Document) -> Document:
    """Code that shows off a module's functions would run on every import, or make it look like the program."""
    uses = {line for unit in library.definitions if unit.kind != "constant" for line in library.lines_using(unit.name)}
    loose = (one for one in statements(library) if not one.name and not one.is_import and "export" not in one.code)
    shown = [one for one in loose if uses & set(range(one.first, one.last + 1))]
    kept = library.spliced(removal(library, one.first, one.last) for one in shown)
    return Document(library.path, f"{kept.text.rstrip()}\n")


async def _is_elsewhere(writer: Writer, name: str, among: Sequence[str] | None = None) -> bool:
    """Whether a new definition only copies one from another file."""
    others = await writer.patch.mentioning(name, writer.file.path) if name not in ("", "main", "exports") else []
    homes = [other for other in others if other.path != writer.file.path and is_own_code(other.path)]
    return any(home.named(name) in home.functions for home in homes if among is None or home.path in among)


@dataclass(frozen=True)
class _Judge:
    writer: Writer
    draft: Document
    is_whole: bool

    def select(self, offered: Sequence[Revision]) -> list[Revision]:
        allowed = [one for one in offered if self._is_allowed(one)]
        written = [one for one in allowed if one.new and not one.new.is_import]
        taken = [one for one in allowed if one not in written or self._is_asked_for(one)]
        if not any(one in written for one in taken):
            taken += written[:1]
        while needed := [
            one for one in written if one not in taken and any(self._go_together(one, other) for other in taken)
        ]:
            taken += needed
        return [one for one in offered if one in taken]

    def _is_allowed(self, one: Revision) -> bool:
        writer, statement, file = self.writer, one.statement, self.writer.file
        if statement.is_import:  # Python's and JavaScript's are worked out from the code that is kept.
            return bool(one.new) and (bool(one.old) or not (file.is_python or file.is_javascript))
        if statement.name == "exports" and "(" not in statement.code:
            return False
        if one.old and writer.turn.intent.protects(statement.short_name):
            return False
        if not one.new:
            return self._may_go(one)
        if one.old:
            return True
        if re.match(r"test_|Test[A-Z]", statement.short_name) or re.match(
            r"\s*(?:test|describe|it) \(", statement.code
        ):
            return is_test(file.path)
        is_example = not statement.name and any(self._uses(one, unit.short_name) for unit in self.draft.functions)
        return (
            not is_example
            or is_program(file)
            or any(unit.kind == "window" for unit in file.units)
            or (writer.step.has("feature") and not writer.step.later)
            or statement.code[:1].isspace()
        )

    def _may_go(self, one: Revision) -> bool:
        step, intent, name = self.writer.step, self.writer.turn.intent, one.statement.short_name
        if name and self.draft.lines_using(name):
            return False
        if (
            name
            and self.writer.file.named(one.statement.name)
            and not (one.statement.first == one.statement.last and name.islower())
        ):
            is_removal = step.has("remove") or (step.has("everywhere", "change") and intent.says_to_delete)
            if intent.names(name):
                return step.has("remove", "refactor", "rename", "move")
            return is_removal and self.is_whole and intent.speaks_of(name)
        return self.is_whole and (not step.only("add", "test", "docs") or bool(step.note))

    def _is_asked_for(self, one: Revision) -> bool:
        """Whether the request, or what validation found, bears on a definition or on the lines that differ."""
        writer, statement = self.writer, one.statement
        old = writer.file.lines[one.splice[0] - 1 : one.splice[1]]
        differing = "\n".join(set(old) ^ set(one.splice[2]))
        is_stub = bool(old) and old[-1].strip() in ("pass", "...")
        if (
            is_stub
            or not statement.name
            or statement.name in writer.step.focus
            or writer.step.has("everywhere", "docs")
        ):
            return True
        if writer.step.note and (
            one.splice[0] <= writer.step.line <= one.splice[1] or statement.short_name in writer.step.note
        ):
            return True
        changed = [unit.short_name for path in writer.patch.changed for unit in touched(writer.patch, path)]
        if one.old and any(re.search(whole_name(name), differing) for name in changed):
            return True
        return writer.turn.intent.speaks_of(f"{statement.short_name} {differing if one.old else ''}")

    def _go_together(self, one: Revision, taken: Revision) -> bool:
        """Whether what is taken uses this new definition, or this alteration uses what is new or changed."""
        if not one.old:
            return self._uses(taken, one.statement.short_name)
        fields = set(re.findall(r"(?:self\.|this\.|@)(\w+)", "\n".join(taken.splice[2]))) - set(
            re.findall(r"\w+", self.writer.file.text)
        )
        return any(self._uses(one, name) for name in (taken.statement.short_name, *fields))

    def _uses(self, one: Revision, name: str) -> bool:
        return bool(name) and re.search(whole_name(name), "\n".join(one.splice[2])) is not None
