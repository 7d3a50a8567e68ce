"""Which files are the project's own source, and which only stand beside it."""

import re
from collections.abc import Collection, Sequence

from coding_agent.code.grammars import language_of

_SIDE_WEIGHT = 0.35
_TEST = re.compile(
    r"(^|/)(tests?|specs?|__tests__|testdata|fixtures|e2e)/|(^|/)(test_|conftest)|[._](test|spec)s?\."
    r"|(^|/)tests\.(py|rs)$|Tests?\.(java|cs|php)$"
)
# Each kind of file that is not the project's own source, and the words that ask for it.
_SIDE_FILES = {
    _TEST: {"test", "tests", "spec"},
    re.compile(r"(^|/)docs?/|\.(md|mdx|rst|txt|adoc)$|(^|/)(LICENSE|CHANGE|METADATA|PKG-INFO)"): {
        *("doc", "docs", "documentation", "readme", "changelog")
    },
    re.compile(r"(^|/)(examples?|samples?|benchmarks?)/"): {"example", "examples", "sample", "benchmark", "benchmarks"},
    re.compile(r"(^|/)(_?vendor(ed)?|third_party|dist|build)/|\.pb\.go$|_pb2\.py$"): {
        "vendor",
        "vendored",
        "generated",
    },
    re.compile(r"\.d\.[cm]?ts$|\.pyi$"): {"stub", "stubs", "typings", "declaration", "declarations"},
}
# Whoever says that a test fails is after the code that it tests.
_FAILING = {"fail", "fails", "failed", "failing", "pass", "passes", "passing"}


def weight(path: str, terms: Sequence[str] = ()) -> float:
    """Tests, docs, examples, stubs and vendored code count for less, unless they are asked for."""
    for pattern, asking in _SIDE_FILES.items():
        if pattern.search(path):
            return _SIDE_WEIGHT if asking.isdisjoint(terms) or not _FAILING.isdisjoint(terms) else 1.0
    return 1.0


def has_role(path: str, terms: Collection[str]) -> bool:
    """Whether a file is of a kind that these words name, such as "tests" or "docs"."""
    return any(pattern.search(path) and not asking.isdisjoint(terms) for pattern, asking in _SIDE_FILES.items())


def is_test(path: str) -> bool:
    return _TEST.search(path) is not None


def is_docs(path: str) -> bool:
    return re.search(r"\.(md|mdx|rst|adoc)$|(^|/)(README|CHANGE)[A-Z]*(\.txt)?$", path) is not None


def is_own_code(path: str) -> bool:
    return language_of(path) is not None and weight(path) == 1


def has_several_sources(files: Sequence[str]) -> bool:
    return sum(map(is_own_code, files)) > 1


def importance(path: str) -> tuple[float, bool]:
    """A sort key that puts the project's own source first."""
    return -weight(path), language_of(path) is None
