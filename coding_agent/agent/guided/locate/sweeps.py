"""A change that is due in many files. A search finds them more surely than a model lists them."""

import re
from collections.abc import Sequence
from pathlib import PurePosixPath

from coding_agent.agent.guided.locate.exclusions import Exclusions
from coding_agent.agent.guided.locate.ranking import in_named_folders, named_files, paths_in
from coding_agent.agent.guided.locate.views import readable
from coding_agent.agent.guided.turn import Turn
from coding_agent.code.edit.document import Document
from coding_agent.code.edit.patch import MAX_HITS
from coding_agent.code.grammars import whole_name
from coding_agent.code.index.roles import is_own_code, weight
from coding_agent.code.index.words import Query, words
from coding_agent.core.errors import ToolError

MAX_WORDS = 30
MAX_FILES = 40

_PLACE = re.compile(r"\b(?:in|under|inside) (?:the )?`?[\w./-]+|(?<![\w./-])[\w./-]+/", re.IGNORECASE)

Sweep = tuple[str, list[str]]  # The word that marks each place, and the files that have it.


async def sweep_by_word(turn: Turn, exclusions: Exclusions) -> Sweep | None:
    """The source files that have the word which is to change. The model picks it from those that occur."""
    wanted, sites = turn.intent.wanted, {}
    for said in list(dict.fromkeys(re.findall(r"[\w$.]*\w", wanted)))[:MAX_WORDS]:
        for word in _with_singular(said):
            if paths := await source_with(turn, word, exclusions):
                sites[word] = paths
                break
    if not sites:
        return None
    word = next(iter(sites))
    if len(sites) > 1:
        word = await turn.model.choose(f"{wanted}\n\nWhich word must I search the code for?", "search_for", list(sites))
    return _within_the_limit(word, sites[word])


async def sweep_by_name(turn: Turn, exclusions: Exclusions) -> Sweep | None:
    """The files that have the code which the request spells after "all", if they are several and none defines it."""
    wanted = turn.intent.wanted
    names = [name for name in Query.parse(wanted).names if not paths_in(name) and "/" not in name]
    if not names or not re.search(rf"\b(?:all|every|each) (?:[\w-]+ ){{0,2}}`?{re.escape(names[0])}", wanted, re.I):
        return None
    if await turn.project.index.named(names[0]):
        return None
    for word in _with_singular(names[0]):
        if len(paths := await source_with(turn, word, exclusions)) > 1:
            return _within_the_limit(word, paths)
    return None


async def sweep_like(turn: Turn, paths: Sequence[str], exclusions: Exclusions) -> Sweep | None:
    """All files of one type that have those words of the request which each of `paths` has."""
    documents = readable(turn.untouched, paths)
    suffixes = {PurePosixPath(path).suffix for path in paths}
    is_enforced = not turn.intent.exclusions or exclusions.enforce(turn.intent, documents)
    if len(documents) < 2 or len(suffixes) > 1 or not is_enforced:
        return None
    terms = Query.parse(turn.intent.wanted).terms
    shared = [term for term in terms if all(_has_words(document, [term]) for document in documents)]
    if not shared:
        return None
    word = max(shared, key=len)
    alike = [path for path in await _files_with(turn, word, exclusions) if PurePosixPath(path).suffix in suffixes]
    found = [one.path for one in readable(turn.untouched, alike) if _has_words(one, shared) and weight(one.path) == 1]
    return _within_the_limit(word, list(dict.fromkeys([*paths, *found])))


async def source_with(turn: Turn, word: str, exclusions: Exclusions) -> list[str]:
    """The source files in the request's scope whose code has a word."""
    paths = filter(is_own_code, await _files_with(turn, word, exclusions))
    return [document.path for document in readable(turn.untouched, paths) if has_in_code(document, word)]


def has_in_code(document: Document, word: str) -> bool:
    return re.search(whole_name(word), document.folded(document.whole)) is not None


async def _files_with(turn: Turn, word: str, exclusions: Exclusions) -> list[str]:
    """The files or folders that the request names narrow the search."""
    patch, wanted = turn.untouched, turn.intent.wanted
    files = await patch.files()
    in_folders = in_named_folders(files, " ".join(_PLACE.findall(wanted)))
    scope = set(named_files(patch, files, wanted) or in_folders or files) - exclusions.paths
    hits = await patch.tree.search(word, literal=True, word=True, ignore_case=True, limit=MAX_HITS)
    return [path for path in dict.fromkeys(hit.path for hit in hits) if path in scope and turn.may_write(path)]


def _with_singular(word: str) -> list[str]:
    """People write "the console.logs"."""
    return list(dict.fromkeys([word, word.removesuffix("s") or word]))


def _has_words(document: Document, terms: Sequence[str]) -> bool:
    return set(terms) <= set(words(document.folded(document.whole)).split())


def _within_the_limit(word: str, paths: list[str]) -> Sweep:
    if len(paths) > MAX_FILES:
        raise ToolError(f"`{word}` is in {len(paths)} files, and I draft {MAX_FILES} at most. Name the files.")
    return word, paths
