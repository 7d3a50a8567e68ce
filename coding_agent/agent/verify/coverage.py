"""Which changes the check reaches. Each changed function in turn is made to abort, and the check must notice."""

from dataclasses import dataclass, field

from coding_agent.agent.verify.checks import Checks, NotRun, Run
from coding_agent.code.definitions import LINE_RANGE
from coding_agent.code.edit.document import Document
from coding_agent.code.edit.patch import Patch
from coding_agent.code.index.roles import is_docs, is_test
from coding_agent.code.languages import language_for
from coding_agent.code.outline import Unit
from coding_agent.code.syntax import new_syntax_errors
from coding_agent.workspace.editing.indentation import indent_of

MAX_PROBES = 4
MAX_SECONDS = 10  # A slower check is not run again for this.


@dataclass
class Coverage:
    """Changed functions and files, by name."""

    reached: list[str] = field(default_factory=list)
    missed: list[str] = field(default_factory=list)
    unknown: list[str] = field(default_factory=list)

    @property
    def reaches_change(self) -> bool | None:
        if self.reached:
            return True
        return False if self.missed else None

    def __str__(self) -> str:
        sentences = {
            "It reaches {}.": self.reached,
            "It never reaches {}.": self.missed,
            "Whether it reaches {} is unknown.": self.unknown,
        }
        return " ".join(sentence.format(quoted(names)) for sentence, names in sentences.items() if names)


def quoted(names: list[str], limit: int = 4) -> str:
    names = list(dict.fromkeys(names))
    listed = ", ".join(f"`{name}`" for name in names[:limit])
    return listed if len(names) <= limit else f"{listed} and {len(names) - limit} more"


async def measure_coverage(checks: Checks, patch: Patch, run: Run) -> Coverage:
    """`run` is the check's outcome with the patch."""
    coverage, probes_left = Coverage(), MAX_PROBES if run.seconds <= MAX_SECONDS else 0
    if all(map(is_docs, patch.changed)) and not checks.must_pass:
        coverage.missed += patch.changed
    for unit in _changed_code(patch):
        is_file = unit.kind == LINE_RANGE
        name = unit.path if is_file else unit.name
        probe = _aborting(patch.document(unit.path), unit)
        if probe is None or not probes_left:
            coverage.unknown.append(name)
            continue
        probes_left -= 1
        probed = await checks.try_out(patch.with_files(probe), f"the tests, with {name} made to abort")
        if isinstance(probed, Run) and probed.failures == run.failures:
            coverage.missed.append(name)
        elif isinstance(probed, NotRun) or is_file:  # That the tests load a file does not show that they use it.
            coverage.unknown.append(name)
        else:
            coverage.reached.append(name)
    return coverage


def _changed_code(patch: Patch) -> list[Unit]:
    """Each changed function, or the whole file where the change is in none."""
    units = []
    for path in patch.changed:
        if not is_test(path) and not is_docs(path):
            document = patch.document(path)
            units += [unit for unit in patch.touched(path) if unit in document.functions] or [document.whole]
    return units


def _aborting(document: Document, unit: Unit) -> Document | None:
    """The file with a statement that aborts at the start of a function, or at the end of the file itself."""
    language = language_for(document.path)
    if language is None or not language.abort or not document.text:
        return None
    if unit.kind == LINE_RANGE:
        is_script = document.is_python or document.is_javascript
        return document.with_lines([*document.lines, language.abort]) if is_script else None
    for line in document.body_lines(unit)[:8]:
        probe = document.spliced([(line, line - 1, [indent_of(document.lines[line - 1]) + language.abort])])
        if not new_syntax_errors(document.path, document.text, probe.text):
            return probe
    return None
