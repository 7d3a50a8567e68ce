"""Questions and conditions. Code looks up the facts, and the model says what follows from them."""

import re

from coding_agent.agent.context.trimming import clip
from coding_agent.agent.guided.commands import run
from coding_agent.agent.guided.locate import Candidates, locate, named_units
from coding_agent.agent.guided.model import Model, fenced
from coding_agent.agent.guided.report import Outcome
from coding_agent.agent.guided.second_opinions import is_about_the_project
from coding_agent.agent.guided.turn import Turn
from coding_agent.agent.guided.views import listing, previews, readable
from coding_agent.code.edit.uses import importers_of, users_of
from coding_agent.code.index.roles import is_own_code
from coding_agent.code.index.words import words

SHOWN_FILES = 3
MAX_REASON_TOKENS = 60
MAX_QUOTE_TOKENS = 30
MAX_USES = 8
MAX_SUBJECTS = 2

_TRUE = re.compile(r"\W*(?:indeed )?(?:true|correct|accurate|yes)", re.IGNORECASE)
_FALSE = re.compile(r"\W*(?:indeed )?(?:false|incorrect|inaccurate|not (?:true|correct|accurate))", re.IGNORECASE)
_NEGATING = re.compile(r"\bunless\b|\bif not\W*$", re.IGNORECASE)
_CONJUNCTION = re.compile(
    r"^.*\b(?:check|see) (?:whether|if)\b"
    r"|(?:but |and )?\b(?:only if|if so|if not|if it (?:does|is)(?=,)|if|unless|provided|assuming"
    r"|in case|(?:as|so) long as)\b",
    re.IGNORECASE,
)
_NAME = re.compile(r"\b(?:[A-Za-z]+\d\w*|[A-Za-z]+_\w+)")
_USE = re.compile(r"us(?:e|ing|age)|call|import|refer|need|dead|depend|reli|rely|reads?\b|[^\x00-\x7f]", re.IGNORECASE)
# A small model that opens with its verdict guesses, and then defends the guess.
_ORDER = (
    "First say what this code does about that, and then give the answer, with the actual names and numbers. "
    "Use three sentences at most, in the question's language."
)
_REVIEW = (
    "List the security holes and bugs in this code, the worst first and three at most. "
    "Quote the line for each, and use the question's language."
)


async def question_with_facts(turn: Turn) -> tuple[str, tuple[str, ...]]:
    """What to ask the model, and the files that it is about."""
    intent = turn.intent
    candidates = await locate(turn.untouched, turn.project.index, intent.text, "\n".join(turn.notes), turn.recent.paths)
    diff = await _diff(turn) if intent.kind == "review" and not candidates.named_files else ""
    facts = [diff] if diff else [_code(turn, candidates), "\n".join(await _uses(turn, candidates))]
    order = _REVIEW if intent.kind == "review" else _ORDER
    question = "\n\n".join(filter(None, [*facts, f"Question: {intent.text}\n{order}"]))
    return question, tuple(candidates.files[:1])


async def has_a_precondition(turn: Turn) -> bool:
    """Whether the condition is about the project as it is. It is if it is a question, or on constants."""
    intent = turn.intent
    if not intent.condition:
        return False
    if not intent.edits or "?" in intent.condition.rstrip("?"):
        return True
    named = await named_units(turn.project.index, intent.text)
    if named and all(unit.kind == "constant" for unit in named):
        return True
    return await is_about_the_project(turn.model, intent.text)


def unmet(holds: bool | None, reason: str) -> Outcome:
    """How a turn ends whose condition is not found to hold."""
    if holds is None:
        return Outcome(f"{reason}\n\nI could not tell if your condition holds, so I made no changes.")
    return Outcome(f"{reason}\n\nSo, as you asked, I made no changes.")


async def check_condition(turn: Turn) -> tuple[bool | None, str]:
    """Whether the condition holds, if the model can tell, and its reason. A verdict under a grammar ignores that."""
    condition = _CONJUNCTION.sub("", turn.intent.condition).strip(" ,.?")
    candidates = await locate(turn.untouched, turn.project.index, turn.intent.text, recent=turn.recent.paths)
    facts = _code(turn, candidates, shown_files=1 if candidates.named_units else SHOWN_FILES)
    uses = " ".join(await _uses(turn, candidates)) if _USE.search(condition) else ""
    command = await turn.project.checks.command()
    if command and {"test", "tests"} & set(words(condition).split()) and not turn.planning:
        facts += f"\n\n{(await run(turn, command.text)).text}"
    question = (
        f'{facts}\n\nThe user is not sure about their code: "{turn.intent.text}"\n'
        f'They may be mistaken. Is it true or false that "{condition}"? Quote the code that shows it.'
    )
    reason = await _reason(turn.model, question, uses or _absences(turn, candidates, condition))
    opening = f'{reason} So the statement "{condition}" is'
    verdict = (await turn.model.say(question, 4, opening, ("\n",))).removeprefix(opening)
    if not _TRUE.match(verdict) and not _FALSE.match(verdict):
        return None, reason
    return bool(_TRUE.match(verdict)) != bool(_NEGATING.search(turn.intent.condition)), reason


async def _reason(model: Model, question: str, facts: str) -> str:
    """It opens with a fact or a quote. A small model that opens with the claim agrees with it."""
    if facts:
        opening = f"{facts} So"
    else:
        quote = await model.say(question, MAX_QUOTE_TOKENS, "The relevant code is `", ("\n", "`"))
        opening = f"{quote}`. This means that"
    reason = await model.say(question, MAX_REASON_TOKENS, opening, ("\n", ". "))
    return f"{reason.rstrip('.:')}."


def _absences(turn: Turn, candidates: Candidates, condition: str) -> str:
    """The names in a condition that the code in question lacks. A model cannot see that either."""
    paths = candidates.named_files or [unit.path for unit in candidates.named_units]
    documents = readable(turn.untouched, paths)
    text = "\n".join(f"{document.path}\n{document.text}" for document in documents).lower()
    absent = [name for name in _NAME.findall(condition) if documents and name.lower() not in text]
    return " ".join(f"`{name}` does not occur in {' or '.join(one.path for one in documents)}." for name in absent)


def _code(turn: Turn, candidates: Candidates, shown_files: int = SHOWN_FILES) -> str:
    size = turn.budget.size(turn.budget.retrieved * 3 // 2)
    paths = candidates.named_files or candidates.files[:shown_files]
    return "\n\n".join([listing(candidates.files), *previews(turn.untouched, candidates, paths[:SHOWN_FILES], size)])


async def _uses(turn: Turn, candidates: Candidates) -> list[str]:
    """What uses the definitions that the request names, else its files. A model cannot see that nothing does."""
    said = set(re.findall(r"\w+", turn.intent.text))
    units = candidates.named_units or [unit for unit in candidates.units if unit.short_name in said]
    facts = []
    for unit in units[:MAX_SUBJECTS]:
        places = (await users_of(turn.untouched, unit))[:MAX_USES]
        used = f"is used in {', '.join(places)}" if places else "is not used anywhere"
        subject = unit.signature if unit.kind == "constant" else unit.name
        facts.append(f"`{subject}` is defined in {unit.path}, and {used}.")
    for path in list(filter(is_own_code, candidates.named_files))[:MAX_SUBJECTS]:
        if importers := (await importers_of(turn.untouched, path))[:MAX_USES]:
            facts.append(f"{path} is imported by {', '.join(importers)}.")
    return facts


async def _diff(turn: Turn) -> str:
    """The uncommitted changes, else the last commit."""
    for title, command in (("Uncommitted changes", "git diff HEAD"), ("The last commit", "git show --format=%s HEAD")):
        diff = (await turn.project.observe(command)).removesuffix("[exit code 0]").strip()
        if diff:
            return f"{title}:\n{fenced(clip(diff, turn.budget.size(turn.budget.result)), 'diff')}"
    return ""
