"""Translating a model's indentation into a file's."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise

_TAB_WIDTH = 4


def indent_of(line: str) -> str:
    return line[: len(line) - len(line.lstrip(" \t"))]


@dataclass(frozen=True)
class Reindenter:
    known: dict[int, str]  # For each width that the model quoted, the file's indentation there.
    model_step: int
    file_step: str

    @classmethod
    def learn(
        cls, quoted: Sequence[str], real: Sequence[str], new: Sequence[str], file: Sequence[str]
    ) -> "Reindenter | None":
        """None if the quoted lines nest otherwise than the real ones, since then they are different code."""
        lines = [(a, b) for a, b in zip(quoted, real, strict=True) if a.strip()]
        widths = sorted({(_width(a), _width(b)) for a, b in lines})
        if not widths or not _nest_alike(widths):
            return None
        known = {_width(a): indent_of(b) for a, b in lines}
        file_step = _first_step(real, file, new) or " " * _TAB_WIDTH
        if _only_shifted(widths):
            return cls(known, _width(file_step), file_step)
        return cls(known, _width(_first_step(quoted, new) or file_step), file_step)

    def apply(self, line: str) -> str:
        if not line.strip():
            return ""
        width = _width(line)
        anchor = max((known for known in self.known if known <= width), default=min(self.known))
        levels, spaces = divmod(width - anchor, self.model_step)
        base = self.known[anchor]
        indent = base + self.file_step * levels if levels >= 0 else base[: levels * len(self.file_step)]
        return indent + " " * spaces + line.lstrip(" \t")


def _nest_alike(widths: list[tuple[int, int]]) -> bool:
    """Whether each quoted width stands for one real width, and a deeper one for a deeper one."""
    return all(shallow[0] < deep[0] and shallow[1] < deep[1] for shallow, deep in pairwise(widths))


def _only_shifted(widths: list[tuple[int, int]]) -> bool:
    return len(widths) > 1 and len({real - quoted for quoted, real in widths}) == 1


def _first_step(*texts: Sequence[str]) -> str:
    return next(filter(None, map(_step, texts)), "")


def _width(line: str) -> int:
    return len(indent_of(line).expandtabs(_TAB_WIDTH))


def _step(lines: Iterable[str]) -> str:
    """The commonest step between neighbouring lines. One space is the alignment of a comment, not a level."""
    indents = [indent_of(line) for line in lines if line.strip()]
    pairs = (sorted(pair, key=len) for pair in pairwise(indents))
    steps = Counter(deep[len(shallow) :] for shallow, deep in pairs if deep.startswith(shallow))
    step = next((step for step, _ in steps.most_common() if step not in ("", " ")), "")
    if "\t" in (step or "".join(indents)):
        return "\t"
    return step
