"""The figures and names in a bug report, an output or some code."""

import re
from decimal import Decimal

_VALUE = re.compile(r"(?<![\w.])-?\d+(?:[.,:/-]\d+)*|[^\W\d]\w+")
_NUMBER = re.compile(r"-?\d+(?:,\d{3})*(?:\.\d+)?")

Value = Decimal | str  # A number, or else a word, date or time in lower case.


def written_values(text: str) -> list[str]:
    return list(dict.fromkeys(_VALUE.findall(text)))


def values_in(text: str) -> set[Value]:
    found = written_values(text)
    return {Decimal(value.replace(",", "")) if _NUMBER.fullmatch(value) else value.lower() for value in found}


def figures_in(text: str) -> list[str]:
    return list(filter(is_a_figure, written_values(text)))


def is_a_figure(value: str) -> bool:
    return value[0] in "-0123456789"


ROUND_NUMBERS = values_in("0 1 2 10 60 100")  # Any example may have these by chance.
