"""What the model is shown and told when it drafts a file."""

from collections.abc import Sequence
from dataclasses import dataclass

from coding_agent.agent.context.trimming import clip
from coding_agent.agent.guided.locate.exclusions import Exclusions
from coding_agent.agent.guided.locate.plan import Plan
from coding_agent.agent.guided.locate.ranking import Candidates, paths_in
from coding_agent.agent.guided.locate.views import preview, readable, shown
from coding_agent.agent.guided.model import fenced
from coding_agent.agent.guided.turn import Turn
from coding_agent.code.edit.document import Document
from coding_agent.code.edit.patch import Patch
from coding_agent.code.fields import fields_set, names_in
from coding_agent.code.index.roles import is_docs, is_test
from coding_agent.code.index.words import is_spoken_of
from coding_agent.code.tracebacks import without_quotes_of
from coding_agent.code.validate.problem import Problem
from coding_agent.core.history import standing_text
from coding_agent.workspace.diffs import unified_diff

MAX_REFERENCE = 700  # Characters.
MAX_TAKEN_OVER = 2400


@dataclass(frozen=True)
class Brief:
    turn: Turn
    candidates: Candidates
    plan: Plan
    exclusions: Exclusions
    failing_test: str = ""  # Its code and its complaint, if the change is to make one pass.
    crash: str = ""  # Where and how the user's command fails.

    def prompt(self, patch: Patch, path: str, code: str, order: str, problem: Problem | None = None) -> str:
        """The code to rewrite comes last of all code, since a small model copies from whatever it read last."""
        views = [*self._references(patch, path), self.failing_test, shown(patch.document(path), code) if code else ""]
        told = _told_of(problem, patch.document(path)) if problem else ""
        return self.prompt_with(views, path, told, order)

    def prompt_with(self, views: Sequence[str], path: str, *orders: str) -> str:
        """The request for a file, between what the model is to see and what it is to do."""
        turn = self.turn
        notes = [note for note in turn.notes if not note.startswith(f"{path}:\n")]
        parts = [
            standing_text(turn.project.instructions_for([path])),
            clip("\n\n".join(notes), turn.budget.size(turn.budget.result // 2)),
            *views,
            f"Earlier task, done: {turn.recent.text}" if path in turn.recent.paths else "",
            self._request,
            *orders,
        ]
        return "\n\n".join(filter(None, parts))

    def lead_for(self, file: Document, is_first: bool) -> str:
        """What the model says before its code. Its plan may be wrong, so later drafts go without."""
        remark = self.plan.remarks.get(file.path, "")
        if is_first and file.is_code and remark and paths_in(remark) == [file.path]:  # Else it writes those too.
            return remark
        is_among_others = not file.text and bool(self.plan.references)
        return file.path if self.plan.swept or is_among_others else ""  # Else it names the file inside the fence.

    def has_company(self, patch: Patch, path: str) -> bool:
        """Whether the prompt speaks of other files too."""
        return not self.plan.swept and (len(self.plan.paths) > 1 or bool(self._references(patch, path)))

    @property
    def _request(self) -> str:
        """The user's words. A small model copies from a pasted traceback, so our own account takes its place."""
        text = self.turn.intent.text
        if self.crash or self.failing_test:
            text = without_quotes_of(self.crash, text)
        return "\n\n".join(filter(None, [text, self.crash]))

    def _references(self, patch: Patch, path: str) -> list[str]:
        """The files that the plan cites, and what has been changed in the others so far."""
        cited = readable(patch, [other for other in self.plan.references if other != path])
        views = [preview(one, self.candidates.units_in(one.path), MAX_REFERENCE) for one in cited]
        return views if self.plan.swept else [*views, *self._code_to_take_over(patch, path), *_done_so_far(patch, path)]

    def _code_to_take_over(self, patch: Patch, path: str) -> list[str]:
        """What the request moves out of another file. Unseen, it would be written from its name."""
        kinds = self.turn.intent.edit_kinds
        if "move" not in kinds and not ("refactor" in kinds and patch.is_new(path)):
            return []
        views = []
        for file in readable(self.turn.untouched, [other for other in self.plan.paths if other != path]):
            named = [unit for unit in file.definitions if is_spoken_of(unit.name, self.turn.intent.wanted)]
            views += [shown(file, clip(file.text_of(unit), MAX_TAKEN_OVER)) for unit in named]
        return views


def _told_of(problem: Problem, file: Document) -> str:
    """A small model cannot count lines, so the faulty one is quoted."""
    line = "".join(file.lines[problem.line - 1 : problem.line]).strip() if problem.line else ""
    if not line or line in problem.text:
        return problem.text
    return f"{problem.text}\nThis line has to change: `{line}`"


def _done_so_far(patch: Patch, path: str) -> list[str]:
    views = []
    for change in patch.changes():
        other = patch.paths.display(change.path)
        if other == path or is_test(other) or is_docs(other):
            continue
        if patch.touched(other) and not is_test(path):  # Shown another file's code, a small model copies it.
            views.append(_what_it_offers(patch, other))
        else:
            views.append(f"Already done in {other}:\n{fenced(_new_lines(unified_diff(change, other)))}")
    return views


def _what_it_offers(patch: Patch, path: str) -> str:
    """A file's new signatures and fields. It is empty if only the insides of its functions have changed."""
    old, new = patch.original(path), patch.document(path)
    known = {unit.signature for unit in old.definitions}
    offers = [f"`{unit.signature}`" for unit in patch.touched(path) if unit.signature not in known]
    offers += [f"the field `{name}`" for name in sorted(names_in(fields_set(new)) - names_in(fields_set(old)))]
    return f"{path} now has {', '.join(offers)}. Use that." if offers else ""


def _new_lines(diff: str) -> str:
    """A diff's hunks as they now read. Shown plus and minus signs, a small model writes them too."""
    lines = [line[1:] for line in diff.split("\n")[2:] if line.startswith((" ", "+"))]
    return clip("\n".join(lines).strip("\n"), MAX_REFERENCE)
