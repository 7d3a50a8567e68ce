"""Mending what a compiler or a language server says that an edit broke. Each complaint names its place."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from coding_agent.agent.guided.drafting import Drafter
from coding_agent.agent.guided.drafts import Draft
from coding_agent.agent.guided.job import Job
from coding_agent.agent.guided.model import Misfit
from coding_agent.agent.guided.project import is_own_code
from coding_agent.agent.guided.scenes import excerpts
from coding_agent.agent.guided.suspects import frames
from coding_agent.code.outline import Unit
from coding_agent.core.actions import FileChange
from coding_agent.core.moves import Moves, wait
from coding_agent.tools.review import NEW_PROBLEMS, review

_ROUNDS = 4
_TRIES_AT_ONE = 2
_COMPILER_ERROR = re.compile(r"^\S+?[(:]\d+[,:\d)]*:? (?:- )?error\b.*|^\S+\.go:\d+:\d+: .*", re.MULTILINE)
_SERVER_PROBLEM = re.compile(r"^\S+:\d+: .*", re.MULTILINE)
_MISSING_MEMBER = re.compile(r"'(\w+)' does not exist (?:on|in) type '(\w+)'(?!\. Did you mean)")


@dataclass(frozen=True)
class Repair:
    job: Job
    edit: Sequence[FileChange]  # It is applied, and the check has run.
    result: str
    failed_before: frozenset[str]

    def run(self) -> Moves[str]:
        """Mend what can be. Say what else that changed, and what is left."""
        mended: list[str] = []
        tried: list[str] = []
        problems = _problems_in(self.result)
        for _ in range(_ROUNDS):
            # Mending a type does not mend a failing test, and such a try is about to be taken back.
            errors = self._compiler_errors() or ([] if self.job.failures - self.failed_before else problems)
            if not errors or tried.count(errors[0]) == _TRIES_AT_ONE:
                break
            draft = yield from self._draft(errors[0], whole=errors[0] in tried)
            tried.append(errors[0])
            if draft and (left := (yield from self._apply(draft, problems))) is not None:
                mended.append(f"`{draft.name}` in {draft.source.path}")
                problems = left
        note = f"To mend an error that this brought, I changed {', '.join(dict.fromkeys(mended))}." if mended else ""
        return f"{note} The language server still reports: {problems[0]}".strip() if problems else note

    def _apply(self, draft: Draft, problems: list[str]) -> Moves[list[str] | None]:
        """The problems that are left, or None if the draft was taken back."""
        job = self.job
        compiles, failures, start = not self._compiler_errors(), job.failures, (yield from job.checks.snapshot())
        yield from job.apply([draft.change], f"change `{draft.name}` in {draft.source.path}")
        yield from job.checks.verify()
        left = yield from wait(self._server_problems())
        # A compiler's error may hide the next one. A server's is not worth a failing test, nor a change in vain.
        harmful = compiles and (len(left) >= len(problems) or job.failures - failures)
        return None if harmful and (yield from job.checks.restore(start)) else left

    def _compiler_errors(self) -> list[str]:
        broke, latest = self.job.failures - self.failed_before, self.job.checks.latest
        errors = _COMPILER_ERROR.findall(latest.output) if broke and latest else []
        return [error for error in errors if any(name in error for name in broke)] or errors

    async def _server_problems(self) -> list[str]:
        """Against the files as they were before the edit: to a repair, the error that it leaves is an old one."""
        project, found = self.job.project, []
        for change in self.edit if NEW_PROBLEMS in self.result else ():
            now = FileChange.whole(change.path, change.before, project.source(str(change.path)).file.content)
            found += _problems_in(await review(project.paths, project.servers, now))
        return found

    def _draft(self, error: str, whole: bool) -> Moves[Draft | None]:
        job = replace(self.job, item=replace(self.job.item, kind="change"))
        frame = next(iter(frames(job.project, error)), None)
        if frame is None:
            return None
        line = job.source(frame.unit.path).lines[frame.line - 1].strip()
        message = re.sub(r"^\S+ (?:- )?(?:error \w*:? ?)?", "", error)
        target, task = frame.unit, f"`{line}` has an error: {message}\nCorrect it."
        if lacking := (yield from wait(_type_that_lacks_a_member(job, error))):
            target = lacking[0]
            task = f"Add the optional property `{lacking[1]}?` to {target.name}, for this line:\n{line}"
        related = (yield from wait(job.project.named_units(error)))[:2]
        drafter = Drafter(job, excerpts(job, [target, *related], job.budget.retrieved), task)
        try:
            if lacking or whole:
                return (yield from drafter.rewrite(target, explained=not lacking))
            return (yield from drafter.rewrite_statement(target, frame.line))
        except Misfit:
            return None


def _problems_in(result: str) -> list[str]:
    return _SERVER_PROBLEM.findall(result.partition(NEW_PROBLEMS)[2])


async def _type_that_lacks_a_member(job: Job, error: str) -> tuple[Unit, str] | None:
    if missing := _MISSING_MEMBER.search(error):
        types = [unit for unit in await job.project.index.named(missing[2]) if is_own_code(unit.path)]
        if len(types) == 1 and not job.source(types[0].path).methods(types[0]):
            return types[0], missing[1]
    return None
