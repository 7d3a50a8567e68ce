"""What the model is shown and told when it drafts a file."""

from collections.abc import Sequence
from dataclasses import dataclass

from coding_agent.agent.context.trimming import clip
from coding_agent.agent.guided.locate.exclusions import Exclusions
from coding_agent.agent.guided.locate.plan import Plan
from coding_agent.agent.guided.locate.ranking import Candidates, paths_in
from coding_agent.agent.guided.locate.views import listing, preview, readable, shown
from coding_agent.agent.guided.model import fenced
from coding_agent.agent.guided.turn import Turn
from coding_agent.code.edit.document import Document
from coding_agent.code.edit.patch import Patch
from coding_agent.code.edit.references import refers_to
from coding_agent.code.index.roles import is_docs, is_own_code, is_test
from coding_agent.code.tracebacks import without_quotes_of
from coding_agent.code.validate.losses import is_data
from coding_agent.code.validate.problem import Problem
from coding_agent.core.history import standing_text
from coding_agent.workspace.diffs import unified_diff

MAX_NEIGHBOURS = 5
MAX_REFERENCE = 700  # Characters.

_REQUIREMENTS = ("requirements.txt", "pyproject.toml", "package.json", "Gemfile", "composer.json", "Cargo.toml")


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
            self._request_for(path),
            *orders,
        ]
        return "\n\n".join(filter(None, parts))

    def scope(self, path: str) -> str:
        if len(self.plan.paths) == 1 or self.plan.swept:
            return ""
        return f"Do only what belongs in {path}. The other files are done separately. "

    def lead_for(self, file: Document, is_first: bool) -> str:
        """What the model says before its code. Its plan may be wrong, so later drafts go without."""
        remark = self.plan.remarks.get(file.path, "")
        if is_first and file.is_code and remark and paths_in(remark) == [file.path]:  # Else it writes those too.
            return remark
        is_among_others = not file.text and bool(self.plan.references)
        return file.path if self.plan.swept or is_among_others else ""  # Else it names the file inside the fence.

    @property
    def has_packages(self) -> bool:
        return any(path.endswith(_REQUIREMENTS) for path in self.candidates.files)

    def has_company(self, patch: Patch, path: str) -> bool:
        """Whether the prompt speaks of other files too."""
        return not self.plan.swept and (len(self.plan.paths) > 1 or bool(self._references(patch, path)))

    def _request_for(self, path: str) -> str:
        """The user's words without those that are for other files, or a small model does it all in this one.

        It also acts on whatever an exception names, so one that code can enforce is left out too.
        """
        intent, untouched = self.turn.intent, self.turn.untouched
        elsewhere = [intent.run, intent.commit]
        if any(map(is_test, self.plan.paths)) and not is_test(path):
            elsewhere.append(intent.test)
        if any(map(is_docs, self.plan.paths)) and not is_docs(path):
            elsewhere += [intent.docs, *self.plan.for_the_docs]
        if self.exclusions.enforce(intent, readable(untouched, self.plan.paths)):
            elsewhere += intent.exceptions
        request = intent.without(*elsewhere)
        if self.crash or self.failing_test:  # It would copy from a pasted traceback.
            request = without_quotes_of(self.crash, request)
        return "\n\n".join(filter(None, [request, self.crash]))

    def _references(self, patch: Patch, path: str) -> list[str]:
        """The files that the request cites or this one builds on, and what has been changed in the others so far."""
        cited = [other for other in self.plan.references if other != path]
        documents = readable(patch, cited) if cited else self._built_on(patch, path)
        views = [preview(one, self.candidates.units_in(one.path), MAX_REFERENCE) for one in documents]
        if self.plan.swept:
            return views
        if _is_setup(patch.document(path)) and len(self.candidates.files) > 1:
            views.insert(0, listing(self.candidates.files))
        return views + _done_so_far(patch, path)

    def _built_on(self, patch: Patch, path: str) -> list[Document]:
        if self.plan.swept or self.failing_test or is_test(path):
            return []
        if "refactor" in self.turn.intent.edit_kinds and not patch.changed:  # It gains what the others have now.
            return readable(patch, [other for other in self.plan.paths if other != path])[:1]
        return self._neighbours(patch, path)

    def _neighbours(self, patch: Patch, path: str) -> list[Document]:
        """The likeliest data or schema, and the likeliest small file that this one imports.

        Without them, a model guesses the names of fields.
        """
        file = patch.original(path)
        paths = [other for other in self.candidates.files[:MAX_NEIGHBOURS] if other not in (path, *patch.changed)]
        others = readable(patch, paths)
        if is_docs(path):
            return [one for one in others if is_own_code(one.path) and not patch.changed][:1]
        if not file.is_code:
            return []
        data = [one for one in filter(_describes_data, others) if self.candidates.units_in(one.path)]
        return data[:1] + _small_imports(file, others)[:1]


def _told_of(problem: Problem, file: Document) -> str:
    """A small model cannot count lines, so the faulty one is quoted."""
    line = "".join(file.lines[problem.line - 1 : problem.line]).strip() if problem.line else ""
    if not line or line in problem.text:
        return problem.text
    return f"{problem.text}\nThis line has to change: `{line}`"


def _small_imports(file: Document, others: list[Document]) -> list[Document]:
    imported = [one for one in others if is_own_code(one.path) and refers_to(file, one.path)]
    return [one for one in imported if len(one.folded(one.whole)) <= MAX_REFERENCE]


def _done_so_far(patch: Patch, path: str) -> list[str]:
    views = []
    for change in patch.changes():
        other = patch.paths.display(change.path)
        if other == path or is_test(other) or is_docs(other):
            continue
        signatures = [f"`{unit.signature}`" for unit in patch.touched(other)]
        if signatures and not is_test(path):  # Shown another file's code, a small model copies it.
            views.append(f"{other} now has {', '.join(signatures)}. Use that.")
        else:
            views.append(f"Already done in {other}:\n{fenced(_new_lines(unified_diff(change, other)))}")
    return views


def _describes_data(file: Document) -> bool:
    return is_data(file) or file.path.endswith(".sql")


def _is_setup(file: Document) -> bool:
    """Whether a file may say how the project is built or started, for which it has to name the other files."""
    return not file.is_code and not is_docs(file.path)


def _new_lines(diff: str) -> str:
    """A diff's hunks as they now read. Shown plus and minus signs, a small model writes them too."""
    lines = [line[1:] for line in diff.split("\n")[2:] if line.startswith((" ", "+"))]
    return clip("\n".join(lines).strip("\n"), MAX_REFERENCE)
