"""A request to fix type errors: which files, and who says what is wrong with them."""

from dataclasses import replace

from coding_agent.agent.guided.editing import edit
from coding_agent.agent.guided.items import Outcome
from coding_agent.agent.guided.job import Job
from coding_agent.agent.guided.premises import check_premises
from coding_agent.agent.guided.project import is_own_code
from coding_agent.agent.guided.repairing import mend_type_errors
from coding_agent.core.moves import Moves, wait

_MOST_CHECKED = 40


def fix_types(job: Job) -> Moves[Outcome]:
    yield from check_premises(job)
    project, text = job.project, job.item.text
    folder = (yield from wait(project.named_folder(text))) or ""
    own = [path for path in (yield from wait(project.tree.files())) if is_own_code(path) and path.startswith(folder)]
    named = [unit.path for unit in (yield from wait(project.named_units(text)))]
    files = (yield from wait(project.named_files(text))) or list(dict.fromkeys(named)) or own
    if len(files) > _MOST_CHECKED:
        return Outcome("failed", f"That is {len(files)} files. Name a file, or a folder of at most {_MOST_CHECKED}.")
    outcome = (yield from mend_type_errors(job, files)) if files else None
    if outcome and not (job.item.notes and outcome.status == "unchanged"):  # The notes may hold a TypeError.
        return outcome
    yield from job.check_first()
    if job.failures or job.item.notes:
        text = text if job.item.notes else f"The build fails. {text}"
        return (yield from edit(replace(job, item=replace(job.item, kind="bug", text=text))))
    return Outcome("failed", "No language server answered. Paste the error, or see `coding-agent doctor`.")
