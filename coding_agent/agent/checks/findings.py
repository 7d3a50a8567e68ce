"""What reading a turn's edits shows to be wrong, whether or not a test would notice."""

import re
from collections.abc import Collection, Sequence
from contextlib import suppress
from functools import reduce
from pathlib import Path

from coding_agent.code.edit.patch import Patch
from coding_agent.code.grammars import language_of
from coding_agent.code.validate import find_problems
from coding_agent.core.actions import FileChange
from coding_agent.core.errors import ToolError

_MOST_SHOWN = 6
_MOST_BY_COMMANDS = 40


async def findings(patch: Patch, changes: Sequence[FileChange], edited: Collection[Path], said: str) -> str:
    """One to a line. A loss is taken as meant if the task or the answer names it, or its file was deleted.

    Code that only commands changed is not judged, but it is read: a definition may have moved there.
    """
    own = [change for change in changes if change.path in edited]
    if not own:
        return ""
    others = [change for change in changes if change.path not in edited and language_of(change.path.name)]
    for change in others[:_MOST_BY_COMMANDS]:
        with suppress(ToolError):  # It is no text.
            patch = patch.including(change)
    unjudged = set(patch.changed)
    patch = reduce(Patch.including, own, patch)
    may_remove = {*re.findall(r"\w+", said), *filter(patch.deletes, patch.changed)}
    try:
        problems = await find_problems(patch, may_remove)
    except ToolError:  # A search timed out, or a file has gone.
        return ""
    # Here the model decides what to keep.
    lines = list(dict.fromkeys(str(one).removesuffix(" Keep it.") for one in problems if one.path not in unjudged))
    return "\n".join(lines[:_MOST_SHOWN] + [f"And {len(lines) - _MOST_SHOWN} more."] * (len(lines) > _MOST_SHOWN))
