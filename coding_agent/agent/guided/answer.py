"""A question or a review, with the code and the facts that it needs."""

import re

from coding_agent.agent.context.trimming import clip
from coding_agent.agent.guided.locate.ranking import Candidates, locate
from coding_agent.agent.guided.locate.views import listing, previews, readable, shown
from coding_agent.agent.guided.model import fenced
from coding_agent.agent.guided.turn import Turn
from coding_agent.code.edit.references import importers_of, refers_to, users_of
from coding_agent.code.index.roles import is_own_code

SHOWN_FILES = 3
MAX_NEAR = 12  # The likeliest files, among which an imported one is looked for.
MAX_USES = 8
MAX_SUBJECTS = 2
MAX_SOURCES = 5
MAX_VALUE = 100  # Characters.
SOURCES = "In the code:"

_QUOTED_NAME = re.compile(r"`(?:\w+\.)*(\w+)(?:\([^`]*\))?`")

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
    if diff:
        facts = [diff]
    else:
        uses = await uses_of_what_is_named(turn, candidates)
        facts = [likeliest_code(turn, candidates, with_imports=True), "\n".join(uses)]
    order = _REVIEW if intent.kind == "review" else _ORDER
    question = "\n\n".join(filter(None, [*facts, f"Question: {intent.text}\n{order}"]))
    return question, tuple(candidates.files[:1])


def likeliest_code(
    turn: Turn, candidates: Candidates, shown_files: int = SHOWN_FILES, with_imports: bool = False
) -> str:
    size = turn.budget.size(turn.budget.retrieved * 3 // 2)
    paths = candidates.named_files[:SHOWN_FILES] or candidates.files[:shown_files]
    views = previews(turn.untouched, candidates, paths, size)
    if with_imports:
        views = _imported_modules(turn, candidates, paths, size - len("".join(views))) + views
    return "\n\n".join([listing(candidates.files), *views])


def _imported_modules(turn: Turn, candidates: Candidates, paths: list[str], room: int) -> list[str]:
    """Those that fit whole. A question's words often lead to the caller, and the rule and its numbers are elsewhere."""
    users = readable(turn.untouched, paths)
    others = [path for path in candidates.files[:MAX_NEAR] if is_own_code(path) and path not in paths]
    views = []
    for module in readable(turn.untouched, others):
        view = shown(module, module.folded(module.whole))
        if len(view) <= room and any(refers_to(user, module.path) for user in users):
            views.append(view)
            room -= len(view)
    return views


async def uses_of_what_is_named(turn: Turn, candidates: Candidates) -> list[str]:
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


async def sources_of(turn: Turn, answer: str) -> str:
    """Where the names in an answer are defined, and the constants' values. Asked for those, a model makes some up."""
    lines = []
    for name in dict.fromkeys(_QUOTED_NAME.findall(answer)):
        units = [unit for unit in await turn.project.index.named(name) if is_own_code(unit.path)]
        if len(units) != 1:
            continue
        unit = units[0]
        for file in readable(turn.untouched, [unit.path]):
            code = turn.untouched.paths.secrets.mask(file.text_of(unit).strip())
            is_a_value = unit.kind == "constant" and unit.first == unit.last and len(code) <= MAX_VALUE
            subject = code if is_a_value else unit.name
            lines.append(f"- {unit.path}:{unit.first}: `{subject}`")
    return "\n".join([SOURCES, *lines[:MAX_SOURCES]]) if lines else ""


async def _diff(turn: Turn) -> str:
    """The uncommitted changes, else the last commit."""
    for title, command in (("Uncommitted changes", "git diff HEAD"), ("The last commit", "git show --format=%s HEAD")):
        diff = (await turn.project.observe(command)).removesuffix("[exit code 0]").strip()
        if diff:
            return f"{title}:\n{fenced(clip(diff, turn.budget.size(turn.budget.result)), 'diff')}"
    return ""
