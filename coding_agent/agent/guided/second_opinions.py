"""Pointed questions about a request, for where its labels are often wrong. The examples are model-written."""

import re
from dataclasses import dataclass, replace

from coding_agent.agent.context.trimming import clip
from coding_agent.agent.guided.intent import Kind
from coding_agent.agent.guided.model import Model
from coding_agent.code.index.roles import is_docs
from coding_agent.core.messages import Message

MAX_REQUEST = 480  # Characters.
MAX_PATH_TOKENS = 12
MAX_VERB_TOKENS = 3

_VERBS: dict[Kind, str] = {
    "add": "add implement create write",
    "fix": "fix correct resolve repair prevent",
    "refactor": "refactor extract simplify",
    "change": "change update modify replace remove set increase decrease reduce adjust make",
    "question": "explain describe provide summarize outline clarify walk tell give",
}
_DOCUMENT = re.compile(r"\bdo[ck]|readme|changelog", re.IGNORECASE)


@dataclass(frozen=True)
class _Question:
    order: str
    key: str
    examples: dict[str, str]  # Requests and their answers. The first answer is the default.

    async def answer(self, model: Model, text: str) -> str:
        prefix = [Message("system", self.order)]
        for request, answer in self.examples.items():
            prefix += [Message("user", request), Message("assistant", f'{{"{self.key}":"{answer}"}}')]
        options = list(dict.fromkeys(self.examples.values()))
        return await replace(model, prefix=tuple(prefix)).choose(clip(text, MAX_REQUEST), self.key, options)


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
_BUG_REPORT = "bug report"
_TYPE = _Question(
    "Sort each message to a coding agent.",
    "type",
    {
        "we have new tiles, so raise ZOOM to 5": "request",
        "I dropped 4 pins, and the map shows 3": _BUG_REPORT,
        "list the places that sort": "question",
        "Deck needs a shuffle method, with a test": "request",
        "a full deck has 52 cards. mine gets 51": _BUG_REPORT,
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


async def wants_an_edit(model: Model, text: str) -> bool:
    """In doubt it says no, so a yes can be acted on."""
    return await _WANTS.answer(model, text) == _EDIT


async def restated_kind(model: Model, text: str) -> Kind | None:
    """The kind of a whole request, from the verb with which the model restates it. Background does not sway that."""
    opening = "They want the agent to"
    question = (
        f'A user wrote to their coding agent:\n\n"""{clip(text, MAX_REQUEST)}"""\n\n'
        "What do they want the agent to do? Answer in a few words."
    )
    said = await model.say(question, MAX_VERB_TOKENS, opening, ("\n", "."))
    verb = said.removeprefix(opening).strip().partition(" ")[0]
    return next((kind for kind, verbs in _VERBS.items() if verb in verbs.split()), None)


async def is_a_bug_report(model: Model, text: str) -> bool:
    return await _TYPE.answer(model, text) == _BUG_REPORT


async def is_a_command(model: Model, clause: str) -> bool:
    """Whether a clause asks to run or commit something, and does not describe the edit."""
    return await _STEP.answer(model, clause) == _COMMAND


async def is_documentation(model: Model, text: str, clause: str) -> bool:
    """Whether a clause is for a document. Asked just that, a small model says yes, so it has to name the file."""
    if _DOCUMENT.search(clause):
        return True
    opening = f'For the part "{clause}", the file is `'
    question = f"Task: {clip(text, MAX_REQUEST)}\nWhich files will you change?"
    said = await model.say(question, MAX_PATH_TOKENS, opening, ("`",))
    return is_docs(said.removeprefix(opening).strip("`"))


async def is_about_the_project(model: Model, text: str) -> bool:
    """Whether a request's condition is to be checked now, and is not for the new code to handle."""
    return await _CONDITION.answer(model, text) == _PROJECT
