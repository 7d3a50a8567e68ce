"""Turning code and questions into the same words."""

import re
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise
from typing import TypeVar

MAX_TERMS = 48
MAX_QUESTION = 4000

T = TypeVar("T")

_TOKEN = re.compile(r"[^\W\d]\w+|\d{3,}")
_BOUNDARY = re.compile(r"_+|(?<=[a-z\d])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_UNSPACED = re.compile(r"[\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]+")  # Japanese, Chinese and Korean.
_NAME = re.compile(r"(`?)([\w$]+(?:(?:[./-]|::)[\w$]+)*)(\(?)")
_LOOKS_LIKE_CODE = re.compile(r"[_./:]|.[A-Z]")
_LOCATION = re.compile(r"""(?<![\w./-])([\w./-]+\.\w+)(?:[:(]|["']?,? line )(\d{1,9})""")
_MISSTEMMED = {"added": "add", "adding": "add"}  # Porter's stemmer makes "ad" of them.
# Talk is rare in code, so BM25 would take these for the most telling words of a question.
_STOP_WORDS = frozenset(
    re.findall(
        r"\w+",
        """about actually after again also although always am an and any anymore are aren as at be because been being
        broken bug but by can cannot code come comes could did didn do does doesn don each either even every expected
        explain fine fix for from function give gives goes going got had happen happens has have hello here hey hi how
        if in instead into is isn it its just let like ll me method might more much must my need needs never no not
        now of ok okay on only or other our ours out please really seems shall should shouldn since so some something
        still such sure tell than thank thanks that the their them then there these they thing things this those
        though to too up us used ve very want was wasn we were what when where whether which while who why will with
        won would wrong yes yet you your""",
    )
)


@dataclass(frozen=True)
class Query:
    terms: tuple[str, ...]  # The words that carry meaning, in lower case.
    pairs: tuple[tuple[str, str], ...]  # Those that stand side by side.
    names: tuple[str, ...]  # What is spelled as code: `total`, total(), Cart.total, unit_price, src/cart.py.
    bare: tuple[str, ...]  # Other words as they were typed, since any may be a name too.
    locations: tuple[tuple[str, int], ...]  # Files and lines, as in a traceback.

    @classmethod
    def parse(cls, question: str) -> "Query":
        question = question[:MAX_QUESTION]
        said = words(question).split()
        terms = [word for word in said if word not in _STOP_WORDS]
        terms += [_MISSTEMMED[word] for word in terms if word in _MISSTEMMED]
        pairs = [pair for pair in pairwise(said) if _STOP_WORDS.isdisjoint(pair)]
        names: list[str] = []
        bare: list[str] = []
        for tick, name, bracket in _NAME.findall(_UNSPACED.sub(" ", question)):
            if tick or bracket or _LOOKS_LIKE_CODE.search(name):
                names.append(name.replace("::", "."))
            elif name.lower() not in _STOP_WORDS:
                bare.append(name)
        locations = [(path.removeprefix("./"), int(line)) for path, line in _LOCATION.findall(question)]
        return cls(_distinct(terms), _distinct(pairs), _distinct(names), _distinct(bare), _distinct(locations))


def words(text: str) -> str:
    """The text's words in lower case, with identifiers in their parts. The store stems them."""
    return " ".join(map(_parts, _TOKEN.findall(text if text.isascii() else _UNSPACED.sub(_character_pairs, text))))


def is_spoken_of(name: str, text: str) -> bool:
    """Whether a text has a name, as it is spelled or as its words: "merge sort" for merge_sort."""
    return bool(words(name)) and f" {words(name)} " in f" {words(text)} "


def shares_a_word(name: str, text: str) -> bool:
    return not stems(name).isdisjoint(telling_stems(text))


def telling_stems(text: str) -> set[str]:
    """The stems of the words that carry meaning."""
    return stems(" ".join(Query.parse(text).terms))


def stems(text: str) -> set[str]:
    """The text's words, without a plural's ending."""
    return {word.removesuffix("s") for word in words(text).split()}


def _character_pairs(run: re.Match[str]) -> str:
    """Split a run of characters into pairs. Where no spaces part the words, every two characters stand in for one."""
    return " ".join(["", *map("".join, pairwise(run[0])), ""])


@lru_cache(maxsize=50_000)
def _parts(identifier: str) -> str:
    return " ".join(part.lower() for part in _BOUNDARY.split(identifier) if len(part) > 1)


def _distinct(items: list[T]) -> tuple[T, ...]:
    return tuple(dict.fromkeys(items))[:MAX_TERMS]
