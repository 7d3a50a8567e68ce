"""The ending of a turn, written by code from the patch itself."""

from collections.abc import Sequence
from dataclasses import dataclass

from coding_agent.agent.guided.turn import Place
from coding_agent.code.edit.patch import Patch
from coding_agent.code.outline import Unit
from coding_agent.core.history import CheckReport

_MOST_NAMES = 4


@dataclass(frozen=True)
class Outcome:
    text: str
    failed: bool = False
    places: tuple[Place, ...] = ()
    check: CheckReport | None = None


def touched(patch: Patch, path: str) -> list[Unit]:
    """The innermost definitions that are new or differ."""
    old, new = patch.original(path), patch.document(path)
    were = set(map(old.text_of, old.definitions))
    found = [unit for unit in new.definitions if new.text_of(unit) not in were]
    return [unit for unit in found if unit.name != "exports" and not any(map(unit.contains, found))]


def places(patch: Patch) -> tuple[Place, ...]:
    return tuple((path, name) for path in patch.changed for name in [u.name for u in touched(patch, path)][:2] or [""])


def account(patch: Patch) -> str:
    lines = [_line(patch, path) for path in patch.changed]
    return lines[0] if len(lines) == 1 else "\n".join(f"- {line}" for line in lines)


def some(names: Sequence[str]) -> str:
    listed = ", ".join(f"`{name}`" for name in names[:_MOST_NAMES])
    return listed if len(names) <= _MOST_NAMES else f"{listed} and {len(names) - _MOST_NAMES} more"


def _line(patch: Patch, path: str) -> str:
    if patch.deletes(path) or patch.is_new(path):
        return f"{'Deleted' if patch.deletes(path) else 'Created'} {path}."
    old, new = patch.original(path), patch.document(path)
    written = [unit.name for unit in touched(patch, path) if unit.kind != "constant" or not unit.name.islower()]
    names = {
        "added": [name for name in written if not old.named(name)],
        "changed": [name for name in written if old.named(name)],
        "removed": [unit.name for unit in old.definitions if not new.named(unit.name)],
    }
    done = " and ".join(f"{verb} {some(listed)}" for verb, listed in names.items() if listed)
    return f"{done[0].upper()}{done[1:]} in {path}." if done else f"Changed {path}."
