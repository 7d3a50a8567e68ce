"""Allow rules: the first words of a command, `exact:COMMAND`, `background:RULE`, `web:HOST` or `mcp:SERVER[:TOOL]`."""

import shlex
from collections.abc import Collection, Iterable
from functools import lru_cache

from coding_agent.guard.effects import EXACT, Effect
from coding_agent.guard.programs.wrappers import parts_of
from coding_agent.guard.shell.parts import Assignment, Invocation

BACKGROUND = "background:"


def covers(rules: Collection[str], effect: Effect, outside: bool) -> bool:
    """To leave the sandbox, a rule must name the real program: `python` does not cover `python -m pip install`."""
    if effect.rule.startswith(EXACT) and effect.rule in rules:
        return True
    shortest = effect.launcher + 1 if outside else 1
    return any(
        len(prefix) >= shortest and effect.words[: len(prefix)] == prefix
        for rule in rules
        for prefix in _prefixes(rule)
    )


def for_background(rules: Iterable[str]) -> list[str]:
    return [rule.removeprefix(BACKGROUND) for rule in rules if rule.startswith(BACKGROUND)]


def flags(rules: Iterable[str]) -> str:
    return " ".join(f"--allow {shlex.quote(rule)}" for rule in rules)


@lru_cache(maxsize=1024)
def _prefixes(rule: str) -> list[tuple[str, ...]]:
    """Return the first words that a rule allows.

    A rule is read as a command is, so that quotes and wrappers mean the same in both.
    """
    if rule.startswith((EXACT, BACKGROUND)):
        return []
    prefixes = []
    for part in parts_of(rule, frozenset({None})):
        if isinstance(part, Invocation):
            prefixes.append(tuple(part.texts))
        elif isinstance(part, Assignment):
            prefixes.append((f"{part.name}=",))
    return prefixes
