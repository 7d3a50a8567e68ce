"""Which mentions of a name mean one class's method or field, judged by syntax alone."""

import re
from dataclasses import dataclass

from coding_agent.code.grammars import family_of
from coding_agent.code.mentions import Mention, Source
from coding_agent.code.outline import Unit

SELVES = ("self", "this", "cls", "super", "super()")

_BUILT_IN = "(built in)"  # Stands for all the language's own types, as one more class.
_BUILT_IN_MEMBERS = {
    *(name for kind in (str, list, dict, set) for name in dir(kind)),
    *("read", "write", "open", "close", "name", "path", "start", "end", "match", "search", "test", "log", "error"),
    *("push", "shift", "slice", "splice", "map", "filter", "reduce", "forEach", "includes", "some", "every", "concat"),
    *("set", "has", "delete", "entries", "size", "length", "then", "catch", "call", "apply", "bind", "toString"),
    *("put", "contains", "equals", "isEmpty", "len", "iter", "next", "clone", "unwrap", "begin", "empty", "String"),
}
_BUILT_IN_VALUE = re.compile(r"""[\[{("'`]|(list|dict|set|str|tuple|deque|defaultdict|string|Array|Map|Set)$""")


@dataclass(frozen=True)
class Usages:
    sure: list[Mention]
    doubtful: list[Mention]  # They may mean another class's member of the same name.


def member_usages(owner: str, name: str, sources: list[Source]) -> Usages:
    """The member of a class, and of the classes that it extends or that extend it."""
    relatives = _relatives(owner, [unit for source in sources for unit in source.units])
    defined = _defining_classes(name, sources)
    rivals = set(defined.values()) - relatives
    if name in _BUILT_IN_MEMBERS:
        rivals.add(_BUILT_IN)
    usages = Usages([mention for mention in defined if defined[mention] in relatives], [])
    for source in sources:
        named = set(re.findall(r"\w+", source.file.text)) | {_BUILT_IN}
        for mention in source.mentions:
            clues = None if mention in defined else _clues(mention, source, named, relatives | rivals)
            if clues is None:
                continue
            if not rivals or (clues & relatives and not clues & rivals):
                usages.sure.append(mention)
            elif bool(clues & relatives) == bool(clues & rivals):
                usages.doubtful.append(mention)
    return usages


def _defining_classes(name: str, sources: list[Source]) -> dict[Mention, str]:
    classes = {}
    for source in sources:
        for mention in source.mentions:
            if owner := defining_class(mention, name, source):
                classes[mention] = owner
    return classes


def defining_class(mention: Mention, name: str, source: Source) -> str | None:
    """The class that gets a member here: a method, a declared field, or one that is assigned through `self`."""
    around = source.around(mention)
    if not around:
        return None
    unit = around[-1]
    line = source.file.lines[mention.spot.line - 1]
    owner = unit.name.rpartition(".")[0].rpartition(".")[2]
    if mention.role == "member":
        is_assigned = re.match(r"\s*(:[^=]+)?=(?!=)", line[mention.spot.column + len(name) :])
        return owner if owner and is_assigned and mention.receiver in SELVES else None
    if unit.kind == "class":
        return unit.short_name if mention.role in ("plain", "label") else None
    if unit.short_name == name and mention == source.first_in(unit):
        return owner or None
    is_parameter_property = re.search(r"\b(public|private|protected|readonly) +$", line[: mention.spot.column])
    return owner if owner and is_parameter_property else None


def _clues(mention: Mention, source: Source, named: set[str], classes: set[str]) -> set[str] | None:
    """The classes that a mention may belong to, by the nearest evidence. None if it is no member at all."""
    before = source.file.lines[mention.spot.line - 1][: mention.spot.column]
    around = {part for unit in source.around(mention) for part in unit.name.split(".")} & classes
    if mention.role == "member":
        receiver = mention.receiver
    elif before.endswith("::"):
        receiver = before
    elif mention.role == "plain" and (before.endswith("@") or family_of(source.path) in ("java", "c")):
        return around or None  # A property's setter, or a call with no `this`.
    else:
        return None
    if receiver in SELVES and around:
        return around
    words = set(re.findall(r"\w+", receiver.lower()))
    spelled = {name for name in classes if name.lower() in words}
    return _given(receiver, source.file.text) & classes or spelled or named & classes


def _given(receiver: str, text: str) -> set[str]:
    """The types that a file declares a variable with, or builds it from."""
    variable = re.escape(re.split(r"\.|->", receiver)[-1])
    after = re.findall(rf"""(?<![\w$]){variable} *(?::=|[:=]) *(?:new |&(?:mut )?)?([\[{{("'`]|\w+)""", text)
    before = re.findall(rf"(\w+)[ *&]+{variable}\b", text) + re.findall(rf"[(,] *{variable} \*?(\w+)", text)
    return {_BUILT_IN if _BUILT_IN_VALUE.match(kind) else kind for kind in after} | set(before)


def _relatives(owner: str, units: list[Unit]) -> set[str]:
    """A class with those that it extends and those that extend it, as far as their signatures tell."""
    bases = {unit.short_name: set(re.findall(r"\w+", unit.signature)) for unit in units if unit.kind == "class"}
    relatives: set[str] = set()
    found = {owner}
    while found:
        relatives |= found
        inherited = {base for name in relatives for base in bases.get(name, ())}
        found = {name for name in bases if name in inherited or bases[name] & relatives} - relatives
    return relatives
