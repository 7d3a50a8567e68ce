"""Reading a reply as definitions, and merging them into a file by name. What nobody asked for is left out."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from coding_agent.agent.guided import wording
from coding_agent.agent.guided.imports import split_imports
from coding_agent.agent.guided.model import Misfit
from coding_agent.agent.guided.prose import indentation
from coding_agent.agent.guided.source import Source
from coding_agent.agent.guided.splice import blend, reindented
from coding_agent.code.grammars import whole_name
from coding_agent.code.outline import Unit, outline

_EXPORTS = "module.exports = {"

Splice = tuple[int, int, list[str]]  # The first and last line to replace, and what with.


@dataclass(frozen=True)
class Written:
    """A reply, taken apart."""

    imports: list[str]
    definitions: dict[str, list[str]]  # By their names in the file.
    fields: list[str]  # Lines that stand in the class, outside its methods.

    @classmethod
    def read(cls, source: Source, owner: Unit | None, code: str) -> "Written":
        imports, lines = split_imports(code.split("\n"))
        lines = reindented(lines, "", source)
        prefix = owner.name.removesuffix(owner.short_name) if owner else ""
        if owner and not any(unit.name == owner.short_name for unit in outline(source.path, "\n".join(lines))):
            opener, closer = (":", []) if source.is_python else (" {", ["}"])
            # A line that is less indented than the first method has left the class.
            lines = [owner.signature + opener, *_within_class(code, source), *closer]
        units = [unit for unit in outline(source.path, "\n".join(lines)) if unit.kind != "window"]
        definitions: dict[str, list[str]] = {}
        for unit in units:
            definitions.setdefault(prefix + unit.name, lines[unit.first - 1 : unit.last])
        methods = [unit for unit in units if unit.kind == "method"]
        above = lines[units[0].first : methods[0].first - 1] if owner and methods else []
        return cls(imports, definitions, [line for line in above if line.rstrip().endswith(";")])


def _within_class(code: str, source: Source) -> list[str]:
    _, lines = split_imports(code.split("\n"))
    depth = len(next((indentation(line) for line in lines if line.strip()), ""))
    end = next((n for n, line in enumerate(lines) if re.match(r"[\w}@]", line) and depth), len(lines))
    return reindented(lines[:end], "    ", source)


def rewritten(source: Source, target: Unit, written: Written) -> list[str]:
    """The file with one unit replaced, and any new helper that it uses after it."""
    lines = written.definitions.get(target.name)
    if lines is None:
        raise Misfit(f"Write {target.short_name} itself, whole and under the same name.")
    helpers = [
        helper
        for name, helper in written.definitions.items()
        if not source.named(name) and _scope(name) == _scope(target.name) and _mentions(lines, name)
    ]
    new = _replacement(source, target, lines)
    for helper in helpers:
        placed, gap = reindented(helper, source.indent(target), source), _gap(source, source.owner(target))
        new = [*new, *gap, *placed]
    return spliced(source, [(target.first, target.last, new)])


def extended(source: Source, owner: Unit | None, written: Written, task: str, alters: bool) -> tuple[list[str], str]:
    """The file with new definitions where the task says, else at the end, and the first one's name."""
    mine = {name: lines for name, lines in written.definitions.items() if _scope(name) == (owner.name if owner else "")}
    new = [name for name in mine if not source.named(name)]
    if not new:
        raise Misfit("Write a new definition, with a name that is not in use.")
    wanted = [name for name in new if _mentions([task], name)] or new[:1]
    wanted = [name for name in new if name in wanted or any(_mentions(mine[user], name) for user in wanted)]
    siblings = source.methods(owner) if owner else []
    indent = source.indent(siblings[-1]) if siblings else (source.indent(owner) + "    " if owner else "")
    added = [line for name in wanted for line in (*_gap(source, owner), *reindented(mine[name], indent, source))]
    beside = source.named(f"{owner.name}.{wording.neighbour(task)}" if owner else wording.neighbour(task))
    end = beside.last if beside else end_of_definitions(source, owner)
    splices = [(end + 1, end, added if end else added[len(_gap(source, owner)) :])]
    if owner and alters:
        known = {re.sub(r"\s", "", line) for line in source.lines}
        fields = [indent + line.strip() for line in written.fields if re.sub(r"\s", "", line) not in known]
        splices.append((source.head(owner).last + 1, source.head(owner).last, fields))
        splices += [(m.first, m.last, _replacement(source, m, mine[m.name])) for m in siblings if m.name in mine]
    if not owner:
        splices += _exports(source, wanted[0])
    return spliced(source, splices), wanted[0]


def added_after(source: Source, line: int, definition: list[str]) -> list[str]:
    gap, is_joined = _gap(source, None), "".join(source.lines[line : line + 1]).strip()
    return spliced(source, [(line + 1, line, [*(gap if line else []), *definition, *(gap if is_joined else [])])])


def spliced(source: Source, splices: Sequence[Splice]) -> list[str]:
    lines = list(source.lines)
    for first, last, new in sorted(splices, key=lambda splice: splice[:2], reverse=True):
        lines[first - 1 : last] = new
    return lines


def _replacement(source: Source, unit: Unit, lines: list[str]) -> list[str]:
    """Decorators stay, unless the rewrite has some of its own."""
    first = unit.first if lines[0].lstrip().startswith(("@", "#[")) else source.name_line(unit)
    return [*source.lines[unit.first - 1 : first - 1], *blend(source, source.window(first, unit.last), lines)]


def end_of_definitions(source: Source, owner: Unit | None) -> int:
    """The line after which a new definition goes: before a closing brace, a main block or the exports."""
    if owner:
        return owner.last if source.is_python else owner.last - 1
    definitions = [unit.last for unit in source.units if unit.kind in ("function", "class", "method")]
    return max(definitions or source.code_lines(source.whole), default=len(source.lines))


def _exports(source: Source, name: str) -> list[Splice]:
    """A new name's entry in `module.exports = {...}`. It goes first, where it needs no comma on another line."""
    for number, line in enumerate(source.lines, 1):
        if line == _EXPORTS and number < len(source.lines):
            following = source.lines[number]
            entry = f"{name}: {name}" if ": " in following else name
            return [(number + 1, number, [f"{indentation(following)}{entry},"])]
        if line.startswith(f"{_EXPORTS} "):
            return [(number, number, [line.replace("{ ", f"{{ {name}, ", 1)])]
    return []


def _gap(source: Source, owner: Unit | None) -> list[str]:
    return ["", ""] if source.is_python and not owner else [""]


def _scope(name: str) -> str:
    return name.rpartition(".")[0]


def _mentions(lines: Sequence[str], name: str) -> bool:
    return re.search(whole_name(name.rpartition(".")[2]), "\n".join(lines)) is not None
