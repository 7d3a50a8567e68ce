"""A request for a test: what is to be tested, and whether there are tests to go by."""

import re
from dataclasses import replace

from coding_agent.agent.guided.creating import create
from coding_agent.agent.guided.editing import edit
from coding_agent.agent.guided.imitating import files_that_test, place_test
from coding_agent.agent.guided.items import Outcome
from coding_agent.agent.guided.job import Job
from coding_agent.agent.guided.locating import recent_units
from coding_agent.agent.guided.project import is_own_code
from coding_agent.agent.guided.scenes import excerpts
from coding_agent.agent.guided.tries import Tries
from coding_agent.code.outline import Unit
from coding_agent.core.moves import Moves, wait

_SEARCHED = 20


def add_test(job: Job) -> Moves[Outcome]:
    subject = yield from wait(_subject_of_a_test(job))
    if subject is None:
        return Outcome("failed", "I could not find the code to test. Name a function or a class.")
    files = yield from wait(files_that_test(job, subject))
    if place := place_test(job, subject, files):
        return (yield from Tries(job, excerpts(job, [subject], job.budget.retrieved), [place], frozenset()).run(True))
    return (yield from (edit if files else create)(replace(job, item=replace(job.item, kind="change"))))


async def _subject_of_a_test(job: Job) -> Unit | None:
    project, text = job.project, job.item.text
    files = [path for path in await project.named_files(text) if is_own_code(path)]
    found = await project.index.search(re.sub(r"\b(?:add|write|tests?)\b", "", text), _SEARCHED)
    units = [*await project.named_units(text), *(recent_units(job) if job.follows_up else []), *found]
    units += [unit for path in files for unit in job.source(path).units]
    meant = (unit for unit in units if unit.path in files or (not files and is_own_code(unit.path)))
    return next((unit for unit in meant if unit.kind in ("function", "method", "class")), None)
