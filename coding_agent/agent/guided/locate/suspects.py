"""What a traceback or a failing test points at."""

import builtins
import re
from contextlib import suppress
from dataclasses import dataclass

from coding_agent.agent.guided.turn import Turn
from coding_agent.code.edit.patch import Patch
from coding_agent.code.index.roles import is_own_code, is_test
from coding_agent.code.index.search import Index
from coding_agent.code.index.words import shares_a_word
from coding_agent.code.outline import Unit
from coding_agent.code.tracebacks import innermost_first, is_installed, places
from coding_agent.code.validate.problem import Problem
from coding_agent.core.errors import ToolError

_CALL = re.compile(r"(?<!def )(?<!function )\b([A-Za-z_]\w*)\s*\(|\.(\w+)\b")
_TOO_MANY_ARGUMENTS = re.compile(r"(\w+)\(\) (?:takes .* given|got an unexpected keyword)")
_NO_SUCH_NAME = re.compile(r"(?:AttributeError: module|cannot import name '\w+' from) '([\w.]+)'")
_NO_SUCH_FIELD = (
    re.compile(r"'(?P<field>\w+)' does not exist (?:on|in) type '(?P<type>\w+)'"),
    re.compile(r"'(?P<type>\w+)' object has no attribute '(?P<field>\w+)'"),
)
_BUILT_IN = {name for holder in (builtins, str, list, dict, set) for name in dir(holder)} | {"push", "has", "length"}
MAX_FRAMES = 30
MAX_NAMES = 16
_TOO_COMMON = 3  # A name with more definitions than this says little about which one ran.


@dataclass(frozen=True)
class Frame:
    unit: Unit
    line: int


def _frames(patch: Patch, printed: list[tuple[str, int]]) -> list[Frame]:
    """Those of the places that are in the project."""
    found = []
    for path, line in [place for place in printed if not is_installed(place[0])][:MAX_FRAMES]:
        with suppress(ToolError):
            document = patch.document(patch.paths.display(patch.paths.readable(path)))
            if 0 < line <= len(document.lines):
                found.append(Frame(document.unit_at(line), line))
    return found


def raised_in(patch: Patch, output: str) -> list[Frame]:
    """The frames in the project's own source, the innermost first."""
    return [frame for frame in _frames(patch, innermost_first(output)) if is_own_code(frame.unit.path)]


def failing_test(patch: Patch, output: str) -> Frame | None:
    tests = [frame for frame in _frames(patch, places(output)) if is_test(frame.unit.path)]
    # A JavaScript runner names the line where the test starts, and then the one that failed.
    return max((frame for frame in tests if frame.unit == tests[0].unit), key=lambda frame: frame.line, default=None)


async def blame(turn: Turn, patch: Patch, output: str, text: str) -> Problem | None:
    """The changed line that raised an error is at fault, unless it asks for something that another file lacks."""
    frame = next((one for one in raised_in(patch, output) if one.unit.path in patch.changed), None)
    if frame is None:
        return None
    if lacking := await lacking_definition(turn, patch, text):
        return lacking
    if path := await _lacking_callee(patch, turn.project.index, text):
        call = patch.document(frame.unit.path).lines[frame.line - 1].strip()
        return Problem(path, f"{frame.unit.path} now has `{call}`. Make that work. {text}", repairable=True)
    return Problem(frame.unit.path, text, frame.line, repairable=True)


async def lacking_definition(turn: Turn, patch: Patch, error: str) -> Problem | None:
    """A field that the request speaks of, and that an error says is missing from a type in an unchanged file."""
    for found in (found for pattern in _NO_SUCH_FIELD for found in pattern.finditer(error)):
        homes = _unchanged(patch, [unit.path for unit in await turn.project.index.named(found["type"])])
        if len(homes) == 1 and shares_a_word(found["field"], turn.intent.wanted):
            text = f"Only add an optional `{found['field']}` to `{found['type']}`. The rest is done."
            return Problem(homes[0], text, repairable=True)
    return None


async def _lacking_callee(patch: Patch, index: Index, error: str) -> str | None:
    """The unchanged source file that lacks a parameter or a name which an error says was asked of it."""
    paths = []
    if found := _TOO_MANY_ARGUMENTS.search(error):
        paths = [unit.path for unit in await index.named(found[1])]
    elif found := _NO_SUCH_NAME.search(error):
        module = f"/{found[1].replace('.', '/')}.py"
        paths = [path for path in await patch.files() if f"/{path}".endswith(module)]
    paths = _unchanged(patch, paths)
    return paths[0] if len(paths) == 1 else None


def _unchanged(patch: Patch, paths: list[str]) -> list[str]:
    return [path for path in paths if is_own_code(path) and path not in patch.changed]


async def suspects(patch: Patch, index: Index, output: str) -> list[Unit]:
    """Where an error was raised, then what the failing test calls, then what that calls."""
    found = [frame.unit for frame in raised_in(patch, output)]
    if test := failing_test(patch, output):
        called = await callees(patch, index, test.unit, test.line) or await callees(patch, index, test.unit)
        for unit in called[:3]:
            found += [unit, *(await callees(patch, index, unit))[:3]]
        found += called[3:]
    return list(dict.fromkeys(found))


async def callees(patch: Patch, index: Index, unit: Unit, until: int | None = None) -> list[Unit]:
    """The project's functions that some code uses, the last one before a line first."""
    document = patch.original(unit.path)
    code = document.folded(document.line_range(unit.first, until or unit.last))
    names = dict.fromkeys(call or member for call, member in reversed(_CALL.findall(code)))
    found = []
    for name in list(names)[:MAX_NAMES]:
        units = [other for other in await index.named(name) if is_own_code(other.path) and other != unit]
        if name in _BUILT_IN:  # Most likely the language's own, unless the caller shows otherwise.
            units = [other for other in units if _is_surely_used(other, unit, code)]
        found += _likeliest_functions(units, unit.path)
    return found


def _likeliest_functions(namesakes: list[Unit], path: str) -> list[Unit]:
    near = [unit for unit in namesakes if unit.path == path] or namesakes
    if len(near) > _TOO_COMMON:
        return []
    return [unit for unit in near if unit.kind in ("function", "method")]


def _is_surely_used(callee: Unit, caller: Unit, code: str) -> bool:
    owner = callee.name.rpartition(".")[0]
    if not owner:
        return callee.path == caller.path
    return owner in code or re.search(rf"\b(?:self|this)\.{callee.short_name}\b", code) is not None
