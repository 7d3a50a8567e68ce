"""What reading a change shows to be wrong, whether or not a test would notice."""

import re
from collections.abc import Collection, Sequence
from pathlib import Path

from coding_agent.code.edit.patch import Patch
from coding_agent.code.grammars import family_of, language_of
from coding_agent.code.lsp.servers import LanguageServers
from coding_agent.code.validate.problem import Problem
from coding_agent.code.validate.reading import find_problems
from coding_agent.core.actions import FileChange
from coding_agent.core.errors import ToolError
from coding_agent.tools.hazards import Inspection
from coding_agent.workspace.encoding import is_binary

MAX_SHOWN = 6
MAX_BY_COMMANDS = 40
MAX_BYTES = 2 * 2**20


async def proofread(patch: Patch, changes: Sequence[FileChange], edited: Collection[Path], said: str) -> str:
    """The problems of applied edits, one to a line. A loss is taken as meant if it was `said`, or its file deleted.

    Code that only commands changed is not judged, but it is read: a definition may have moved there.
    """
    changes = text_changes(changes)
    own = [change for change in changes if change.path in edited]
    if not own:
        return ""
    others = [change for change in changes if change.path not in edited and language_of(change.path.name)]
    patch = patch.including(*others[:MAX_BY_COMMANDS])
    unjudged = set(patch.changed)
    patch = patch.including(*own)
    may_remove = {*re.findall(r"\w+", said), *filter(patch.deletes, patch.changed)}
    try:
        problems = await find_problems(patch, may_remove)
    except ToolError:  # A search timed out, or a file has gone.
        return ""
    # Here the model decides what to keep.
    lines = list(dict.fromkeys(str(one).removesuffix(" Keep it.") for one in problems if one.path not in unjudged))
    if len(lines) > MAX_SHOWN:
        lines[MAX_SHOWN:] = [f"And {len(lines) - MAX_SHOWN} more."]
    return "\n".join(lines)


def text_changes(changes: Sequence[FileChange]) -> list[FileChange]:
    """Those that are worth reading: text, of a size that a person wrote."""
    return [change for change in changes if _is_small_text(change.before) and _is_small_text(change.after)]


def _is_small_text(content: bytes | None) -> bool:
    return content is None or (len(content) <= MAX_BYTES and not is_binary(content))


def hazards(patch: Patch) -> list[Problem]:
    """What the editor would send back, had a model made the same edit with a tool."""
    changes = patch.changes()
    leaving = frozenset(change.path for change in changes if change.deletes)
    return [
        Problem(patch.paths.display(change.path), hazard.partition(". ")[0].removesuffix(".") + ".")
        for change in changes
        if not change.deletes
        for hazard in Inspection(patch.paths, change, leaving).hazards()
    ]


async def type_errors(servers: LanguageServers, patch: Patch, path: str, only_new: bool = True) -> list[Problem]:
    """A language server's errors in one file, with the whole patch in its sight."""
    before, document = patch.original(path).text if only_new else "", patch.document(path)
    related = [other for other in patch.changed if family_of(other) == family_of(path)]
    others = {patch.paths.resolve(other): patch.document(other).text for other in related}
    problems = []
    for found in await servers.new_problems(patch.paths.resolve(path), before, document.text, others) or []:
        line = "".join(document.lines[found.line - 1 : found.line]).strip()
        problems.append(Problem(path, f"`{line}` has an error: {found.summary}", found.line, repairable=True))
    return problems
