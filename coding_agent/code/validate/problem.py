"""One thing that is wrong with a patch."""

from dataclasses import dataclass

from coding_agent.code.outline import Unit


@dataclass(frozen=True)
class Problem:
    path: str  # The file to change, which the patch may not have touched yet.
    text: str
    line: int = 0
    blocks: bool = True  # The project would be worse off. Otherwise the work is only incomplete.
    was_raised: bool = False  # The line is where a run of the code raised an error.
    is_final: bool = False  # It is for the user to know, and not for the model to repair.
    cause: Unit | None = None  # The definition whose new signature the line no longer fits.

    def __str__(self) -> str:
        return f"{self.path}{f':{self.line}' * bool(self.line)}: {self.text}"
