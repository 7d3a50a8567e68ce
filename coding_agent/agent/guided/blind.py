"""Having a model write code that it is not shown. It copies a fault that it can see, and seldom makes it again.

Most such guesses are wrong too, so they are tried only where a failing test can judge them.
"""

import difflib
import re

from coding_agent.agent.guided.drafting import Drafter
from coding_agent.agent.guided.drafts import Draft, Unchanged
from coding_agent.agent.guided.merge import spliced
from coding_agent.agent.guided.model import Form
from coding_agent.agent.guided.openings import closed, new_function
from coding_agent.agent.guided.scenes import Scene, constants_in
from coding_agent.agent.guided.source import Source
from coding_agent.agent.guided.splice import blend
from coding_agent.code.outline import Unit
from coding_agent.core.moves import Moves

_STEM = re.compile(r"\s*(?:return|yield|while|if|elif|for .+? in|[\w.,:\[\] ]+ [-+*/]{0,2}=)(?= \S)")
_MOST_LINES = 24
_LONGEST_LINE = 48  # Tokens.
_LONGEST_BODY = 250
_LEAST_LIKENESS = 0.5  # A guess that is less like the old line is another step, and no correction of this one.


def guessable_lines(source: Source, unit: Unit) -> list[int]:
    """The lines of a function that compute something. From the last up, each prompt is in the server's cache."""
    lines = {number: source.lines[number - 1] for number in source.body_lines(unit)}
    whole = [number for number, line in lines.items() if line.count("(") == line.count(")") and _STEM.match(line)]
    return whole[::-1][:_MOST_LINES] if unit.kind in ("function", "method") else []


def guess_line(drafter: Drafter, target: Unit, number: int) -> Moves[Draft]:
    source = drafter.job.source(target.path)
    old, start = source.lines[number - 1], source.view(source.window(target.first, number - 1))
    stem = _STEM.findall(old)[0]
    written = yield from _continue(drafter, target, f"{start}\n{stem}", ("\n",), _LONGEST_LINE)
    new = next((line for line in written.split("\n")[start.count("\n") + 1 :] if line.startswith(stem)), old)
    if difflib.SequenceMatcher(None, old.strip(), new.strip()).ratio() < _LEAST_LIKENESS:
        raise Unchanged
    lines = blend(source, source.window(number, number), [new])
    return Draft(source, spliced(source, [(number, number, lines)]), target.name).checked()


def guess_body(drafter: Drafter, target: Unit) -> Moves[Draft]:
    source = drafter.job.source(target.path)
    body = source.body_lines(target)
    if not body or not source.lines[source.name_line(target) - 1].endswith((":", "{")):
        raise Unchanged
    _, stop, closer = new_function(source, source.owner(target), target.short_name)
    start = source.view(source.window(target.first, body[0] - 1))
    written = yield from _continue(drafter, target, f"{start}\n", (*stop, "\n\n\n", "\n#"), _LONGEST_BODY)
    return (yield from drafter.in_place_of(target, closed(written, closer)))


def _continue(drafter: Drafter, target: Unit, opening: str, stop: tuple[str, ...], tokens: int) -> Moves[str]:
    job, source = drafter.job, drafter.job.source(target.path)
    constants = "".join(f"{source.view(unit)}\n" for unit in constants_in(source, source.view(target)))
    question = Scene(drafter.scene.evidence).ask(f"{job.statement}\nWrite the code without this bug.")
    return (yield from job.model.write(question, Form(source.language, tokens, opening, stop, source.fence, constants)))
