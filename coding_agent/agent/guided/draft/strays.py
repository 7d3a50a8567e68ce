"""What a draft has gained unasked: uncalled copies of other files' functions, unused imports, and made-up data."""

from coding_agent.agent.guided.intent import Intent
from coding_agent.code.edit.document import Document
from coding_agent.code.edit.imports import without_unused_imports
from coding_agent.code.edit.patch import Patch
from coding_agent.code.index.roles import has_several_sources, is_own_code
from coding_agent.code.index.words import is_spoken_of, stems
from coding_agent.code.outline import Unit
from coding_agent.code.validate.losses import is_data


async def without_strays(patch: Patch, intent: Intent, is_a_sweep: bool) -> Patch:
    """Told that a task spans files, a small model writes some of each into the others.

    In a sweep it invents functions for a file that has nothing to change.
    """
    if intent.keeps_behaviour or not has_several_sources(await patch.files()):
        return patch
    for path in filter(is_own_code, patch.changed):
        if patch.is_new(path) or patch.deletes(path):
            continue
        drafted = patch.document(path)
        while stray := await _stray_function(patch, drafted, intent.text, is_a_sweep):
            file = patch.document(path)
            patch = patch.with_files(file.spliced([file.removal(stray.first, stray.last)]))
        patch = without_unused_imports(patch, path, intent.text)
    return patch


def files_with_invented_values(patch: Patch, request: str) -> list[str]:
    """Told that records may have a new field, a small model makes up a value for each. New records are left to it."""
    if not any(map(is_own_code, patch.changed)):
        return []
    paths = []
    for path in patch.changed:
        old, new = patch.original(path), patch.document(path)
        if is_data(old) and _count_records(old) == _count_records(new):
            unknown = stems(new.text) - stems(f"{request} {old.text} true false null")
            if any(map(str.isalpha, unknown)):
                paths.append(path)
    return paths


def _count_records(file: Document) -> int:
    return file.text.count("{") or len(file.text.strip().split("\n"))


async def _stray_function(patch: Patch, drafted: Document, request: str, is_a_sweep: bool) -> Unit | None:
    """A new function that nothing calls, if it is in a sweep, is another file's twin, or only a stray called it."""
    old, new = patch.original(drafted.path), patch.document(drafted.path)
    for function in new.functions:
        name = function.name
        if old.named(name) or _may_be_called(new, function):
            continue
        others = [file for file in await patch.mentioning(name, new.path) if file.path != new.path]
        if any(file.path in patch.changed and not file.named(name) for file in others):
            continue  # That file may call it.
        is_a_twin = any(file.named(name) for file in others)
        had_a_caller = any(_calls(drafted, was) for was in drafted.all_named(name))
        if (is_a_sweep or is_a_twin or had_a_caller) and not is_spoken_of(name, request):
            return function
    return None


def _may_be_called(file: Document, function: Unit) -> bool:
    return function.kind == "method" or file.is_decorated(function) or _calls(file, function)


def _calls(file: Document, function: Unit) -> bool:
    return any(not function.first <= line <= function.last for line in file.lines_using(function.name))
