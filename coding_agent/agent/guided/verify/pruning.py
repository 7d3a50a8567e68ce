"""Of the tests that a small model writes for working code, most are right. Code takes out the others."""

from collections import Counter

from coding_agent.agent.guided.locate.suspects import failing_test
from coding_agent.agent.guided.verify.judge import Judge
from coding_agent.code.definitions import LINE_RANGE
from coding_agent.code.edit.document import Document
from coding_agent.code.edit.imports import with_imports
from coding_agent.code.edit.patch import Patch
from coding_agent.code.edit.statements import statements
from coding_agent.code.index.roles import is_test
from coding_agent.code.syntax import new_syntax_errors
from coding_agent.code.validate.losses import assertions
from coding_agent.code.validate.problem import Problem

MAX_PRUNED = 8


async def without_failing_tests(judge: Judge, patch: Patch) -> tuple[Patch, Problem | None]:
    """The patch without its new tests that fail, and what to tell the user of them.

    It stays whole if an old assertion would go too, or no new one would be left.
    """
    pruned, lines = patch, list[str]()
    while (run := await judge.tests(pruned)) and run.failures:
        frame = failing_test(pruned, run.output)
        if frame is None or len(lines) == MAX_PRUNED:
            return patch, None
        old, new = pruned.original(frame.unit.path), pruned.document(frame.unit.path)
        line = new.lines[frame.line - 1]
        if line in old.lines:
            return patch, None
        lines.append(line.strip())
        pruned = await with_imports(pruned.with_files(_without_test_at(new, frame.line)), new.path)
    was = Counter(line for path in pruned.changed for line in assertions(pruned.original(path)))
    now = Counter(line for path in pruned.changed for line in assertions(pruned.document(path)))
    if not lines or not now > was:
        return patch, None
    text = "\n".join(["I left out these checks, which fail. Either they are wrong, or the code is.", *lines])
    return pruned, Problem(next(filter(is_test, pruned.changed)), text, blocks=False)


def _without_test_at(file: Document, line: int) -> Document:
    """Without the assertion on a line, or without its whole test if that has no other or the line is no assertion."""
    test = file.unit_at(line)
    if test.kind == LINE_RANGE:
        around = [one for one in statements(file) if one.first <= line <= one.last]
        test = file.line_range(around[0].first, around[0].last) if around else file.line_range(line, line)
    asserted = assertions(Document(file.path, file.text_of(test)))
    shorter = file.spliced([(line, line, [])])
    is_one_of_several = len(asserted) > 1 and file.lines[line - 1].strip() in asserted
    if is_one_of_several and not new_syntax_errors(file.path, file.text, shorter.text):
        return shorter
    return file.spliced([file.removal(test.first, test.last)])
