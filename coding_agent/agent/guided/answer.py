"""Questions, small talk and conditions: reading the project and saying something about it."""

import re

from coding_agent.agent.calls.announcements import stops_short
from coding_agent.agent.guided.commands import consult_tools, run
from coding_agent.agent.guided.locate import Leads, locate
from coding_agent.agent.guided.locate.views import code_for, excerpt, glimpse, listing, shown
from coding_agent.agent.guided.turn import GuidedTurn, Place
from coding_agent.agent.guided.understand.intent import stems
from coding_agent.agent.native.claims import Record, contradiction
from coding_agent.code.outline import Unit

_LONGEST_ANSWER = 400
_LONGEST_REASON = 70
_MOST_USES = 8
_SHORT_FILE = 30  # Lines.
# A small model that opens with its verdict guesses, and then defends the guess.
_ORDER = (
    "First say what this code does about that, and then give the answer. "
    "Be brief, and use the language of the question."
)
# Code in a plan takes a minute to write, and is written again once the plan is agreed.
_PLAN_ORDER = "Give a plan in at most four short sentences, with no code. Name the files and functions to change."


async def answer(turn: GuidedTurn, streamed: bool) -> tuple[str, tuple[Place, ...]]:
    """The answer, and the places that it is about."""
    if turn.project.tools and (found := (await consult_tools(turn))):
        return found, ()
    leads = await locate(turn, turn.intent.text)
    evidence = f"{listing(leads.files)}\n\n{(await _evidence(turn, leads))}"
    order, stop = (_PLAN_ORDER, ("```",)) if turn.intent.verb == "plan" else (_ORDER, ())
    question = f"{evidence}\n\nQuestion: {turn.intent.text}\n{order}"
    text = await turn.model.say(question, _LONGEST_ANSWER, stop=stop, shown=streamed)
    if not text or stops_short(text) or text.startswith('{"'):
        text = await turn.model.say(
            "You have the code already. Give the answer itself, in words.", _LONGEST_ANSWER, shown=streamed
        )
    places = tuple((unit.path, unit.name) for unit in (leads.named or leads.ranked)[:1])
    return _truthful(turn, text), places


async def chat(turn: GuidedTurn) -> str:
    return _truthful(
        turn, (await turn.model.say("Reply to that in a sentence or two.", _LONGEST_ANSWER // 4, shown=True))
    )


async def check_condition(turn: GuidedTurn) -> tuple[bool, str]:
    """Whether the request's condition holds, and the model's reason. A verdict under a grammar ignores the reason."""
    condition = turn.intent.condition
    leads = await locate(turn, turn.intent.text)
    evidence = await _evidence(turn, leads, narrow=True)
    evidence = evidence if leads.named else f"{evidence}\n\n{listing(leads.files)}"
    if "test" in stems(condition) and not turn.planning and (check := (await turn.checks.command())):
        evidence += f"\n\n{(await run(turn, check.text)).text}"
    order = f'Before anything is changed, check this against the code: "{condition}". Answer in one sentence.'
    question = f"{evidence}\n\n{order}"
    with turn.model.aside():
        reason = await turn.model.say(question, _LONGEST_REASON, "In the code as it is now,", ("\n", ". "))
    opening = f'{reason.rstrip(".:")}. So the statement "{condition}" is'
    verdict = (await turn.model.say(question, 4, opening, ("\n",))).removeprefix(opening)
    return re.match(
        r"\W*(?:indeed )?(?:true|correct|yes)", verdict, re.IGNORECASE
    ) is not None, f"{reason.rstrip('.:')}."


async def _evidence(turn: GuidedTurn, leads: Leads, narrow: bool = False) -> str:
    """`narrow` shows only the definitions that the request names, if it names any."""
    in_passing = [unit for unit in leads.ranked if unit.kind != "window" and turn.intent.names(unit.short_name)]
    named = leads.named or [unit for unit in in_passing if unit.path in leads.named_files or not leads.named_files]
    code = code_for(turn, leads)[0]
    if narrow and leads.named and not leads.named_files:
        files = [(turn.untouched.original(unit.path), unit) for unit in named[:3]]
        code = "\n\n".join(
            glimpse(turn, file)
            if file.folded(file.whole).count("\n") < _SHORT_FILE
            else shown(file, excerpt(file, unit))
            for file, unit in files
        )
    return "\n\n".join([code, *[await _uses(turn, unit) for unit in named[:2] if unit.short_name in code]])


async def _uses(turn: GuidedTurn, unit: Unit) -> str:
    """A model cannot be trusted to see that something is used nowhere."""
    places = [
        user.path if around.kind == "window" else f"{user.path} ({around.name})"
        for user in await turn.untouched.mentioning(unit.short_name, unit.path)
        for around in map(user.unit_at, user.lines_using(unit.short_name))
        if around != unit and around.name not in ("exports", "__all__")
    ]
    used = f"is used in {', '.join(list(dict.fromkeys(places))[:_MOST_USES])}" if places else "has no callers"
    return f"`{unit.name if unit.kind != 'constant' else unit.signature}` is defined in {unit.path}, and {used}."


def _truthful(turn: GuidedTurn, text: str) -> str:
    fact = "" if turn.recent.text else contradiction(text, Record(changed=False, tested=True))
    return f"{text}\n\n{fact}".strip()
