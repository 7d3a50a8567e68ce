"""Writing a test. It goes below the test that is most like it, which a small model then imitates."""

import re
from dataclasses import dataclass, replace
from pathlib import PurePosixPath

from coding_agent.agent.guided.drafting import LONGEST_REWRITE, Drafter
from coding_agent.agent.guided.drafts import Draft
from coding_agent.agent.guided.imports import with_imports
from coding_agent.agent.guided.job import Job
from coding_agent.agent.guided.merge import spliced
from coding_agent.agent.guided.model import Form, Misfit
from coding_agent.agent.guided.openings import reminder
from coding_agent.agent.guided.prose import indentation
from coding_agent.agent.guided.source import Source
from coding_agent.code.grammars import descendants, family_of, line_range, parse, text_of
from coding_agent.code.index.roles import is_test
from coding_agent.code.index.words import Query
from coding_agent.code.outline import Unit
from coding_agent.core.moves import Moves, wait

_JAVASCRIPT_TEST = re.compile(r"""(?:it|test)\(['"`]""")
_TITLE = re.compile(r"""(?<=def )\w+|(?<=\(['"`]).+(?=['"`],)""")
_ASSERTS = re.compile(r"assert|expect|raises|should")
_LONGEST_EXAMPLE = 30  # Lines.
_MOST_FILES = 8


@dataclass(frozen=True)
class NewTest:
    subject: Unit
    example: Unit

    @property
    def path(self) -> str:
        return self.example.path


def place_test(job: Job, subject: Unit, files: list[str]) -> NewTest | None:
    """None if the files have no test to go by."""
    words = set(Query.parse(f"{subject.name} {job.task}").terms)
    for path in files[:_MOST_FILES]:
        source = job.source(path)
        if tests := [test for test in _tests_in(source) if test.last - test.first < _LONGEST_EXAMPLE]:
            likeness = {test: _likeness(source.view(test), subject, words) for test in tests}
            return NewTest(subject, max(tests, key=likeness.__getitem__))
    return None


def write_test(drafter: Drafter, place: NewTest) -> Moves[Draft]:
    job, example = drafter.job, place.example
    source = job.source(example.path)
    indent, (opening, stop) = source.indent(example), _form_of(source, place)
    scene = drafter.scene
    for unit in [*(yield from wait(_fixtures(job, example))), example]:
        scene = scene.with_code(job.source(unit.path), unit)
    drafter = replace(drafter, scene=scene)
    question = drafter.question(f"Write one short new test of `{place.subject.short_name}`, like the one above.")
    form = Form(source.language, LONGEST_REWRITE, opening, stop, source.fence, reminder(source, indent, job.item.text))
    lines = _first_block((yield from job.model.write(question, form, drafter.temperature)), indent)
    if not source.is_python and lines[-1] != source.lines[example.last - 1]:
        lines.append(source.lines[example.last - 1])  # The stop has swallowed it.
    if not _ASSERTS.search("\n".join(lines[1:])):
        raise Misfit("The test must assert something.")
    title, owner = _TITLE.search(lines[0]), source.owner(example)
    name = f"{owner.name}.{title[0]}" if title and owner else title and title[0]
    if not name or source.named(name):
        raise Misfit("Give the test a name that is not in use.")
    gap = [""] * (2 if source.is_python and not indent else 1)
    whole = spliced(source, [(example.last + 1, example.last, [*gap, *lines])])
    return Draft(source, (yield from wait(with_imports(job.project, source, whole, ()))), name).checked()


async def files_that_test(job: Job, subject: Unit) -> list[str]:
    """Those that the task names, else those named after the subject's module, then those that use the subject."""
    named = [path for path in await job.project.named_files(job.item.text) if is_test(path)]
    files = [path for path in await job.project.tree.files() if is_test(path)]
    module = _module(subject.path)
    hits = await job.project.tree.search(subject.name.partition(".")[0], literal=True, word=True, limit=200)
    found = [*(path for path in files if _module(path) == module), *(hit.path for hit in hits if is_test(hit.path))]
    return named or [path for path in dict.fromkeys(found) if family_of(path) == family_of(subject.path)]


async def _fixtures(job: Job, test: Unit) -> list[Unit]:
    """What sets up a test's data. Without it, a model makes the expected values up."""
    names = [*re.findall(r"[(,] ?(\w+)", test.signature), "setUp"]
    found = [unit for name in names for unit in await job.project.index.named(name)]
    near = [unit for unit in found if unit.path == test.path or unit.path.endswith("conftest.py")]
    return [unit for unit in near if unit.last - unit.first < _LONGEST_EXAMPLE][:2]


def _module(path: str) -> str:
    return re.sub(r"^test_|[._-](?:test|spec)$", "", PurePosixPath(path).stem).removesuffix("s").lower()


def _tests_in(source: Source) -> list[Unit]:
    if source.is_python:
        return [unit for unit in source.units if unit.short_name.startswith("test") and unit.kind != "constant"]
    tree = parse(source.path, source.file.text)
    statements = [node for node in descendants(tree.root_node) if node.type == "expression_statement"] if tree else []
    tests = [source.window(*line_range(node)) for node in statements if _JAVASCRIPT_TEST.match(text_of(node))]
    return [test for test in tests if test.first < test.last]


def _likeness(code: str, subject: Unit, words: set[str]) -> tuple[bool, int, int]:
    uses_the_subject = subject.short_name in re.findall(r"[\w$]+", code)
    return uses_the_subject, len(words.intersection(Query.parse(code).terms)), -len(code)


def _form_of(source: Source, place: NewTest) -> tuple[str, tuple[str, ...]]:
    """How the new test opens, and where it is stopped."""
    indent = source.indent(place.example)
    if not source.is_python:
        opening = _JAVASCRIPT_TEST.findall(source.lines[place.example.first - 1])[0]
        return f"{indent}{opening}", (f"\n{indent}}})",)
    name = f"test_{place.subject.short_name.strip('_').lower()}"
    is_taken = any(unit.short_name == name for unit in source.units)
    return f"{indent}def {name}{'_' * is_taken}", (f"\n{indent}def ", f"\n{indent}@", "\nclass ")


def _first_block(reply: str, indent: str) -> list[str]:
    """The reply up to the line where it leaves the test."""
    first, *rest = reply.split("\n")
    depth = len(indentation(first))
    outside = (n for n, line in enumerate(rest) if re.match(r"[^)#/\s]", line[: depth + 1].lstrip()))
    end = next((n for n in outside if "".join(rest[:n]).count('"""') % 2 == 0), len(rest))
    while end and rest[end - 1].lstrip()[:1] in ("", "#"):
        end -= 1
    return (
        "\n".join((indent + line.removeprefix(first[:depth])).rstrip() for line in [first, *rest[:end]])
        .rstrip()
        .split("\n")
    )
