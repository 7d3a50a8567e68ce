"""What a request asks for, as plain data."""

import re
from dataclasses import dataclass, replace
from typing import Literal, get_args

EditKind = Literal["add", "cli", "change", "everywhere", "fix", "refactor", "create", "rename", "move", "delete"]
Kind = Literal["unittest", "docs", "run", "commit", "undo", "review", "question", "agree", "unclear", "chat"] | EditKind
EDIT_KINDS: tuple[str, ...] = get_args(EditKind)
OTHER_KINDS: tuple[str, ...] = get_args(get_args(Kind)[0])  # The first that a request has is its kind.

_COMMAND_LINE = re.compile(r"(?<![\w-])--\w|\b(?:sub)?command\b|\bcli\b", re.IGNORECASE)
EXCEPT = "except|with the exception of|all but|apart from|aside from|other than"  # Its synonyms, as a pattern.
EXEMPTION = re.compile(rf"(?:{EXCEPT}|besides|but (?:not|(?=the|for|[\w.-]+\W*$)))(?: ?for)?", re.IGNORECASE)
_EVERY = re.compile(r"\b(?:all|every|everywhere|each(?= `))\b", re.IGNORECASE)


@dataclass(frozen=True)
class Intent:
    """The texts are the user's own words, or empty."""

    text: str
    kind: Kind
    orders: tuple[str, ...] = ()  # The clauses that ask for an edit.
    edit_kinds: tuple[EditKind, ...] = ()  # One for each of those.
    condition: str = ""  # What to check in the project first.
    cases: tuple["Intent", ...] = ()  # Where it has an order for either case: that for true, and that for false.
    exclusions: tuple[str, ...] = ()  # What to leave alone.
    test: str = ""
    docs: str = ""
    run: str = ""
    commit: str = ""
    sets_numbers: bool = False  # It only gives new values to numbers that the project has.
    is_news: bool = False  # It does so with no order, as in "the fee is 5 now".

    @property
    def edits(self) -> bool:
        return self.kind in (*EDIT_KINDS, "unittest", "docs")

    @property
    def has_command_line(self) -> bool:
        """Whether a program is to gain a command or a flag."""
        return "cli" in self.edit_kinds or (self.kind == "add" and self.speaks_of_a_command_line)

    @property
    def speaks_of_a_command_line(self) -> bool:
        return "cli" in self.edit_kinds or _COMMAND_LINE.search(self.wanted) is not None

    @property
    def exemptions(self) -> tuple[str, ...]:
        """The exclusions that take one thing out of many like it, as in "all but the footer"."""
        return tuple(filter(EXEMPTION.match, self.exclusions))

    @property
    def excepted(self) -> str:
        """What the exemptions speak of."""
        return EXEMPTION.sub("", " ".join(self.exemptions)).strip(" ,.?")

    @property
    def is_sweeping(self) -> bool:
        """Whether the same change may be due in many places."""
        return "everywhere" in self.edit_kinds or bool(self.exemptions) or _EVERY.search(self.wanted) is not None

    @property
    def only_adds(self) -> bool:
        may_remove = {"delete", "rename", "move", "refactor", "everywhere"}.intersection(self.edit_kinds)
        return self.kind in ("add", "cli", "create", "unittest") and not may_remove

    @property
    def only_fixes(self) -> bool:
        return self.kind == "fix" and set(self.edit_kinds) <= {"fix", "change"}

    @property
    def keeps_behaviour(self) -> bool:
        return self.edits and bool(self.edit_kinds) and set(self.edit_kinds) <= {"refactor", "rename", "move"}

    @property
    def wanted(self) -> str:
        """The request without its exclusions."""
        return self.without(*self.exclusions)

    def as_a_fix(self) -> "Intent":
        """Of several orders, only one need be the fix."""
        return replace(self, kind="fix", edit_kinds=self.edit_kinds if len(self.orders) > 1 else ("fix",))

    def in_the_case(self, holds: bool, reason: str) -> "Intent":
        """The second order leans on the condition for its subject, so what was found takes that place."""
        if not self.cases:
            return self
        if_true, if_false = self.cases
        return if_true if holds else replace(if_false, text=f"{reason} {if_false.text}")

    def without(self, *clauses: str) -> str:
        text = self.text
        for clause in filter(None, clauses):
            text = text.replace(clause, "")
        return text.strip() or self.text
