"""Whether a request's condition holds. Code looks up the facts, and the model says what follows from them."""

import re

from coding_agent.agent.context.trimming import clip
from coding_agent.agent.guided.answer import SHOWN_FILES, likeliest_code, uses_of_what_is_named
from coding_agent.agent.guided.commands import run
from coding_agent.agent.guided.draft.cleanup import differs_only_in_values
from coding_agent.agent.guided.intent import Intent
from coding_agent.agent.guided.locate.exclusions import Exclusions
from coding_agent.agent.guided.locate.ranking import Candidates, locate, named_units
from coding_agent.agent.guided.locate.views import readable
from coding_agent.agent.guided.numbers.picking import pick_new_values
from coding_agent.agent.guided.report import Outcome
from coding_agent.agent.guided.turn import Turn
from coding_agent.agent.guided.understand.second_opinions import is_about_the_project
from coding_agent.code.edit.patch import Patch
from coding_agent.code.index.roles import is_docs, is_test
from coding_agent.code.index.words import stems, telling_stems, words

MAX_REASON_TOKENS = 60
MAX_QUOTE_TOKENS = 30
MAX_PLACES = 5
MAX_LINE = 200  # Characters.

_QUOTE_OPENING = "The relevant code is `"
_TRUE = re.compile(r"\W*(?:indeed )?(?:true|correct|accurate|yes)", re.IGNORECASE)
_FALSE = re.compile(r"\W*(?:indeed )?(?:false|incorrect|inaccurate|not (?:true|correct|accurate))", re.IGNORECASE)
_NEGATING = re.compile(r"\bunless\b|\bif not\W*$", re.IGNORECASE)
_CONJUNCTION = re.compile(
    r"^.*\b(?:check|see) (?:whether|if)\b"
    r"|(?:but |and )?\b(?:only if|if so|if not|if it (?:does|is)(?=,)|if|unless|provided|assuming"
    r"|in case|(?:as|so) long as)\b",
    re.IGNORECASE,
)
_AMOUNT = r"(?<![\w.,:-])(?P<number>\d+(?:\.\d+)?)(?![,:.]?\d) ?(?P<unit>%|[A-Za-z]*)"
_BOUND = re.compile(
    r"\b(?:(?P<under>under|below|at most|(?:less|fewer|lower) than)|over|above|at least|(?:more|greater|higher) than)"
    rf" {_AMOUNT}"
)
_COMPOUND = re.compile(r"\b(?:not?|never|none|and|or)\b|n['’]t\b")
_NAME = re.compile(r"\b(?:[A-Za-z]+\d\w*|[A-Za-z]+_\w+)")
_USE = re.compile(r"us(?:e|ing|age)|call|import|refer|need|dead|depend|reli|rely|reads?\b|[^\x00-\x7f]", re.IGNORECASE)


async def has_a_precondition(turn: Turn) -> bool:
    """Whether the condition is about the project as it is. It is if it is a question, or on values."""
    intent = turn.intent
    if not intent.condition:
        return False
    if not intent.edits or intent.sets_numbers or "?" in intent.condition.rstrip("?"):
        return True
    named = await named_units(turn.project.index, intent.text)
    if named and all(unit.kind == "constant" for unit in named):
        return True
    return await is_about_the_project(turn.model, intent.text)


async def _value_described(turn: Turn) -> str:
    """The one line of a constant, a setting or a record that has most of the condition's words, if there is one."""
    hits = await turn.project.index.search(turn.intent.condition, MAX_PLACES)
    paths = [unit.path for unit in hits if not is_test(unit.path) and not is_docs(unit.path)]
    files = {file.path: file for file in readable(turn.untouched, paths)}
    texts = {unit: files[unit.path].text_of(unit) for unit in hits if unit.path in files}
    wanted = telling_stems(turn.intent.condition)

    def shared(text: str) -> int:
        return len(wanted & stems(text))

    subject = max(texts, key=lambda unit: shared(texts[unit]), default=None)
    if subject is None or shared(texts[subject]) * 2 <= len(wanted):
        return ""
    if subject.kind != "constant" and files[subject.path].is_code:
        return ""
    best, *others = sorted(texts[subject].split("\n"), key=shared, reverse=True)
    return "" if shared(best) in map(shared, others) else best.strip()


def unmet(holds: bool | None, reason: str) -> Outcome:
    """How a turn ends whose condition is not found to hold."""
    if holds is None:
        return Outcome(f"{reason}\n\nI could not tell if your condition holds, so I made no changes.")
    return Outcome(f"{reason}\n\nSo, as you asked, I made no changes.")


async def check_condition(turn: Turn) -> tuple[bool | None, str]:
    """Whether the condition holds, if the model can tell, and its reason. A verdict under a grammar ignores that."""
    condition = _CONJUNCTION.sub("", turn.intent.condition).strip(" ,.?")
    candidates = await locate(turn.untouched, turn.project.index, turn.intent.text, recent=turn.recent.paths)
    facts = likeliest_code(turn, candidates, shown_files=1 if candidates.named_units else SHOWN_FILES)
    uses = " ".join(await uses_of_what_is_named(turn, candidates)) if _USE.search(condition) else ""
    command = await turn.project.checks.command()
    if command and {"test", "tests"} & set(words(condition).split()) and not turn.planning:
        facts += f"\n\n{(await run(turn, command.text)).text}"
    question = (
        f'{facts}\n\nThe user is not sure about their code: "{turn.intent.text}"\n'
        f'They may be mistaken. Is it true or false that "{condition}"? Quote the code that shows it.'
    )
    known = uses or await _present_values(turn, candidates) or _absences(turn, candidates, condition)
    reason = await _reason(turn, question, known)
    opening = f'{reason} So the statement "{condition}" is'
    verdict = (await turn.model.say(question, 4, opening, ("\n",))).removeprefix(opening)
    is_true = _TRUE.match(verdict) is not None
    if not is_true and not _FALSE.match(verdict):
        return None, reason
    if compares_as(condition, reason) not in (None, is_true):
        return None, reason
    return is_true != bool(_NEGATING.search(turn.intent.condition)), reason


def compares_as(condition: str, reason: str) -> bool | None:
    """Whether the one value in a reason is within the condition's bound. A small model finds 15 to be under 10."""
    bound = _BOUND.search(condition)
    if bound is None or _COMPOUND.search(condition):
        return None
    limit = float(bound["number"])
    amounts = re.finditer(_AMOUNT, reason.rpartition("`. ")[2])
    values = {float(amount["number"]) for amount in amounts if amount["unit"] == bound["unit"]} - {limit}
    if len(values) != 1:
        return None
    return values.pop() < limit if bound["under"] else values.pop() > limit


async def _reason(turn: Turn, question: str, facts: str) -> str:
    """It opens with a fact or a quote. A small model that opens with the claim agrees with it."""
    if facts:
        opening = f"{facts} So"
    else:
        quote = await _quote(turn, question)
        opening = f"{_QUOTE_OPENING}{quote}`. This means that"
    reason = await turn.model.say(question, MAX_REASON_TOKENS, opening, ("\n", ". "))
    return f"{reason.rstrip('.:')}."


async def _quote(turn: Turn, question: str) -> str:
    """The code that settles a condition. After a quote that it has made up, a small model makes up the value too."""
    said = await turn.model.say(question, MAX_QUOTE_TOKENS, _QUOTE_OPENING, ("\n", "`"))
    quote = said.removeprefix(_QUOTE_OPENING)
    if quote in question:
        return quote
    line = await _value_described(turn)
    return clip(line, MAX_LINE) if re.search(r"\d", line) else quote


async def _present_values(turn: Turn, candidates: Candidates) -> str:
    """The numbers that the request would change, as they are now."""
    if not turn.intent.sets_numbers:
        return ""
    choice = await pick_new_values(turn, candidates, Exclusions())
    return " ".join(f"`{number.name}` in {number.path} is {number.text}." for number in choice.values)


def _absences(turn: Turn, candidates: Candidates, condition: str) -> str:
    """The names in a condition that the code in question lacks. A model cannot see that either."""
    paths = candidates.named_files or [unit.path for unit in candidates.named_units]
    documents = readable(turn.untouched, paths)
    text = "\n".join(f"{document.path}\n{document.text}" for document in documents).lower()
    absent = [name for name in _NAME.findall(condition) if documents and name.lower() not in text]
    return " ".join(f"`{name}` does not occur in {' or '.join(one.path for one in documents)}." for name in absent)


def ignores_the_condition(intent: Intent, patch: Patch) -> bool:
    """A condition that was left to the new code is one on the project after all, if only values have changed."""
    if not intent.condition or intent.cases or intent.kind == "fix" or any(map(is_docs, patch.changed)):
        return False
    if any(unit.kind in ("function", "method") for path in patch.changed for unit in patch.touched(path)):
        return False  # It may have the branch already.
    return all(differs_only_in_values(patch.original(path), patch.document(path)) for path in patch.changed)
