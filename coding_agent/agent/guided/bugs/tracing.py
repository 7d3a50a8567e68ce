"""What a command does inside: which functions it runs, and what their variables hold."""

import re
from collections.abc import Sequence

from coding_agent.agent.guided.verify.trials import Trials
from coding_agent.code.edit.document import Document
from coding_agent.code.edit.patch import Patch
from coding_agent.code.outline import Unit
from coding_agent.code.probes import MARK, with_probes

MAX_LINES = 300  # Of the probes' output.
MAX_VARIABLE = 200  # Characters.

_ADDRESS = re.compile(r" at 0x[0-9a-f]+")


async def functions_run(trials: Trials, command: str, project: Patch, files: Sequence[Document]) -> list[Unit]:
    """Those of the files' functions that run, in the order of their first calls."""
    functions = [function for file in files for function in file.functions]
    labels = {function: label for label, function in enumerate(functions)}
    probed = [with_probes(file, {function: labels[function] for function in file.functions}) for file in files]
    by_label = {str(label): function for function, label in labels.items()}
    found = await _probe(trials, command, project.with_files(*probed))
    return [by_label[label] for label, *_ in found if label in by_label]


async def variables_in(trials: Trials, command: str, function: Unit) -> list[str]:
    """A function's variables, a line for each, at the start and the end of every call."""
    probed = with_probes(trials.turn.untouched.document(function.path), {function: 0}, variables=True)
    found = [variables for _, *variables in await _probe(trials, command, trials.turn.untouched.with_files(probed))]
    return ["\n".join(variable[:MAX_VARIABLE] for variable in variables) for variables in found]


async def _probe(trials: Trials, command: str, probed: Patch) -> list[list[str]]:
    """The fields of each distinct line that the probes print. A test runner passes them on in its own output."""
    distinct = f"grep -ao '{MARK}.*' | awk '!seen[$0]++' | head -n {MAX_LINES}"
    output = await trials.run(f"{command} 2>&1 | {distinct}", probed, label=f"a trace of {command}")
    lines = _ADDRESS.sub("", output.text).split("\n") if output else []
    return [line.split(MARK)[1:] for line in lines if line.startswith(MARK)]
