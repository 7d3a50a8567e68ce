"""The ending of a turn, written by code from the patch itself."""

from dataclasses import dataclass

from coding_agent.agent.verify.coverage import quoted
from coding_agent.code.edit.patch import Patch
from coding_agent.core.history import Confidence
from coding_agent.workspace.diffs import unified_diff


@dataclass(frozen=True)
class Outcome:
    text: str
    failed: bool = False
    patch: Patch | None = None  # What was applied.
    confidence: Confidence | None = None
    about: tuple[str, ...] = ()  # The files that an answer speaks of.
    asks_where: bool = False  # It has failed, and asks the user for the file or the function.


def diff_of(patch: Patch) -> str:
    return "".join(unified_diff(change, patch.paths.display(change.path)) for change in patch.changes())


def describe_patch(patch: Patch) -> str:
    lines = [_describe_file(patch, path) for path in patch.changed]
    return lines[0] if len(lines) == 1 else "\n".join(f"- {line}" for line in lines)


def _describe_file(patch: Patch, path: str) -> str:
    if patch.deletes(path):
        return f"Deleted {path}."
    if patch.is_new(path):
        return f"Created {path}."
    old, new = patch.original(path), patch.document(path)
    written = [unit.name for unit in patch.touched(path)]
    names = {
        "added": [name for name in written if not old.named(name)],
        "changed": [name for name in written if old.named(name)],
        "removed": [unit.name for unit in old.definitions if not new.named(unit.name)],
    }
    done = " and ".join(f"{verb} {quoted(listed)}" for verb, listed in names.items() if listed)
    return f"{done[0].upper()}{done[1:]} in {path}." if done else f"Changed {path}."
