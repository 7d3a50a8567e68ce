"""A new field or setting that is read and never set, or set and never read.

A small model names one file for a feature that takes two or three. The fields beside the new one lead to the others.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from pathlib import PurePosixPath

from coding_agent.agent.guided.locate.views import readable
from coding_agent.agent.guided.turn import Turn
from coding_agent.code.edit.document import Document
from coding_agent.code.edit.entries import MissingField
from coding_agent.code.edit.patch import Patch
from coding_agent.code.fields import Fields, fields_read, fields_set, names_in
from coding_agent.code.index.roles import has_several_sources, is_own_code
from coding_agent.code.index.words import is_spoken_of, shares_a_word
from coding_agent.code.validate.losses import is_settings
from coding_agent.code.validate.problem import Problem

MAX_FILES = 40  # In a larger project, only those that the search finds.


async def unwired_fields(turn: Turn, patch: Patch) -> list[Problem]:
    """Each problem is with the file that has to follow."""
    if {"add", "change"}.isdisjoint(turn.intent.edit_kinds) or not has_several_sources(await patch.files()):
        return []
    gained = {name for name in _gained_fields(patch) if is_spoken_of(name, turn.intent.wanted)}
    if not gained:
        return []
    files = await _likeliest_files(turn, patch)
    originals = [patch.original(file.path) for file in files if file.is_code]
    wiring = _Wiring(files, _unknown(gained, originals))
    may_be_all = len(turn.intent.orders) == 1 and all(map(is_own_code, patch.changed))  # As in "give Yarn a lot".
    problems: list[Problem] = []
    for file in wiring.files:
        if file.path in patch.changed:
            problems += wiring.never_set(file)
            if not may_be_all:
                problems += wiring.never_read(file)
    return [problem for problem in problems if turn.may_write(problem.path)]


async def missing_field(turn: Turn, patch: Patch, path: str) -> MissingField | None:
    """What a file lacks, by the drafts of the others so far. None if the request may want more of that file."""
    if not patch.changed:
        return None
    names = [PurePosixPath(path).name, *(unit.short_name for unit in patch.original(path).functions)]
    if any(is_spoken_of(name, turn.intent.wanted) for name in names):
        return None
    problems = await unwired_fields(turn, patch)
    return next((one for one in problems if isinstance(one, MissingField) and one.path == path), None)


def _gained_fields(patch: Patch) -> set[str]:
    return {
        name for path in patch.changed for name in _fields_in(patch.document(path)) - _fields_in(patch.original(path))
    }


def _unknown(names: set[str], files: list[Document]) -> set[str]:
    return {name for name in names if not any(name in file.text and name in _fields_in(file) for file in files)}


def _fields_in(file: Document) -> set[str]:
    return names_in([*fields_set(file), *fields_read(file)])


async def _likeliest_files(turn: Turn, patch: Patch) -> list[Document]:
    """The source, and the settings files that it names."""
    found = [unit.path for unit in await turn.project.index.search(turn.intent.wanted, MAX_FILES)]
    paths = list(dict.fromkeys([*found, *await patch.files()]))
    sources = readable(patch, [path for path in [*patch.changed, *paths] if is_own_code(path)][:MAX_FILES])
    code = "\n".join(source.text for source in sources)
    return sources + readable(patch, [path for path in paths if is_settings(path) and PurePosixPath(path).name in code])


@dataclass(frozen=True)
class _Wiring:
    files: list[Document]  # The likeliest first.
    new: set[str]  # The fields that the request speaks of, and that the code did not have before.

    def never_set(self, file: Document) -> Iterator[Problem]:
        for read in fields_read(file):
            for name in sorted(read.names & self.new):
                origin = self._origin(read, name)
                if origin and name not in origin.names:
                    yield _missing(name, origin, origin.names if origin.owner else origin.names & read.names)

    def never_read(self, file: Document) -> Iterator[Problem]:
        others = [other for other in self.files if other.is_code and other != file]
        for given in fields_set(file):
            for name in sorted(given.names & self.new):
                is_used = _is_used_within(file, name) or any(name in other.text for other in others)
                if not is_used and (problem := _next_use(file, name, given.names - {name}, others)):
                    yield problem

    def _origin(self, read: Fields, name: str) -> Fields | None:
        """What sets most of the other fields that are read with it. Code comes before a settings file."""
        others = read.names - {name}
        origins = [one for one in self._all_set if _has_half(one.names, others)]
        origins = [one for one in origins if one.path != read.path or name not in one.names]  # It only hands it on.
        origins = [one for one in origins if len(one.names & others) > 1 or _is_named_like(one, read)]
        return max(origins, key=lambda origin: len(origin.names & others), default=None)

    @cached_property
    def _all_set(self) -> list[Fields]:
        return [fields for file in self.files for fields in fields_set(file)]


def _is_named_like(origin: Fields, read: Fields) -> bool:
    """As `settings` is like `load_settings`. One shared field alone may be chance, unless it is a setting."""
    return is_settings(origin.path) or shares_a_word(read.owner, f"{origin.owner} {PurePosixPath(origin.path).stem}")


def _is_used_within(file: Document, name: str) -> bool:
    """Whether a function of the file has it, apart from one that loads it."""
    units = {file.unit_at(line) for line in file.lines_using(name)}
    return len(units.intersection(file.functions)) > 1


def _next_use(file: Document, name: str, beside: frozenset[str], others: list[Document]) -> Problem | None:
    """A setting goes to what hands on most of the others. Any other field goes to the likeliest reader of its like."""
    if not file.is_code:
        for loader in chain.from_iterable(map(fields_set, others)):
            if _has_half(loader.names, beside):
                return _missing(name, loader, loader.names)
    for reader in others:
        if names_in(fields_read(reader)) & beside:
            text = f"{file.path} now has `{name}`, which nothing uses. Use it here."
            return Problem(reader.path, text, blocks=False, repairable=True)
    return None


def _missing(name: str, origin: Fields, beside: frozenset[str]) -> MissingField:
    text = f"The new field `{name}` is not set here. Add it beside `{min(beside)}`."
    return MissingField(origin.path, text, blocks=False, repairable=True, name=name, owner=origin.owner, beside=beside)


def _has_half(names: Iterable[str], wanted: frozenset[str]) -> bool:
    shared = wanted.intersection(names)
    return bool(shared) and len(shared) * 2 >= len(wanted)
