"""Telling a program's options from its operands."""

from collections.abc import Sequence
from dataclasses import dataclass, field

_MAX_CLUSTER = 12


@dataclass
class Arguments:
    options: list[str] = field(default_factory=list)
    operands: list[str] = field(default_factory=list)
    values: list[tuple[str, str]] = field(default_factory=list)  # Of the options known to take one.
    attached: list[str] = field(default_factory=list)  # What may be the value of any other option.

    def has(self, names: str) -> bool:
        """Whether any of these options is given. Most programs accept the start of a long one."""
        return any(
            name == option or (len(option) > 2 and name.startswith(option))
            for name in names.split()
            for option in self.options
        )


def split(words: Sequence[str], valued: str = "") -> Arguments:
    """`valued` names the options that take a value."""
    arguments = Arguments()
    takes_value = valued.split()
    rest = iter(words)
    for word in rest:
        if word == "--":
            arguments.operands += rest
        elif word == "-" or not word.startswith("-"):
            arguments.operands.append(word)
        else:
            for option, value in _options(word):
                arguments.options.append(option)
                if option in takes_value:
                    arguments.values.append((option, next(rest, "") if value is None else value))
                    break
                if value:
                    arguments.attached.append(value)
    return arguments


def _options(word: str) -> list[tuple[str, str | None]]:
    """Each option in a word, with what follows it there."""
    if word.startswith("--"):
        name, equals, value = word.partition("=")
        return [(name, value if equals else None)]
    options: list[tuple[str, str | None]] = []
    for end, letter in enumerate(word[1:], start=2):
        rest = word[end:] if end < _MAX_CLUSTER else ""
        options.append((f"-{letter}", rest or None))
    return options
