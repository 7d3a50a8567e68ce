"""A request, as the later stages know it."""

import re
from dataclasses import dataclass
from functools import cached_property, reduce
from typing import Literal, get_args

from coding_agent.code.index.words import Query, words

# "add" is a new function or field. A "feature" also reaches the user, as a command or an option does.
EditKind = Literal[
    "add", "feature", "create", "change", "fix", "refactor", "everywhere", "remove", "rename", "move", "test", "docs"
]
Kind = Literal["question", "chat", "agree", "undo", "run", "commit"] | EditKind
EDIT_KINDS: tuple[EditKind, ...] = get_args(EditKind)
KINDS: tuple[Kind, ...] = (*get_args(get_args(Kind)[0]), *EDIT_KINDS)

# They say what to do, and nothing of what to do it to.
_ORDERS = frozenset(
    re.findall(
        r"\w+",
        """add all alone anything call calls change class code codebase delete dead drop everywhere except file
        files find get keep leave line lines make modify old one ones project remove repo rid same
        statement statements stay stays strip take touch touching unchanged unused without""",
    )
)
_SCRIPT = r"\./(?=[\w/-]+(?:\.(?:sh|py|js|rb))?(?: |$))"
_RUNS_THE_PROJECT = re.compile(
    rf"(?:(?:python3?|node|ruby|php|make|(?:go|cargo|npm) run|npm(?= start)) |{_SCRIPT})[^<>\[\]]+"
)


@dataclass(frozen=True)
class Part:
    kind: Kind
    text: str  # A few of the user's words. For a rename or a move, "old -> new".

    @property
    def is_edit(self) -> bool:
        return self.kind in EDIT_KINDS

    @property
    def is_main(self) -> bool:
        return self.is_edit and self.kind not in ("test", "docs")


@dataclass(frozen=True)
class Intent:
    text: str  # The user's own words.
    parts: tuple[Part, ...]
    edits: bool = False
    condition: str = ""
    negated: bool = False  # The request is to be carried out unless the condition holds.
    exceptions: tuple[str, ...] = ()  # What to leave alone.
    verb: str = ""  # The model's one English word for the request.
    notes: str = ""  # Piped input and attached files.
    objections: tuple[str, ...] = ()  # The user's reasons for refusing earlier attempts. `text` ends with them.

    def of(self, *kinds: Kind) -> list[Part]:
        return [part for part in self.parts if part.kind in kinds]

    @property
    def is_single(self) -> bool:
        return sum(part.is_edit for part in self.parts) == 1

    @property
    def is_about_comments(self) -> bool:
        """Otherwise the model is shown none, and cannot change any."""
        return re.search(r"docstring|jsdoc|javadoc|[ck]omm?ent", self.wanted, re.IGNORECASE) is not None

    @property
    def is_about_types(self) -> bool:
        return (
            bool(self.of("fix"))
            and re.search(r"\btyp(?:e|ing)[ -]?(?:check|errors?\b(?!:))|mypy|pyright|\btsc\b", self.text) is not None
        )

    @property
    def wants_a_program(self) -> bool:
        cue = r"s[ck]ript|program|\brun|print|command|\bcli\b|tool|server|\bapp\b|main"
        return re.search(cue, self.text, re.IGNORECASE) is not None

    @property
    def wants_a_library(self) -> bool:
        cue = r"module|librar|helper|util|fun[ck]|method|class|export|\w\("
        return re.search(cue, self.text, re.IGNORECASE) is not None

    @property
    def wants_an_argument(self) -> bool:
        """Whether a program is to take its input from the command line."""
        cue = r"\bas (?:\w+ ){1,2}arg(?:ument)?s?\b|command.line|\b(?:I|you|we) pass\b"
        return re.search(cue, self.text) is not None

    @property
    def says_to_delete(self) -> bool:
        return bool(self.of("remove")) or self.verb in ("remove", "delete", "strip", "drop")

    @cached_property
    def wanted(self) -> str:
        """The request without its exceptions."""
        return reduce(
            lambda text, said: re.sub(re.escape(said), " ", text, flags=re.IGNORECASE), self.exceptions, self.text
        )

    @cached_property
    def query(self) -> Query:
        return Query.parse(self.wanted)

    @cached_property
    def literals(self) -> list[str]:
        """What the request puts in quotes or backticks."""
        return [
            next(filter(None, match))
            for match in re.findall(r"`([^`\n]+)`|\"([^\"\n]+)\"|(?<!\w)'([^'\n]+)'(?!\w)", self.wanted)
        ]

    @property
    def commands(self) -> list[str]:
        """The ways to run the project that the request spells out."""
        spelled = re.findall(r"`([^`\n]+)`", self.wanted)
        return [text for text in spelled if _RUNS_THE_PROJECT.fullmatch(text) and not warns_against(text, self.text)]

    @property
    def flags(self) -> list[str]:
        return list(dict.fromkeys(re.findall(r"(?<![\w-])--[a-z][\w-]*", self.wanted)))

    @property
    def adds_an_option(self) -> bool:
        """Whether everything is to stay as it is, unless a new flag is given."""
        changes_the_default = re.search(r"unless|default|only (?:if|when|with)\b", self.text, re.IGNORECASE)
        return bool(self.flags and self.of("feature")) and not (changes_the_default or self.of("change", "fix"))

    def gives_a_value(self, flag: str) -> bool:
        takes = r"\W+(?:\w+ ){0,2}(?:takes?|taking|accepts?|followed by|with an? (?:value|number))\b"
        return re.search(rf"{flag}(?:=| [<A-Z\d]|\W+(?:option|argument)|{takes})", self.text) is not None

    def names(self, name: str) -> bool:
        return re.search(rf"(?<![\w$]){re.escape(name)}(?![\w$])", self.wanted) is not None

    def only_cites(self, path: str) -> bool:
        """Whether a file is named as something to read, run or imitate."""
        name = re.escape(path.rpartition("/")[2].partition(".")[0])
        cue = r"like|as|from|runs?|starts?|reads?|uses?|using|see|with|matche?s?|on|node|python3?"
        return re.search(rf"\b(?:{cue}) (?:in |the )*[`'\"]?[\w./-]*{name}", self.wanted, re.IGNORECASE) is not None

    def asks_for(self, path: str) -> bool:
        """Whether a file is named as something to make."""
        cue = r"(?:add|create|write|make|need|want|give me|plus|also) (?:an? |the |new |file )*"
        return re.search(rf"\b{cue}[`'\"]?{re.escape(path)}", self.wanted, re.IGNORECASE) is not None

    def speaks_of(self, text: str) -> bool:
        """Whether the request shares a word with a name, a path or a line."""
        return not stems(self.wanted).isdisjoint(stems(text))

    def protects(self, text: str) -> bool:
        """Whether a name, a path or a line is one that the user said to leave alone."""
        return not (stems(" ".join(self.exceptions)) - stems(self.wanted)).isdisjoint(stems(text))

    def says_only(self, *said: str) -> bool:
        """Whether these words account for the whole request, so that code may carry it out unaided."""
        return not self.exceptions and stems(self.text) <= stems(" ".join([*said, self.condition]))


def stems(text: str) -> set[str]:
    terms = (term for term in Query.parse(words(text)).terms if term not in _ORDERS)
    return {re.sub(r"(?<=\w{3})(?:ing|ed|es|s|e)$", "", term) for term in terms}


def is_quoted(said: str, text: str) -> bool:
    """Whether a few words come from a text, give or take a paraphrase."""
    return not stems(said).isdisjoint(stems(text)) if stems(said) else said.lower() in text.lower()


def warns_against(command: str, text: str) -> bool:
    """Whether a text says not to run a command."""
    return (
        re.search(rf"(?:never|not|n['’]?t|without) (?:run|use|call)\w*:?\W*{re.escape(command)}", text, re.I)
        is not None
    )
