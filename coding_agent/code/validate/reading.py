"""The validators that both protocols use. None of them runs code or asks a model."""

import re
from collections.abc import Collection, Iterator

from coding_agent.code.edit.document import Document
from coding_agent.code.edit.modules import imports_in
from coding_agent.code.edit.patch import Patch
from coding_agent.code.names import bound_names, undefined_names
from coding_agent.code.outline import Unit
from coding_agent.code.syntax import new_syntax_errors
from coding_agent.code.validate.callers import stale_callers
from coding_agent.code.validate.losses import losses
from coding_agent.code.validate.problem import Problem

_DECLARATION = re.compile(r"(?:export |async )*(?:def|class|function|interface) ")


async def find_problems(patch: Patch, may_remove: Collection[str] = ()) -> list[Problem]:
    """`may_remove` has the definitions and files that may lose something, by their short names and paths."""
    if broken := list(_syntax_errors(patch)):
        return broken
    return [*losses(patch, may_remove), *await stale_callers(patch), *_undefined(patch), *_hidden_imports(patch)]


def _syntax_errors(patch: Patch) -> Iterator[Problem]:
    for path in patch.changed:
        for error in new_syntax_errors(path, patch.original(path).text, patch.document(path).text)[:1]:
            yield Problem(path, f"It does not parse ({error}).")


def _undefined(patch: Patch) -> Iterator[Problem]:
    for path in patch.changed:
        old, new = patch.original(path), patch.document(path)
        known, was_bound = undefined_names(old), bound_names(old)
        for name, line in undefined_names(new).items():
            if name not in known and (new.is_python or name in was_bound):
                yield Problem(path, f"`{name}` is not defined.", line, repairable=True)


def _hidden_imports(patch: Patch) -> Iterator[Problem]:
    """A model that moves a function imports it from its new home, and leaves the old one in place."""
    for path in patch.changed:
        old, new = patch.original(path), patch.document(path)
        for name in sorted(_imported_and_defined(new) - _imported_and_defined(old)):
            yield Problem(path, f"`{name}` is imported, and defined here too. Keep only the import.", repairable=True)


def _imported_and_defined(file: Document) -> set[str]:
    if not (file.is_python or file.is_javascript):
        return set()
    imported = {name for one in imports_in(file) for name in one.names}
    return {unit.name for unit in file.definitions if unit.name in imported and _only_declares(file, unit)}


def _only_declares(file: Document, unit: Unit) -> bool:
    """Whether a definition binds its name in the module, before any other code there has used the import."""
    line = file.name_line(unit)
    uses = [use for use in file.lines_using(unit.name) if use < line and file.unit_at(use) not in file.functions]
    is_named_once = file.lines_using(unit.name).count(line) == 1
    return _DECLARATION.match(file.lines[line - 1]) is not None and len(uses) == 1 and is_named_once
