"""Which mentions of a name mean one particular definition."""

import asyncio
import re
from pathlib import PurePosixPath

from coding_agent.code.grammars import family_of
from coding_agent.code.members import Usages, defining_class, member_usages
from coding_agent.code.mentions import Mention, Source
from coding_agent.code.outline import Unit
from coding_agent.core.errors import ToolError
from coding_agent.guard.paths import PathPolicy
from coding_agent.workspace.text import TextFile
from coding_agent.workspace.tree import ProjectTree

MAX_LINES = 2000


async def find_sources(tree: ProjectTree, paths: PathPolicy, name: str, near: str | None) -> list[Source]:
    """The files that mention a name: those in the same family of languages as `near`, if it is given."""
    hits = await tree.search(name, literal=True, word=True, limit=MAX_LINES)
    if len(hits) >= MAX_LINES:
        raise ToolError(f"{name} is on {MAX_LINES} lines or more, which is too many to follow.")
    found = {hit.path for hit in hits if family_of(hit.path)}
    if near:
        found.add(near)
    related = {paths.readable(path) for path in found if near is None or family_of(path) == family_of(near)}
    return await asyncio.to_thread(
        lambda: [Source.read(paths.display(path), TextFile.load(path), name) for path in sorted(related)]
    )


def home_of(unit: Unit, sources: list[Source]) -> Source:
    return next(source for source in sources if source.path == unit.path)


def origin_of(name: str, unit: Unit, sources: list[Source]) -> Mention | None:
    """The mention that defines a name: the unit's own, else a field's in it, else its first."""
    home = home_of(unit, sources)
    fields = [m for m in home.within(unit) if unit.short_name != name and defining_class(m, name, home)]
    return fields[0] if fields else home.first_in(unit)


def usages_of(name: str, unit: Unit, origin: Mention, sources: list[Source]) -> Usages:
    """Judge by syntax alone, for when no language server can."""
    if unit.short_name == name and "." in unit.name:
        return member_usages(unit.name.split(".")[-2], name, sources)
    if unit.short_name == name:
        return Usages([mention for source in sources for mention in _global_usages(unit, source)], [])
    home = home_of(unit, sources)
    if owner := defining_class(origin, name, home):
        return _field_usages(owner, name, origin, sources)
    if origin.role in ("member", "label"):  # A field of who knows what.
        return Usages([m for source in sources for m in source.mentions if m.role in ("member", "label")], [])
    variables = [mention for mention in home.within(unit) if mention.role not in ("member", "label")]
    return Usages(variables + _keywords(unit.name.removesuffix(".__init__").rpartition(".")[2], sources), [])


def _field_usages(owner: str, name: str, origin: Mention, sources: list[Source]) -> Usages:
    usages = member_usages(owner, name, sources)
    if family_of(origin.spot.path.name) == "python":
        labels = _keywords(owner, sources) if origin.role == "plain" else []  # As for a dataclass.
    else:  # The keys of literals that build one.
        labels = [label for label, source in _labels(sources) if not defining_class(label, name, source)]
    return Usages(usages.sure + labels, usages.doubtful)


def _keywords(callee: str, sources: list[Source]) -> list[Mention]:
    return [label for label, source in _labels(sources) if _in_call(callee, label, source)]


def _labels(sources: list[Source]) -> list[tuple[Mention, Source]]:
    return [(mention, source) for source in sources for mention in source.mentions if mention.role == "label"]


def _global_usages(unit: Unit, source: Source) -> list[Mention]:
    namesakes = [other for other in source.units if other.short_name == unit.name]
    at_home = source.path == unit.path
    has_its_own = _has_another(unit, source)
    methods = [source.first_in(other) for other in namesakes if other.kind == "method"]
    modules = " ".join(statement for statement in source.imports if _may_import(statement, unit))
    owners = set(re.findall(r"[\w$]+", modules))
    if at_home:
        owners.add("exports")

    def means_unit(mention: Mention) -> bool:
        if mention.role == "member":
            return mention.receiver.rpartition(".")[2] in owners
        if mention.role in ("local", "label") or (mention in methods and unit.kind != "class"):
            return False
        return at_home or not has_its_own

    return list(filter(means_unit, source.mentions))


def _has_another(unit: Unit, source: Source) -> bool:
    """Return whether a file defines or imports something else of the unit's name."""
    if any(other.name == unit.name and _is_separate(other, unit) for other in source.units):
        return True
    return any(mention.imported_by and not _may_import(mention.imported_by, unit) for mention in source.mentions)


def _is_separate(other: Unit, unit: Unit) -> bool:
    """Return whether a namesake is another thing. A C prototype or a Rust `impl` only repeats the name."""
    return not other.signature.endswith(";") and not other.signature.startswith("impl") and other.path != unit.path


def _may_import(statement: str, unit: Unit) -> bool:
    """Whether an import is relative, or names the unit's file or one of its folders."""
    parts = set(re.findall(r"\w+", str(PurePosixPath(unit.path).with_suffix(""))))
    module = re.sub(rf"\bimport\b.*\b{re.escape(unit.name)}\b(?!.*['\"])", "", statement, flags=re.DOTALL)
    relative = re.search(r"""from \.|['"][.@~#]\.?/|['"]\.\.?['"]|\b(crate|super|self)::""", statement)
    return bool(relative) or not parts.isdisjoint(re.findall(r"\w+", module))


def _in_call(callee: str, mention: Mention, source: Source) -> bool:
    """Whether the innermost open bracket before a mention is a call of that function or class."""
    line, column = mention.spot.line, mention.spot.column
    before = "\n".join([*source.file.lines[max(line - 30, 0) : line - 1], source.file.lines[line - 1][:column]])
    depth = 0
    for place in reversed(range(len(before))):
        if before[place] in ")]}":
            depth += 1
        elif before[place] in "([{":
            depth -= 1
        if depth < 0:
            return re.search(rf"(?<!\w){re.escape(callee)}\($", before[: place + 1]) is not None
    return False
