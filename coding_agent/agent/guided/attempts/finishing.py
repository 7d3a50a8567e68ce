"""The tests and documentation that go with a change. They are written once, for the attempt that was kept."""

from contextlib import suppress
from dataclasses import replace

from coding_agent.agent.guided.attempts.attempt import Attempt
from coding_agent.agent.guided.draft.drafter import CutOff, Drafter
from coding_agent.agent.guided.model import CodeForm
from coding_agent.agent.guided.verify.judge import Judge
from coding_agent.agent.guided.verify.pruning import without_failing_tests
from coding_agent.code.edit.document import Document
from coding_agent.code.edit.imports import with_imports
from coding_agent.code.edit.patch import Patch
from coding_agent.code.edit.testcases import cases_in, opening_of, with_cases, without_last_case
from coding_agent.code.index.roles import is_test
from coding_agent.code.validate.problem import Problem

MAX_DRAFTS = 3  # Of each file.
MAX_TEST_TOKENS = 110


async def with_tests_and_docs(drafter: Drafter, judge: Judge, attempt: Attempt) -> Attempt:
    """A file for which no draft is sound is left out, and the code goes ahead without it."""
    for done, path in enumerate(drafter.plan.finishing, 1):
        judge = replace(judge, plan=replace(drafter.plan, finishing=drafter.plan.finishing[done:]))
        attempt = await _with_file(drafter, judge, attempt, path)
    return attempt


async def _with_file(drafter: Drafter, judge: Judge, attempt: Attempt, path: str) -> Attempt:
    """The user is told of a test that was left out, since it may have been right."""
    rejected: list[Problem] = []
    for seed in range(MAX_DRAFTS):
        patch, pruned = await _draft(drafter, attempt, path, seed), None
        if patch.document(path) == attempt.patch.document(path):
            continue
        patch = judge.exclusions.restored_in(patch, path)
        if is_test(path):
            patch, pruned = await without_failing_tests(judge, patch)
        finished = replace(attempt, patch=patch, problems=tuple(await judge.problems(patch)))
        if finished.is_sound:
            return finished.telling([pruned] if pruned else rejected[:1])
        rejected.append(Problem(path, f"I left out a draft. {finished.blocking[0].text}", blocks=False))
    is_needed = path in drafter.plan.required or attempt.patch.is_new(path)
    problems = tuple(await judge.problems(attempt.patch))
    return replace(attempt, problems=problems, is_unfinished=attempt.is_unfinished or is_needed).telling(rejected[:1])


async def _draft(drafter: Drafter, attempt: Attempt, path: str, seed: int) -> Patch:
    """Old tests are out of the model's reach, unless the change has outdated one."""
    file = attempt.patch.document(path)
    outdated = next((problem for problem in attempt.problems if problem.may_be_meant and is_test(path)), None)
    if is_test(path) and cases_in(file) and not outdated:
        return await _add_tests(drafter, attempt.patch, file, seed)
    with suppress(CutOff):
        return await drafter.draft(attempt.patch, path, seed, outdated)
    return attempt.patch


async def _add_tests(drafter: Drafter, patch: Patch, file: Document, seed: int) -> Patch:
    """The model continues from the file's head and its last test, and so keeps to their style."""
    cases = cases_in(file)
    start = "\n".join([*file.lines[: cases[0].first - 1], file.text_of(cases[-1]), *file.gap])
    order = f"Reply with the whole new {file.path}, with one short test of that at its end."
    form = CodeForm(file.language, MAX_TEST_TOKENS, f"{start}\n{opening_of(file, cases[-1])}")
    written = await drafter.turn.model.write(drafter.brief.prompt(patch, file.path, "", order), form, seed)
    draft = Document(file.path, written.code)
    if written.cut_off:
        draft = without_last_case(draft)
    return await with_imports(patch.with_files(with_cases(file, draft)), file.path, [draft])
