"""Which files a part of the request is about. The model names some, and code holds them to the evidence."""

import re
from collections.abc import Sequence
from dataclasses import replace

from coding_agent.agent.guided.locate import Leads
from coding_agent.agent.guided.locate.mentions import is_writable, missing_files, named_files, paths_in
from coding_agent.agent.guided.locate.views import is_program, outline, readable
from coding_agent.agent.guided.plan.step import PlanStep
from coding_agent.agent.guided.turn import GuidedTurn
from coding_agent.agent.guided.understand.intent import Part, stems
from coding_agent.code.index.roles import is_docs, is_own_code, is_test
from coding_agent.code.outline import Unit
from coding_agent.code.validate.losses import is_data

_LONGEST_SENTENCE = 40
_MOST_FILES = 4
_MOST_SWEPT = 40
_MANIFEST = re.compile(r"(?:^|/)(?:package\.json|composer\.json|pyproject\.toml|Cargo\.toml|go\.mod|setup\.cfg)$")
_ABOUT_PACKAGING = re.compile(r"packag|depend|install|version|script|librar|module|\besm\b|entry.point", re.IGNORECASE)
_MIGRATION = re.compile(r"(.*migrat\w*/V?)(\d+)[^/]*(\.\w+)$")


async def steps_for(turn: GuidedTurn, part: Part, leads: Leads, planned: Sequence[str]) -> list[PlanStep]:
    """`planned` are the files of the earlier parts. A part with no file of its own is most likely a detail of those."""
    if part.kind == "everywhere":
        part = replace(part, text=(await _text_to_find(turn, part, leads)))
    missing = await missing_files(turn, turn.intent.wanted)
    if evident := (await _evident(turn, part, leads, missing)):
        is_a_sweep = part.kind == "everywhere"
        return [PlanStep(path, (part,), () if is_a_sweep else _focus(path, leads.named, leads)) for path in evident]
    sentence = await _ask(turn, part, leads)
    units = units_in(sentence, leads.ranked)
    said = (await named_files(turn, sentence)) or [unit.path for unit in units]
    new = [*(await missing_files(turn, sentence)), *filter(_MIGRATION.search, said)]
    named = [path for path in said if _may_change(turn, path, leads)]
    if len(named) >= _MOST_FILES:  # A model that has no idea lists everything.
        named = [path for path in named if any(unit.path == path for unit in leads.ranked[:_MOST_FILES])]
    if part.kind in ("change", "refactor") and len(named) > 1:  # Copying a file that needs nothing costs half a minute.
        named = [one.path for one in readable(turn.untouched, named) if stems(part.text) & stems(one.text)] or named
    if any(map(is_own_code, named)) and not _ABOUT_PACKAGING.search(turn.intent.wanted):
        named = [path for path in named if not _MANIFEST.search(path)]
    new = [_numbered(path, leads.files) for path in new]
    new = [path for path in new if not (is_test(path) or is_docs(path)) or part.kind == "create"]
    guesses = (path for path in (*leads.named_files, *(u.path for u in leads.ranked)) if _may_change(turn, path, leads))
    paths = _reconciled(turn, part, leads, named, new, missing) or [*new, *planned[-1:], *guesses][:1]
    focus = [unit for unit in (*leads.named, *units) if not turn.intent.protects(unit.name)]
    return [PlanStep(path, (part,), _focus(path, focus, leads)) for path in paths]


def units_in(sentence: str, options: Sequence[Unit]) -> list[Unit]:
    """Those that a sentence names, in its order. A class that is named with a member only says whose member it is."""
    spelled = re.findall(r"[\w$]+", " ".join(word for word in re.findall(r"`([^`(]+)", sentence) if not paths_in(word)))
    found = [unit for word in dict.fromkeys(spelled) for unit in options if unit.short_name == word]
    return [unit for unit in found if not any(map(unit.contains, found))]


async def _text_to_find(turn: GuidedTurn, part: Part, leads: Leads) -> str:
    """The part's own text if the code has it, else one of its words that the code has."""
    found = []
    for text in (part.text, *re.findall(r"[\w$.]*\w", part.text)):
        if text not in ("all", "every", "to", "the") and (await _sites(turn, replace(part, text=text), leads)):
            found.append(text)
    if len(found) < 2 or found[0] == part.text:
        return found[0] if found else part.text
    with turn.model.aside():
        return await turn.model.choose(f"Which must I search the code for: {' or '.join(found)}?", "search_for", found)


async def _evident(turn: GuidedTurn, part: Part, leads: Leads, missing: list[str]) -> list[str]:
    """The files, where the request leaves the model nothing to choose."""
    if part.kind == "everywhere":
        return await _sites(turn, part, leads)
    if not leads.files:
        return [path for path in missing if is_own_code(path) or path.endswith((".html", ".css", ".sh"))]
    asked = [path for path in missing if path in part.text and turn.intent.asks_for(path)]
    if asked and not any(map(is_own_code, asked)):
        return asked
    if part.kind != "create":
        return leads.files if len(leads.files) == 1 and not missing else []
    present = [path for path in await named_files(turn, part.text) if not is_own_code(path) and not missing]
    new = [path for path in missing if path in part.text and not turn.intent.only_cites(path)]
    return new or [path for path in present if _may_change(turn, path, leads)]


async def _sites(turn: GuidedTurn, part: Part, leads: Leads) -> list[str]:
    """The files whose code has the text that an "everywhere" part is about."""
    hits = await turn.project.tree.search(part.text.strip("`'\"()") or "\0", literal=True, word=True, limit=2000)
    paths = [hit.path for hit in hits if not turn.intent.protects(hit.path)]
    scope = leads.named_files or [path for path in paths if is_own_code(path)] or paths
    return [path for path in dict.fromkeys(paths) if path in scope and _may_change(turn, path, leads)][:_MOST_SWEPT]


async def _ask(turn: GuidedTurn, part: Part, leads: Leads) -> str:
    """In a sentence of its own a small model is right about twice as often as under a grammar."""
    files = outline(turn, leads)
    several = sum(other.is_main for other in turn.intent.parts) > 1 and bool(leads.files)
    subject = f'"{part.text}"' if several else "that"
    verb = "create" if part.kind == "create" or not leads.files else "change"
    question, opening = f"Which files will you {verb} for {subject}? Answer in one sentence.", f"I will {verb} `"
    asked = question if turn.model.has_seen(files) else f"{files}\n\n{turn.task}\n{question}"
    return await turn.model.say(asked, _LONGEST_SENTENCE, opening, ("\n", ". ", " to ", " so ", " by "))


def _may_change(turn: GuidedTurn, path: str, leads: Leads) -> bool:
    """Tests, docs, data and past migrations change only when the request is about nothing else."""
    if turn.intent.protects(path) or not is_writable(turn, path):
        return False
    is_aside = (
        bool(_MIGRATION.search(path))
        or is_test(path)
        or is_docs(path)
        or any(map(is_data, readable(turn.untouched, [path])))
    )
    return not is_aside or (
        leads.named_files == [path] and turn.intent.is_single and not turn.intent.of("create", "feature")
    )


def _reconciled(
    turn: GuidedTurn, part: Part, leads: Leads, named: list[str], new: list[str], missing: list[str]
) -> list[str]:
    wanted_new = [
        path
        for path in (*new, *(path for path in missing if is_own_code(path) and not turn.intent.only_cites(path)))
        if any(path.endswith(name) for name in missing)
    ]
    if (part.kind == "create" or not leads.files) and (wanted_new or new):
        return list({path.rpartition("/")[2]: path for path in (*wanted_new, *new)}.values())[:_MOST_FILES]
    paths = [*wanted_new, *named[:_MOST_FILES]]
    paths += [path for path in leads.named_files if _may_change(turn, path, leads) and not turn.intent.only_cites(path)]
    if (part.kind in ("change", "refactor", "remove") and turn.intent.is_single) or not paths:
        paths += [unit.path for unit in leads.named[:1] if is_own_code(unit.path)]
    programs = [
        document.path
        for document in readable(turn.untouched, leads.files if leads.is_small else [])
        if is_program(document)
    ]
    if part.kind == "feature" and len(programs) == 1 and all(map(is_own_code, paths)):
        paths += programs
    return [path for path in dict.fromkeys(paths) if not turn.intent.protects(path)]


def _numbered(path: str, files: Sequence[str]) -> str:
    """A new migration comes after the others, whatever number the model gave it."""
    new = _MIGRATION.match(path)
    numbers = [old[2] for old in map(_MIGRATION.match, files) if new and old and old[1] == new[1]]
    if not (new and numbers):
        return path
    return f"{new[1]}{int(max(numbers, key=int)) + 1:0{len(numbers[-1])}}{path[new.end(2) :]}"


def _focus(path: str, named: list[Unit], leads: Leads) -> tuple[str, ...]:
    here = [unit for unit in named if unit.path == path] or [unit for unit in leads.ranked if unit.path == path][:1]
    return tuple(dict.fromkeys(unit.name for unit in here if not any(map(unit.contains, here))))
