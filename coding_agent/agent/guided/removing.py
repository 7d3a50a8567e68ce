"""Deleting a whole file or definition, which takes no model."""

import re
from pathlib import PurePosixPath

from coding_agent.agent.guided.drafts import Draft
from coding_agent.agent.guided.editing import edit
from coding_agent.agent.guided.items import Outcome
from coding_agent.agent.guided.job import Job
from coding_agent.agent.guided.merge import spliced
from coding_agent.agent.guided.model import Misfit
from coding_agent.agent.guided.premises import check_premises
from coding_agent.agent.guided.source import Source
from coding_agent.code.outline import Unit
from coding_agent.core.actions import FileChange
from coding_agent.core.moves import Moves, wait

_FILE_HEADER = re.compile(r"copyright|licen[sc]e|SPDX", re.IGNORECASE)
_SORT = r"(?:file|function|method|class|constant|helper)"
_OBJECT = re.compile(
    rf"\b(?:remove|delete|drop|get rid of) (?:the )?(?:(?:unused|old|dead|deprecated) )?(?:{_SORT} )?"
    rf"`?([\w./-]*\w)(?:\(\))?`?(?: (?!from|in)(\w+))?"
    r"(?: (?:from|in) (?:the )?`?([\w./-]*\w)`?(?: class)?)?(?:[,;.]|$| -)",
    re.IGNORECASE,
)


def remove(job: Job) -> Moves[Outcome]:
    yield from check_premises(job)
    named = _OBJECT.search(job.item.text)
    if named is None or job.item.objected:
        return (yield from edit(job))
    name, sort, home = named[1], (named[2] or "").lower(), named[3] or ""
    files = [path for path in (yield from wait(job.project.named_files(name))) if path.endswith(name)]
    files = [path for path in files if f"/{home}/" in f"/{path}" or home in ("", "project", "repo")]
    if len(files) == 1 and sort in ("", "file"):
        file = job.source(files[0]).file
        yield from job.apply([FileChange.whole(file.path, file.content, None)], f"delete {files[0]}")
        return Outcome("done", f"Deleted {files[0]}.")
    units = yield from wait(job.project.index.named(name))
    units = [unit for unit in units if unit.path.endswith(home) or unit.name.startswith(f"{home}.")]
    if len(units) != 1 or not _is_a(units[0], sort):
        return (yield from edit(job))
    source = job.source(units[0].path)
    try:
        draft = Draft(source, without(source, units[0]), name).checked()
    except Misfit:
        return Outcome("failed", f"I left `{name}`: {source.path} cannot do without it. Say what should replace it.")
    yield from job.apply([draft.change], f"remove `{name}` from {source.path}")
    uses = yield from wait(job.project.tree.search(units[0].short_name, literal=True, word=True, limit=5))
    left = f" The name is still at {', '.join(f'{hit.path}:{hit.line}' for hit in uses)}." if uses else ""
    return Outcome("done", f"Removed `{name}` from {source.path}.{left}")


def without(source: Source, unit: Unit) -> list[str]:
    """The file less a unit, the comment above it, and the blank lines on one side of it."""
    first = start = start_with_comment(source, unit)
    last = unit.last
    while first > 1 and not source.lines[first - 2].strip():
        first -= 1
    while first == start and last < len(source.lines) and not source.lines[last].strip():
        last += 1
    return spliced(source, [(first, last, [])])


def start_with_comment(source: Source, unit: Unit) -> int:
    first = unit.first
    while first - 1 in source.prose.lines and not source.lines[first - 2].rstrip().endswith(('"""', "'''")):
        first -= 1
    above = "\n".join(source.lines[first - 1 : unit.first - 1])
    return unit.first if first == 1 or _FILE_HEADER.search(above) else first


def _is_a(unit: Unit, sort: str) -> bool:
    """As in "the noop query", which is a member of Query or stands in queries.py."""
    holders = (unit.name.rpartition(".")[0].lower(), PurePosixPath(unit.path).stem.lower())
    return not sort or re.fullmatch(_SORT, sort) is not None or bool({sort, f"{sort}s"}.intersection(holders))
