"""A new field or setting that is read and never set, or set and never read.

A small model names one file for a feature that takes two or three. The fields beside the new one lead to the others.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import PurePosixPath

from coding_agent.agent.guided.locate.views import readable
from coding_agent.agent.guided.turn import Turn
from coding_agent.code.edit.document import Document
from coding_agent.code.edit.entries import MissingField
from coding_agent.code.edit.patch import Patch
from coding_agent.code.fields import Fields, fields_read, fields_set, names_in
from coding_agent.code.index.roles import has_several_sources, is_own_code
from coding_agent.code.index.words import is_spoken_of
from coding_agent.code.validate.losses import is_settings
from coding_agent.code.validate.problem import Problem

MAX_FILES = 40  # In a larger project, only those that the search finds.


async def unwired_fields(turn: Turn, patch: Patch) -> list[Problem]:
    """Each problem is with the file that has to follow."""
    if {"add", "change"}.isdisjoint(turn.intent.edit_kinds) or not has_several_sources(await patch.files()):
        return []
    wiring = _Wiring(patch, await _likeliest_files(turn, patch), turn.intent.wanted)
    may_be_all = len(turn.intent.orders) == 1 and all(map(is_own_code, patch.changed))  # As in "give Yarn a lot".
    problems: list[Problem] = []
    for file in wiring.files:
        if file.path in patch.changed:
            problems += wiring.never_set(file)
            if not may_be_all:
                problems += wiring.never_read(file)
    return [problem for problem in problems if turn.may_write(problem.path)]


async def missing_field(turn: Turn, patch: Patch, path: str) -> MissingField | None:
    """What a file lacks, by the drafts of the others so far."""
    problems = await unwired_fields(turn, patch) if patch.changed else []
    return next((one for one in problems if isinstance(one, MissingField) and one.path == path), None)


async def _likeliest_files(turn: Turn, patch: Patch) -> list[Document]:
    """The source, and the settings files that it names."""
    found = [unit.path for unit in await turn.project.index.search(turn.intent.wanted, MAX_FILES)]
    paths = list(dict.fromkeys([*found, *await patch.files()]))
    sources = readable(patch, [path for path in [*patch.changed, *paths] if is_own_code(path)][:MAX_FILES])
    code = "\n".join(source.text for source in sources)
    return sources + readable(patch, [path for path in paths if is_settings(path) and PurePosixPath(path).name in code])


@dataclass(frozen=True)
class _Wiring:
    patch: Patch
    files: list[Document]  # The likeliest first.
    request: str

    def never_set(self, file: Document) -> Iterable[Problem]:
        for read in fields_read(file):
            for name in self._new_among(read.names):
                origin = self._origin(read, name)
                if origin and name not in origin.names:
                    yield _missing(name, origin, origin.names & read.names if not origin.owner else origin.names)

    def never_read(self, file: Document) -> Iterable[Problem]:
        for given in fields_set(file):
            for name in self._new_among(given.names):
                others = [other for other in self.files if other.is_code and other != file]
                if any(name in other.text for other in others) or self._is_used_beside(file, name):
                    continue
                beside = given.names - {name}
                if not file.is_code and (loader := self._loader(beside, others)):
                    yield _missing(name, loader, loader.names)
                elif reader := next((other for other in others if names_in(fields_read(other)) & beside), None):
                    text = f"{file.path} now has `{name}`, which nothing uses. Use it here."
                    yield Problem(reader.path, text, blocks=False, repairable=True)

    def _new_among(self, names: frozenset[str]) -> list[str]:
        """Those that the request speaks of, and that the code did not have before."""
        spoken = [name for name in sorted(names) if is_spoken_of(name, self.request)]
        originals = [self.patch.original(file.path) for file in self.files if file.is_code]
        known = names_in(fields for old in originals for fields in (*fields_set(old), *fields_read(old)))
        return [name for name in spoken if name not in known]

    def _origin(self, read: Fields, name: str) -> Fields | None:
        """What sets most of the other fields that are read with it. Code comes before a settings file."""
        others = read.names - {name}
        origins = [fields for file in self.files for fields in fields_set(file) if _has_half(fields.names, others)]
        origins = [one for one in origins if one.path != read.path or name not in one.names]  # It only passes it on.
        return max(origins, key=lambda origin: len(origin.names & others), default=None)

    def _is_used_beside(self, file: Document, name: str) -> bool:
        """Whether a file reads a field in a definition that does not only hand it on."""
        return len({file.unit_at(line) for line in file.lines_using(name)}) > 2

    def _loader(self, settings: frozenset[str], files: list[Document]) -> Fields | None:
        """The definition that hands on most of the other settings, one by one."""
        return next(
            (fields for file in files for fields in fields_set(file) if _has_half(fields.names, settings)), None
        )


def _missing(name: str, origin: Fields, beside: frozenset[str]) -> MissingField:
    text = f"The new field `{name}` is not set here. Add it beside `{min(beside)}`."
    return MissingField(origin.path, text, blocks=False, repairable=True, name=name, owner=origin.owner, beside=beside)


def _has_half(names: Iterable[str], wanted: frozenset[str]) -> bool:
    shared = wanted.intersection(names)
    return bool(shared) and len(shared) * 2 >= len(wanted)
