"""Whether a new value follows from a request. A small model slips in its sums, and makes figures up."""

import math
import re
from collections.abc import Iterator
from decimal import Decimal

MAX_FACTOR = 10

_FIGURE = re.compile(r"(?<![\w.])\d+(?:,\d{3})*(?:\.\d+)?")
_ABBREVIATED = re.compile(r"[\d.]+(?:[kKM]\b| (?:hundred|thousand|million))")
_NUMERALS = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve")
_WORDS = {word: value for value, word in enumerate(_NUMERALS)}
_WORDS |= {"half": 2, "halve": 2, "double": 2, "twice": 2, "triple": 3}
_UNITS = (1, 7, 24, 60, 100, 1000, 1024, 1440, 3600, 60_000, 86_400, 1_000_000, 1024**2, 3_600_000)
_TERM = r"\d[\d_]*(?:\.\d+)?"
_PRODUCT = rf"{_TERM}(?: *\* *{_TERM})*"
_SUM = re.compile(rf"(?:max\(|min\()?(?P<left>-?{_PRODUCT})(?: *(?P<sign>[-+/]) *(?P<right>{_PRODUCT}))?")


def figure_values(text: str) -> set[Decimal]:
    return {Decimal(figure.replace(",", "")) for figure in _FIGURE.findall(text)}


def amounts_in(text: str) -> set[Decimal]:
    """The figures, and the numbers in words. One such as "5k" is not what its digits say."""
    text = _ABBREVIATED.sub("", text)
    spelled = {Decimal(_WORDS[word]) for word in re.findall(r"\w+", text.lower()) if word in _WORDS}
    return figure_values(text) | spelled


def value_of(text: str) -> Decimal | None:
    """The sum that a text opens with, such as `6 * 3600` or `11.00 + 0.50`. A model writes a condition as `max`."""
    found = _SUM.match(text)
    if found is None:
        return None
    left, right = _product(found["left"]), _product(found["right"] or "0")
    if found["sign"] == "/":
        return left / right if right else None
    return left - right if found["sign"] == "-" else left + right


def follows_from(amount: Decimal, old: Decimal, new: Decimal) -> bool:
    """Whether the new value is the amount in some unit, or the old value changed by it."""
    return new in _results(amount, old)


def is_plausible(old: str, new: Decimal) -> bool:
    """A value in the wrong unit is far from the old one, or has decimals where that had none."""
    if new < 0 <= Decimal(old):
        return False
    if "." not in old and new != new.to_integral_value():
        return False
    smaller, larger = sorted([abs(Decimal(old)), abs(new)])
    return smaller == 0 or larger <= smaller * MAX_FACTOR


def written_like(old: str, value: Decimal, request: str) -> str:
    """The value as the request spells it, since 3.10 may be a version. Else it gets the old one's decimals."""
    for figure in _FIGURE.findall(request):
        has_the_old_form = ("." in figure) == ("." in old) and "," not in figure and "_" not in old
        if has_the_old_form and Decimal(figure) == value:
            return str(figure)
    decimals = max(len(old.partition(".")[2]), len(f"{value.normalize():f}".partition(".")[2]))
    return f"{value:,.{decimals}f}".replace(",", "_" if "_" in old else "")


def _product(text: str) -> Decimal:
    return Decimal(math.prod(Decimal(term.replace("_", "")) for term in text.split("*")))


def _results(amount: Decimal, old: Decimal) -> Iterator[Decimal]:
    for unit in _UNITS:
        for converted in (amount * unit, amount / unit):
            yield from (converted, -converted, old + converted, old - converted)
    yield from (old * amount, old + old * amount / 100, old - old * amount / 100)
    if amount:
        yield old / amount
