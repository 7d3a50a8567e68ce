"""Writing a new file."""

from pathlib import Path

from coding_agent.agent.guided.drafts import Draft
from coding_agent.agent.guided.imports import with_imports
from coding_agent.agent.guided.items import Outcome
from coding_agent.agent.guided.job import Job
from coding_agent.agent.guided.locating import rank, set_scene
from coding_agent.agent.guided.model import Form, Misfit
from coding_agent.agent.guided.scenes import Scene
from coding_agent.agent.guided.source import Source
from coding_agent.core.actions import FileChange
from coding_agent.core.moves import Moves, wait
from coding_agent.workspace.text import TextFile

_TEMPERATURES = (0.0, 0.5, 0.9)
_LISTED = 30


def create(job: Job) -> Moves[Outcome]:
    path = (yield from wait(job.project.missing_path(job.item.text))) or (yield from _choose_path(job))
    resolved = job.project.paths.writable(path)
    if resolved.exists():
        return Outcome("failed", f"{path} exists already. Say what to add to it, or name a new file.")
    source = Source(job.project.paths.display(resolved), TextFile(resolved, b""), folded=False)
    scene, hint = (yield from wait(_related_code(job, source))), ""
    for temperature in _TEMPERATURES:
        question = scene.ask(f"Task: {job.task}\nWrite {source.path}. Reply with its content only. {hint}".rstrip())
        try:
            draft = yield from _draft(job, source, question, temperature)
        except Misfit as misfit:
            hint = str(misfit)
            continue
        yield from job.apply([FileChange.whole(resolved, None, draft.text.encode(errors="replace"))], f"create {path}")
        return Outcome("done", f"Created {source.path}.", ((source.path, ""),))
    return Outcome("failed", f"I could not write a sound {source.path}. {hint}")


def _draft(job: Job, source: Source, question: str, temperature: float) -> Moves[Draft]:
    fence = "````" if Path(source.path).suffix in (".md", ".mdx") else "```"
    code = yield from job.model.write(question, Form(source.language, job.budget.reply, fence=fence), temperature)
    if not code.strip():
        raise Misfit("The reply was empty.")
    lines = yield from wait(with_imports(job.project, source, code.split("\n"), ()))
    return Draft(source, lines, "").checked()


def _choose_path(job: Job) -> Moves[str]:
    files = "\n".join((yield from wait(job.project.tree.files()))[:_LISTED])
    question = f"The project's files:\n{files}\n\nTask: {job.task}\nWhat is the relative path of the new file?"
    return (yield from job.model.name(question, "path")).lstrip("/")


async def _related_code(job: Job, source: Source) -> Scene:
    """A file that stands alone needs no code read. Tests, documents and users of the project's names do."""
    about_the_project = "test" in source.path or source.language in ("md", "rst")
    if about_the_project or await job.project.named_units(job.task) or await job.project.named_files(job.task):
        return await set_scene(job, await rank(job))
    return Scene()
