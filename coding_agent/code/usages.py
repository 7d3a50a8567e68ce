"""Which mentions of a name mean one particular definition."""

import asyncio
import re
from dataclasses import dataclass
from pathlib import PurePosixPath

from coding_agent.code.grammars import family_of
from coding_agent.code.mentions import Mention, Source
from coding_agent.code.outline import Unit, outline
from coding_agent.core.errors import ToolError
from coding_agent.guard.paths import PathPolicy
from coding_agent.workspace.text import TextFile
from coding_agent.workspace.tree import ProjectTree

MAX_LINES = 2000

_SELVES = ("self", "this", "cls", "super", "super()")


@dataclass(frozen=True)
class Usages:
    sure: list[Mention]
    doubtful: list[Mention]  # They may mean another class's member of the same name.


async def find_sources(tree: ProjectTree, paths: PathPolicy, name: str, near: str | None) -> list[Source]:
    """The files that mention a name: those in the same family of languages as `near`, if it is given."""
    hits = await tree.search(name, literal=True, word=True, limit=MAX_LINES)
    if len(hits) >= MAX_LINES:
        raise ToolError(f"{name} is on {MAX_LINES} lines or more, which is too many to follow.")
    found = {hit.path for hit in hits if family_of(hit.path)} | ({near} if near else set())
    related = {paths.readable(path) for path in found if near is None or family_of(path) == family_of(near)}
    return await asyncio.to_thread(
        lambda: [Source.read(paths.display(path), TextFile.load(path), name) for path in sorted(related)]
    )


def definition_of(unit: Unit, sources: list[Source]) -> Mention | None:
    """The mention that gives a unit its name."""
    home = next(source for source in sources if source.path == unit.path)
    inside = [mention for mention in home.mentions if unit.first <= mention.spot.line <= unit.last]
    undecorated = (m for m in inside if not home.file.lines[m.spot.line - 1].lstrip().startswith("@"))
    return next(undecorated, inside[0] if inside else None)


def usages_of(unit: Unit, sources: list[Source]) -> Usages:
    """Judge by syntax alone, for when no language server can."""
    if "." in unit.name:
        return _member_usages(unit, sources)
    return Usages([mention for source in sources for mention in _global_usages(unit, source)], [])


def _global_usages(unit: Unit, source: Source) -> list[Mention]:
    units = outline(source.path, source.file.text)
    namesakes = [other for other in units if other.short_name == unit.name]
    at_home = source.path == unit.path
    has_its_own = any(m.imported_by and not _may_import(m.imported_by, unit) for m in source.mentions) or any(
        other.name == unit.name and _is_separate(other, unit) for other in namesakes
    )
    methods = [definition_of(other, [source]) for other in namesakes if other.kind == "method"]
    modules = " ".join(statement for statement in source.imports if _may_import(statement, unit))
    owners = {*re.findall(r"[\w$]+", modules), *(["exports"] if at_home else [])}

    def means_unit(mention: Mention) -> bool:
        if mention.role == "member":
            return mention.receiver.rpartition(".")[2] in owners
        if mention.role in ("local", "label") or (mention in methods and unit.kind != "class"):
            return False
        return at_home or not has_its_own

    return list(filter(means_unit, source.mentions))


def _is_separate(other: Unit, unit: Unit) -> bool:
    """A C prototype or a Rust `impl` repeats the name of the same thing."""
    return not other.signature.endswith(";") and not other.signature.startswith("impl") and other.path != unit.path


def _may_import(statement: str, unit: Unit) -> bool:
    """Whether an import is relative, or names the unit's file or one of its folders."""
    parts = set(re.findall(r"\w+", str(PurePosixPath(unit.path).with_suffix(""))))
    module = re.sub(rf"\bimport\b.*\b{re.escape(unit.name)}\b(?!.*['\"])", "", statement, flags=re.DOTALL)
    relative = re.search(r"""from \.|['"][.@~#]\.?/|['"]\.\.?['"]|\b(crate|super|self)::""", statement)
    return bool(relative) or not parts.isdisjoint(re.findall(r"\w+", module))


def _member_usages(unit: Unit, sources: list[Source]) -> Usages:
    outlines = {source.path: outline(source.path, source.file.text) for source in sources}
    units = [other for found in outlines.values() for other in found]
    kin = _kin(_owner(unit), units)
    namesakes = [other for other in units if other.short_name == unit.short_name and "." in other.name]
    rivals = {_owner(other) for other in namesakes} - kin
    definitions = [definition_of(other, sources) for other in namesakes if _owner(other) in kin]
    usages = Usages([mention for mention in definitions if mention], [])
    for source in sources:
        named = set(re.findall(r"\w+", source.file.text))
        for mention in source.mentions:
            around = {o.short_name for o in outlines[source.path] if o.first <= mention.spot.line <= o.last}
            clues = _clues(mention, source, around, named, kin | rivals)
            if mention in usages.sure or clues is None:
                continue
            if not rivals or (clues & kin and not clues & rivals):
                usages.sure.append(mention)
            elif bool(clues & kin) == bool(clues & rivals):
                usages.doubtful.append(mention)
    return usages


def _clues(mention: Mention, source: Source, around: set[str], named: set[str], classes: set[str]) -> set[str] | None:
    """The classes that a mention may belong to, by the nearest evidence. None if it is no member at all."""
    before = source.file.lines[mention.spot.line - 1][: mention.spot.column]
    if mention.role == "member":
        receiver = mention.receiver
    elif before.endswith("::"):
        receiver = before
    elif mention.role == "plain" and (before.endswith("@") or family_of(source.path) in ("java", "c")):
        return (around & classes) or None  # A property's setter, or a call with no `this`.
    else:
        return None
    if receiver in _SELVES and around & classes:
        return around & classes
    words = set(re.findall(r"\w+", receiver.lower()))
    return {name for name in classes if name.lower() in words} or named & classes


def _owner(unit: Unit) -> str:
    return unit.name.split(".")[-2]


def _kin(owner: str, units: list[Unit]) -> set[str]:
    """A class with those that it extends and those that extend it, as far as their signatures tell."""
    classes = {unit.short_name: set(re.findall(r"\w+", unit.signature)) for unit in units if unit.kind == "class"}
    kin = {owner}
    while (
        more := {
            name
            for name, bases in classes.items()
            if bases & kin or any(name in classes.get(known, ()) for known in kin)
        }
        - kin
    ):
        kin |= more
    return kin
