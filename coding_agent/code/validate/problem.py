"""One thing that is wrong with a patch."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Problem:
    path: str  # The file to change, which the patch may not have touched yet.
    text: str
    line: int = 0
    blocks: bool = True  # The project would be worse off. Otherwise the work is only incomplete.
    repairable: bool = False  # A small mistake in the code as it stands. For anything else, a new draft does better.
    may_be_meant: bool = False  # The request itself may call for it, as when it outdates a test.

    def __str__(self) -> str:
        place = f"{self.path}:{self.line}" if self.line else self.path
        return f"{place}: {self.text}"
