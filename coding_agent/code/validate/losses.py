"""Definitions, assertions and data that a patch loses."""

import csv
import re
from collections import Counter
from collections.abc import Collection, Iterator

from coding_agent.code.edit.document import Document
from coding_agent.code.edit.patch import Patch
from coding_agent.code.index.roles import is_docs, is_test
from coding_agent.code.outline import Unit
from coding_agent.code.validate.problem import Problem
from coding_agent.workspace.editing.omissions import omission_comment

_ASSERTION = re.compile(r"\b[aA]ssert|\bexpect\b|\.raises\(|\bt\.(?:Error|Fatal)")
_EMPTY_BODY = re.compile(r"(?:\s*(?:pass|\.\.\.|return;?|end|[{}];?|raise NotImplementedError.*))*")
_RECORDS = re.compile(r"\.(?:csv|tsv|jsonl|ndjson|log|dat)$")
_KEY = re.compile(r"""^\s*["']?([\w.@/-]+)["']?\s*[:=]""", re.MULTILINE)
_SETTINGS = re.compile(r"\.(?:json|ya?ml|toml|ini|cfg)$")


def is_data(document: Document) -> bool:
    """Whether a file holds records, which a program reads, and not settings, which a person edits."""
    is_list = document.path.endswith(".json") and document.text.lstrip().startswith("[")
    return is_list or _RECORDS.search(document.path) is not None


def is_settings(path: str) -> bool:
    return _SETTINGS.search(path) is not None


def losses(patch: Patch, may_remove: Collection[str]) -> Iterator[Problem]:
    moved = {patch.document(path).text for path in patch.changed if patch.is_new(path)}
    for path in patch.changed:
        old, new = patch.original(path), patch.document(path)
        if path in may_remove or old.text in moved or path in patch.moves.values():
            continue
        yield from _lost_definitions(patch, path, may_remove)
        if remark := omission_comment(old.text, new.text, prose=is_docs(path)):
            yield Problem(path, f"`{remark}` stands in place of real lines. Write them out.")
        if lost := _lost_content(old, new, may_remove):
            yield Problem(path, f"It has lost {lost}, which nobody asked for.")


def _lost_definitions(patch: Patch, path: str, may_remove: Collection[str]) -> Iterator[Problem]:
    old, new = patch.original(path), patch.document(path)
    for unit in old.definitions:
        if now := new.all_named(unit.name):
            if all(_is_empty(new, one) for one in now) and not _is_empty(old, unit):
                yield Problem(path, f"`{unit.name}` has lost its body. Keep it.", now[0].first)
            continue
        may_go = unit.kind == "constant" or any(name in may_remove for name in unit.name.split("."))
        if not may_go and not _has_moved(patch, unit):
            yield Problem(path, f"`{unit.name}` is gone, which nobody asked for. Keep it.")


def _has_moved(patch: Patch, unit: Unit) -> bool:
    """Return whether a changed file defines the name. A method must be new there, since classes share such names."""
    for path in patch.changed:
        for other in patch.document(path).definitions:
            if other.short_name != unit.short_name:
                continue
            if unit.kind != "method" or not patch.original(path).named(other.name):
                return True
    return False


def _is_empty(document: Document, unit: Unit) -> bool:
    if unit.kind not in ("function", "method") or document.name_line(unit) == unit.last:
        return False
    body = [document.lines[number - 1] for number in document.body_lines(unit)]
    return _EMPTY_BODY.fullmatch("".join(body)) is not None


def _lost_content(old: Document, new: Document, may_remove: Collection[str]) -> str:
    if is_data(old):
        return "records" if len(new.text.split()) < len(old.text.split()) else _overwritten_cell(old, new, may_remove)
    if is_settings(old.path):
        keys = Counter(_KEY.findall(old.text)) - Counter(_KEY.findall(new.text))
        return next((f"`{key}`" for key in keys if key not in may_remove and key not in new.text), "")
    is_about_a_removal = any(old.lines_using(name) and not new.lines_using(name) for name in may_remove)
    if is_test(old.path) and not is_about_a_removal and len(assertions(new)) < len(assertions(old)):
        return "an assertion"
    return ""


def _overwritten_cell(old: Document, new: Document, given: Collection[str]) -> str:
    """A model that adds a column to a table makes up values in the others. Only `given` ones may be new there."""
    if not old.path.endswith((".csv", ".tsv")) or len(old.lines) != len(new.lines):
        return ""
    delimiter = "\t" if old.path.endswith(".tsv") else ","
    before, after = (list(csv.DictReader(file.lines, delimiter=delimiter, restval="")) for file in (old, new))
    for number, (was, now) in enumerate(zip(before, after, strict=False), 1):
        if None in now and None not in was:  # It has more cells than there are columns.
            return f"the columns of record {number}"
        has_a_new_column = was.keys() < now.keys()
        if not has_a_new_column:
            continue
        changed = [column for column in was if now[column] != was[column]]
        if column := next((column for column in changed if str(now[column]) not in given), None):
            return f"the `{column}` of record {number}"
    return ""


def has_lost_most_lines(old: Document, new: Document) -> bool:
    lines = {line.strip() for line in old.lines if re.search(r"\w", line)}
    lost = lines - {line.strip() for line in new.lines}
    return len(lost) > max(len(lines) // 2, 1)


def assertions(document: Document) -> list[str]:
    lines = (document.lines[number - 1].strip() for number in document.code_lines(document.whole))
    return list(filter(_ASSERTION.search, lines))


def redefinitions(old: Document, new: Document) -> list[list[Unit]]:
    """The versions of each Python function that is newly hidden by a later one of its name."""
    if not new.is_python:
        return []
    names = dict.fromkeys(function.name for function in new.functions)
    found = [new.all_named(name) for name in names if len(old.all_named(name)) <= 1]
    return [versions for versions in found if _only_the_last_counts(new, versions)]


def _only_the_last_counts(file: Document, versions: list[Unit]) -> bool:
    """Whether a function has several versions, and no branch, decorator or alias has a use for the earlier ones."""
    if len(versions) < 2 or any(file.indent(version) or file.is_decorated(version) for version in versions):
        return False
    uses = [line for line in file.lines_using(versions[0].name) if line < versions[-1].first]
    return all(file.unit_at(line) in file.functions for line in uses)
