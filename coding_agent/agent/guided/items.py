"""The work list: a task's parts, and what became of each."""

from dataclasses import dataclass
from typing import Literal

Kind = Literal[
    "question",
    "bug",
    "change",
    "remove",
    "rename",
    "move",
    "everywhere",
    "create",
    "test",
    "types",
    "commit",
    "undo",
    "run",
    "chat",
]
Place = tuple[str, str]  # A path, and the name of a unit in it.


@dataclass(frozen=True)
class Item:
    text: str  # In English, the language of most code.
    kind: Kind
    notes: str = ""  # What came with the task, such as a piped traceback.
    translated: bool = False
    objected: bool = False  # The user has refused a try, and the text now holds their reason.


@dataclass(frozen=True)
class Outcome:
    status: Literal["done", "unchanged", "planned", "refused", "failed"]
    text: str
    places: tuple[Place, ...] = ()


@dataclass(frozen=True)
class Recent:
    """The last piece of work, to which "it" and "that" refer."""

    text: str = ""
    places: tuple[Place, ...] = ()
