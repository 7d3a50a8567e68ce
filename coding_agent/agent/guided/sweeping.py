"""An "everywhere" task: every site is drafted, all go out as one edit, and the answer names what is left."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import groupby

from coding_agent.agent.guided import wording
from coding_agent.agent.guided.drafting import Drafter
from coding_agent.agent.guided.drafts import Draft
from coding_agent.agent.guided.editing import edit
from coding_agent.agent.guided.imports import with_imports
from coding_agent.agent.guided.items import Outcome
from coding_agent.agent.guided.job import Job
from coding_agent.agent.guided.merge import Splice, spliced
from coding_agent.agent.guided.model import Misfit
from coding_agent.agent.guided.project import is_own_code
from coding_agent.agent.guided.repairing import repair
from coding_agent.agent.guided.scenes import Scene, excerpts, whole_files
from coding_agent.agent.guided.sites import FILLER, Site, find_sites
from coding_agent.agent.guided.source import Source
from coding_agent.agent.guided.statements import deletion
from coding_agent.core.moves import Moves, wait

_MOST_REWRITES = 40
_TEMPERATURES = (0.0, 0.7)


def sweep(job: Job) -> Moves[Outcome]:
    if wording.means_every_function(job.item.text):
        return (yield from _every_function(job))
    term, sites = yield from find_sites(job)
    if not sites and term and term in job.item.text:
        return Outcome("unchanged", f"I found no `{term}` in the project, so I changed nothing.")
    if not sites:
        return (yield from edit(replace(job, item=replace(job.item, kind="change"))))
    sweeper = _Sweeper(job, term, (yield from wait(job.project.whole(job.budget.size(job.budget.retrieved * 3 // 2)))))
    drafts = []
    for source, in_file in groupby(sites, key=lambda site: site.source):
        drafts += yield from sweeper.draft(source, list(in_file))
    left = f" I left {_places(sweeper.left)}." if sweeper.left else ""
    if not drafts:
        return Outcome("failed", f"I found `{term}`, but no change to make.{left}")
    yield from job.check_first()
    before, files = job.failures, ", ".join(draft.source.path for draft in drafts)
    count = f"{len(sites) - len(sweeper.left)} of the {len(sites)} lines with `{term}`, in {files}"
    changes = [draft.change for draft in drafts]
    result = yield from job.apply(changes, f"change {count}")
    yield from job.checks.verify()
    repaired = yield from repair(job, changes, result.text, before)
    places = tuple((draft.source.path, draft.name) for draft in drafts)
    return Outcome("done", f"Changed {count}.{left} {repaired}".rstrip(), places)


class _Sweeper:
    def __init__(self, job: Job, term: str, whole: Sequence[str]) -> None:
        self._job, self._term, self._whole = job, term, whole
        self._rewrites = 0
        self.left: list[Site] = []

    def draft(self, source: Source, sites: Sequence[Site]) -> Moves[list[Draft]]:
        splices: list[Splice] = []
        imports: list[str] = []
        for site in sites:
            if splices and site.line <= splices[-1][1]:
                continue
            splice = self._replaced(site) or (yield from self._changed(site, splices, imports))
            if splice and not (splices and splice[0] <= splices[-1][1]):
                splices.append(splice)
            else:
                self.left.append(site)
        lines = yield from wait(with_imports(self._job.project, source, spliced(source, splices), imports))
        try:
            return [Draft(source, lines, source.unit_at(sites[0].line).name).checked()]
        except Misfit:
            self.left += [site for site in sites if site not in self.left]
            return []

    def _replaced(self, site: Site) -> Splice | None:
        """Where the task spells out both the old text and the new."""
        old = rf"[`'\"]?{re.escape(self._term)}(?:\(\))?[`'\"]?(?: calls| statements)?"
        new = r"(?:`([^`]+)`|\"([^\"]+)\"|'([^']+)'|(\w+(?:[._]\w+)+))(?:\(\))?"
        said = re.search(
            rf"{old} (?:with|by|to) {new}(?: everywhere| (?:in|across|throughout) [^,]*)?\.?$", self._job.task
        )
        if not said or not said.lastindex or wording.lead(self._job.task) != "change":
            return None
        line = site.source.lines[site.line - 1]
        for start, end in reversed(site.columns):
            line = line[:start] + said[said.lastindex] + line[end:]
        return site.line, site.line, [line]

    def _changed(self, site: Site, earlier: Sequence[Splice], imports: list[str]) -> Moves[Splice | None]:
        job, source = self._job, site.source
        if wording.lead(job.item.text) == "remove" and (splice := deletion(source, site.line, self._term, earlier)):
            return splice if (yield from self._is_meant(site)) else None
        passage = source.passage_at(site.line)
        if source.unit_at(site.line).first == passage.first:  # A short function, when only its signature is meant.
            passage = source.window(site.line, site.line)
        self._rewrites += 1
        for temperature in _TEMPERATURES if self._rewrites <= _MOST_REWRITES else ():
            with suppress(Misfit):
                drafter = Drafter(job, self._scene(site), job.task, temperature=temperature)
                lines, offered = yield from drafter.passage_lines(source, passage)
                splice = (passage.first, passage.last, lines)
                whole = yield from wait(with_imports(job.project, source, spliced(source, [splice]), offered))
                Draft(source, whole, "").checked()
                imports += offered
                return splice
        return None

    def _is_meant(self, site: Site) -> Moves[bool]:
        """A task that says more than "all", such as "all debug prints", leaves each site to the model."""
        rest = re.sub(rf"{re.escape(self._term)}\w*|\b(?:in|from|under) (?:the )?\S+", "", self._job.item.text)
        if set(re.findall(r"\w{2,}", rest.lower())) <= FILLER:
            return True
        code = site.source.view(site.source.passage_at(site.line)).strip()
        question = self._scene(site).ask(f"Task: {self._job.task}\nShould `{code}` be removed?")
        return (yield from self._job.model.choose(question, "remove", ["no", "yes"])) == "yes"

    def _scene(self, site: Site) -> Scene:
        if site.source.path in self._whole:
            return whole_files(self._job, self._whole)
        unit = site.source.unit_at(site.line)
        around = site.source.window(max(site.line - 8, unit.first), min(site.line + 8, unit.last))
        return Scene().with_code(site.source, around)


def _every_function(job: Job) -> Moves[Outcome]:
    project, text = job.project, job.item.text
    owners = yield from wait(project.named_units(text))
    folder = (yield from wait(project.named_folder(text))) or ""
    files = (yield from wait(project.named_files(text))) or [unit.path for unit in owners]
    files = files or [
        path for path in (yield from wait(project.tree.files())) if is_own_code(path) and path.startswith(folder)
    ]
    units = [unit for path in dict.fromkeys(files[:_MOST_REWRITES]) for unit in job.source(path).units]
    units = [
        u for u in units if u.kind in ("function", "method") and (not owners or any(o.contains(u) for o in owners))
    ]
    units = [unit for unit in units if not ("public" in text and unit.short_name.startswith("_"))]
    done = []
    for listed in units[:_MOST_REWRITES]:
        unit = job.source(listed.path).named(listed.name) or listed
        with suppress(Misfit):
            draft = yield from Drafter(job, excerpts(job, [unit], job.budget.retrieved), text).rewrite(unit)
            yield from job.apply([draft.change], f"change {len(units)} functions, starting with `{unit.name}`")
            done.append((unit.path, unit.name))
    left = [unit.name for unit in units if (unit.path, unit.name) not in done]
    report = f"Changed {len(done)} of {len(units)} functions." + (f" I left {', '.join(left[:20])}." if left else "")
    return Outcome("done" if done else "failed", report, tuple(done))


def _places(sites: Sequence[Site]) -> str:
    more = f" and {len(sites) - 10} more" if len(sites) > 10 else ""
    return ", ".join(f"{site.source.path}:{site.line}" for site in sites[:10]) + more
