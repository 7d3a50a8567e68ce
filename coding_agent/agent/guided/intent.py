"""What a request asks for. Code cuts it into clauses, and the model gives each a label.

Asked to quote the parts of a request, a small model invents some. A clause is always the user's own words.
"""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal, cast, get_args

from coding_agent.agent.context.trimming import clip
from coding_agent.agent.guided.model import Model
from coding_agent.core.messages import Message

EditKind = Literal["add", "cli", "change", "everywhere", "fix", "refactor", "create", "rename", "move", "delete"]
Kind = Literal["unittest", "docs", "run", "commit", "undo", "review", "question", "agree", "unclear", "chat"] | EditKind
EDIT_KINDS: tuple[str, ...] = get_args(EditKind)
OTHER_KINDS: tuple[str, ...] = get_args(get_args(Kind)[0])  # The first that a request has is its kind.
LABELS = (*EDIT_KINDS, *OTHER_KINDS, "runtime", "exclude", "readonly", "detail")

MAX_CLAUSES = 7
MAX_CLAUSE = 240  # Characters.

_CONJUNCTIONS = "and|but|then|only if|if|provided|as long as|unless|except|without|with (?:a )?tests?"
_BREAK = re.compile(
    rf"(?<=[.;:!?,])\s+|(?<=[，。；！？])|\s*\n\s*|(?<!only)(?<!and)(?<!but)\s+(?=(?:{_CONJUNCTIONS})\b)", re.IGNORECASE
)
_CONDITIONAL = re.compile(
    r"\b(?:if|unless|provided|assuming|whether|in case|as long as|only when|wenn|falls|sofern|si|se|als|om)\b"
    r"|^should\b|[^\x00-\x7f\u2010-\u2027]",  # Any word of another script may be one.
    re.IGNORECASE,
)
_OPENS_A_CONDITION = re.compile(
    r"(?:but |and )?(?:only if|if|unless|provided|assuming|in case|as long as|wenn|falls|si)\b", re.IGNORECASE
)
_OPENS_A_PROHIBITION = re.compile(
    r"(?:but |and )?(?:please )?(?:except|apart from|skip|leave|not in"
    r"|(?:don['’]?t|do not|never|without) (?:touch|chang|modif|edit|add|delet|remov|renam|run|fix))",
    re.IGNORECASE,
)
_OPENS_WITH_TESTS = re.compile(r"(?:with|plus) (?:a |some |unit )*tests?\b", re.IGNORECASE)
_NAMES_NOTHING = re.compile(r"\b(?:anything|it|yet|code|files?)\W*$", re.IGNORECASE)
_COMMAND_LINE = re.compile(r"(?<![\w-])--\w|\b(?:sub)?command\b|\bcli\b", re.IGNORECASE)
_QUOTED = re.compile(r"```.*?```|`[^`]*`|\"[^\"\n]*\"|\([^()]*\)|\[[^\[\]]*\]|\{[^{}]*\}", re.DOTALL)

_ORDER = (
    "Label each numbered part of a request to a coding agent. Other labels: move, commit, undo, review, agree, chat."
)
# They are model-written, and share no subject with an eval task.
_EXAMPLES = (
    {"can you add a loop command?": "cli", "with a test": "unittest", "and put it in the readme": "docs"},
    {"Deck needs a shuffle method.": "add", "how would you do it?": "question", "no code yet": "readonly"},
    {"the map dies": "fix", "if I drop 4 pins": "runtime"},
    {"if the pool is still below 8,": "precondition", "set it to 8": "change"},
    {"Modify it to find the longest run.": "change", "Return None": "change", "if there is none": "runtime"},
    {"swap all var for let,": "everywhere", "don't touch old.js": "exclude"},
    {"write a script that counts photos": "create", "and run it": "run"},
    {"call getUsr loadUser": "rename"},
    {"is to_xml used?": "question", "if not,": "precondition", "drop it": "delete"},
    {"split up render()": "refactor"},
    {"find all places that sort": "question"},
    {"Ensure it keeps empty rows.": "change"},
    {"make it better": "unclear"},
)


@dataclass(frozen=True)
class _Question:
    """One question about a whole request, for where the labels are often wrong."""

    order: str
    key: str
    examples: dict[str, str]  # Requests and their answers. The first answer is the default.

    async def answer(self, model: Model, text: str) -> str:
        prefix = [Message("system", self.order)]
        for request, answer in self.examples.items():
            prefix += [Message("user", request), Message("assistant", f'{{"{self.key}":"{answer}"}}')]
        options = list(dict.fromkeys(self.examples.values()))
        return await replace(model, prefix=tuple(prefix)).choose(clip(text, 2 * MAX_CLAUSE), self.key, options)


_REPLY, _EDIT = "reply", "edit"
_WANTS = _Question(
    "You work in a code project. Does the user expect you to edit its files now, or only to reply?",
    "I",
    {
        "Deck needs a shuffle method. how would you do it? no code yet": _REPLY,
        "The function is to find the longest run. Mind empty rows.": _EDIT,
        "show all places that sort": _REPLY,
        "why does zoom() give 0? it should be 4": _EDIT,
        "I want dark tiles. what are my options?": _REPLY,
        "Use a set to count the pins.": _EDIT,
    },
)
_FILES, _COMMAND = "edit files", "run a command"
_STEP = _Question(
    "Each message is a part of a programming task. What must you do for it?",
    "I",
    {
        "and raise the minor version": _FILES,
        "then try it out": _COMMAND,
        "it must start the server on boot": _FILES,
        "and check it in": _COMMAND,
    },
)
_PROJECT, _PROGRAM = "the project", "the running program"
_CONDITION = _Question(
    "Is the request's condition about the project's files as they are today, "
    "or about a case that the running program meets?",
    "about",
    {
        "if the pool is still below 8, set it to 8": _PROJECT,
        "throw an error if no cards are left": _PROGRAM,
        "drop to_xml if nothing imports it": _PROJECT,
        "if I drop 4 pins, the map dies": _PROGRAM,
        "if the build is red, repair it": _PROJECT,
        "add a method that tells if a deck is full": _PROGRAM,
    },
)


@dataclass(frozen=True)
class Intent:
    """The texts are the user's own words, or empty."""

    text: str
    kind: Kind
    orders: tuple[str, ...] = ()  # The clauses that ask for an edit.
    edit_kinds: tuple[EditKind, ...] = ()  # One for each of those.
    condition: str = ""  # What to check in the project first.
    exclusions: tuple[str, ...] = ()  # What to leave alone.
    test: str = ""
    docs: str = ""
    run: str = ""
    commit: str = ""

    @property
    def edits(self) -> bool:
        return self.kind in (*EDIT_KINDS, "unittest", "docs")

    @property
    def has_command_line(self) -> bool:
        """Whether a program is to gain a command or a flag."""
        return "cli" in self.edit_kinds or (self.kind == "add" and _COMMAND_LINE.search(self.wanted) is not None)

    @property
    def only_adds(self) -> bool:
        may_remove = {"delete", "rename", "move", "refactor", "everywhere"}.intersection(self.edit_kinds)
        return self.kind in ("add", "cli", "create", "unittest") and not may_remove

    @property
    def keeps_behaviour(self) -> bool:
        return self.edits and bool(self.edit_kinds) and set(self.edit_kinds) <= {"refactor", "rename", "move"}

    @property
    def wanted(self) -> str:
        """The request without its exclusions."""
        return self.without(*self.exclusions)

    def without(self, *clauses: str) -> str:
        text = self.text
        for clause in filter(None, clauses):
            text = text.replace(clause, "")
        return text.strip() or self.text


async def understand(model: Model, text: str) -> Intent:
    model, clauses = replace(model, prefix=labelling_prefix()), split_clauses(text)
    labels = await _label(model, clauses, _menus(clauses))
    if len(clauses) > 1 and labels[0] == "agree" and await _label(model, [text], [list(LABELS)]) == ["agree"]:
        return Intent(text, "agree")  # Cut from its "ok", a "go ahead" gets any label.
    if not set(EDIT_KINDS).isdisjoint(labels):
        labels = [await _confirmed(model, label, clause) for label, clause in zip(labels, clauses, strict=True)]
    intent = read_labels(text, list(zip(labels, clauses, strict=True)))
    if _may_be_an_order(intent, labels) and await _WANTS.answer(model, text) == _EDIT:
        return replace(intent, kind="change", edit_kinds=("change",), condition="")
    if _may_be_only_talk(intent, labels) and await _WANTS.answer(model, text) == _REPLY:
        return replace(intent, kind="question")
    return intent


async def is_about_the_project(model: Model, text: str) -> bool:
    """Whether a request's condition is to be checked now, and is not for the new code to handle."""
    return await _CONDITION.answer(model, text) == _PROJECT


async def _confirmed(model: Model, label: str, clause: str) -> str:
    """A clause that is taken for a command never reaches the draft, so that label is asked for twice."""
    if label in ("run", "commit") and await _STEP.answer(model, clause) != _COMMAND:
        return "change"
    return label


def _may_be_an_order(intent: Intent, labels: Sequence[str]) -> bool:
    """Whether it was taken for a question without asking one. That is also the label for what says little alone."""
    return intent.kind == "question" and "readonly" not in labels and not intent.text.rstrip().endswith(("?", "？"))


def _may_be_only_talk(intent: Intent, labels: Sequence[str]) -> bool:
    """Whether a wish is followed by a question about it, as in "I want X. how would you do it?"."""
    if not intent.edit_kinds or intent.kind == "fix" or intent.condition:
        return False
    return "question" in labels[labels.index(intent.edit_kinds[0]) :] and "?" in intent.text


async def _label(model: Model, clauses: Sequence[str], menus: Sequence[list[str]]) -> list[str]:
    form = {str(number): {"type": "string", "enum": menu} for number, menu in enumerate(menus, 1)}
    filled = await model.fill(_numbered(clauses), form)
    return [str(filled.get(key)) for key in form]


def labelling_prefix() -> tuple[Message, ...]:
    """A small model takes nearly anything for a question until it has seen examples."""
    messages = [Message("system", _ORDER)]
    for example in _EXAMPLES:
        labels = json.dumps(dict(enumerate(example.values(), 1)), separators=(",", ":"))
        messages += [Message("user", _numbered(list(example))), Message("assistant", labels)]
    return tuple(messages)


def split_clauses(text: str) -> list[str]:
    """Nothing in quotes or brackets is cut. The middle of a long request stays in one piece."""
    text = text.strip()
    masked = _QUOTED.sub(lambda quoted: "x" * len(quoted[0]), text)
    cuts = [found.end() for found in _BREAK.finditer(masked) if 0 < found.end() < len(text)]
    if len(cuts) >= MAX_CLAUSES:
        cuts = cuts[: MAX_CLAUSES // 2] + cuts[-(MAX_CLAUSES // 2) :]
    clauses = (text[start:end].strip() for start, end in zip([0, *cuts], [*cuts, len(text)], strict=True))
    return [clause for clause in clauses if clause] or [text]


def read_labels(text: str, labelled: Sequence[tuple[str, str]]) -> Intent:
    """Labels that make no sense give a question, which can do no harm."""

    def said(*wanted: str) -> list[str]:
        return [clause for label, clause in labelled if label in wanted]

    labelled = _with_questions(labelled)
    labels = [label for label, _ in labelled]
    edits = [cast(EditKind, label) for label in labels if label in EDIT_KINDS]
    allowed = [kind for kind in (*edits, *OTHER_KINDS) if kind in labels]
    if "readonly" in labels:
        allowed = [kind for kind in allowed if kind in ("run", "review")]
    return Intent(
        text,
        cast(Kind, next(iter(allowed), "question")),
        orders=tuple(said(*EDIT_KINDS)),
        edit_kinds=tuple(edits),
        condition=" ".join(said("question", "precondition")) if said("precondition") else "",
        exclusions=tuple(said("exclude")),
        test=" ".join(said("unittest")),
        docs=" ".join(said("docs")),
        run=" ".join(said("run")),
        commit=" ".join(said("commit")),
    )


def _with_questions(labelled: Sequence[tuple[str, str]]) -> list[tuple[str, str]]:
    """In "Can X happen? If so, stop it", the first clause is the condition, whatever its verb."""
    labels = [label for label, _ in labelled]
    if labels[1:2] == ["precondition"] and labelled[0][1].endswith("?") and set(labels[2:]) & set(EDIT_KINDS):
        return [("question", labelled[0][1]), *labelled[1:]]
    return list(labelled)


def _menus(clauses: Sequence[str]) -> list[list[str]]:
    """The labels that each clause may get. From all of them, a small model picks a limit too seldom or at random."""
    menus, is_first_sentence = [], True  # A later sentence with "if" is mostly part of a specification.
    for clause in clauses:
        if len(clauses) == 1:
            menus.append(list(LABELS))
        elif is_first_sentence and _OPENS_A_CONDITION.match(clause) and _is_dependent(clause, clauses):
            menus.append(["precondition", "runtime"])
        elif _OPENS_WITH_TESTS.match(clause):
            menus.append(["unittest", "detail"])
        elif _OPENS_A_PROHIBITION.match(clause):
            menus.append(["readonly", "exclude"] if _NAMES_NOTHING.search(clause) else ["exclude", "runtime"])
        else:
            menus.append([*LABELS, "precondition"] if _CONDITIONAL.search(clause) else list(LABELS))
        is_first_sentence = is_first_sentence and not clause.endswith(".")
    return menus


def _is_dependent(clause: str, clauses: Sequence[str]) -> bool:
    """Whether an "if" clause stands apart from its order. One that opens a request does only before a comma."""
    return clause != clauses[0] or clause.endswith(",")


def _numbered(clauses: Sequence[str]) -> str:
    return "\n".join(f"{number} {clip(clause, MAX_CLAUSE)}" for number, clause in enumerate(clauses, 1))
