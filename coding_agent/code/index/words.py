"""Turning code and questions into the same words."""

import re
from dataclasses import dataclass
from functools import lru_cache

MAX_TERMS = 48

_TOKEN = re.compile(r"[^\W\d]\w+")
_BOUNDARY = re.compile(r"_+|(?<=[a-z\d])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_NAME = re.compile(r"(`?)([\w$]+(?:(?:[./-]|::)[\w$]+)*)(\(?)")
_LOOKS_LIKE_CODE = re.compile(r"[_./:]|.[A-Z]")
_STOP_WORDS = frozenset(
    re.findall(
        r"\w+",
        """about after also am an and any are as at be because been being but by can code could did do does doesn don
        each explain fix for from function had has have hello here hey hi how if in instead into is isn it its just me
        my no not of ok okay on only or our please should so some such tell than thank thanks that the their them then
        there these they this those to up us was we were what when where whether which while who why will with would
        yes you your""",
    )
)


@dataclass(frozen=True)
class Query:
    terms: tuple[str, ...]  # The words that carry meaning, in lower case.
    names: tuple[str, ...]  # What is spelled as code: `total`, total(), Cart.total, unit_price, src/cart.py.
    bare: tuple[str, ...]  # Other words as they were typed, since any may be a name too.

    @classmethod
    def parse(cls, question: str) -> "Query":
        question = question[:4000]
        terms = [word for word in words(question).split() if word not in _STOP_WORDS]
        names: list[str] = []
        bare: list[str] = []
        for tick, name, bracket in _NAME.findall(question):
            if tick or bracket or _LOOKS_LIKE_CODE.search(name):
                names.append(name.replace("::", "."))
            elif name.lower() not in _STOP_WORDS:
                bare.append(name)
        return cls(_distinct(terms), _distinct(names), _distinct(bare))


def words(text: str) -> str:
    """The text's words in lower case, with identifiers in their parts. The store stems them."""
    return " ".join(map(_parts, _TOKEN.findall(text)))


@lru_cache(maxsize=50_000)
def _parts(identifier: str) -> str:
    return " ".join(part.lower() for part in _BOUNDARY.split(identifier) if len(part) > 1)


def _distinct(items: list[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(items))[:MAX_TERMS]
