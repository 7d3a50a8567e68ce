"""Questions and small talk, which change nothing."""

import re
from collections import Counter
from collections.abc import Sequence

from coding_agent.agent.guided import wording
from coding_agent.agent.guided.errands import consult_tools
from coding_agent.agent.guided.items import Outcome
from coding_agent.agent.guided.job import Job
from coding_agent.agent.guided.locating import rank, set_scene
from coding_agent.agent.guided.scenes import Scene
from coding_agent.agent.native.claims import Record, contradiction
from coding_agent.core.history import Step
from coding_agent.core.messages import ToolCall
from coding_agent.core.moves import Moves, act, wait

_LONGEST_ANSWER = 500
_LISTED = 40
_ABOUT_THE_PAST = re.compile(r"\b(?:did|done|changed|so far|summar\w+)\b", re.IGNORECASE)
_ABOUT_USES = re.compile(r"\b(?:used|uses|usages?|calls|called|callers?|references?|defined|imports?)\b")


def chat(job: Job) -> Moves[Outcome]:
    return (yield from _reply(job, "Reply to that in a sentence or two."))


def point_to_undo(job: Job) -> Moves[Outcome]:
    """A model would rewrite the code from memory."""
    yield from ()
    return Outcome("unchanged", "To take back the last turn, type `/undo`, or run `coding-agent undo`.")


def answer(job: Job) -> Moves[Outcome]:
    if job.extra_tools and (outcome := (yield from consult_tools(job))):
        return outcome
    ranked = yield from wait(rank(job))
    scene = yield from wait(set_scene(job, ranked))
    if wording.wants_an_overview(job.item.text):
        scene = yield from wait(_with_overview(job, scene))
    named = yield from wait(job.project.named_units(job.item.text))
    if named and _ABOUT_USES.search(job.item.text):
        call = ToolCall("search_code", {"query": named[0].name, "usages": True})
        (uses,) = yield from act(Step(calls=(call,)))
        scene = scene.with_text(uses.text[: job.budget.size(job.budget.retrieved)])
    asked = "my question, in its language" if job.item.translated else f'"{job.task}"'
    where = " Name the file and the function." if re.search(r"\bwhere\b", job.item.text, re.IGNORECASE) else ""
    order = f"From this code, answer {asked}.{where} Be brief and exact, and write no code."
    outcome = yield from _reply(job, scene.ask(order))
    return Outcome(outcome.status, outcome.text, tuple((unit.path, unit.name) for unit in (named or ranked)[:1]))


def _reply(job: Job, question: str) -> Moves[Outcome]:
    text = yield from job.model.say(question, _LONGEST_ANSWER, shown=job.alone)
    if not text:
        return Outcome("failed", "The model gave no answer. Try other words.")
    may_look_back = bool(job.recent.text) and job.item.kind == "question" and _ABOUT_THE_PAST.search(job.item.text)
    fact = contradiction(text, Record(changed=False, tested=True)) if job.alone and not may_look_back else ""
    return Outcome("unchanged", f"{text}\n\n{fact}".rstrip())


async def _with_overview(job: Job, scene: Scene) -> Scene:
    folder = await job.project.named_folder(job.item.text)
    files = [path for path in await job.project.tree.files() if not folder or path.startswith(f"{folder}/")]
    if not any(unit.kind == "window" and unit.first == 1 for unit in scene.shown):  # It is not shown whole.
        scene = Scene()
        for path in await job.project.named_files("README"):
            source = job.source(path)
            scene = scene.with_text(f"{path} starts:\n{source.file.text[: job.budget.size(job.budget.retrieved // 3)]}")
    return scene.with_text(f"The files in {folder or 'the project'}:\n{_listing(files)}")


def _listing(files: Sequence[str]) -> str:
    """Every file, or as deep into the folders as fits."""
    entries: Counter[str] = Counter()
    for depth in (99, 3, 2, 1):
        entries = Counter("/".join(path.split("/")[:depth]) + "/" * (path.count("/") >= depth) for path in files)
        if len(entries) <= _LISTED:
            break
    lines = [f"{name} ({count} files)" if name.endswith("/") else name for name, count in entries.items()]
    return "\n".join(lines[:_LISTED] + [f"and {len(lines) - _LISTED} more"] * (len(lines) > _LISTED))
