"""Possible fixes of one line: the model sees a file up to a point in that line, and finishes it.

Shown a faulty line, a small model copies it. With the fault out of sight, it often writes what the author meant.
"""

import re
from collections.abc import AsyncIterator, Sequence
from difflib import SequenceMatcher

from coding_agent.agent.guided.bugs.fixes import readme_prose
from coding_agent.agent.guided.turn import Turn
from coding_agent.code.edit.document import Document
from coding_agent.code.edit.excerpts import Excerpt
from coding_agent.code.edit.patch import Patch
from coding_agent.code.outline import Unit
from coding_agent.code.validate.reading import find_problems
from coding_agent.core.events import Notice

MAX_LINES = 40
MAX_COMPLETIONS = 3  # Of one line.
MAX_LINE_TOKENS = 50
MAX_ABOVE = 1500  # Characters of the file before the function.

_FIRST_WORD = re.compile(r"\s*(?:const |let |var )?[^\s(]+(?=[ (])")
_OPENER = re.compile(r"[(\[{]|(?:[-+*/=,:]|\b(?:if|in|and|or|else))(?= )")  # An expression follows each.
_TOKEN = re.compile(r"\s*(?:\w+|[<>=!+*/-]+|\S)")
_ONLY_STRUCTURE = re.compile(r"\W*(?:else|try|finally)?\W*")


async def fixes_by_completion(turn: Turn, suspects: Sequence[Unit], goal: str) -> AsyncIterator[Patch]:
    """The lines come in their order, so that the server reads each only once."""
    lines_left = MAX_LINES
    for function in suspects:
        file = turn.untouched.document(function.path)
        numbers = _lines_to_try(file, function)[:lines_left]
        lines_left -= len(numbers)
        if numbers:
            turn.agent.emit(Notice(f"Trying each line of `{function.name}` in {function.path}."))
        question = "\n\n".join(filter(None, [readme_prose(turn), goal, f"Write {file.path}."]))
        for number in numbers:
            above = f"```{file.language}\n{_code_above(file, function, number)}"
            line, comment = file.code_on(number), file.prose.trailing.get(number, "")
            for version in _smallest_first(line, await _other_versions(turn, question, above, line)):
                new = file.spliced([(number, number, [version + comment])])
                fix = turn.untouched.with_files(new)
                if not _has_become_constant(file, new, number) and not await find_problems(fix):
                    yield fix


def _has_become_constant(old: Document, new: Document, number: int) -> bool:
    """Whether a line has lost every name that it worked from. The model may just write the test's answer."""
    first_word = _FIRST_WORD.match(old.lines[number - 1])
    target = set(re.findall(r"\w+", first_word[0])) if first_word else set()
    return bool(old.names_on(number) - target) and new.names_on(number) <= target


def _lines_to_try(file: Document, function: Unit) -> list[int]:
    return [number for number in file.body_lines(function) if not _ONLY_STRUCTURE.fullmatch(file.lines[number - 1])]


def _code_above(file: Document, function: Unit, number: int) -> str:
    """The file up to a line. Of a long one, only that line's function."""
    start = "".join(f"{line}\n" for line in file.lines[: function.first - 1])
    if len(start) > MAX_ABOVE:
        start = Excerpt(file, function).head
    return start + "".join(f"{line}\n" for line in file.lines[function.first - 1 : number - 1])


async def _other_versions(turn: Turn, question: str, above: str, line: str) -> list[str]:
    """Where the model departs from the line, it is asked again from past that point."""
    versions: list[str] = []
    starts = [line[:cut] for cut in _cuts(line)]
    while starts and len(versions) < MAX_COMPLETIONS:
        opening = above + starts[0]
        said = await turn.model.say(question, MAX_LINE_TOKENS, opening, ("\n",))
        version = starts[0] + said[len(opening) :].partition("\n")[0]
        versions.append(version)
        starts = [start for start in starts if not version.startswith(start)]
    return [version for version in versions if version.strip()]


def _smallest_first(line: str, versions: Sequence[str]) -> list[str]:
    """The versions, and the line with just one of their differences. The model also rewords what was right."""
    old = _TOKEN.findall(line)
    sizes = {}
    for version in versions:
        new = _TOKEN.findall(version)
        sizes[version] = 0
        for tag, i, i_end, j, j_end in SequenceMatcher(None, old, new, autojunk=False).get_opcodes():
            if tag == "equal":
                continue
            size = max(i_end - i, j_end - j)
            sizes[version] += size
            if tag != "delete":
                sizes.setdefault("".join([*old[:i], *new[j:j_end], *old[i_end:]]), size)
    return sorted((version for version in sizes if version.split() != line.split()), key=sizes.__getitem__)


def _cuts(line: str) -> list[int]:
    """The places from which a line may be finished. Given none of it, the model mostly writes another statement."""
    first_word = _FIRST_WORD.match(line)
    start = first_word.end() if first_word else 0
    return [start, *(opener.end() for opener in _OPENER.finditer(line, start))]
