"""A check of the request, which the model writes without sight of its draft. Only Python functions get one.

Its calls show crashes. Its expected values are too often wrong to count, and so is code that meets them.
"""

import json
import shlex
from dataclasses import dataclass
from importlib.resources import files

from coding_agent.agent.guided.draft import MAX_WHOLE, Drafter
from coding_agent.agent.guided.model import CodeForm
from coding_agent.agent.guided.trials import Trials
from coding_agent.code.edit.document import Document
from coding_agent.code.edit.modules import module_name
from coding_agent.code.edit.patch import Patch
from coding_agent.code.index.roles import is_own_code
from coding_agent.code.outline import Unit
from coding_agent.code.syntax import new_syntax_errors

MAX_TOKENS = 90

_RUNNER = "_assertion_runner.py"


@dataclass(frozen=True)
class Outcome:
    assertion: str
    error: str  # What it raised, if anything.
    line: int  # Where the file's own code crashed, if it did. An error that it raises on purpose is no crash.


@dataclass(frozen=True)
class Assertions:
    path: str
    code: str

    async def run(self, trials: Trials, patch: Patch) -> tuple[Outcome, ...]:
        runner = Document(_RUNNER, files(__package__).joinpath("assertion_runner.py").read_text(encoding="utf-8"))
        module = module_name(self.path, Document("a.py", ""))
        command = shlex.join(["python3", _RUNNER, self.path, module, self.code])
        output = await trials.run(command, patch.with_files(runner), f"the model's assertions on {self.path}")
        lines = output.text.split("\n") if output else []
        try:
            return tuple(Outcome(**json.loads(line)) for line in lines if line.startswith('{"assertion"'))
        except (ValueError, TypeError):  # The output was cut, or the project's code wrote into it.
            return ()


async def write_assertions(drafter: Drafter, patch: Patch) -> Assertions | None:
    """They need the function's new signature, and see nothing else of the patch."""
    function = _subject(patch)
    if function is None or not drafter.turn.project.is_sandboxed or drafter.turn.planning:
        return None
    old = patch.original(function.path)
    code = old.text.strip("\n")
    if len(old.text) > MAX_WHOLE:
        code = old.text_of(unit) if (unit := old.named(function.name)) else ""
    signature = function.signature.removeprefix("def ")
    order = f"Do not write the code yet. Write three short assert lines that test the new `{signature}`."
    prompt = drafter.brief.prompt(drafter.turn.untouched, function.path, code, order)
    form = CodeForm("python", MAX_TOKENS, f"assert {function.name}", ("\n\n",))
    lines = (await drafter.turn.model.write(prompt, form)).code.split("\n")
    sound = [line for line in lines if line.startswith("assert ") and not new_syntax_errors("a.py", "", line)]
    return Assertions(function.path, "\n".join(sound)) if sound else None


def _subject(patch: Patch) -> Unit | None:
    """The last changed function that takes arguments and returns something, in a patch of one source file."""
    paths = list(filter(is_own_code, patch.changed))
    if len(paths) != 1 or not patch.document(paths[0]).is_python:
        return None
    old, new = patch.original(paths[0]), patch.document(paths[0])
    functions = [
        unit
        for unit in patch.touched(new.path)
        if unit.kind == "function" and unit.signature.startswith("def ") and "()" not in unit.signature
        if "return " in new.text_of(unit)
    ]
    changed = [unit for unit in functions if old.named(unit.name)]
    return next(reversed(changed or functions), None)
