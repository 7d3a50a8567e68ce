"""Reading a request as a whole. A line of background sways this far less than it does the labels of the clauses."""

import re
from dataclasses import replace
from typing import cast

from coding_agent.agent.context.trimming import clip
from coding_agent.agent.guided.intent import EDIT_KINDS, Kind
from coding_agent.agent.guided.model import Model, with_examples

MAX_REQUEST = 480  # Characters.
MAX_KIND_TOKENS = 2
MAX_VERB_TOKENS = 3

_ORDER = (
    "You work in the user's code project. Say what they expect of you now: answer (explain, review, chat), "
    "edit (fix, add, change, create, refactor, rename, move, delete, test, document) or execute (run, commit, undo)."
)
# They are model-written, and share no subject with an eval task.
_EXAMPLES = {
    "Hi! Players keep asking, so can Deck get a shuffle method?": "edit add",
    "I want dark tiles some day. how would you do it? no code yet": "answer explain",
    "the map dies if I drop 4 pins": "edit fix",
    "how do I start the server": "answer explain",
    "provided the pool is still below 8, set it to 8": "edit change",
    "I commit this tomorrow. anything risky in it?": "answer review",
    "see how the tests do": "execute run",
    "The function is to find the longest run. Mind empty rows.": "edit change",
    "list the places that sort": "answer explain",
}
_VERBS: dict[Kind, str] = {
    "add": "add implement create write",
    "fix": "fix correct resolve repair prevent",
    "refactor": "refactor extract simplify",
    "change": "change update modify replace remove set increase decrease reduce adjust make",
    "question": "explain describe provide summarize outline clarify walk tell give review compare list locate confirm",
}


async def expected_kind(model: Model, text: str) -> Kind | None:
    """The kind that the model gives a request. It takes some orders for questions, and hardly ever the reverse."""
    reader = replace(model, prefix=with_examples(_ORDER, _EXAMPLES))
    said = re.findall(r"\w+", await reader.say(clip(text, MAX_REQUEST), MAX_KIND_TOKENS, stop=("\n",)))
    match said:
        case ["edit", kind, *_] if kind in EDIT_KINDS:
            return cast(Kind, kind)
        case ["edit", *_]:
            return "change"
        case ["execute" | "commit", *_]:
            return "run"
        case ["answer", *_]:
            return "question"
    return None


async def restated_kind(model: Model, text: str) -> Kind | None:
    """The kind of the verb with which the model restates a request."""
    opening = "They want the agent to"
    question = (
        f'A user wrote to their coding agent:\n\n"""{clip(text, MAX_REQUEST)}"""\n\n'
        "What do they want the agent to do? Answer in a few words."
    )
    said = await model.say(question, MAX_VERB_TOKENS, opening, ("\n", "."))
    verb = said.removeprefix(opening).strip().partition(" ")[0]
    return next((kind for kind, verbs in _VERBS.items() if verb in verbs.split()), None)
