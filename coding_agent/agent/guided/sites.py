"""The work list of an "everywhere" task: what to search for, and each place where that stands."""

import re
from contextlib import suppress
from dataclasses import dataclass

from coding_agent.agent.guided import wording
from coding_agent.agent.guided.job import Job
from coding_agent.agent.guided.source import Source
from coding_agent.code.grammars import ancestors, language_of, parse
from coding_agent.code.index.words import Query
from coding_agent.core.errors import ToolError
from coding_agent.core.moves import Moves, wait

_MOST_HITS = 2000
_OTHER = "something else"
FILLER = frozenset(
    re.findall(
        r"\w+",
        """a all and calls call code codebase convert change delete drop each every everywhere file files find fix for
        from get in instead it its line lines make of occurrences on out our please project remove replace repo rid
        search statement statements strip take the them these this those throughout to use uses usages whole with""",
    )
)


@dataclass(frozen=True)
class Site:
    source: Source
    line: int
    columns: tuple[tuple[int, int], ...]


def find_sites(job: Job) -> Moves[tuple[str, list[Site]]]:
    """The text that the task is about, and where it stands. Without sites, the text is what was looked for."""
    text = job.item.text
    files = yield from wait(job.project.named_files(text))
    folder = yield from wait(job.project.named_folder(text))
    scope = (*files, *([f"{folder}/"] if folder else []))
    before_the_new = re.split(r"\b(?:with|by|to|into)\b", wording.unquoted(text))[0]
    subject = text[: len(before_the_new)] if wording.lead(text) == "change" else text
    subject = re.sub(r"(?i)\b(?:type|java)script\b", "", subject)
    names = [name for name in Query.parse(subject).names if not any(name.strip("/") in path for path in scope)]
    spelled = [*wording.quoted(subject), *names]
    for term in spelled:
        if sites := (yield from wait(sites_of(job, term, scope))):
            return term, sites
    if spelled and wording.lead(text) != "add":
        return spelled[0], []
    words = [word for word in re.findall(r"\w{2,}", subject) if word.lower() not in FILLER and word != folder]
    found: dict[str, list[Site]] = {}
    for word in words[:8]:
        for term in (word, word.removesuffix("s")):
            if sites := (yield from wait(sites_of(job, term, scope, in_code=True))):
                found[term] = sites
                break
    question = f"Task: {job.task}\nWhich text should I search for to find every place?"
    term = yield from job.model.choose(f"{question} One of: {', '.join([*found, _OTHER])}", "search", [*found, _OTHER])
    if term in found:
        return term, found[term]
    term = yield from job.model.name(f"{question} Give a short piece of code, as it stands in the files.", "search")
    return term, (yield from wait(sites_of(job, term, scope))) if term else []


async def sites_of(job: Job, term: str, scope: tuple[str, ...], in_code: bool = False) -> list[Site]:
    """Comments, strings and other files count only where the code itself has no hit."""
    pattern = re.compile(r"(?<![\w$])" * term[0].isalnum() + re.escape(term) + r"(?![\w$])" * term[-1].isalnum())
    code, elsewhere = [], []
    for hit in await job.project.tree.search(term, literal=True, limit=_MOST_HITS):
        if scope and not hit.path.startswith(scope):
            continue
        with suppress(ToolError):  # A binary or read-only file.
            job.project.paths.writable(hit.path)
            source = job.source(hit.path)
            line = source.lines[hit.line - 1] if hit.line <= len(source.lines) else ""
            spans = tuple(match.span() for match in pattern.finditer(line))
            if real := tuple(span for span in spans if _is_code(source, hit.line, span[0])):
                code.append(Site(source, hit.line, real))
            elif spans:
                elsewhere.append(Site(source, hit.line, spans))
    is_quoted_text = term in wording.quoted(job.item.text) and f"`{term}`" not in job.task
    if wording.is_about_prose(job.item.text) or is_quoted_text:
        return sorted(code + elsewhere, key=lambda site: (site.source.path, site.line))
    return code or ([] if in_code else elsewhere)


def _is_code(source: Source, line: int, column: int) -> bool:
    if language_of(source.path) is None or (tree := parse(source.path, source.file.text)) is None:
        return False
    point = (line - 1, len(source.lines[line - 1][:column].encode()))
    node = tree.root_node.descendant_for_point_range(point, point)
    around = [node, *ancestors(node)][:2] if node else []
    return not any(
        part.is_named and re.search("comment|^string(_fragment|_content|_literal)$", part.type) for part in around
    )
