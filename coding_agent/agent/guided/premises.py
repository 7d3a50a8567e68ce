"""Stopping early when a task is about something that the project does not have. A model would invent it."""

import difflib
import re

from coding_agent.agent.guided import wording
from coding_agent.agent.guided.items import Outcome
from coding_agent.agent.guided.job import Job, Settled
from coding_agent.core.moves import Moves, wait

_NAME = r"(?:`([\w.]+)(?:\(\))?`|(\w+)\(\)|\b([a-z]+(?:_\w+|[A-Z]\w+))\b)"
_SUBJECT = re.compile(
    rf"\b(?i:fix|remove|delete|drop|rename|update|change|refactor|bug in)\s+(?:the\s+)?(?:\w+\s+)??{_NAME}"
)


def check_premises(job: Job) -> Moves[None]:
    text = job.item.text
    path = yield from wait(job.project.missing_path(text))
    assumed = path and re.search(rf"\b(?i:in|from|fix|delete|remove|update)\s+`?{re.escape(path)}", text)
    if path and assumed and not (yield from wait(job.project.tree.search(path, literal=True, limit=1))):
        raise _absent(path, (yield from wait(job.project.tree.files())))
    subject = _SUBJECT.search(text) if wording.lead(text) != "add" else None
    if subject and subject.lastindex and not re.match(r"[./]\w", text[subject.end() :]):
        yield from require(job, subject[subject.lastindex].rpartition(".")[2])


def require(job: Job, name: str) -> Moves[None]:
    hits = yield from wait(job.project.tree.search(name, literal=True, limit=1))
    if not hits and not any(name in path for path in (yield from wait(job.project.tree.files()))):
        raise _absent(name, [unit.short_name for unit in (yield from wait(job.project.index.search(name, 20)))])


def _absent(name: str, known: list[str]) -> Settled:
    near = difflib.get_close_matches(name, set(known), n=3)
    advice = f" Did you mean {' or '.join(near)}?" if near else ""
    return Settled(Outcome("unchanged", f"There is no `{name}` in this project, so I changed nothing.{advice}"))
