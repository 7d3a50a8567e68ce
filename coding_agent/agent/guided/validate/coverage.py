"""Which of a patch's changes the tests reach. Each function in turn is made to abort, and the tests must notice."""

from coding_agent.agent.guided.report import some, touched
from coding_agent.agent.guided.validate.trials import Trials
from coding_agent.code.edit.document import Document
from coding_agent.code.edit.patch import Patch
from coding_agent.code.edit.prose import indentation
from coding_agent.code.index.roles import is_docs, is_test
from coding_agent.code.languages import language_for
from coding_agent.code.outline import Unit
from coding_agent.code.syntax import new_syntax_errors

_MOST_PROBES = 4
_SLOW = 45  # Seconds of patience. Tests that take over about five are not run again for this.


async def coverage(patch: Patch, trials: Trials) -> str:
    reached, missed, unknown = list[str](), list[str](), list[str]()
    is_cheap = trials.patience < _SLOW and trials.turn.project.sandbox.state != "off"  # Else each may need approval.
    for path in (path for path in patch.changed if not is_test(path) and not is_docs(path)):
        document = patch.document(path)
        functions = [
            unit for unit in touched(patch, path) if unit in document.functions and not unit.name.startswith("test")
        ]
        unknown += [] if functions else [path]
        for unit in functions:
            probe = _aborting(document, unit) if len(reached + missed) < _MOST_PROBES and is_cheap else None
            run = (
                (await trials.tests(patch.having(probe), f"the tests, with {unit.name} made to abort"))
                if probe
                else None
            )
            (unknown if run is None else reached if run.failures else missed).append(unit.name)
    sentences = {"It reaches {}.": reached, "It never reaches {}.": missed, "Whether it covers {} is unknown.": unknown}
    return " ".join(sentence.format(some(names)) for sentence, names in sentences.items() if names)


def _aborting(document: Document, unit: Unit) -> Document | None:
    language = language_for(document.path)
    for line in document.body_lines(unit)[:8] if language and language.abort else ():
        assert language
        probe = document.spliced([(line, line - 1, [indentation(document.lines[line - 1]) + language.abort])])
        if not new_syntax_errors(document.path, document.text, probe.text):
            return probe
    return None
