"""What the user said to leave alone, resolved once to files, definitions and lines."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import PurePosixPath

from coding_agent.agent.guided.intent import Intent
from coding_agent.agent.guided.locate.ranking import in_named_folders, named_files, named_units, paths_in
from coding_agent.agent.guided.locate.views import readable, shown
from coding_agent.agent.guided.turn import Turn
from coding_agent.code.definitions import LINE_RANGE
from coding_agent.code.edit.document import Document, Splice
from coding_agent.code.edit.patch import Patch
from coding_agent.code.index.roles import has_role, is_test
from coding_agent.code.index.search import Index
from coding_agent.code.index.words import Query, stems, telling_stems, words
from coding_agent.code.outline import Unit
from coding_agent.code.validate.problem import Problem
from coding_agent.workspace.diffs import line_changes
from coding_agent.workspace.editing.indentation import indent_of

MAX_QUOTE_TOKENS = 40

_QUOTED = re.compile(r'["“](\S[^"”\n]* [^"”\n]*)["”]')  # A single word may be a name, or stand in many lines.
_QUOTE_OPENING = "That is this line:\n```\n"
# They say that something is excluded, and nothing of what.
_PROHIBITING = frozenset(
    {"add", "all", "alone", "anything", "apart", "change", "changing", "delete", "dont", "edit", "else", "except"}
    | {"file", "files", "keep", "leave", "modify", "one", "ones", "remove", "rest", "same", "stay", "stays", "touch"}
    | {"touching", "unchanged", "untouched", "without"}
)

_THE_REST = frozenset({"else", "elsewhere", "other", "others", "rest"})

# Words for a property of code, such as its signature.
_ASPECTS = frozenset(
    {"api", "arguments", "behavior", "behaviour", "format", "interface", "name", "names", "order", "output"}
    | {"parameters", "return", "signature", "signatures", "style", "type", "types"}
)


@dataclass(frozen=True)
class Exclusions:
    paths: frozenset[str] = frozenset()
    names: frozenset[str] = frozenset()  # Of definitions.
    terms: frozenset[str] = frozenset()  # If it names neither: its words, which mark the lines that it means.
    quoted: str = ""  # Text that marks the line which an exemption means.

    def restored(self, old: Document, new: Document) -> Document:
        """The new version of a file, with what is excluded put back wherever it has a clear place."""
        for name in self.names:
            was, now = old.named(name), new.named(name)
            if was and now:
                new = new.spliced([(now.first, now.last, old.text_of(was).split("\n"))])
        protected, splices = self.lines_of(old), list[Splice]()
        for tag, i, i_end, j, j_end in line_changes(old.lines, new.lines):
            lost = [index for index in range(i, i_end) if index + 1 in protected]
            if tag == "delete":
                splices.append((j + 1, j, [old.lines[index] for index in lost]))
            elif tag == "replace" and i_end - i == j_end - j:
                splices += [(j + index - i + 1, j + index - i + 1, [old.lines[index]]) for index in lost]
        return new.spliced(splices)

    def restored_in(self, patch: Patch, path: str) -> Patch:
        return patch.with_files(self.restored(patch.original(path), patch.document(path)))

    def violations(self, patch: Patch) -> list[Problem]:
        problems = []
        for path in patch.changed:
            old, new = patch.original(path), patch.document(path)
            if path in self.paths:
                problems.append(Problem(path, "This file must stay as it is."))
            lost = [old.lines[number - 1] for number in self.lines_of(old) if old.lines[number - 1] not in new.lines]
            altered = [*lost, *self._altered_definitions(old, new)]
            problems += [Problem(path, f"`{text.strip()}` must stay as it is.") for text in altered[:1]]
        return problems

    def _altered_definitions(self, old: Document, new: Document) -> list[str]:
        def texts(document: Document, name: str) -> list[str]:
            return [document.text_of(unit) for unit in document.all_named(name)]

        return [name for name in sorted(self.names) if old.named(name) and texts(old, name) != texts(new, name)]

    def enforce(self, intent: Intent, documents: Sequence[Document]) -> bool:
        """Whether code has found what the exemptions mean: files, or lines here that the request would change."""
        if not intent.exemptions or intent.exemptions != intent.exclusions:
            return False
        if self.quoted:  # It may be only one of several.
            return False
        protected = [document.lines[number - 1] for document in documents for number in self.lines_of(document)]
        wanted = telling_stems(intent.wanted)
        return bool(self.paths) or bool(wanted & stems("\n".join(protected)))

    def lines_of(self, document: Document) -> list[int]:
        units = [unit for name in self.names for unit in document.all_named(name)]
        lines = {number for unit in units for number in range(unit.first, unit.last + 1)}
        for index in self._marked(document):
            lines.update(_block_of(document.lines, index))
        return sorted(lines)

    def _marked(self, document: Document) -> list[int]:
        if not self.terms and not self.quoted:
            return []
        meant = stems(" ".join(self.terms))
        return [index for index, line in enumerate(document.lines) if meant & stems(line) or self._is_quoted(line)]

    def _is_quoted(self, line: str) -> bool:
        return bool(self.quoted) and self.quoted in line


async def resolve_exclusion(intent: Intent, patch: Patch, index: Index) -> Exclusions:
    said = " ".join(intent.exclusions)
    if not said:
        return Exclusions()
    if quoted := await _quoted_text(intent, patch):
        return Exclusions(quoted=quoted)
    files = await patch.files()
    terms = set(Query.parse(said).terms) - set(words(intent.wanted).split()) - _PROHIBITING
    paths = {*named_files(patch, files, said), *in_named_folders(files, said)}
    paths |= {path for path in files if has_role(path, terms)}
    units = await _excluded_units(intent, index)
    plain_words = set(re.findall(r"[\w$]+", said.lower())) - {unit.short_name.lower() for unit in units}
    if not paths and plain_words & _ASPECTS:  # The code may change. Its callers and the tests guard the rest.
        return Exclusions()
    if not paths and not units and plain_words & _THE_REST and terms <= _THE_REST:
        return Exclusions(await _other_files(intent, patch, index))
    if units:  # A file that is named with a definition only says where that is.
        return Exclusions(frozenset(paths - {unit.path for unit in units}), frozenset(unit.name for unit in units))
    if paths:
        return Exclusions(frozenset(paths))
    return replace(await _described(intent, terms, index), paths=_excepted_by_stem(intent, files, terms))


async def _excluded_units(intent: Intent, index: Index) -> set[Unit]:
    """What the rest of the request names too is its subject, and is excluded only by a bare "don't touch it"."""
    said = " ".join(intent.exclusions)
    units = set(await named_units(index, said))
    names = words(" ".join(unit.name for unit in units)).split()
    is_bare = set(Query.parse(said).terms) <= {*names, *_PROHIBITING}
    if is_bare and not intent.keeps_behaviour:
        return units
    return units - set(await named_units(index, intent.wanted))


async def with_quoted_exemption(turn: Turn, exclusions: Exclusions, paths: Sequence[str]) -> Exclusions:
    """Where an exemption's words do not show what it means, as in "the private helper", the model points it out."""
    intent = turn.intent
    if len(intent.exclusions) != 1 or not intent.exemptions or exclusions.names or exclusions.quoted:
        return exclusions
    documents = readable(turn.untouched, paths)
    code = "\n\n".join(map(shown, documents))
    if exclusions.enforce(intent, documents) or not code or len(code) > turn.budget.size(turn.budget.retrieved):
        return exclusions
    question = f'{code}\n\n{intent.text}\n\nWhich line does "{intent.excepted}" mean? Quote it.'
    quote = (await turn.model.say(question, MAX_QUOTE_TOKENS, _QUOTE_OPENING, ("\n",))).rpartition("\n")[2].strip()
    found = [(one, index) for one in documents for index, line in enumerate(one.lines) if quote and quote in line]
    if len(found) != 1:
        return exclusions
    document, index = found[0]
    unit = document.unit_at(index + 1)
    is_a_function = unit in document.functions and document.name_line(unit) == index + 1
    return Exclusions(names=frozenset([unit.name] if is_a_function else []), quoted=document.lines[index])


async def _quoted_text(intent: Intent, patch: Patch) -> str:
    """The text that a request's one exemption quotes, if the project has it."""
    quotes = _QUOTED.findall(intent.excepted)
    if len(quotes) != 1 or len(intent.exclusions) != 1 or paths_in(intent.excepted):
        return ""
    return str(quotes[0]) if await patch.tree.search(quotes[0], literal=True, limit=1) else ""


def _excepted_by_stem(intent: Intent, files: Sequence[str], terms: set[str]) -> frozenset[str]:
    """The files that an exemption names without their suffix, as "except production" does."""
    if not intent.exemptions:
        return frozenset()
    return frozenset(path for path in files if PurePosixPath(path).stem.lower() in terms)


async def _described(intent: Intent, terms: set[str], index: Index) -> Exclusions:
    """The definitions that have one of the words in their names, or else the lines that have one."""
    hits = await index.search(" ".join(sorted(terms)), 10) if terms else []
    if "test" not in stems(intent.text):  # A test's name describes what other code does, and that code is meant.
        hits = [unit for unit in hits if not is_test(unit.path)]
    names = {unit.name for unit in hits if unit.kind != LINE_RANGE and not terms.isdisjoint(words(unit.name).split())}
    return Exclusions(names=frozenset(names)) if names else Exclusions(terms=frozenset(terms))


async def _other_files(intent: Intent, patch: Patch, index: Index) -> frozenset[str]:
    """All files but those that the request names, or else but those that hold what it names."""
    files = await patch.files()
    meant = named_files(patch, files, intent.text) or [unit.path for unit in await named_units(index, intent.wanted)]
    if not meant or intent.test or intent.docs:
        return frozenset()
    return frozenset(files) - set(meant)


def _block_of(lines: Sequence[str], index: int) -> range:
    """A line with those indented under it. A field of a record without a name, as in JSON, stands for the record."""
    depth = len(indent_of(lines[index]))
    opener = next((above for above in reversed(range(index)) if len(indent_of(lines[above])) < depth), index)
    if lines[opener].strip() == "{" and indent_of(lines[opener]):
        index, depth = opener, len(indent_of(lines[opener]))
    end = index + 1
    while end < len(lines) and len(indent_of(lines[end])) > depth:
        end += 1
    return range(index + 1, end + 1)


async def spare_excluded_tests(turn: Turn) -> None:
    """The project's tests are not run if the exclusion names their program."""
    command = await turn.project.checks.command()
    runner = set(words(command.text).split()[:4]) - {"test"} if command else set()
    if runner.intersection(words(" ".join(turn.intent.exclusions)).split()):
        turn.project.checks.skip()
