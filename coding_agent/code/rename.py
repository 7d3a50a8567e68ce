"""Renaming a symbol everywhere, as one edit."""

import asyncio
import keyword
import re
from dataclasses import replace

from coding_agent.code.grammars import family_of
from coding_agent.code.lsp.positions import Spot
from coding_agent.code.lsp.servers import LanguageServers
from coding_agent.code.members import Usages
from coding_agent.code.mentions import Mention, Source
from coding_agent.code.outline import Unit
from coding_agent.code.syntax import new_syntax_errors
from coding_agent.code.usages import find_sources, home_of, origin_of, usages_of
from coding_agent.core.actions import Edit, FileChange
from coding_agent.core.errors import ToolError
from coding_agent.guard.paths import PathPolicy
from coding_agent.workspace.text import TextFile
from coding_agent.workspace.tree import ProjectTree


async def rename_symbol(
    tree: ProjectTree, paths: PathPolicy, servers: LanguageServers, old: str, new: str, at: Unit | None
) -> Edit:
    """Rename what `at` defines, or the variable or field `old` that it holds. Strings are left.

    Without `at`, the name must have one definition, or none: then every identifier that is spelled so is renamed.
    """
    qualified = old
    old = old.rpartition(".")[2]
    new = new.rpartition(".")[2]
    _check_names(old, new)
    sources = await find_sources(tree, paths, old, at.path if at else None)
    at = at or await asyncio.to_thread(_only_definition, qualified, sources)
    if at is None:
        mentions = [mention for source in sources for mention in source.mentions]
    else:
        sources = [source for source in sources if family_of(source.path) == family_of(at.path)]
        _check_free(at, old, new, sources)
        mentions = await _mentions(servers, at, old, new, sources)
    await asyncio.to_thread(_check_not_hidden, mentions, new, sources)
    if _is_only_this(old, mentions, sources):
        mentions = [*mentions, *(mention for source in sources for mention in source.in_prose(old))]
    changes = [change for source in sources if (change := _change(source, mentions, old, new))]
    if not changes:
        raise ToolError(f"No code uses the name {old}.")
    for change in changes:
        paths.writable(change.path)
    return Edit(tuple(changes))


def _check_names(old: str, new: str) -> None:
    for name in (old, new):
        if not name.removeprefix("#").replace("$", "_").isidentifier():
            raise ToolError(f"{name!r} is not a name. Give one identifier.")
    if old == new:
        raise ToolError("The old and new names are the same.")


def _only_definition(name: str, sources: list[Source]) -> Unit | None:
    found = [unit for source in sources for unit in source.units if unit.is_named(name)]
    if len({(unit.path, unit.name) for unit in found}) > 1:
        places = ", ".join(f"{unit.name} in {unit.path}" for unit in found[:5])
        raise ToolError(f"{name} has several definitions: {places}. Say which.")
    return found[0] if found else None


def _check_free(at: Unit, old: str, new: str, sources: list[Source]) -> None:
    wanted = at.name.removesuffix(old) + new
    if at.short_name == old and any(unit.name == wanted for unit in home_of(at, sources).units):
        raise ToolError(f"{at.path} already defines {wanted}. Choose another name.")
    if family_of(at.path) == "python" and keyword.iskeyword(new):
        raise ToolError(f"{new} is a keyword. Choose another name.")


async def _mentions(servers: LanguageServers, at: Unit, old: str, new: str, sources: list[Source]) -> list[Mention]:
    origin = origin_of(old, at, sources)
    if origin is None:
        raise ToolError(f"{old} is not in {at.path}.")
    guess = await asyncio.to_thread(usages_of, old, at, origin, sources)
    files = [source.file for source in sources]
    if spots := await servers.renamed(origin.spot, files, new):
        known = _mentions_at(spots, at, sources)
        unresolved = await _unresolved(servers, guess, spots, files)
        guess = Usages(known + unresolved.sure, unresolved.doubtful)
    if guess.doubtful:
        names = {source.file.path: source.path for source in sources}
        places = ", ".join(f"{names[mention.spot.path]}:{mention.spot.line}" for mention in guess.doubtful[:8])
        raise ToolError(f"Another type has a {old} too, and it is unclear which is meant at {places}. Edit each use.")
    return guess.sure


def _mentions_at(spots: set[Spot], at: Unit, sources: list[Source]) -> list[Mention]:
    known = [mention for source in sources for mention in source.mentions if mention.spot in spots]
    # Where the server renames `{ old }`, it may or may not have followed the key.
    follows_key = any(mention.role in ("member", "label") for mention in known) and "." not in at.name
    if follows_key:
        return [replace(mention, role="plain") for mention in known]
    return known


async def _unresolved(servers: LanguageServers, guess: Usages, spots: set[Spot], files: list[TextFile]) -> Usages:
    """Return the guesses that the server skipped and cannot resolve, such as a method of a parameter with no type."""
    skipped = [mention for mention in guess.sure + guess.doubtful if mention.spot not in spots]
    defined = await servers.definitions([mention.spot for mention in skipped], files) or {}
    unresolved = {mention for mention in skipped if not defined.get(mention.spot)}
    sure = [mention for mention in guess.sure if mention in unresolved]
    doubtful = [mention for mention in guess.doubtful if mention in unresolved]
    return Usages(sure, doubtful)


def _check_not_hidden(mentions: list[Mention], new: str, sources: list[Source]) -> None:
    """Refuse a rename after which a use would mean a local variable that has the new name already."""
    renamed = {mention for mention in mentions if mention.role in ("plain", "local", "shorthand")}
    for source in sources:
        if new in source.file.text and (here := renamed.intersection(source.mentions)):
            scopes = [source.around(mention)[-1:] for mention in here]
            for other in Source.read(source.path, source.file, new).mentions:
                if other.role == "local" and source.around(other)[-1:] in scopes:
                    raise ToolError(f"{source.path}:{other.spot.line} has a {new} already. Choose another name.")


def _is_only_this(name: str, renamed: list[Mention], sources: list[Source]) -> bool:
    """Whether a comment that has the name must mean what is renamed: it is no plain word, and nothing else has it."""
    spots = {mention.spot for mention in renamed}
    is_compound = re.search(r"[^\W_]_[^\W_]|[a-z][A-Z]", name) is not None
    return is_compound and bool(spots) and all(m.spot in spots for source in sources for m in source.mentions)


def _change(source: Source, mentions: list[Mention], old: str, new: str) -> FileChange | None:
    texts = {
        m.spot: f"{old}: {new}" if m.role == "shorthand" else new for m in mentions if m.spot.path == source.file.path
    }
    if not texts:
        return None
    spans = [(spot.line, spot.column, spot.column + len(old), text) for spot, text in sorted(texts.items())]
    change = source.file.replace_spans(spans)
    after = (change.after or b"").decode("utf-8-sig", errors="replace")
    if errors := new_syntax_errors(source.path, source.file.text, after):
        raise ToolError(f"The name {new} would break {source.path} ({errors[0]}). Choose another name.")
    return change
