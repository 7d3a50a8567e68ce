"""Having the model pick one unit.

Under a grammar a small model names whatever it read last. In a sentence of its own it is right about twice as often.
"""

import re
from collections.abc import Sequence

from coding_agent.agent.guided.job import Job
from coding_agent.agent.guided.scenes import Scene
from coding_agent.code.outline import Unit
from coding_agent.core.moves import Moves

IN_A_SENTENCE = "Answer in one sentence."
_LONGEST_SENTENCE = 32


def pick(job: Job, scene: Scene, options: Sequence[Unit], question: str) -> Moves[Unit]:
    return (yield from by_likelihood(job, scene, options, question))[0]


def by_likelihood(job: Job, scene: Scene, options: Sequence[Unit], question: str) -> Moves[list[Unit]]:
    """The options, with those that the model names put first."""
    named: list[Unit] = []
    if len(options) > 1 and any(unit.kind != "window" and unit in scene.listed for unit in options):
        asked = scene.ask(f"{job.statement}\n{question} {IN_A_SENTENCE}")
        named = named_in((yield from job.model.say(asked, _LONGEST_SENTENCE)), options)
    alike = [unit for unit in named if unit.short_name == named[0].short_name] or options
    chosen = yield from _choose(job, scene, alike, question)
    return list(dict.fromkeys([chosen, *named, *options]))


def named_in(sentence: str, options: Sequence[Unit]) -> list[Unit]:
    """Those that a sentence names, in its order. A class that is named with a member only says whose member it is."""
    spelled = re.findall(r"[\w$]+", " ".join(re.findall(r"`([^`(]+)[^`]*`", sentence)))
    for words in (spelled, re.findall(r"[\w$]+", sentence)):
        if found := [unit for word in dict.fromkeys(words) for unit in options if unit.short_name == word]:
            return [unit for unit in found if not any(unit.contains(other) for other in found if other != unit)]
    return []


def _choose(job: Job, scene: Scene, options: Sequence[Unit], question: str) -> Moves[Unit]:
    labels = {_label(unit, options): unit for unit in reversed(options)}
    choices = list(reversed(labels))
    listed = f"{question} One of: {', '.join(choices)}" if len(choices) <= 8 else question
    return labels[(yield from job.model.choose(scene.ask(f"{job.statement}\n{listed}"), "name", choices))]


def _label(unit: Unit, among: Sequence[Unit]) -> str:
    if unit.kind == "window":
        return f"{unit.path}: {unit.signature[:40]}"
    if sum(other.short_name == unit.short_name for other in among) == 1:
        return unit.short_name
    return unit.name if sum(other.name == unit.name for other in among) == 1 else f"{unit.name} in {unit.path}"
