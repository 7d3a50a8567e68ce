"""Mending what a compiler or a language server complains of. Each complaint names its place."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from coding_agent.agent.guided.drafting import Drafter
from coding_agent.agent.guided.drafts import Draft
from coding_agent.agent.guided.imports import with_imports
from coding_agent.agent.guided.items import Outcome, Place
from coding_agent.agent.guided.job import Job
from coding_agent.agent.guided.merge import spliced
from coding_agent.agent.guided.model import Misfit
from coding_agent.agent.guided.project import is_own_code
from coding_agent.agent.guided.scenes import excerpts
from coding_agent.agent.guided.suspects import Frame, frames
from coding_agent.code.outline import Unit
from coding_agent.core.actions import FileChange
from coding_agent.core.moves import Moves, wait
from coding_agent.tools.review import NEW_PROBLEMS, as_text

_ROUNDS = 6
_TRIES_AT_ONE = 2
_COMPILER_ERROR = re.compile(r"^\S+?[(:]\d+[,:\d)]*:? (?:- )?error\b.*|^\S+\.go:\d+:\d+: .*", re.MULTILINE)
_NONE_AS_DEFAULT = re.compile(r"(?<=\w: )(?!Optional|Union|Any\b)([\w.]+(?:\[[^=:]*\])?)(?= = None\b)")
_MISSING_MEMBER = re.compile(r"'(\w+)' does not exist (?:on|in) type '(\w+)'(?!\. Did you mean)")


def repair(job: Job, edit: Sequence[FileChange], result: str, failed_before: frozenset[str]) -> Moves[str]:
    """After an edit and its check, mend what can be. Say what else that changed, and what is left."""
    suspect = edit if NEW_PROBLEMS in result else ()
    mender = _Mender(job, {job.project.paths.display(c.path): as_text(c.before) for c in suspect}, failed_before)
    yield from mender.run()
    note = f"To mend an error that this brought, I changed {mender.account}." if mender.mended else ""
    return f"{note} {mender.remainder}".strip()


def mend_type_errors(job: Job, paths: Sequence[str]) -> Moves[Outcome | None]:
    """None if there is no language server to ask."""
    mender = _Mender(job, dict.fromkeys(paths, ""), frozenset())
    if not (problems := (yield from wait(mender.server_problems()))):
        return None if problems is None else Outcome("unchanged", "The language server reports no errors there.")
    yield from job.check_first()
    mender.failed_before = job.failures
    yield from mender.run()
    done = f"Changed {mender.account}." if mender.mended else "None of my tries mended an error."
    left = mender.remainder or "The language server reports no more errors there."
    return Outcome("done" if mender.mended else "failed", f"{done} {left}", tuple(mender.mended))


@dataclass
class _Mender:
    job: Job
    originals: dict[str, str]  # By path. To a repair, an error that it leaves is an old one, so these are compared.
    failed_before: frozenset[str]
    problems: list[str] = field(default_factory=list)
    mended: list[Place] = field(default_factory=list)

    @property
    def account(self) -> str:
        return ", ".join(f"`{name}` in {path}" for path, name in dict.fromkeys(self.mended))

    @property
    def remainder(self) -> str:
        more = f" (and {len(self.problems) - 1} more)" if len(self.problems) > 1 else ""
        return f"The language server still reports: {self.problems[0]}{more}" if self.problems else ""

    def run(self) -> Moves[None]:
        self.problems = (yield from wait(self.server_problems())) or []
        tried: Counter[str] = Counter()
        for _ in range(_ROUNDS):
            # Mending a type does not mend a failing test, and such a try is about to be taken back.
            errors = self._compiler_errors() or ([] if self.job.failures - self.failed_before else self.problems)
            error = next((error for error in errors if tried[_message(error)] < _TRIES_AT_ONE), None)
            if error is None:
                return
            draft = yield from self._draft(error, whole=tried[_message(error)] > 0)
            tried[_message(error)] += 1
            if draft and (yield from self._stands(draft)):
                self.mended.append((draft.source.path, draft.name))

    async def server_problems(self) -> list[str] | None:
        """None if a server gave no answer."""
        found = []
        for path, original in self.originals.items():
            file = self.job.source(path).file
            if (problems := await self.job.project.servers.new_problems(file.path, original, file.text)) is None:
                return None
            found += [f"{path}:{problem.line}: {problem.summary}" for problem in problems]
        return found

    def _stands(self, draft: Draft) -> Moves[bool]:
        job = self.job
        compiles, failures, start = not self._compiler_errors(), job.failures, (yield from job.checks.snapshot())
        yield from job.apply([draft.change], f"change `{draft.name}` in {draft.source.path}")
        yield from job.checks.verify()
        left = yield from wait(self.server_problems())
        # A compiler's error may hide the next one. A server's is not worth a failing test, nor a change in vain.
        harmful = compiles and (left is None or len(left) >= len(self.problems) or job.failures - failures)
        if harmful and (yield from job.checks.restore(start)):
            return False
        self.problems = self.problems if left is None else left
        return True

    def _compiler_errors(self) -> list[str]:
        broke, latest = self.job.failures - self.failed_before, self.job.checks.latest
        errors = _COMPILER_ERROR.findall(latest.output) if broke and latest else []
        return [error for error in errors if any(name in error for name in broke)] or errors

    def _draft(self, error: str, whole: bool) -> Moves[Draft | None]:
        job = replace(self.job, item=replace(self.job.item, kind="change"))
        frame = next(iter(frames(job.project, error)), None)
        if frame is None:
            return None
        line = job.source(frame.unit.path).lines[frame.line - 1].strip()
        if not whole and (draft := (yield from wait(_made_optional(job, frame)))):
            return draft
        target, task = frame.unit, f"`{line}` has an error: {_message(error)}\nCorrect it."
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


def _message(error: str) -> str:
    return re.sub(r"^\S+ (?:- )?(?:error \w*:? ?)?", "", error)


async def _made_optional(job: Job, frame: Frame) -> Draft | None:
    """The commonest slip in Python, which a small model copies however it is asked."""
    source = job.source(frame.unit.path)
    optional = r"\1 | None" if "| None" in source.file.text else r"Optional[\1]"
    line, count = _NONE_AS_DEFAULT.subn(optional, source.lines[frame.line - 1])
    if not (count and source.is_python):
        return None
    lines = await with_imports(job.project, source, spliced(source, [(frame.line, frame.line, [line])]), ())
    return Draft(source, lines, frame.unit.name)


async def _type_that_lacks_a_member(job: Job, error: str) -> tuple[Unit, str] | None:
    if missing := _MISSING_MEMBER.search(error):
        types = [unit for unit in await job.project.index.named(missing[2]) if is_own_code(unit.path)]
        if len(types) == 1 and not job.source(types[0].path).methods(types[0]):
            return types[0], missing[1]
    return None
