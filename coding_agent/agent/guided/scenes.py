"""The code that a model is shown for one item. Every question about it starts alike, so it is read only once."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from coding_agent.agent.guided.job import Job
from coding_agent.agent.guided.source import Source
from coding_agent.code.outline import Unit

_MOST_UNITS = 5
_MOST_SIGNATURES = 12


@dataclass(frozen=True)
class Scene:
    text: str = ""
    shown: tuple[Unit, ...] = ()  # In full.
    listed: tuple[Unit, ...] = ()  # In full, or by their signatures.
    evidence: str = ""  # The part of the text that tells of a failing test.

    def shows(self, unit: Unit) -> bool:
        return any(o.path == unit.path and o.first <= unit.first and unit.last <= o.last for o in self.shown)

    def ask(self, question: str) -> str:
        return f"{self.text}\n\n{question}".lstrip()

    def with_text(self, text: str) -> "Scene":
        return replace(self, text=self.ask(text)) if text else self

    def with_code(self, source: Source, unit: Unit) -> "Scene":
        text = self.ask(f"{source.path}\n{source.fenced(source.view(unit))}")
        return replace(self, text=text, shown=(*self.shown, unit))


def whole_files(job: Job, paths: Sequence[str]) -> Scene:
    scene, sources = Scene(), [job.source(path) for path in paths]
    for source in sources:
        scene = scene.with_code(source, source.whole)
    return replace(scene, listed=tuple(unit for source in sources for unit in source.units))


def excerpts(job: Job, ranked: Sequence[Unit], tokens: int) -> Scene:
    """The best units that fit, each with the constants that it names. A long class is shown as its outline."""
    parts: dict[str, dict[int, str]] = {}
    scene = Scene()
    for unit in ranked[:_MOST_UNITS]:
        source = job.source(unit.path)
        if scene.shows(unit) or any(unit.contains(other) for other in scene.listed):
            continue
        code, in_full = source.view(unit), True
        if unit.kind == "class" and source.methods(unit) and job.budget.tokens(code) > tokens // 2:
            code, in_full = class_outline(source, unit), False
        if job.budget.tokens(code) > max(tokens, 0 if scene.listed else job.budget.result):
            code, in_full = f"{source.indent(unit)}{unit.signature} ...", False
        tokens -= job.budget.tokens(code)
        places = parts.setdefault(unit.path, {})
        places |= {other.first: source.view(other) for other in constants_in(source, code) if other != unit}
        if owner := source.owner(unit):
            places.setdefault(owner.first, source.lines[source.name_line(owner) - 1])
        places[unit.first] = code
        scene = Scene("", (*scene.shown, *[unit] * in_full), (*scene.listed, unit))
    files = [(job.source(path), [places[line] for line in sorted(places)]) for path, places in parts.items()]
    text = "\n\n".join(f"{source.path}\n" + source.fenced("\n\n".join(codes)) for source, codes in files)
    return replace(scene, text=text)


def class_outline(source: Source, unit: Unit) -> str:
    """A class's fields and constructor, its shortest methods in full as examples, and the names of the others."""
    methods = source.methods(unit)
    short = [method for method in methods if 2 < len(source.code_lines(method)) <= 12]
    examples = [source.constructor(unit), *sorted(short, key=lambda m: m.short_name.startswith("_"))[:2]]
    lines = [source.view(source.head(unit))]
    for number, method in enumerate(methods):
        if method in examples:
            lines.append(source.view(method))
        elif number < _MOST_SIGNATURES:
            lines.append(f"{source.indent(method)}{method.signature} ...")
    return "\n".join([*lines, *([] if source.is_python else ["}"])])


def constants_in(source: Source, code: str) -> list[Unit]:
    words = set(re.findall(r"\w+", code))
    named = [unit for unit in source.units if unit.kind == "constant" and unit.name in words]
    return [unit for unit in named if unit.last - unit.first < 8][:3]
